import { UserError } from '../../base/errors';
import { connect } from '../../cluster/kubeconfig';
import type { Verifier } from '../../project/promote';
import { Status, type StatusOptions } from '../../status/status';
import { causeOf, notReady } from './report';

/** Asks Argo CD whether the stacks are synced to the content of dist/ and healthy, and their pods what they run. */
export function verifier(cluster: Pick<StatusOptions, 'kubeconfig' | 'context'>): Verifier {
  const open = (source: Pick<StatusOptions, 'dist' | 'stage' | 'stacks'>): Status =>
    new Status({ ...source, ...cluster }, { emit: () => {}, room: async () => {} }, connect);
  return {
    async stacks(source) {
      const status = open(source);
      await status.run().finally(() => status.close());
      const causes = notReady(status.stacks).flatMap((stack) => causeOf(stack, (_, text) => text));
      if (causes.length === 0) return;
      throw new UserError([`stage ${source.stage} does not run what this checkout has for it:`, ...causes].join('\n'));
    },
    digest({ image, ...source }) {
      const status = open({ ...source, stacks: [] });
      return status.digestOf(image).finally(() => status.close());
    },
  };
}
