import { setFlagsFromString } from 'node:v8';

/**
 * A synth is over before V8's best optimizations have paid for themselves, and the collector's helper threads cost more
 * CPU time than they save. These are by Node's major version, and only those that were measured: V8 complains of a flag
 * that it does not know. Left to grow, Node 24's space for new objects takes 100 MB more.
 */
const FLAGS: Record<string, string[]> = {
  20: ['--no-turbo-inlining', '--interrupt-budget=1000000', '--no-parallel-scavenge'],
  24: ['--no-turbofan', '--no-maglev-inlining', '--no-parallel-scavenge', '--semi-space-growth-factor=1'],
};

/** Only for a process that is our own, and ends after one synth or plan. */
export function tuneForOneRun(): void {
  for (const flag of FLAGS[parseInt(process.versions.node)] ?? []) setFlagsFromString(flag);
}
