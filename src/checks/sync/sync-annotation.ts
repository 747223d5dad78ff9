import { HOOK, HOOK_DELETE_POLICY, WAVE, annotationOf, listOf } from '../../assembly/annotations';
import { nearest } from '../../k8s/names';
import type { BuiltInCheck } from '../check';
import { HOOK_PHASES } from './schedule';

const CHOICES = [
  { key: HOOK, known: HOOK_PHASES, result: 'never runs the hook then' },
  { key: HOOK_DELETE_POLICY, known: ['BeforeHookCreation', 'HookSucceeded', 'HookFailed'], result: 'ignores it' },
];

/** Argo CD passes over an order that it cannot read, and says nothing. */
export const syncAnnotation: BuiltInCheck = {
  id: 'sync-annotation',
  severity: 'error',
  object(manifest, { report }) {
    if (!manifest.metadata.annotations) return;
    const wave = annotationOf(manifest, WAVE);
    if (wave !== undefined && !/^[-+]?\d+$/.test(wave)) {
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
