import { partOf } from '../assembly/annotations';
import type { StackAssembly, StageAssembly } from '../assembly/assembly';
import { addTo, cached, hashOf } from '../base/data';
import { UserError } from '../base/errors';
import { groupBy } from '../base/group-by';
import { plural } from '../base/text';
import { idOf, nameOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import { kindsOf } from '../model/stage-kinds';
import {
  type Group,
  type Role,
  layersOf,
  reasonsOf,
  remarkOf,
  roleOf,
  stackLinksOf,
  stackStepsOf,
  wavesOf,
} from './steps';

export interface Box {
  /** The first is a caption, in smaller type. */
  readonly lines: readonly string[];
  readonly role: Role;
}

/** `from` follows `to`, and the three read as a sentence: "web reads settings". */
export interface Arrow {
  readonly from: Box;
  readonly reason: string;
  readonly to: Box;
  /** Whether `from` waits until `to` is ready, rather than only being applied with or after it. */
  readonly waits: boolean;
}

/** A picture of one stack's waves, or of one stage's stacks. */
export interface Panel {
  readonly title: string;
  readonly steps: readonly Group<Box>[];
  readonly arrows: readonly Arrow[];
}

export interface Diagram {
  readonly panels: readonly Panel[];
  /** What was left out to keep the picture readable, if anything. */
  readonly omission?: string;
}

/** Beyond these nobody can read a picture, and GitHub refuses Mermaid at 500 arrows or 50,000 characters. */
const LIMITS = { boxes: 300, arrows: 400, characters: 24_000 } as const;
/** How many names a box lists. */
const MOST_NAMES = { objects: 60, kinds: 12 } as const;
/** With more objects than this, a wave shows those of a kind in one box where they have the same arrows. */
const CROWDED = 12;

type Detail = 'objects' | 'kinds';

/** The stacks of these stages in as much detail as can be read. */
export function diagramOf(stages: readonly StageAssembly[]): Diagram {
  const stacks = stages.flatMap((stage) => stage.stacks.map((stack) => ({ stage, stack })));
  const draw = (detail: Detail): Panel[] =>
    stages.flatMap((stage) => [
      ...(stage.stacks.some((stack) => stackLinksOf(stack).length > 0) && stacks.length > 1 ? [stagePanel(stage)] : []),
      ...stackStepsOf(stage).flatMap(({ items }) => items.map((stack) => stackPanel(stage, stack, detail))),
    ]);

  const panels = stacks.length <= LIMITS.boxes ? draw('objects') : undefined;
  if (panels && fits(panels)) return { panels };
  const summaries =
    stacks.length === 1
      ? [draw('kinds')]
      : [false, true].map((byStep) => stages.map((stage) => stagePanel(stage, byStep)));
  const summary = summaries.find(fits);
  if (!summary)
    throw new UserError('there are too many waves or steps to draw; the text view (--format text) lists all');
  const more = stacks.length === 1 ? 'a kind. The text view lists all' : 'a stack. Give STAGE/STACK to see one';
  return { panels: summary, omission: `There are too many objects to draw each, so a box stands for ${more}.` };
}

/** The boxes of each step in rows, each after the rows that it follows. */
export function rowsOf({ steps, arrows }: Panel): Box[][][] {
  const earlier = new Map<Box, Box[]>();
  for (const { from, to } of arrows) addTo(earlier, from, to);
  return steps.map(({ items }) => {
    const members = new Set(items);
    return layersOf(items, (box) => (earlier.get(box) ?? []).filter((other) => members.has(other)));
  });
}

export function fits(panels: readonly Panel[]): boolean {
  const steps = panels.flatMap((panel) => panel.steps);
  const boxes = steps.flatMap(({ items }) => items);
  const links = panels.flatMap((panel) => panel.arrows).length + steps.length + panels.length;
  const text = boxes.reduce((sum, { lines }) => sum + lines.join('<br>').length, 0);
  return boxes.length <= LIMITS.boxes && links <= LIMITS.arrows && text <= LIMITS.characters;
}

function listed(caption: string, names: readonly string[], role: Role, most: number): Box {
  const lines = names.length > most ? [...names.slice(0, most - 1), `and ${names.length - most + 1} more`] : names;
  return { lines: [caption, ...lines], role };
}

/** A panel of items and the links between them. Items of a step with the same key share a box. */
export function panelOf<Item>(
  title: string,
  steps: readonly Group<Item>[],
  links: readonly { from: readonly Item[]; to: readonly Item[]; reason: string; waits: boolean }[],
  keyOf: (item: Item, step: Group<Item>) => unknown,
  boxFor: (items: Item[]) => Box,
): Panel {
  const boxes = new Map<Item, Box>();
  const drawn = steps.map((step) => {
    const items = [...groupBy(step.items, (item) => keyOf(item, step)).values()].map((group) => {
      const box = boxFor(group);
      for (const item of group) boxes.set(item, box);
      return box;
    });
    return { title: step.title, items };
  });

  const reasons = new Map<Box, Map<Box, { reasons: Set<string>; waits: boolean }>>();
  const boxesOf = (items: readonly Item[]): Set<Box> => new Set(items.flatMap((item) => boxes.get(item) ?? []));
  for (const link of links) {
    const targets = boxesOf(link.to);
    for (const from of boxesOf(link.from)) {
      const known = cached(reasons, from, () => new Map());
      for (const to of targets) {
        if (to === from) continue;
        const arrow = cached(known, to, () => ({ reasons: new Set<string>(), waits: false }));
        arrow.reasons.add(link.reason);
        arrow.waits ||= link.waits;
      }
    }
  }
  const arrows = [...reasons].flatMap(([from, targets]) =>
    [...targets].map(([to, arrow]) => ({ from, to, reason: [...arrow.reasons].join(', '), waits: arrow.waits })),
  );
  return { title, steps: drawn, arrows };
}

function stackPanel(stage: StageAssembly, stack: StackAssembly, detail: Detail): Panel {
  const edges = reasonsOf(stack, stage);
  // What each object's arrows say and lead to, in a form that is equal for equal arrows.
  const ends = new Map<Manifest, string[]>();
  for (const { from, to, reason } of edges) {
    const [outgoing, incoming] = [hashOf([reason, to.map(idOf)], 16), hashOf([from.map(idOf), reason], 16)];
    for (const manifest of from) addTo(ends, manifest, outgoing);
    for (const manifest of to) addTo(ends, manifest, incoming);
  }
  const captionOf = (manifest: Manifest): string =>
    [manifest.kind, remarkOf(manifest, kindsOf(stage))].filter(Boolean).join(' · ');
  return panelOf(
    `${stage.name}/${stack.name}`,
    wavesOf(stack, kindsOf(stage)),
    edges.map((edge) => ({ ...edge, waits: edge.kind === 'ready' })),
    (manifest, { items }) => {
      if (detail === 'kinds') return captionOf(manifest);
      // A hook's account, role and binding are one thing to the reader.
      if (partOf(manifest) === 'rights' && ends.has(manifest)) return `${nameOf(manifest)} ${ends.get(manifest)}`;
      return items.length > CROWDED ? `${captionOf(manifest)} ${ends.get(manifest)}` : manifest;
    },
    (group) => {
      const caption = [...new Set(group.map(captionOf))].join(', ');
      return listed(caption, [...new Set(group.map(nameOf))], roleOf(group[0]!, kindsOf(stage)), MOST_NAMES[detail]);
    },
  );
}

/** `byStep` draws one box for each step. Otherwise only a crowd of stacks that have no arrows shares one. */
function stagePanel(stage: StageAssembly, byStep = false): Panel {
  const { name, stacks } = stage;
  const byName = new Map(stacks.map((stack) => [stack.name, stack]));
  const linked = new Set(stacks.flatMap((stack) => stackLinksOf(stack).flatMap(({ names }) => [stack.name, ...names])));
  return panelOf(
    `${name}: its stacks`,
    stackStepsOf(stage),
    stacks.flatMap((stack) =>
      stackLinksOf(stack).map(({ names, ...link }) => ({
        ...link,
        from: [stack],
        to: names.flatMap((other) => byName.get(other) ?? []),
      })),
    ),
    (stack, { items }) => (byStep || (items.length > CROWDED && !linked.has(stack.name)) ? '' : stack),
    (group) => {
      const objects = group.reduce((sum, { manifests }) => sum + manifests.length, 0);
      const caption = `${group.length > 1 ? `${group.length} stacks` : 'Stack'} · ${plural(objects, 'object')}`;
      const names = group.map((stack) => stack.name);
      return listed(caption, names, 'workload', MOST_NAMES.kinds);
    },
  );
}
