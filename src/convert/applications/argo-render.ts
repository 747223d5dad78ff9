// A chart's objects as Argo CD renders them, which a HelmChart must give too.
import type { Platform } from '../../assembly/assembly';
import { canonicalJson } from '../../base/data';
import { definedApis } from '../../helm/capabilities';
import { type Chart, templatesOf } from '../../helm/chart';
import { HelmError } from '../../helm/run';
import { type Release, objectsIn, template } from '../../helm/template';
import { knownKinds } from '../../k8s/schema';
import type { Manifest } from '../../k8s/types';
import { NEWEST_TRIED } from '../../k8s/versions';
import { Unknowable } from './unknowable';

/** What Argo CD asks the cluster before it renders a chart. Each is undefined if the user has not said it. */
export interface ClusterFacts {
  readonly platform?: Platform;
  readonly kubernetesVersion?: string;
  /** Those of all its CRDs. */
  readonly apis?: readonly string[];
}

/** It throws if the objects depend on a fact that is not known: a wrong guess would restart pods, or prune objects. */
export function renderAsArgoCd(
  chart: Chart,
  given: Pick<Release, 'name' | 'namespace' | 'values'>,
  flags: readonly string[],
  { platform, kubernetesVersion, apis }: ClusterFacts,
): Manifest[] {
  let release: Release = { ...given, platform: platform ?? 'kubernetes', kubernetesVersion, apis: apis ?? [] };
  const render = (changes: Partial<Release> = {}): Manifest[] =>
    objectsIn(template(chart, { ...release, ...changes }, flags).stdout);
  const code = templatesOf(chart.files()).join('\n');
  let objects = render();
  if (!code.includes('.Capabilities')) return objects;
  // The running app has installed its own CRDs.
  const own = definedApis(objects);
  release = { ...release, apis: [...release.apis, ...own] };
  if (own.length > 0) objects = render();

  const changes = (other: Partial<Release>): boolean => {
    try {
      return canonicalJson(render(other)) !== canonicalJson(objects);
    } catch (error) {
      // The app does not run on a cluster that its chart refuses.
      if (error instanceof HelmError) return false;
      throw error;
    }
  };
  const needed = [
    !kubernetesVersion && changes({ kubernetesVersion: `1.${NEWEST_TRIED}` }) && '--kubernetes-version',
    !platform && changes({ platform: 'openshift' }) && '--platform',
    !apis && changes({ apis: [...own, ...customApisIn(code)] }) && '--crds',
  ].filter(Boolean);
  // A random value differs between any two renders, which HelmChart reports.
  if (needed.length === 0 || changes({})) return objects;
  throw new Unknowable(`what its chart makes depends on the cluster; to convert it, add ${needed.join(' and ')}`);
}

/** The APIs that templates name in quotes, as they do to ask for one, and that only a CRD would add. */
function customApisIn(code: string): string[] {
  const builtIn = new Set(knownKinds().map(({ apiVersion }) => apiVersion.split('/')[0]));
  builtIn.delete('argoproj.io');
  const named = new Set(code.match(/(?<=")[a-z][\w.-]*\.[\w-]+\/v\d\w*(?:\/\w+)?(?=")/g));
  return [...named].filter((api) => !builtIn.has(api.split('/')[0]) && !api.includes('.openshift.io/'));
}
