import { isOrdinary } from '../../model/hooks';
import type { BuiltInCheck } from '../check';

/**
 * Refuses `generateName` without a name, on anything but a hook. Only a hook may leave its name to the server: anything
 * else is applied, and found again, by name.
 */
export const generateName: BuiltInCheck = {
  id: 'generate-name',
  severity: 'error',
  object(manifest, { report }) {
    const { name, generateName } = manifest.metadata;
    if (name || !generateName || !isOrdinary(manifest)) return;
    const fix = 'give it a name, or make it an Argo CD hook';
    report(manifest, `an object with only a generateName cannot be applied; ${fix}`);
  },
};
