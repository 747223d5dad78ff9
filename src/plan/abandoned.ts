// What stays on the cluster with nothing to manage it, while a copy starts afresh.

import { isCreatedOnce } from '../assembly/annotations';
import { nameOf, titleOf } from '../k8s/manifest';
import { shellWord } from '../k8s/read/parse';
import { isNamespace } from '../kinds/core';
import { holdsData } from '../kinds/kind';
import type { Removal } from './fates';
import type { Hazard } from './hazard';
import { isLeftToArgoCd } from './removed-stage';
import type { Placed } from './renames';
import type { Pair, StackState } from './states';

/** The fix for a stack that is gone, or whose stage is. None if it is still there. */
export function renameFix({ before, after }: Pair<StackState>): string | undefined {
  if (!before.entry || after.entry) return undefined;
  const [what, id] = after.stage.entry ? ['stack', before.folder] : ['stage', before.stage.folder];
  return `if the ${what} is renamed, give it movedFrom: '${id}'`;
}

function removalFix({ before, after }: Pair<StackState>): string {
  const { name, entry } = after.stage;
  if (isLeftToArgoCd({ before: before.stage, after: after.stage }))
    return "end it with the command in this plan's notes";
  if (entry || before.application) return 'delete its objects yourself after the merge';
  return `first run "cdk8s-stages destroy ${shellWord(name)}" in a checkout that still has it`;
}

/** `states` are those of the object's stack. The hazard is the same for all objects that one edit would save. */
export function abandonment(
  { manifest }: Placed,
  states: Pair<StackState>,
  { action, reason }: Removal,
  successor: Placed | undefined,
): Hazard | undefined {
  const hazard = (message: string, fix: string): Hazard => ({ type: 'orphaned', message, fix, abandoned: true });
  const rename = renameFix(states);
  if (action === 'orphan') {
    const message = `it runs on unmanaged, with the rest of its stack (${reason})`;
    if (!rename) return hazard(message, 'undo that, or delete the old objects yourself after the merge');
    return hazard(
      `${message}, and a stack of a new id starts with empty claims`,
      `${rename}; if it is removed, ${removalFix(states)}`,
    );
  }
  const kind = states.before.stage.kinds.kindOf(manifest);
  if (action !== 'keep' || !holdsData(manifest, kind) || isNamespace(manifest)) return undefined;
  if (rename) return hazard('it stays behind with its data, and a stack of a new id starts without that', rename);
  if (!successor) return undefined;
  const [prop, value] =
    nameOf(manifest) === nameOf(successor.manifest)
      ? ['namespace', manifest.metadata.namespace]
      : ['name', nameOf(manifest)];
  return hazard(
    `it stays behind with its data, and ${titleOf(successor.manifest)} starts empty`,
    `to go on using it, set ${prop}: '${value}'`,
  );
}

/** A chart may put its version into the name of its install Job, which is then a new Job at each upgrade. */
export function repeatedInstall(successor: Placed | undefined): Hazard | undefined {
  if (!successor || !isCreatedOnce(successor.manifest)) return undefined;
  return {
    type: 'deleted',
    message: `it ran at the install, and ${titleOf(successor.manifest)} takes its place and runs now, on the data that is there`,
    fix: 'to keep it from running again, give it its old name with a patch, or turn it off in the values',
  };
}
