import type { IConstruct } from 'constructs';
import type { KindEntry } from '../assembly/assembly';
import { compareText, getKey } from '../base/data';
import { UserError, messageOf } from '../base/errors';
import { idOf, titleOf, typeOf, valueAt } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import type { KindDefinition, RelatedObject } from '../kinds/kind';
import { EnvStage } from './env-stage';
import { problem } from './problems';
import { copy } from './values';

const FIELDS = {
  type: 'string',
  scope: 'string',
  needs: 'function',
  makes: 'function',
  readyWhen: 'string',
  goesLast: 'boolean',
  holdsData: 'boolean',
  template: 'object',
};

/** The App's `kinds`, one for each type, with the last winning. What is wrong with them is reported. */
export function validKinds(app: IConstruct, kinds: readonly KindDefinition[] | undefined): KindDefinition[] {
  const valid = new Map<string, KindDefinition>();
  for (const kind of [kinds ?? []].flat(2)) {
    const mistake = mistakeIn(kind);
    if (mistake) problem(app, `kinds: ${mistake}`);
    else valid.set(kind.type, kind);
  }
  return [...valid.values()].sort((a, b) => compareText(a.type, b.type));
}

function mistakeIn(kind: KindDefinition): string | undefined {
  const { type, scope = 'namespace' } = kind ?? {};
  // A few kinds are in lower case. One that ends in `s` is the name of a CRD.
  if (typeof type !== 'string' || !/^(?:[A-Z]\w*|[a-z]\w*(?<!s))(?:\.[a-z\d-]+)+$/.test(type)) {
    return `type is ${JSON.stringify(type)}; write the kind and its API group, with no version, as in 'Queue.mq.example.org'`;
  }
  if (scope !== 'namespace' && scope !== 'cluster')
    return `the scope of ${type} is ${JSON.stringify(scope)}; write 'namespace' or 'cluster'`;
  const { template = ['spec'] } = kind;
  if (!isTemplatePath(template))
    return `the template of ${type} must be the fields that lead to its pod template, as in ['spec', 'template']`;
  for (const [field, value] of Object.entries(kind)) {
    const wanted = getKey(FIELDS, field);
    if (!wanted) return `${type} has the unknown field "${field}"; the fields are ${Object.keys(FIELDS).join(', ')}`;
    if (value !== undefined && typeof value !== wanted) return `the ${field} of ${type} must be a ${wanted}`;
  }
  return undefined;
}

/**
 * Asks an entry's functions about each of its objects. Commands do not run the app, so dist/ keeps the answers.
 * `attempt` reports what a function throws against the object.
 */
export function recordKind(
  { type, scope, readyWhen, goesLast, holdsData, template, needs, makes, makesJobs }: StageKind,
  manifests: readonly Manifest[],
  attempt: <T>(manifest: Manifest, work: () => T) => T | undefined,
): KindEntry {
  const ask = (what: string, of: KindDefinition['needs'], manifest: Manifest): RelatedObject[] | undefined =>
    of &&
    attempt(manifest, () => {
      const advice = "return a list such as [{ kind: 'Secret', name: 'login' }]";
      try {
        return of(copy(manifest)).flatMap(({ kind, name, namespace, keys }) => {
          if (typeof kind !== 'string' || !Array.isArray(keys ?? []))
            throw new Error('an entry has no kind, or keys that are no list');
          return typeof name === 'string' ? { kind, name, namespace, keys } : [];
        });
      } catch (error) {
        throw new UserError(`${what} of kind ${type} failed on ${titleOf(manifest)}: ${messageOf(error)}; ${advice}`);
      }
    });
  const objects = manifests
    .map(
      (manifest) =>
        [idOf(manifest), { needs: ask('needs', needs, manifest), makes: ask('makes', makes, manifest) }] as const,
    )
    .sort(([a], [b]) => compareText(a, b));
  return { type, scope, readyWhen, goesLast, holdsData, template, makesJobs, objects: Object.fromEntries(objects) };
}

type StageKind = KindDefinition & Pick<KindEntry, 'makesJobs'>;

/** The App's `kinds`, and those of the stage's own workloads. */
export function kindsFor({ app, _templates }: EnvStage, manifests: readonly Manifest[]): StageKind[] {
  const kinds = new Map(app._kinds.map((kind) => [kind.type, kind]));
  for (const [type, template] of _templates) kinds.set(type, { ...kinds.get(type), type, template });
  const runToAnEnd = ({ type, template }: KindDefinition): boolean =>
    template !== undefined &&
    manifests.some(
      (one) => typeOf(one) === type && /Never|OnFailure/.test(valueAt(one, template)?.spec?.restartPolicy),
    );
  return [...kinds.values()]
    .map((kind): StageKind => (runToAnEnd(kind) ? { ...kind, makesJobs: true } : kind))
    .sort((a, b) => compareText(a.type, b.type));
}

/** Whether the value is the fields that lead to a pod template. */
export function isTemplatePath(path: unknown): boolean {
  return (
    Array.isArray(path) && path.length > 0 && path.every((field) => typeof field === 'string' && /^[^.]+$/.test(field))
  );
}
