import { paint } from '../base/color';
import { UserError, codeOf, messageOf } from '../base/errors';
import { withoutSecrets } from '../k8s/secrets';

export function printError(error: unknown): undefined {
  // What is neither the user's nor the system's is a fault of ours, and its stack belongs in the bug report.
  const text = error instanceof UserError || codeOf(error) ? messageOf(error) : ((error as Error)?.stack ?? error);
  process.stderr.write(
    `${paint(process.stderr, 'red', 'error')}  ${withoutSecrets(String(text)).replaceAll('\n', '\n       ')}\n`,
  );
}
