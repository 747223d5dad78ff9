import { isSyncSupport } from '../../assembly/annotations';
import { containersOf, expandedTexts } from '../../k8s/pods';
import type { BuiltInCheck } from '../check';

// `$$(X)`, `$${X}` and `$$$$` are deliberate escapes. So is `$$X` in a command, for a shell.
const IN_VARIABLE = /(?<!\$)\${2,3}(?![$({])/;
const IN_COMMAND = /(?<!\$)\${2,3}(?![$({\w?@*#!])/;

/** Finds a `$$` in `env`, `command` or `args`, which arrives as one `$`. */
export const doubleDollar: BuiltInCheck = {
  id: 'double-dollar',
  severity: 'warning',
  workload(manifest, { spec }, { report }) {
    if (isSyncSupport(manifest)) return;
    for (const container of containersOf(spec)) {
      const texts = expandedTexts(container, '$$');
      const wrong = texts.filter(({ text, position }) => (position === Infinity ? IN_COMMAND : IN_VARIABLE).test(text));
      for (const where of new Set(wrong.map((text) => text.where))) {
        report(manifest, `"$$" in ${where} of container ${container.name} arrives as one "$"; write "$$$$" for two`);
      }
    }
  },
};
