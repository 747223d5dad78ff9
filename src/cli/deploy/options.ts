import { type Command, InvalidArgumentError, Option } from 'commander';

export interface RunOptions {
  readonly dist: string;
  readonly kubeconfig?: string;
  readonly context?: string;
  readonly dryRun?: boolean;
  readonly yes?: boolean;
  readonly takeOver?: boolean;
  /** In seconds. */
  readonly timeout?: number;
  readonly format: 'text' | 'json';
}

/** Near the longest delay that a timer can have. */
const LONGEST_SECONDS = 24 * 24 * 3600;

/** Seconds from `90`, `90s`, `10m` or `1h30m`. */
export function parseDuration(text: string): number {
  const [, hours = 0, minutes = 0, seconds = 0] =
    /^(?:(\d+)h)?(?:(\d+)m)?(?:(\d+)s)?$/.exec(/^\d+$/.test(text) ? `${text}s` : text) ?? [];
  const total = Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds);
  if (total <= 0 || total > LONGEST_SECONDS)
    throw new InvalidArgumentError('Write a time such as 90s, 10m or 1h30m, of at most 24 days.');
  return total;
}

/** Adds the options that say how to reach a cluster. */
export function withClusterOptions(command: Command): Command {
  return command
    .option('--kubeconfig <file>', 'in place of KUBECONFIG and ~/.kube/config')
    .option('--context <name>', "in place of the kubeconfig's current context");
}

/** Adds the arguments and options that `deploy` and `destroy` share. */
export function withRunOptions(command: Command): Command {
  return withClusterOptions(command)
    .argument('<stage>', 'the stage')
    .argument('[stacks...]', 'its stacks; all if none is named')
    .option('--dry-run', 'show what would change on the cluster, and change nothing')
    .option('-y, --yes', 'agree to every question')
    .option('--take-over', 'act on objects that Argo CD, Helm, a controller or another repository manages')
    .option(
      '--timeout <time>',
      'fail after this long in all, such as 10m (default: after 10m without progress)',
      parseDuration,
    )
    .addOption(new Option('--format <format>', 'json gives one event a line').choices(['text', 'json']).default('text'))
    .option('--dist <dir>', 'the synthesized folder', 'dist');
}
