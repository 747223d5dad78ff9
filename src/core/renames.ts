// `movedFrom` on a stage or a stack. Kubernetes cannot rename, so all that is derived from the id keeps the first one.
import type { IConstruct } from 'constructs';
import type { Named } from '../assembly/assembly';
import { isDnsLabel } from '../k8s/names';
import { NEW_ID, locationOf, pathOf } from './origin';
import { spareId, freeId, problem, type Problem } from './problems';

type Renameable = IConstruct & Named;

/** The construct's id for a stage or stack. `renameFaults` reports a first id that is taken. */
export function constructIdFor(scope: IConstruct, id: string, movedFrom: unknown): string {
  const isRenamed = typeof movedFrom === 'string' && isDnsLabel(movedFrom) && Boolean(id);
  const first = isRenamed ? movedFrom : id;
  const taken = scope.node.tryFindChild(first);
  return taken && (isRenamed || NEW_ID in taken) ? spareId(scope, first) : freeId(scope, first);
}

/** The prop `movedFrom`, if it is given and valid. */
export function recordRename(construct: IConstruct, id: string, movedFrom: unknown): string | undefined {
  if (movedFrom === undefined || movedFrom === null) return undefined;
  if (typeof movedFrom !== 'string' || !isDnsLabel(movedFrom) || movedFrom === id) {
    problem(construct, `movedFrom is ${JSON.stringify(movedFrom)}; write the id that it had before "${id}"`);
    return undefined;
  }
  Object.defineProperty(construct, NEW_ID, { value: id });
  return movedFrom;
}

/** Two that have one first id would write the same folder and the same live objects. */
export function renameFaults(siblings: readonly Renameable[]): Problem[] {
  return siblings.flatMap((source, at): Problem | [] => {
    const { movedFrom } = source;
    if (movedFrom === undefined) return [];
    const rival =
      siblings.find(({ name }) => name === movedFrom) ??
      siblings.slice(0, at).find((other) => other.movedFrom === movedFrom);
    if (!rival) return [];
    const [fact, fix] =
      rival.name === movedFrom
        ? ['still exists', 'give that one another id, or remove it']
        : ['is moved from it too', 'keep movedFrom on only one'];
    const place = locationOf(rival);
    const message = `movedFrom is "${movedFrom}", but ${pathOf(rival)}${place ? ` (${place})` : ''} ${fact}; ${fix}`;
    return { severity: 'error', check: 'props', source, message };
  });
}
