// The life of a Build. Nothing is cloned or compiled: the steering gives its log and its result.
import { setTimeout as sleep } from 'node:timers/promises';
import { CONFIG_NAME, NUMBER, POLICY } from './build-configs.mjs';
import { isPodRefused, lacksSecret, missingSources, reportUnmounted } from './build-pods.mjs';
import { canPullAll } from './build-pulls.mjs';
import { api, now } from './cluster.mjs';
import { control, once } from './collection.mjs';
import { REGISTRY } from './image-streams.mjs';
import { push } from './registry.mjs';
import { notFound, Status } from './status.mjs';
import { steeringOf, takeRule } from './steering.mjs';
import { builds, configs, streams } from './storage.mjs';

const FAILURES = {
  Failed: { reason: 'GenericBuildFailed', message: 'Generic Build failure - check logs for details.' },
  Error: { reason: 'BuildPodDeleted', message: 'The pod for this build was deleted before the build completed.' },
  Cancelled: { reason: 'CancelledBuild', message: 'The build was cancelled by the user.', cancelled: true },
};
const NO_OUTPUT = { reason: 'InvalidOutputReference', message: 'Output image could not be resolved.' };
const NO_POD = { reason: 'CannotCreateBuildPod', message: 'Failed creating build pod.' };
const NO_PUSH_SECRET = { reason: 'MissingPushSecret', message: 'Missing push secret.' };
const NO_BUILDER = { reason: 'PullBuilderImageFailed', message: 'Failed pulling builder image.' };

/** The log of each Build that has started, by its uid. */
const logs = new Map();

const isWaiting = ({ status }) => ['New', 'Pending'].includes(status.phase);
const isOver = (build) => !isWaiting(build) && build.status.phase !== 'Running';
const numberOf = (build) => Number(build.metadata.annotations?.[NUMBER]);
const configOf = (build) => build.metadata.annotations?.[CONFIG_NAME];
const siblingsOf = (build) =>
  builds.all(build.metadata.namespace).filter((other) => configOf(other) === configOf(build));

const enter = (build, phase, fields = {}) =>
  builds.update(build, (live) => {
    if (isOver(live) || live.metadata.uid !== build.metadata.uid) return false;
    const { reason, message } = fields;
    const earlier = (live.status.conditions ?? []).filter(({ type }) => type !== phase);
    const conditions = [
      ...earlier.map(({ reason, message, ...condition }) => ({ ...condition, status: 'False' })),
      { type: phase, status: 'True', lastUpdateTime: now(), lastTransitionTime: now(), reason, message },
    ];
    Object.assign(live.status, { phase, reason, message, conditions }, fields);
    if (phase !== 'New') live.status.startTimestamp ??= now();
    if (phase === 'Pending') live.metadata.annotations['openshift.io/build.pod-name'] = `${live.metadata.name}-build`;
    if (isOver(live)) live.status.completionTimestamp = now();
    if (['Complete', 'Failed'].includes(phase))
      live.status.duration = (Date.now() - Date.parse(live.status.startTimestamp)) * 1e6;
    return true;
  });

async function run(build) {
  const { metadata, spec } = build;
  const { namespace, name, uid } = metadata;
  const obstacle = (await missingSources(build)) ?? ((await isPodRefused(build)) && NO_POD);
  if (obstacle) return build.status.reason ? sleep(1000) : enter(build, 'New', obstacle);
  const subjects = [name, spec.source?.git?.ref, spec.output?.to?.name];
  const decide = () => takeRule(namespace, 'builds', (match) => subjects.some((text) => text?.includes(match))) ?? {};
  const deadline = Date.now() + (spec.completionDeadlineSeconds ?? Infinity) * 1000;
  const isAlive = () => {
    const current = builds.cached(namespace, name);
    return current?.metadata.uid === uid && !isOver(current) && Date.now() < deadline;
  };
  const waitWhile = async (condition) => {
    while (isAlive() && (await condition())) await sleep(100);
  };
  const pause = (seconds, end = Date.now() + seconds * 1000) => waitWhile(() => Date.now() < end);
  let steering = steeringOf(namespace);
  let rule = decide();

  const to = spec.output?.to;
  const output = to?.kind === 'ImageStreamTag' ? `${REGISTRY}/${to.namespace || namespace}/${to.name}` : to?.name;
  await enter(build, 'Pending', { outputDockerImageReference: output });
  await pause(rule.pendingSeconds ?? 0.1);
  for (const [use, secret] of Object.entries({ source: spec.source?.sourceSecret, push: spec.output?.pushSecret })) {
    if (!(await lacksSecret(namespace, secret))) continue;
    await reportUnmounted(build, secret, use);
    if (use === 'push') await enter(build, 'Pending', NO_PUSH_SECRET);
    await waitWhile(() => lacksSecret(namespace, secret));
  }

  const lines = [];
  const fail = (phase, fields) =>
    enter(build, phase, { ...FAILURES[phase], logSnippet: lines.slice(-5).join('\n') || undefined, ...fields });
  logs.set(uid, { lines, dropAfter: rule.dropLogAfter });
  if (isAlive()) await enter(build, 'Running');
  if (!(await canPullAll(build))) return fail('Failed', NO_BUILDER);
  const script = rule.log ?? [`Cloning "${spec.source?.git?.uri}" ...`, 'STEP 1/2: assemble', 'STEP 2/2: commit'];
  for (const line of script) {
    if (isAlive()) lines.push(line);
    await pause((rule.seconds ?? 0.3) / script.length);
  }
  while (rule.result === 'hang' && isAlive()) {
    await waitWhile(() => steeringOf(namespace) === steering);
    steering = steeringOf(namespace);
    if (isAlive()) rule = decide();
  }

  if (!isAlive()) return fail('Failed');
  if (rule.result in FAILURES) return fail(rule.result, rule.message && { message: rule.message });
  if (rule.result !== 'no-push' && to) {
    try {
      const imageDigest = await push(build);
      if (imageDigest) return await enter(build, 'Complete', { output: { to: { imageDigest } } });
    } catch (error) {
      lines.push(`error: ${error.message}`);
      return fail('Failed', {
        reason: 'PushImageToRegistryFailed',
        message: 'Failed to push the image to the registry.',
      });
    }
  }
  return enter(build, 'Complete');
}

function lacksOutput({ metadata, spec }) {
  const to = spec.output?.to;
  return to?.kind === 'ImageStreamTag' && !streams.cached(to.namespace || metadata.namespace, to.name.split(':')[0]);
}

function isBeyondHistory(build) {
  const isGood = ({ status }) => status.phase === 'Complete';
  const spec = configs.cached(build.metadata.namespace, configOf(build))?.spec;
  const newer = siblingsOf(build).filter(
    (other) => isOver(other) && isGood(other) === isGood(build) && numberOf(other) > numberOf(build),
  );
  return newer.length >= (isGood(build) ? spec?.successfulBuildsHistoryLimit : spec?.failedBuildsHistoryLimit);
}

control(builds, (build) => {
  const { metadata, status } = build;
  const act = (verb, task) => once(`${verb} ${metadata.namespace}/${metadata.name} ${metadata.uid}`, task);
  const cancel = () => act('cancel', () => enter(build, 'Cancelled', FAILURES.Cancelled));
  if (isOver(build)) {
    if (isBeyondHistory(build)) act('prune', () => api('DELETE', builds.path(metadata.namespace, metadata.name)));
  } else if (status.cancelled) {
    cancel();
  } else if (status.phase === 'New') {
    const policy = metadata.labels?.[POLICY];
    const others = siblingsOf(build).filter((other) => !isOver(other));
    const isQueued = policy !== 'Parallel' && others.some((other) => numberOf(other) < numberOf(build));
    if (policy === 'SerialLatestOnly' && others.some((other) => numberOf(other) > numberOf(build))) cancel();
    else if (isQueued) return;
    else if (!lacksOutput(build)) act('run', () => run(build));
    else if (!status.reason) act('run', () => enter(build, 'New', NO_OUTPUT));
  }
});

export async function streamLog({ namespace, name, url }, response) {
  let build = await builds.live(namespace, name);
  if (!build) throw notFound('builds.build.openshift.io', name);
  const current = () => builds.cached(namespace, name);
  for (const deadline = Date.now() + 30_000; isWaiting(build); build = current() ?? build) {
    if (Date.now() > deadline)
      throw new Status(504, 'Timeout', `Timeout: timed out waiting for build ${name} to start after 30s`);
    await sleep(100);
  }
  const excuse = { Cancelled: 'was cancelled', Error: 'is in an error state' }[build.status.phase];
  if (excuse) throw new Status(400, 'BadRequest', `build ${name} ${excuse}. No logs are available.`);

  const log = logs.get(build.metadata.uid);
  const follow = url.searchParams.get('follow') === 'true';
  const limit = (follow ? log.dropAfter : undefined) ?? Infinity;
  if (follow) delete log.dropAfter;
  response.writeHead(200, { 'content-type': 'text/plain' }).flushHeaders();
  for (let sent = 0; ; await sleep(50)) {
    while (sent < Math.min(log.lines.length, limit)) response.write(`${log.lines[sent++]}\n`);
    // A dropped stream ends without an error, which a client cannot tell from the end of the log.
    if (!follow || sent >= limit || response.destroyed || !current() || isOver(current())) break;
  }
  response.end();
}
