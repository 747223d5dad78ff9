import { nearest } from '../../base/text';
import { annotationOf, listOf } from '../../k8s/manifest';
import { DELETE_POLICIES, HOOK, HOOK_DELETE_POLICY, PHASES, WAVE, isWave } from '../../model/hooks';
import type { BuiltInCheck } from '../check';

const CHOICES = [
  { key: HOOK, known: [...PHASES, 'Skip'], result: 'never runs the hook then' },
  { key: HOOK_DELETE_POLICY, known: [...DELETE_POLICIES], result: 'ignores it' },
];

/** Finds a wave that is not a whole number; an unknown hook phase or delete policy. Argo CD silently ignores those. */
export const syncAnnotation: BuiltInCheck = {
  id: 'sync-annotation',
  severity: 'error',
  object(manifest, { report }) {
    if (!manifest.metadata.annotations) return;
    const wave = annotationOf(manifest, WAVE);
    if (wave !== undefined && !isWave(wave)) {
      const problem = `${WAVE} is ${JSON.stringify(wave)}, which Argo CD ignores`;
      report(manifest, `${problem}; write a whole number, such as "-1"`);
    }
    for (const { key, known, result } of CHOICES) {
      for (const value of listOf(manifest, key).filter((item) => !known.includes(item))) {
        const meant = nearest(value, known);
        const fix = meant ? `write "${meant}"` : `write one of ${known.join(', ')}`;
        report(manifest, `${key} has the unknown value ${JSON.stringify(value)}, and Argo CD ${result}; ${fix}`);
      }
    }
  },
};
