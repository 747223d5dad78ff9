import { setFlagsFromString } from 'node:v8';

/** On Node 20, inlining and the collector's helper threads cost a short run more CPU time than they save. */
const FLAGS = process.versions.node.startsWith('20.') ? ['--no-turbo-inlining', '--no-parallel-scavenge'] : [];

/** Only for a process that is our own, and ends after one synth or plan. */
export function tuneForOneRun(): void {
  for (const flag of FLAGS) setFlagsFromString(flag);
}
