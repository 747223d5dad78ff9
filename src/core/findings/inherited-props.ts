// The props of a stage or stack that reach the objects within it.
import { partOf } from '../../assembly/annotations';
import { canonicalJson } from '../../base/data';
import { valueAt } from '../../k8s/manifest';
import { EnvStage } from '../env-stage';
import { Stack } from '../stack';
import { type Path, accessorOf, below } from './field-path';
import type { Field } from './prop-names';

const APPLICATION_PROPS = {
  'metadata.name': 'argoCd.name',
  'metadata.namespace': 'argoCd.namespace',
  'spec.project': 'argoCd.project',
  'spec.source.targetRevision': 'argoCd.revision',
  'spec.syncPolicy.automated': 'argoCd',
  'spec.syncPolicy.retry.limit': 'argoCd.retries',
  'spec.destination': 'cluster',
};

/** The prop of the stage or the stack that holds a field's value. `own` is the construct's prop for that field. */
export function inheritedProp(field: Field, own?: string): string | undefined {
  const stage = EnvStage._find(field.construct);
  const stack = Stack._find(field.construct);
  const value: unknown = valueAt(field.manifest, field.path);
  if (!stage || value === undefined) return undefined;
  const owners = {
    stage: stage._props,
    stack: stack && { labels: stack.labels, namespace: stack.namespace, argoCd: stack._argoCd },
  };
  for (const path of candidates(field, own)) {
    for (const [owner, props] of Object.entries(owners)) {
      if (canonicalJson(valueAt(props, path)) !== canonicalJson(value)) continue;
      return `the ${owner}'s ${accessorOf(path).slice(1)}`;
    }
  }
  return undefined;
}

function candidates({ construct, manifest, path }: Field, own: string | undefined): Path[] {
  const from = (prefix: string, prop: string): Path[] => {
    const rest = below(path, prefix);
    return rest ? [[...prop.split('.'), ...rest]] : [];
  };
  const general = [...from('metadata.labels', 'labels'), ...from('metadata.namespace', 'namespace')];
  if (manifest.kind === 'Application') {
    return [...Object.entries(APPLICATION_PROPS).flatMap(([prefix, prop]) => from(prefix, prop)), ...general];
  }
  if ('_adopted' in construct) {
    const steps = own && !construct._adopted && stepsTo(own, EnvStage._find(construct)?._props.workloadDefaults);
    return steps ? [['workloadDefaults', ...steps], ...general] : general;
  }
  if (manifest.kind !== 'Job' || !partOf(manifest)) return general;
  return [
    ...general,
    ...['nodeSelector', 'tolerations'].flatMap((key) => from(`spec.template.spec.${key}`, `workloadDefaults.${key}`)),
    ...['oc', 'kubectl', 'shell'].flatMap((key) => from('spec.template.spec.containers.0.image', `hookImages.${key}`)),
  ];
}

/** The steps to a prop such as `resources.limits.cpu`, if these props have it. */
function stepsTo(prop: string, props: unknown, steps: Path = []): Path | undefined {
  const reached = accessorOf(steps).slice(1);
  if (reached === prop) return steps;
  if (!prop.startsWith(reached) || typeof props !== 'object' || props === null) return undefined;
  const entries = Array.isArray(props) ? [...props.entries()] : Object.entries(props);
  return entries.map(([step, value]) => stepsTo(prop, value, [...steps, step])).find(Boolean);
}
