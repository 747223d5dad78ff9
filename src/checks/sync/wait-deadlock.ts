import { BUILT_IMAGE, INTERNAL_REGISTRY, WAITS_FOR, annotationOf, partOf } from '../../assembly/annotations';
import { addTo, mapsIn } from '../../k8s/data';
import { idOf, nameOf, titleOf, typeOf } from '../../k8s/manifest';
import type { Manifest } from '../../k8s/types';
import type { BuiltInCheck } from '../check';
import { selectorOf } from '../warnings/service-selector';
import { StageIndex } from '../warnings/stage-index';
import { Schedule, compareSteps, describeStep, timeOf, type Step } from './schedule';
import { addressOf, inputOf } from './wait-inputs';

/** A Wait holds back the very thing that it waits for. */
export const waitDeadlock: BuiltInCheck = {
  id: 'wait-deadlock',
  severity: 'error',
  stack({ stage, stack, report }) {
    const schedule = Schedule.of(stack);
    const waits = schedule?.steps.filter(({ manifest }) => partOf(manifest) === 'wait') ?? [];
    if (!schedule || waits.length === 0) return;
    const providers = providersIn(schedule);
    const firstOf = (keys: readonly (string | undefined)[]): Step | undefined =>
      keys.flatMap((key) => providers.get(key) ?? []).sort(compareSteps)[0];

    for (const wait of waits) {
      const isLate = (step: Step | undefined): step is Step => step !== undefined && compareSteps(step, wait) > 0;
      const target = firstOf([annotationOf(wait.manifest, WAITS_FOR)]) ?? firstOf([addressOf(wait.manifest)?.host]);
      if (!target) continue;
      const source = firstOf(sourcesOf(target.manifest, wait.manifest, StageIndex.of(stage)));
      const late = [source, target].find(isLate);
      if (!late) continue;
      const chain = `${late === target ? '' : `${titleOf(target.manifest)} -> `}${describeStep(late)}`;
      const fix = /Ingress$|Route$/.test(late.manifest.kind)
        ? 'wait for the Service behind it'
        : 'make the Wait depend on it, and not the other way round';
      report(wait.manifest, `runs as a ${timeOf(wait)} and waits for ${chain}, which comes only after it; ${fix}`);
    }
  },
};

/** The steps by what a Wait can ask of them: their id, a host that they expose, an image that they build. */
function providersIn({ steps }: Schedule): Map<string | undefined, Step[]> {
  const providers = new Map<string | undefined, Step[]>();
  for (const step of steps) {
    const { manifest } = step;
    const type = typeOf(manifest);
    const rules = type === 'Ingress.networking.k8s.io' ? mapsIn<{ host?: string }>(manifest.spec?.rules) : [];
    const route = type === 'Route.route.openshift.io' ? manifest.spec?.host : undefined;
    const gateway = type.endsWith('Route.gateway.networking.k8s.io') ? manifest.spec?.hostnames : undefined;
    const hosts = [route, gateway, rules.map(({ host }) => host)].flat();
    for (const key of [idOf(manifest), annotationOf(manifest, BUILT_IMAGE), ...hosts]) {
      if (typeof key === 'string') addTo(providers, key, step);
    }
  }
  return providers;
}

/** What must have run before a Service answers, or before an ImageStream has the tag. Any one of them will do. */
function sourcesOf(target: Manifest, wait: Manifest, index: StageIndex): string[] {
  const { namespace } = target.metadata;
  if (typeOf(target) === 'Service' && addressOf(wait)) return index.select(namespace, selectorOf(target)).map(idOf);
  const tag = inputOf(wait, 'IMAGE_STREAM_TAG');
  return tag?.startsWith(`${nameOf(target)}:`) ? [`${INTERNAL_REGISTRY}/${namespace}/${tag}`] : [];
}
