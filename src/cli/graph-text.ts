import type { StackAssembly, StageAssembly } from '../assembly/assembly';
import { reasonsOf, remarkOf, roleOf, stackStepsOf, wavesOf } from '../graph/steps';
import { addTo } from '../k8s/data';
import { titleOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import { printable } from './field-change';
import { paint } from '../assembly/color';

/** An object that follows more than this many for one reason names only the first. */
const MOST_NAMED = 6;

/** Every object of these stages by wave, each with what it follows and why. */
export function graphText(stages: readonly StageAssembly[], stream: { isTTY?: boolean }): string {
  const blocks = stages.flatMap((stage) =>
    stackStepsOf(stage.stacks).flatMap(({ items }) => items.map((stack) => stackText(stage.name, stack, stream))),
  );
  return blocks.join('\n');
}

function stackText(stage: string, stack: StackAssembly, stream: { isTTY?: boolean }): string {
  const reasons = new Map<Manifest, string[]>();
  for (const { from, to, reason } of reasonsOf(stack)) {
    const more = to.length > MOST_NAMED ? ` and ${to.length - MOST_NAMED} more` : '';
    const line = printable(`${reason}: ${to.slice(0, MOST_NAMED).map(titleOf).join(', ')}${more}`);
    for (const manifest of from) addTo(reasons, manifest, line);
  }

  const after = stack.dependsOn.length > 0 ? `, after ${stack.dependsOn.join(', ')}` : '';
  const lines = [paint(stream, 'bold', printable(`${stage}/${stack.name}${after}`))];
  for (const { title, items } of wavesOf(stack)) {
    lines.push(`  ${paint(stream, 'bold', title)}`);
    for (const manifest of items) {
      const remark = remarkOf(manifest);
      const name = `${printable(titleOf(manifest))}${remark ? `  [${remark}]` : ''}`;
      lines.push(`    ${['hook', 'wait'].includes(roleOf(manifest)) ? paint(stream, 'yellow', name) : name}`);
      for (const reason of new Set(reasons.get(manifest))) lines.push(`      ${paint(stream, 'dim', reason)}`);
    }
  }
  return `${lines.join('\n')}\n`;
}
