import { containersOf } from '../../k8s/pods';
import type { BuiltInCheck } from '../check';

/**
 * Finds a whole command line as the first item of `command`. No shell splits a command, so its first item is the name
 * of a file.
 */
export const commandWords: BuiltInCheck = {
  id: 'command-words',
  severity: 'warning',
  workload(manifest, { spec }, { report }) {
    for (const { name, command } of containersOf(spec)) {
      const program: unknown = Array.isArray(command) ? command[0] : undefined;
      if (typeof program !== 'string' || !/^[\w./-]+ +\S/.test(program)) continue;
      const fix = `give each word as an item, or run it as ['sh', '-c', '…']`;
      report(manifest, `container ${name} looks for a program with a space in its name; ${fix}`);
    }
  },
};
