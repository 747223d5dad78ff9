import { UserError } from '../../base/errors';
import { connect } from '../../cluster/kubeconfig';
import { Status, type StatusOptions } from '../../status/status';
import { causeOf, notReady } from './report';

/** Throws, with each cause, unless Argo CD has synced these stacks to the content of dist/ and they are healthy. */
export async function verifyRunning(options: Omit<StatusOptions, 'wait' | 'hasTimeout'>): Promise<void> {
  const status = new Status(options, { emit: () => {}, room: async () => {} }, connect);
  await status.run().finally(() => status.close());
  const causes = notReady(status.stacks).flatMap((stack) => causeOf(stack, (_, text) => text));
  if (causes.length > 0)
    throw new UserError([`stage ${options.stage} does not run what this checkout has for it:`, ...causes].join('\n'));
}
