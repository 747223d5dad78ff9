import { isCreatedOnce, isForAccess, isSyncSupport, partOf } from '../assembly/annotations';
import { cached, compareText, mapsIn } from '../base/data';
import { groupBy } from '../base/group-by';
import { nameOf, titleOf, typeOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import { isApplication } from '../kinds/argo';
import { isNamespace } from '../kinds/core';
import { holdsData } from '../kinds/kind';
import { isWithin } from '../kinds/updates';
import { automationOf, cascades } from '../model/applications';
import { isHook, isOrdinary, isSkipped, phasesOf } from '../model/hooks';
import { ignoresReplicas } from '../model/ignore-rules';
import { abandonment, renameFix, repeatedInstall } from './abandoned';
import { accessNotes } from './access';
import { type Outcome, compareEffects, effectsOf } from './effects';
import { type Owner, type Removal, clusterOf, declaredRemovalOf, deletes, ownerOf } from './fates';
import type { Hazard } from './hazard';
import { lateLeftovers } from './late-leftovers';
import { type Matching, matchObjects } from './matching';
import { misapplied } from './misapplied';
import { movedHosts } from './moved-hosts';
import { handoverNote } from './notes';
import type { Leaving } from './outages';
import { forbiddenRemoval, narrowingNotes, prunedInUse } from './projects';
import { prunesOf } from './prunes';
import { isLeftToArgoCd } from './removed-stage';
import { type Placed, kindOf, underNewName } from './renames';
import { ACTIONS, type Danger, type ObjectChange, type ObjectLocation, type StackPlan, objectName } from './report';
import { hazardsOf } from './requests';
import { StageChange } from './stage-change';
import { abandonedWaits } from './stale-waits';
import type { Pair, StackState } from './states';
import { refusedCreation } from './transitions';
import { type Judgement, judge, updateOf } from './updates';

/** One stack's plan while it is made. */
interface Draft extends Pair<StackState> {
  readonly plan: StackPlan;
  readonly outcomes: Outcome[];
  /** What a sync deletes and makes again although it did not change. */
  readonly replaced: Placed[];
  readonly leaving: Leaving[];
  syncs: boolean;
}

const KEEP_FIRST = 'first merge a change that gives it the annotation argocd.argoproj.io/sync-options';
const placeOf = ({ manifest, stack }: Placed): ObjectLocation => ({
  stage: stack.stage.name,
  stack: stack.name,
  ...objectName(manifest),
});
/** Whether deleting the object loses nothing: a Job has done its work, and the synth makes hooks, policies and roles anew. */
const isExpendable = (placed: Placed): boolean =>
  kindOf(placed).runs === 'once' ||
  isSyncSupport(placed.manifest) ||
  isForAccess(placed.manifest) ||
  !isOrdinary(placed.manifest);
/** What else goes when the object does, as words that follow its name. */
const alsoLost = (placed: Placed): string => {
  const [{ manifest }, kind] = [placed, kindOf(placed)];
  const lost = kind.deletedWith?.(manifest) ?? (holdsData(manifest, kind) && 'its data');
  return lost ? `, with ${lost}` : '';
};

/** What Argo CD and the cluster do when these stacks go from one state to the other. */
export function compareStacks(stacks: readonly Pair<StackState>[]): { stacks: StackPlan[]; dangers: Danger[] } {
  return new Comparison(stacks).result();
}

class Comparison {
  /** By either of its states. */
  readonly #drafts = new Map<StackState, Draft>();
  readonly #owners = new Map<StackState, Owner>();
  readonly #dangers: Danger[] = [];
  readonly #stages = new Map<string, StageChange>();

  constructor(stacks: readonly Pair<StackState>[]) {
    for (const { before, after } of stacks) {
      const { production = false } = after.stage.entry ?? before.stage.entry ?? {};
      const plan = { stage: after.stage.name, stack: after.name, production, objects: [], effects: [], notes: [] };
      const draft = { before, after, plan, outcomes: [], replaced: [], leaving: [], syncs: false };
      this.#drafts.set(before, draft).set(after, draft);
    }
    this.#compareApplications(matchObjects(stacks, 'declared'));
    this.#compareObjects(matchObjects(stacks, 'manifests'));
  }

  result(): { stacks: StackPlan[]; dangers: Danger[] } {
    const stacks = [...new Set(this.#drafts.values())].flatMap((draft) => this.#finish(draft) ?? []);
    const order = (danger: Danger): string => [danger.type === 'deleted', danger.stage, danger.stack].join('\0');
    return { stacks, dangers: this.#dangers.sort((a, b) => compareText(order(a), order(b))) };
  }

  #draft({ stack }: Placed): Draft {
    return this.#drafts.get(stack)!;
  }

  #list(placed: Placed, change: Pick<ObjectChange, 'action'> & Partial<ObjectChange>): void {
    // A gate holds nothing, and what changes in a copy is shown for its Config.
    const part = partOf(placed.manifest);
    if (part === 'gate') return;
    const { action, fields = [], ...rest } = part === 'copy' ? { ...change, fields: [] } : change;
    this.#draft(placed).plan.objects.push({ action, ...objectName(placed.manifest), ...rest, fields });
  }

  #danger(placed: Placed, type: Danger['type'], message: string, fix: string): void {
    this.#dangers.push({ type, ...placeOf(placed), message, fix });
  }

  /** Of the objects that one edit would save, only the first is named. */
  #hazard(placed: Placed, hazard: Hazard | undefined): void {
    const { stage, stack } = placeOf(placed);
    const isSaid = (other: Danger): boolean =>
      other.type === 'orphaned' && other.stage === stage && other.stack === stack && other.fix === hazard?.fix;
    if (hazard && !this.#dangers.some(isSaid)) this.#dangers.push({ ...hazard, ...placeOf(placed) });
  }

  #compareApplications({ before, after, same, renamed }: Matching): void {
    const heirs = new Map<StackState, StackState>();
    for (const old of before) {
      const now = same.get(old);
      if (now && old.manifest === old.stack.application) heirs.set(old.stack, now.stack);
      const { after: stack } = this.#draft(old);
      if (now?.stack.stage.name === stack.stage.name) {
        if (now.stack !== stack) this.#list(old, { action: 'move', to: placeOf(now) });
        continue;
      }
      if (now) this.#draft(now).plan.notes.push(handoverNote(now.manifest));

      const fate = declaredRemovalOf(old.manifest, { before: old.stack.stage, after: stack.stage });
      const to = now ?? renamed.get(old);
      // What moves lives on in another stage, so the advice for an orphan would delete it.
      const reason = now && fate.action === 'orphan' ? undefined : fate.reason;
      this.#list(old, { action: now ? 'move' : fate.action, to: to && placeOf(to), reason });
      if (deletes(fate) && old.manifest === old.stack.application) this.#deleteHooks(old.manifest, stack);
      // What one of our Applications takes with it is listed object by object.
      const isOurs = old.manifest === old.stack.application && old.stack.hasFolder && !now;
      const loses = isApplication(old.manifest) ? cascades(old.manifest) && !isOurs : true;
      if (deletes(fate) && loses) this.#lose(old, fate, to);
      if (deletes(fate)) this.#hazard(old, prunedInUse(old, stack.stage));
      else if (isOurs && isLeftToArgoCd({ before: old.stack.stage, after: stack.stage }))
        this.#hazard(old, abandonment(old, this.#draft(old), fate, undefined));
    }
    for (const now of after) {
      const old = same.get(now);
      if (!old) this.#create(now, renamed.get(now));
      else this.#update(old, now, judge(old.manifest, now.manifest, now.stack));
      if (old) this.#draft(now).plan.notes.push(...narrowingNotes(old.manifest, now.manifest));
      if (!old && now.manifest === now.stack.application) this.#draft(now).syncs = true;
    }
    for (const draft of new Set(this.#drafts.values())) {
      this.#owners.set(draft.before, ownerOf(draft, heirs.get(draft.before)));
    }
  }

  /** Argo CD runs these whenever an Application is deleted, cascade or not, from its folder as git has it by then. */
  #deleteHooks(application: Manifest, stack: StackState): void {
    for (const manifest of stack.manifests) {
      const phase = phasesOf(manifest).find((name) => name === 'PreDelete' || name === 'PostDelete');
      if (!phase) continue;
      const message = `it runs as a ${phase} hook, beside the running app, when the old Application ${nameOf(application)} is deleted`;
      this.#danger(
        { manifest, stack },
        'deleted',
        message,
        'remove the hook for this merge, and put it back in the next',
      );
    }
  }

  #compareObjects({ before, after, same, renamed }: Matching): void {
    const gone = before.filter((old) => !same.has(old));
    const removalOf = (old: Placed): Removal => this.#owners.get(old.stack)!.removalOf(old.manifest);
    const spaceOf = ({ stack }: Placed, name: string | undefined): string => `${clusterOf(stack)} ${name}`;
    const doomed = new Set(
      gone
        .filter((old) => isNamespace(old.manifest) && deletes(removalOf(old)))
        .map((old) => spaceOf(old, old.manifest.metadata.name)),
    );
    const created = groupBy(
      after.filter((now) => !same.has(now) && !renamed.has(now)),
      ({ stack }) => this.#drafts.get(stack),
    );
    // What is renamed and changed at once is not alike enough to count as a rename.
    const newcomerFor = (old: Placed): Placed | undefined =>
      created.get(this.#draft(old))?.find(({ manifest }) => typeOf(manifest) === typeOf(old.manifest));
    for (const old of gone) {
      let fate = removalOf(old);
      const { next } = this.#owners.get(old.stack)!;
      const goesWithNamespace = doomed.has(spaceOf(old, old.manifest.metadata.namespace));
      if (deletes(fate) && !goesWithNamespace) this.#hazard(old, forbiddenRemoval(old, next ?? this.#draft(old).after));
      if (!deletes(fate) && goesWithNamespace) fate = { action: 'delete', reason: 'with its namespace' };
      const to = isForAccess(old.manifest) ? undefined : renamed.get(old);
      this.#list(old, { action: fate.action, to: to && placeOf(to), reason: fate.reason });
      if (!isExpendable(old)) {
        if (deletes(fate)) this.#lose(old, fate, to);
        else this.#hazard(old, abandonment(old, this.#draft(old), fate, to ?? newcomerFor(old)));
      } else if (isCreatedOnce(old.manifest)) this.#hazard(old, repeatedInstall(to ?? newcomerFor(old)));
      if (fate.startsSync && next) this.#drafts.get(next)!.syncs = true;
      if (next?.application)
        this.#drafts.get(next)!.leaving.push({ manifest: old.manifest, action: fate.action, successor: to });
    }

    for (const now of after) {
      const [old, draft] = [same.get(now), this.#draft(now)];
      const applied = isOrdinary(now.manifest);
      if (!old) {
        this.#create(now, renamed.get(now));
        draft.outcomes.push({ manifest: now.manifest, previous: renamed.get(now)?.manifest, result: 'created' });
        draft.syncs ||= applied;
        continue;
      }
      const judgement = judge(old.manifest, now.manifest, now.stack);
      const { next } = this.#owners.get(old.stack)!;
      // Without Applications, `deploy` hands an object from one stack of a stage to another.
      const handed = !old.stack.application && !now.stack.application && next?.stage === now.stack.stage;
      const fate = next === now.stack || handed ? undefined : removalOf(old);
      draft.outcomes.push(judgement);
      draft.syncs ||= applied && (judgement.fields.length > 0 || fate !== undefined);
      if (fate?.startsSync && next) this.#drafts.get(next)!.syncs = true;
      this.#update(old, now, judgement, fate);
      if (this.#draft(old) !== draft) this.#list(old, { action: 'move', to: placeOf(now) });
    }
  }

  #create(now: Placed, like: Placed | undefined): void {
    // Our policies are all alike, and none is another's successor.
    const old = isForAccess(now.manifest) ? undefined : like;
    const fields = old && updateOf(underNewName(old.manifest, now.manifest), now.manifest).written;
    const reason = isSkipped(now.manifest) ? 'in git only: no sync applies it' : undefined;
    this.#list(now, { action: 'create', from: old && placeOf(old), reason, fields });
    const refusals = reason ? [] : refusedCreation(now.manifest, now.stack.stage.kinds);
    for (const { message, fix } of refusals) this.#danger(now, 'refused', message, fix);
    if (!old) return;
    const { namespace, name } = objectName(old.manifest);
    const { notes } = this.#draft(now).plan;
    if (kindOf(now).bindsOnUse) {
      notes.push(`${titleOf(now.manifest)} starts empty, without what is in ${namespace}/${name}`);
    } else if (mapsIn(old.manifest.spec?.volumeClaimTemplates).length > 0) {
      notes.push(`${titleOf(now.manifest)} starts with empty volumes, without the data of ${namespace}/${name}`);
    }
  }

  /** `fate` is what the object's old Application does with it, where another one takes it over. */
  #update(old: Placed, now: Placed, { result, update, fields, refusals, notes }: Judgement, fate?: Removal): void {
    const draft = this.#draft(now);
    const moved = this.#draft(old) !== draft;
    const raced = fate && deletes(fate);
    const recreated = result === 'recreated' && !(fields.length === 0 && !moved);
    if (moved || raced || fields.length > 0) {
      const action = moved ? 'move' : recreated || raced ? 'recreate' : 'change';
      this.#list(now, { action, from: moved ? placeOf(old) : undefined, fields });
    } else if (result === 'recreated') draft.replaced.push(now);
    draft.plan.notes.push(...notes);
    if (moved && old.stack.application && fields.some(({ path }) => !isWithin(path, 'metadata'))) {
      const risk = 'so the old Application can undo the change until it has seen this commit';
      draft.plan.notes.push(`${titleOf(now.manifest)} changes as it moves, ${risk}; change it in the next one`);
    }
    for (const { message, fix } of refusals) this.#danger(now, 'refused', message, fix);
    const mishaps =
      update && result === 'updated' && isOrdinary(now.manifest) ? misapplied(update, old.stack, now.stack) : [];
    for (const { message, fix } of mishaps) this.#danger(now, 'misapplied', message, fix);

    if (isExpendable(old)) return;
    if (recreated) this.#recreate(now);
    if (raced) {
      const message = `its old Application may delete it${alsoLost(old)} before the new one takes it over`;
      const canStub = moved && fate.action === 'prune' && this.#draft(old).after.stage === now.stack.stage;
      const stub = `call movedFrom(construct, '${old.stack.name}') on its construct${this.#draft(old).after.entry ? '' : ', and keep that stack for this merge'}`;
      const fix = canStub ? stub : `${KEEP_FIRST}: Prune=false,Delete=false`;
      this.#danger(now, 'deleted', message, [renameFix(this.#draft(old)) ?? [], fix].flat().join('; or '));
    }
    const [was, spec] = [old.manifest.spec, now.manifest.spec];
    const dropsClaims = spec?.persistentVolumeClaimRetentionPolicy?.whenScaled === 'Delete';
    if (dropsClaims && mapsIn(spec.volumeClaimTemplates).length > 0 && (spec.replicas ?? 1) < was?.replicas) {
      const fix = 'to keep them, set persistentVolumeClaimRetentionPolicy.whenScaled to Retain';
      this.#danger(now, 'deleted', 'scaling down deletes the claims of the pods that go, with their data', fix);
    }
  }

  #recreate(now: Placed): void {
    const fix = isHook(now.manifest) ? 'give the hook another name' : 'remove Force=true from its sync options';
    this.#danger(now, 'deleted', `it is deleted${alsoLost(now)} and made again`, `if that is not meant, ${fix}`);
  }

  #lose(old: Placed, { action, reason }: Removal, successor: Placed | undefined): void {
    const message = `it is ${action}d${alsoLost(old)}${reason ? ` (${reason})` : ''}`;
    const keep = `${KEEP_FIRST}: ${action === 'prune' ? 'Prune' : 'Delete'}=false`;
    const rename = renameFix(this.#draft(old));
    if (rename) return this.#danger(old, 'deleted', message, `${rename}; otherwise, to keep it, ${keep}`);
    if (!successor) return this.#danger(old, 'deleted', message, `to keep it, put it back, or ${keep}`);
    const [was, now] = [objectName(old.manifest), objectName(successor.manifest)];
    const [what, prop] =
      was.name === now.name
        ? ([`moved to namespace ${now.namespace}`, 'namespace'] as const)
        : ([`renamed to ${now.name}`, 'name'] as const);
    const fix = `to keep it, set ${prop}: '${was[prop]}'; to run both for a while, ${keep}`;
    this.#danger(old, 'deleted', `${what}, which makes a new object: the old one ${message.slice('it '.length)}`, fix);
  }

  #stageOf({ plan: { stage } }: Draft): StageChange {
    return cached(
      this.#stages,
      stage,
      () => new StageChange([...new Set(this.#drafts.values())].filter(({ plan }) => plan.stage === stage)),
    );
  }

  #finish(draft: Draft): StackPlan | undefined {
    const { plan, after, outcomes } = draft;
    if (plan.objects.length === 0) return undefined;
    const hooks = outcomes.filter(({ manifest, result }) => isHook(manifest) && result !== 'same');
    // `deploy` runs every hook each time, and Argo CD only when an object that is no hook differs.
    if (draft.syncs || !after.application) {
      for (const now of draft.replaced) {
        this.#list(now, { action: 'recreate', reason: 'Force=true with Replace=true does that at every sync' });
        if (!isExpendable(now)) this.#recreate(now);
      }
      const stage = this.#stageOf(draft);
      const leaving = draft.leaving.map((entry) => ({
        ...entry,
        successor: stage.heirOf(entry.manifest) ?? entry.successor,
      }));
      const isScaled = (workload: Manifest): boolean =>
        [draft.before, after].every(({ application }) => ignoresReplicas(application, workload));
      const [runs, prunes] = [effectsOf(outcomes, after.stage.kinds, isScaled), prunesOf({ ...draft, leaving })];
      const hazards = [
        ...prunes.hazards,
        ...movedHosts(outcomes, after.stage.kinds),
        ...hazardsOf(stage, draft, runs.effects, prunes.waves),
      ];
      plan.effects.push(...[...prunes.effects, ...runs.effects].sort(compareEffects));
      plan.notes.push(...accessNotes(draft), ...runs.notes, ...prunes.notes, ...abandonedWaits(draft));
      for (const { manifest, type, message, fix } of hazards)
        this.#danger({ manifest, stack: after }, type, message, fix);
      if (after.application && !automationOf(after.application)) {
        plan.notes.push('automated sync is off, so nothing happens until someone syncs the Application');
      }
    } else if (hooks.length > 0) {
      const titles = hooks.map(({ manifest }) => titleOf(manifest)).join(', ');
      plan.notes.push(`Argo CD starts no sync for a change to a hook alone, so this waits for the next one: ${titles}`);
    }
    plan.notes.push(...lateLeftovers(draft.leaving));
    const key = ({ action, kind, name }: ObjectChange): string => [ACTIONS.indexOf(action), kind, name].join('\0');
    plan.objects.sort((a, b) => compareText(key(a), key(b)));
    return plan;
  }
}
