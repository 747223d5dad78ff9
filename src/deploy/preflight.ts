import { isHook, partOf } from '../assembly/annotations';
import type { StackAssembly } from '../assembly/assembly';
import { addTo } from '../k8s/data';
import { idOf, titleOf, typeOf } from '../k8s/manifest';
import { UserError, messageOf } from '../k8s/user-error';
import { hasStatus } from './api';
import { hasOption, isImmutable, prepare } from './apply';
import { isCovered } from './difference';
import { hasDeletePolicy, isRemade } from './hooks';
import type { KubeObject } from './kube-object';
import { type Leftover, doomedAmong } from './leftovers';
import { type ObjectRef, refOf } from './objects';
import { argoCdMarksOf, fieldsTakenOver } from './ownership';
import type { Session } from './session';
import { definedType, isNamespace } from './steps';

/** Finds all that would stop a run, so that it is said at once and before the first change. */
export class Preflight {
  /** The ids of objects that the user may not write, and that can do without. */
  readonly untouchable = new Set<string>();
  /** What the cluster held of each object that was looked at. */
  readonly live = new Map<KubeObject, KubeObject | undefined>();
  readonly #obstacles = new Set<string>();
  readonly #lacking = new Map<string, string[]>();
  readonly #argoCds = new Map<string, string[]>();

  constructor(readonly session: Session) {}

  add(obstacle: string | undefined): void {
    if (obstacle) this.#obstacles.add(obstacle);
  }

  /** Throws if anything stands in the way. */
  conclude(outcome: string): void {
    const some = (titles: string[]): string => {
      const sorted = [...new Set(titles)].sort();
      return sorted.slice(0, 5).join(', ') + (sorted.length > 5 ? ` and ${sorted.length - 5} more` : '');
    };
    const lines = [
      ...this.#obstacles,
      ...[...this.#lacking].map(([right, titles]) => `${some(titles)}: you need ${right}; ask an administrator`),
      ...[...this.#argoCds].map(
        ([manager, titles]) =>
          `${manager} manages ${some(titles)}, and would undo a change; commit instead, or stop it and pass --take-over`,
      ),
    ];
    if (lines.length > 0) throw new UserError([...lines.sort(), outcome].join('\n'));
  }

  /** Notes the verbs that the user may not use on an object. */
  async require(verbs: readonly string[], ref: ObjectRef): Promise<void> {
    const right = await this.#lackingRight(verbs, ref);
    if (right) addTo(this.#lacking, right, `${ref.kind} ${ref.name}`);
  }

  async checkLeftovers(leftovers: readonly Leftover[]): Promise<void> {
    await Promise.all(
      doomedAmong(leftovers).map(({ live }) => {
        this.checkArgoCd(live);
        return this.require(['delete'], refOf(live));
      }),
    );
  }

  checkArgoCd(live: KubeObject, wanted?: KubeObject): void {
    const { stage, takeOver } = this.session.options;
    const marks = takeOver ? undefined : argoCdMarksOf(live, stage, wanted);
    if (marks)
      addTo(this.#argoCds, marks.application ? `Argo CD's Application ${marks.application}` : 'Argo CD', titleOf(live));
  }

  /** Checks that an object of dist/ can be applied. */
  async check(stack: StackAssembly, manifest: KubeObject): Promise<void> {
    const { objects } = this.session;
    const ref = refOf(manifest);
    if (!(await objects.served(ref))) return this.#checkUnserved(stack, manifest);
    const remade = isRemade(manifest, stack);
    if (manifest.metadata.name === undefined) {
      if (!remade) this.add(`${titleOf(manifest)}: only a hook can have a generateName; give it a name`);
      return this.require(['list', 'create', 'patch'], ref);
    }

    let live: KubeObject | undefined;
    try {
      live = await objects.get(ref);
    } catch (error) {
      if (!hasStatus(error, 403)) throw error;
      if (!isNamespace(manifest)) return this.require(['get', 'create', 'patch'], ref);
    }
    this.live.set(manifest, live);
    if (live) this.checkArgoCd(live, manifest);

    const deletes = remade && (!isHook(manifest) || hasDeletePolicy(manifest, 'BeforeHookCreation'));
    const update = hasOption(manifest, stack, 'Replace') ? ['update'] : [];
    const verbs = !live ? ['create', 'patch'] : deletes ? ['create', 'patch', 'delete'] : ['patch', ...update];
    const right = await this.#lackingRight(verbs, ref);
    if (!right) return live && !remade ? this.#checkMutable(stack, manifest, live) : undefined;

    // An administrator may have made it as dist/ says. A project is of use even without its labels.
    const covered = live && !remade && isCovered(manifest, live);
    if (!covered && !isNamespace(manifest)) return addTo(this.#lacking, right, titleOf(manifest));
    this.untouchable.add(idOf(manifest));
    if (!covered)
      this.session.warn(`${titleOf(manifest)} lacks labels or annotations of dist/: to write them you need ${right}`);
  }

  /** A stack that is not being deployed must be current for those that wait on it, or their hook would never end. */
  async checkDependency(stack: StackAssembly, earlier: StackAssembly): Promise<void> {
    const digest = earlier.manifests.find((manifest) => partOf(manifest) === 'digest');
    if (!digest || !(await this.session.objects.may('get', refOf(digest)))) return;
    const live = await this.session.objects.get(refOf(digest));
    if (live && live.data?.content === digest.data?.content) return;
    const state = live ? 'differs from dist/ on the cluster' : 'is not deployed';
    this.add(`stack ${stack.name} depends on ${earlier.name}, which ${state}; name both stacks`);
  }

  async #lackingRight(verbs: readonly string[], ref: ObjectRef): Promise<string | undefined> {
    const { objects } = this.session;
    const allowed = await Promise.all(verbs.map((verb) => objects.may(verb, ref)));
    const lacking = verbs.filter((_, index) => !allowed[index]);
    return lacking.length > 0 ? objects.describeRight(lacking, ref) : undefined;
  }

  #checkUnserved(stack: StackAssembly, manifest: KubeObject): void {
    const { stage } = this.session.options;
    const defined = stage.stacks.some(({ manifests }) =>
      manifests.some((other) => definedType(other) === typeOf(manifest)),
    );
    // An operator in an earlier stack may bring the kind with it.
    const mayCome = defined || stack.dependsOn.length > 0 || hasOption(manifest, stack, 'SkipDryRunOnMissingResource');
    if (mayCome) return;
    const fix = manifest.apiVersion.includes('.openshift.io/')
      ? 'is this an OpenShift cluster?'
      : 'install its definition, or correct the apiVersion';
    this.add(`the cluster does not serve ${manifest.kind} in ${manifest.apiVersion}; ${fix}`);
  }

  /** Other refusals of a dry run prove nothing, since an earlier wave may bring what is missing. */
  async #checkMutable(stack: StackAssembly, manifest: KubeObject, live: KubeObject): Promise<void> {
    const otherwise =
      hasOption(manifest, stack, 'Force') || hasOption(manifest, stack, 'Replace') || live.metadata.deletionTimestamp;
    if (otherwise) return;
    try {
      const body = prepare(this.session, stack, manifest, live);
      // An immutable object cannot lose a key either.
      if (fieldsTakenOver(live) || (!live.immutable && isCovered(manifest, live))) return;
      await this.session.objects.apply(body, { dryRun: true });
    } catch (error) {
      if (isImmutable(error)) this.add(describeImmutable(manifest, error));
    }
  }
}

export function describeImmutable(manifest: KubeObject, error: unknown): string {
  // The server quotes the whole new value, which for a Job is its pod template and for a Secret may be secret.
  const fields = [...messageOf(error).matchAll(/(?:: \[?|, )([\w.[\]]+): (?:Invalid value|Forbidden)/g)].map(
    ([, field]) => field,
  );
  const what = [...new Set(fields)].join(', ') || 'a field';
  return `${titleOf(manifest)}: ${what} cannot change in this way; keep the old value, rename the object, or delete it first`;
}
