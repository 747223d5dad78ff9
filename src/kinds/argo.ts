import { typeOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import { healthByPhase } from './health';
import type { Kind } from './kind';
import { changes } from './updates';

export const APPLICATION = 'Application.argoproj.io';

export const isApplication = (manifest: Manifest): boolean => typeOf(manifest) === APPLICATION;

/** Argo CD and Argo Workflows. */
export const ARGO: Kind[] = [
  {
    type: APPLICATION,
    deletedWith: () => 'all that it manages',
    updateNotes: (update) => [
      (changes(update, 'spec.source.targetRevision') || changes(update, 'spec.source.repoURL')) &&
        'follows another revision or repository now; this plan holds only if that has this dist/',
      update.after.spec?.syncPolicy?.automated?.prune &&
        !update.before.spec?.syncPolicy?.automated?.prune &&
        'starts to prune, and so also deletes what earlier commits removed, which this plan cannot see',
    ],
  },
  { type: 'Workflow.argoproj.io', runs: 'once', health: healthByPhase },
];
