import { addTo } from '../../k8s/data';
import { idFor, idOf, typeOf } from '../../k8s/manifest';
import { podsOf } from '../../k8s/pods';
import { referencesOf } from '../../k8s/references';
import type { Manifest } from '../../k8s/types';
import type { BuiltInCheck, StackScope } from '../check';
import { likewise } from '../warnings/likewise';
import { StageIndex } from '../warnings/stage-index';
import { Schedule, compareSteps, describeStep, timeOf, waitersIn, type Step } from './schedule';
import { doubtAbout } from './unhealthy';

const CLAIM = 'PersistentVolumeClaim';

/** Something waits behind an object that may never turn healthy. A running sync blocks the commit that would mend it. */
export const waveDeadlock: BuiltInCheck = {
  id: 'wave-deadlock',
  severity: 'error',
  stack(scope) {
    const schedule = Schedule.of(scope.stack);
    if (!schedule) return;
    reportLastKinds(schedule, scope);
    reportClaims(schedule, scope);
  },
};

function reportLastKinds(schedule: Schedule, { stack, report }: StackScope): void {
  const waiterOf = waitersIn(schedule);
  // One misplaced wave may lie after all of them.
  const byWave = new Map<number, Step[]>();
  for (const step of schedule.steps) {
    if (step.phase === 'Sync' && doubtAbout(step.manifest) && waiterOf(step)) addTo(byWave, step.wave, step);
  }
  for (const [first, ...others] of byWave.values()) {
    const waiter = waiterOf(first!)!;
    const wave = waiter.hook ? `a wave after ${waiter.wave}` : `wave ${waiter.wave}`;
    const fix = stack.dependencies.some(({ to }) => to.includes(idOf(first!.manifest)))
      ? 'remove the dependsOn that names it'
      : `move it to ${wave}, or write no waves and use dependsOn`;
    report(
      first!.manifest,
      `${describeStep(waiter)} makes the sync wait for it in ${timeOf(first!)}, and it ` +
        `${doubtAbout(first!.manifest)}${likewise(others.map(({ manifest }) => manifest))}; ` +
        fix,
    );
  }
}

function reportClaims(schedule: Schedule, { stage, report }: StackScope): void {
  const claims = schedule.steps.filter(({ manifest }) => typeOf(manifest) === CLAIM);
  if (claims.length === 0) return;
  const index = StageIndex.of(stage);
  const users = firstUsers(schedule);
  const waiterOf = waitersIn(schedule);
  const postSync = schedule.steps.find(({ phase }) => phase === 'PostSync');
  for (const claim of claims) {
    const user = users.get(idOf(claim.manifest));
    if ((user && compareSteps(user, claim) <= 0) || bindsAtOnce(claim.manifest, index)) continue;
    const waiter = user ?? (claim.hook ? undefined : (waiterOf(claim) ?? postSync));
    if (!waiter) continue;
    const fix = user ? `give both the same ${user.phase === claim.phase ? 'wave' : 'phase and wave'}` : 'move it last';
    report(
      claim.manifest,
      `most storage binds a claim only when a pod uses it, none does by ${timeOf(claim)}, and ` +
        `${describeStep(waiter)} waits until it is bound; ${fix}, or write no waves and use dependsOn`,
    );
  }
}

/** The first step that starts a pod on each claim, by the claim's id. */
function firstUsers(schedule: Schedule): Map<string, Step> {
  const users = new Map<string, Step>();
  for (const step of schedule.steps) {
    const { manifest } = step;
    const pods = podsOf(manifest);
    // A workload with no replicas counts: it was stopped, and its claim is bound already.
    if (!pods || manifest.kind === 'CronJob') continue;
    for (const { kind, name } of referencesOf(pods.spec)) {
      const id = idFor(kind, manifest.metadata.namespace, name);
      if (kind === CLAIM && !users.has(id)) users.set(id, step);
    }
  }
  return users;
}

function bindsAtOnce(claim: Manifest, index: StageIndex): boolean {
  const { volumeName, storageClassName } = claim.spec ?? {};
  if (volumeName || storageClassName === '') return true;
  if (typeof storageClassName !== 'string') return false;
  const storageClass = index.find('StorageClass.storage.k8s.io', undefined, storageClassName);
  return storageClass !== undefined && storageClass.volumeBindingMode !== 'WaitForFirstConsumer';
}
