import { partOf } from '../assembly/annotations';
import type { StackAssembly } from '../assembly/assembly';
import { addTo } from '../base/data';
import { UserError } from '../base/errors';
import { hasStatus } from '../cluster/api';
import { type ObjectRef, refOf } from '../cluster/objects';
import type { KubeObject } from '../k8s/kube-object';
import { idOf, titleOf, typeOf } from '../k8s/manifest';
import { isNamespace } from '../kinds/core';
import { holdsOthers } from '../kinds/extensions';
import { applyModeOf, skipsDryRun } from '../model/applications';
import { isHook } from '../model/hooks';
import { earlierStacksOf } from '../model/stack-order';
import { kindsOf } from '../model/stage-kinds';
import { tryOut } from './apply';
import type { Attribution } from './attribution';
import { isCovered } from './difference';
import { hasDeletePolicy, isRemade } from './hooks';
import { type Leftover, deletionsAmong } from './leftovers';
import { managersOf } from './ownership';
import { describeRefusal, isCertain, isImmutable } from './refusals';
import type { Session } from './session';

/** Finds all that would stop a run, so that it is said at once and before the first change. */
export class Preflight {
  /** The ids of objects that the run leaves as they are, each with the reason. */
  readonly leftAlone = new Map<string, string>();
  /** What the cluster held of each object that was looked at. */
  readonly live = new Map<KubeObject, KubeObject | undefined>();
  readonly #obstacles = new Set<string>();
  readonly #lacking = new Map<string, string[]>();
  readonly #managed = new Map<string, string[]>();
  readonly #deployedByOthers = new Map<string, string[]>();

  constructor(
    readonly session: Session,
    readonly attribution: Attribution,
  ) {}

  add(obstacle: string | undefined): void {
    if (obstacle) this.#obstacles.add(obstacle);
  }

  /** Throws if anything stands in the way. */
  conclude(outcome: string): void {
    const some = (titles: string[]): string => {
      const sorted = [...new Set(titles)].sort();
      return sorted.slice(0, 5).join(', ') + (sorted.length > 5 ? ` and ${sorted.length - 5} more` : '');
    };
    const naming = this.session.options.repository.isNamed ? '' : 'give the App a name and ';
    const lines = [
      ...this.#obstacles,
      ...[...this.#lacking].map(([right, titles]) => `${some(titles)}: you need ${right}; ask an administrator`),
      ...[...this.#managed].map(([manager, titles]) => {
        const fix = manager.startsWith('Argo CD') ? 'commit instead' : 'use another name in dist/';
        return `${manager} manages ${some(titles)}, and would undo a change; ${fix}, or stop it and pass --take-over`;
      }),
      ...[...this.#deployedByOthers].map(
        ([owner, titles]) =>
          `${owner} deployed ${some(titles)}; use another name or namespace in dist/, ` +
          `or, if that is this repository under an earlier name, URL or path, ${naming}pass --take-over once`,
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
      deletionsAmong(leftovers).map(({ live }) => {
        this.checkOwner(live);
        return this.require(['delete'], refOf(live));
      }),
    );
  }

  /** An object that seems to have left dist/ may have moved to a stack that is only half there. */
  checkDistIsWhole(leftovers: readonly Leftover[], stacks: readonly StackAssembly[]): void {
    if (deletionsAmong(leftovers).length === 0) return;
    const fix = 'so nothing can be deleted safely; run "cdk8s-stages synth" and commit all of dist/';
    for (const { name, manifests, stubs } of stacks) {
      if (manifests.length === 0 && !stubs?.length)
        this.add(`stack ${name} has no objects in dist/, ${fix}, or remove the stack from the app`);
    }
    for (const name of this.session.options.unlistedStacks) {
      this.add(`stack ${name} has a folder in dist/ and is not in index.json, ${fix}`);
    }
  }

  /** Notes an object that is not ours to change. `wanted` is its manifest in dist/. */
  checkOwner(live: KubeObject, wanted?: KubeObject): void {
    const { stage, takeOver } = this.session.options;
    if (takeOver) return;
    for (const { title } of managersOf(live, stage, wanted)) addTo(this.#managed, title, titleOf(live));
    const other = this.attribution.otherOwnerOf(live);
    if (other) addTo(this.#deployedByOthers, other, titleOf(live));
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
    // Two repositories may both need a namespace or a CRD, as long as they agree on it.
    const other = live && holdsOthers(live) && isCovered(manifest, live) && this.attribution.otherOwnerOf(live);
    if (other && !this.session.options.takeOver) return void this.leftAlone.set(idOf(manifest), `${other} deployed it`);
    if (live) this.checkOwner(live, manifest);

    const deletes = remade && (!isHook(manifest) || hasDeletePolicy(manifest, 'BeforeHookCreation'));
    const update = applyModeOf(manifest, stack.application).replace ? ['update'] : [];
    const verbs = !live ? ['create', 'patch'] : deletes ? ['create', 'patch', 'delete'] : ['patch', ...update];
    const right = await this.#lackingRight(verbs, ref);
    if (!right) return this.#tryOut(stack, manifest, live);

    // An administrator may have made it as dist/ says. A project is of use even without its labels.
    const covered = live && !remade && isCovered(manifest, live);
    if (!covered && !isNamespace(manifest)) return addTo(this.#lacking, right, titleOf(manifest));
    this.leftAlone.set(idOf(manifest), 'you may not write it');
    if (!covered)
      this.session.warn(`${titleOf(manifest)} lacks labels or annotations of dist/: to write them you need ${right}`);
  }

  /** A stack that is not being deployed must be current for those that wait on it, or their hook would never end. */
  async checkDependency(stack: StackAssembly, earlier: StackAssembly): Promise<void> {
    const digest = earlier.manifests.find((manifest) => partOf(manifest) === 'digest' && manifest.data?.content);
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
    const defined = kindsOf(stage).crdOf(typeOf(manifest));
    // An operator in an earlier stack may bring the kind with it.
    const mayCome =
      defined || earlierStacksOf(stage).get(stack.name)!.length > 0 || skipsDryRun(manifest, stack.application);
    if (mayCome) return;
    const fix = manifest.apiVersion.includes('.openshift.io/')
      ? 'is this an OpenShift cluster?'
      : 'install its CRD, or correct the apiVersion';
    this.add(`the cluster does not serve ${manifest.kind} in ${manifest.apiVersion}; ${fix}`);
  }

  async #tryOut(stack: StackAssembly, manifest: KubeObject, live?: KubeObject): Promise<void> {
    // The server cannot try out a new object while an old one has its name.
    if (live && (isRemade(manifest, stack) || live.metadata.deletionTimestamp)) return;
    try {
      await tryOut(this.session, stack, manifest, live);
    } catch (error) {
      if (isImmutable(error) && applyModeOf(manifest, stack.application).force) return;
      if (isCertain(error, this.session.options.stage, manifest, live)) this.add(describeRefusal(manifest, error));
    }
  }
}
