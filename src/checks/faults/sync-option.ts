import { nearest } from '../../base/text';
import { listOf } from '../../k8s/manifest';
import { SYNC_OPTIONS } from '../../model/applications';
import type { BuiltInCheck } from '../check';

const SWITCHES = [
  'Prune',
  'Delete',
  'Validate',
  'Replace',
  'Force',
  'PruneLast',
  'ServerSideApply',
  'SkipDryRunOnMissingResource',
  'ClientSideApplyMigration',
];
const KNOWN = [...SWITCHES.flatMap((name) => [`${name}=true`, `${name}=false`]), 'Prune=confirm', 'Delete=confirm'];

/**
 * Finds a misspelt sync option, which Argo CD ignores. One that is far from all known options may be newer, and passes.
 */
export const syncOption: BuiltInCheck = {
  id: 'sync-option',
  severity: 'error',
  object(manifest, { report }) {
    if (!manifest.metadata.annotations) return;
    for (const option of listOf(manifest, SYNC_OPTIONS)) {
      const meant = KNOWN.includes(option) ? undefined : nearest(option, KNOWN);
      if (meant) report(manifest, `Argo CD ignores the sync option ${JSON.stringify(option)}; write "${meant}"`);
    }
  },
};
