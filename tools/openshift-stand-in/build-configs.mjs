// BuildConfigs: their defaults, the Builds that they give, and their triggers.
import { find, now } from './cluster.mjs';
import { control, once } from './collection.mjs';
import { pullSpec, resolveTag } from './image-streams.mjs';
import { cleanPath, omitEmpty, spellQuantities } from './rewrites.mjs';
import { badValue, forbidden, notFound, refuse, Status } from './status.mjs';
import { builds, configs, reveal, streams } from './storage.mjs';

export const CONFIG_NAME = 'openshift.io/build-config.name';
export const NUMBER = 'openshift.io/build.number';
export const POLICY = 'openshift.io/build.start-policy';

const STRATEGIES = { sourceStrategy: 'Source', dockerStrategy: 'Docker', customStrategy: 'Custom' };
const TRIGGERS = ['GitHub', 'Generic', 'GitLab', 'Bitbucket', 'ImageChange', 'ConfigChange'];

const strategyKey = (spec) => Object.keys(STRATEGIES).find((key) => spec.strategy?.[key]);
export const strategyOf = (spec) => spec.strategy?.[strategyKey(spec)];
export const builderOf = (spec) => strategyOf(spec)?.from;
const lacksTag = (reference) => reference?.kind === 'ImageStreamTag' && !reference.name.includes(':');

function defaultTriggers(spec) {
  const triggers = (spec.triggers ?? [])
    .map((trigger) => ({
      ...trigger,
      type: TRIGGERS.find((type) => type.toLowerCase() === trigger.type?.toLowerCase()),
    }))
    .map((trigger) => (trigger.type === 'ImageChange' ? { imageChange: {}, ...trigger } : trigger))
    .filter(
      ({ type, imageChange }) =>
        type && (!imageChange || (imageChange.from ?? builderOf(spec))?.kind === 'ImageStreamTag'),
    );
  spec.triggers = triggers.length > 0 ? triggers : undefined;
}

export async function admitBuildConfig(config) {
  config.status ??= { lastVersion: 0 };
  const defaults = { runPolicy: 'Serial', successfulBuildsHistoryLimit: 5, failedBuildsHistoryLimit: 5 };
  const spec = { ...defaults, nodeSelector: null, postCommit: {}, resources: {}, output: {}, ...config.spec };
  if (spec.strategy?.type === 'Docker') spec.strategy.dockerStrategy ??= {};
  const key = strategyKey(spec);
  for (const { valueFrom } of spec.strategy?.[key]?.env ?? []) {
    if (valueFrom?.fieldRef) valueFrom.fieldRef.apiVersion ??= 'v1';
  }
  config.spec = spec;
  spec.source = { type: spec.source?.git ? 'Git' : 'None', ...spec.source };
  spec.strategy = { type: STRATEGIES[key], ...spec.strategy };
  const { to } = spec.output;
  if (to && (to.kind ?? 'ImageStream') === 'ImageStream')
    Object.assign(to, { kind: 'ImageStreamTag', name: `${to.name}:latest` });
  defaultTriggers(spec);
  cleanPath(spec.source, 'contextDir');
  cleanPath(spec.strategy.dockerStrategy, 'dockerfilePath');
  omitEmpty(spec);
  await spellQuantities(spec.resources);

  const none = { DockerStrategy: null, SourceStrategy: null, CustomStrategy: null, JenkinsPipelineStrategy: null };
  const exactlyOne = 'exactly one of sourceStrategy, customStrategy, dockerStrategy, or jenkinsPipelineStrategy';
  const builder = builderOf(spec);
  refuse(config, [
    !key && badValue('spec.strategy', none, `must provide a value for ${exactlyOne}`),
    lacksTag(builder) && badValue(`spec.strategy.${key}.from.name`, builder.name, 'must be <name>:<tag>'),
    lacksTag(to) &&
      badValue('spec.output.to.name', to.name, 'ImageStreamTag object references must be in the form <name>:<tag>'),
    !['Parallel', 'Serial', 'SerialLatestOnly'].includes(spec.runPolicy) &&
      badValue('spec.runPolicy', spec.runPolicy, 'run policy must Parallel, Serial, or SerialLatestOnly'),
  ]);
}

async function resolve(from, ownNamespace) {
  if (from.kind !== 'ImageStreamTag') return from.name;
  const namespace = from.namespace || ownNamespace;
  const [name, tag] = from.name.split(':');
  const stream = await streams.live(namespace, name);
  if (pullSpec(stream, tag)) return pullSpec(stream, tag);
  const why = stream ? 'unable to find latest tagged image' : notFound('imagestreams.image.openshift.io', name).message;
  const message = `Error resolving ImageStreamTag ${from.name} in namespace ${namespace}: ${why}`;
  throw new Status(422, 'Invalid', message, { name: from.name, kind: from.kind, causes: [{ message, field: 'from' }] });
}

const watchedTags = ({ spec }) =>
  (spec.triggers ?? [])
    .filter(({ imageChange }) => imageChange && !imageChange.paused)
    .map(({ imageChange }) => imageChange.from ?? builderOf(spec));

async function buildOf(config, triggeredBy) {
  const { name, namespace, uid, labels } = config.metadata;
  const { triggers, runPolicy, successfulBuildsHistoryLimit, failedBuildsHistoryLimit, ...spec } = structuredClone(
    config.spec,
  );
  const builder = builderOf(spec);
  if (builder) spec.strategy[strategyKey(spec)].from = { kind: 'DockerImage', name: await resolve(builder, namespace) };
  for (const image of spec.source?.images ?? [])
    image.from = { kind: 'DockerImage', name: await resolve(image.from, namespace) };
  const account = (spec.serviceAccount ||= 'builder');
  if (!(await find(`/api/v1/namespaces/${namespace}/serviceaccounts/${account}`))) {
    const why = notFound('serviceaccounts', account).message;
    const message = `error getting push/pull secrets for service account ${namespace}/${account}: ${why}`;
    throw new Status(500, 'InternalError', `Internal error occurred: ${message}`);
  }
  const number = config.status.lastVersion + 1;
  return {
    apiVersion: builds.apiVersion,
    kind: 'Build',
    generation: 1,
    metadata: {
      name: `${name}-${number}`,
      namespace,
      labels: { ...labels, buildconfig: name.slice(0, 63), [CONFIG_NAME]: name.slice(0, 63), [POLICY]: runPolicy },
      annotations: { [CONFIG_NAME]: name, [NUMBER]: String(number) },
      ownerReferences: [{ apiVersion: 'build.openshift.io/v1', kind: 'BuildConfig', name, uid, controller: true }],
    },
    spec: { ...spec, triggeredBy },
    status: {
      phase: 'New',
      conditions: [{ type: 'New', status: 'True', lastUpdateTime: now(), lastTransitionTime: now() }],
      config: { kind: 'BuildConfig', name, namespace },
      output: {},
    },
  };
}

/** Starts a build if `causesOf` the live BuildConfig gives any. */
async function start(target, causesOf) {
  let build;
  await configs.update(target, async (config) => {
    const causes = causesOf(config);
    build = causes && (await buildOf(config, causes));
    if (!build) return false;
    const states = [];
    for (const from of watchedTags(config)) {
      const lastTriggeredImageID = await resolve(from, config.metadata.namespace);
      states.push({
        from: { name: from.name, namespace: from.namespace },
        lastTriggeredImageID,
        lastTriggerTime: now(),
      });
    }
    config.generation++;
    config.status = { lastVersion: config.status.lastVersion + 1, imageChangeTriggers: states[0] && states };
    return true;
  });
  return build && builds.create(build);
}

export async function instantiate({ namespace, name, body }) {
  const resource = 'buildconfigs.build.openshift.io';
  if (!(await configs.live(namespace, name))) throw forbidden(resource, name, notFound(resource, name).message);
  return reveal(await start({ metadata: { namespace, name } }, () => body.triggeredBy ?? []));
}

function triggered(config) {
  for (const fromRef of watchedTags(config)) {
    const imageID = resolveTag(fromRef, config.metadata.namespace);
    const last = config.status.imageChangeTriggers?.find(({ from }) => from.name === fromRef.name);
    if (imageID && imageID !== last?.lastTriggeredImageID) {
      return [{ message: 'Image change', imageChangeBuild: { fromRef, imageID } }];
    }
  }
  const isFirst = config.status.lastVersion === 0 && config.spec.triggers?.some(({ type }) => type === 'ConfigChange');
  return isFirst ? [{ message: 'Build configuration change' }] : undefined;
}

control(configs, (config) => {
  const { namespace, name } = config.metadata;
  if (triggered(config)) once(`trigger ${namespace}/${name}`, () => start(config, triggered));
});
