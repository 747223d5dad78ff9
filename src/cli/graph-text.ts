import type { StackAssembly, StageAssembly } from '../assembly/assembly';
import { paint } from '../base/color';
import { addTo } from '../base/data';
import { type Party, usesIn } from '../graph/connections';
import { reasonsOf, remarkOf, roleOf, stackLinksOf, stackStepsOf, wavesOf } from '../graph/steps';
import { titleOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import { kindsOf } from '../model/stage-kinds';
import { printable } from './field-change';

/** An object that follows more than this many for one reason names only the first. */
const MOST_NAMED = 6;

/** Every object of these stages by wave, each with what it follows and why. */
export function graphText(stages: readonly StageAssembly[], stream: { isTTY?: boolean }): string {
  const blocks = stages.flatMap((stage) =>
    stackStepsOf(stage).flatMap(({ items }) => items.map((stack) => stackText(stage, stack, stream))),
  );
  return blocks.join('\n');
}

function stackText(stage: StageAssembly, stack: StackAssembly, stream: { isTTY?: boolean }): string {
  const reasons = new Map<Manifest, string[]>();
  for (const { from, to, reason } of reasonsOf(stack, stage)) {
    const more = to.length > MOST_NAMED ? ` and ${to.length - MOST_NAMED} more` : '';
    const line = printable(`${reason}: ${to.slice(0, MOST_NAMED).map(titleOf).join(', ')}${more}`);
    for (const manifest of from) addTo(reasons, manifest, line);
  }

  const after = stackLinksOf(stack)
    .map(({ reason, names, waits }) => `, ${waits ? 'after' : reason} ${names.join(', ')}`)
    .join('');
  const lines = [paint(stream, 'bold', printable(`${stage.name}/${stack.name}${after}`))];
  for (const { title, items } of wavesOf(stack, kindsOf(stage))) {
    lines.push(`  ${paint(stream, 'bold', title)}`);
    for (const manifest of items) {
      const remark = remarkOf(manifest, kindsOf(stage));
      const name = `${printable(titleOf(manifest))}${remark ? `  [${remark}]` : ''}`;
      lines.push(
        `    ${['hook', 'wait'].includes(roleOf(manifest, kindsOf(stage))) ? paint(stream, 'yellow', name) : name}`,
      );
      for (const reason of new Set(reasons.get(manifest))) lines.push(`      ${paint(stream, 'dim', reason)}`);
    }
  }
  return `${lines.join('\n')}\n`;
}

/** One line for each workload that uses anything. */
export function usesText(stages: readonly StageAssembly[]): string {
  const nameOfParty = ({ stack, name }: Party): string => (stack ? `${stack}/${name}` : name);
  const lines = stages.flatMap((stage) =>
    [...usesIn(stage)].map(
      ([client, used]) => `${stage.name}/${nameOfParty(client)} uses ${used.map(nameOfParty).join(', ')}`,
    ),
  );
  return `${lines.map(printable).join('\n') || 'No workload uses another.'}\n`;
}
