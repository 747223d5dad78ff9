import { isHook } from '../../assembly/annotations';
import type { BuiltInCheck } from '../check';

/** Only a hook may leave its name to the server: anything else is applied, and found again, by name. */
export const generateName: BuiltInCheck = {
  id: 'generate-name',
  severity: 'error',
  object(manifest, { report }) {
    const { name, generateName } = manifest.metadata;
    if (name || !generateName || isHook(manifest)) return;
    report(
      manifest,
      'an object with only a generateName cannot be applied; give it a name, or make it an Argo CD hook',
    );
  },
};
