import { addImageTriggers } from '../argocd/image-triggers';
import { BUILT_IMAGE, PART, partOf } from '../assembly/annotations';
import { addToSet, cached } from '../base/data';
import { annotationOf, RBAC } from '../k8s/manifest';
import { fitName } from '../k8s/names';
import { accountNameOf } from '../k8s/pods';
import type { Manifest } from '../k8s/types';
import type { Kinds } from '../kinds/kind';
import { INTERNAL_REGISTRY } from '../kinds/openshift-builds';
import { podsOf } from '../kinds/pods';
import { triggeredImages } from '../model/builds';
import { ObjectIndex } from '../model/object-index';
import { StageKinds } from '../model/stage-kinds';

/** What the users of a stage's built images ask of its stacks, which are known by their names. */
export interface BuildLinks {
  /** A stack, and another whose build it waits for. */
  readonly waits: [stack: string, builder: string][];
  /** The rights to pull from another namespace, with the stack that builds there. */
  readonly bindings: [builder: string, binding: Manifest][];
  /** The objects that use an image which no stack of the stage builds. */
  readonly unbuilt: [user: Manifest, image: string][];
}

/** Connects each workload with the build of its image: by a trigger, a wait across stacks, rights across namespaces. */
export function connectBuilds(
  stacks: readonly { name: string; manifests: readonly Manifest[] }[],
  kinds: StageKinds,
): BuildLinks {
  const index = new ObjectIndex(
    stacks.flatMap(({ manifests }) => manifests),
    kinds,
  );
  const builds = new Map<string | undefined, { home: string | undefined; builder: string }>();
  for (const { name, manifests } of stacks) {
    for (const hook of manifests.filter((manifest) => partOf(manifest) === 'build')) {
      builds.set(annotationOf(hook, BUILT_IMAGE), { home: hook.metadata.namespace, builder: name });
    }
  }
  const triggered = triggeredImages(index);

  const links: BuildLinks = { waits: [], bindings: [], unbuilt: [] };
  for (const { name, manifests } of stacks) {
    const pullers = new Map<string, Map<string | undefined, Set<string>>>();
    for (const manifest of manifests) {
      addImageTriggers(manifest, kinds, triggered);
      for (const image of index.imagesOf(manifest)) {
        const build = builds.get(image);
        if (!build) {
          links.unbuilt.push([manifest, image]);
          continue;
        }
        if (build.builder !== name) links.waits.push([name, build.builder]);
        const [{ namespace }, account] = [manifest.metadata, pullerOf(manifest, kinds)];
        if (namespace === build.home || account === undefined || !image.startsWith(`${INTERNAL_REGISTRY}/`)) continue;
        addToSet(
          cached(pullers, build.builder, () => new Map()),
          build.home,
          `${namespace}/${account}`,
        );
      }
    }
    for (const [builder, byNamespace] of pullers) {
      for (const [home, accounts] of byNamespace) {
        links.bindings.push([builder, pullerBinding(fitName(`${name}-pulls-${builder}`), home, accounts)]);
      }
    }
  }
  return links;
}

/** The account that pulls an object's images. Which one an operator's pods use, we cannot know. */
function pullerOf(manifest: Manifest, kinds: Kinds): string | undefined {
  const pods = podsOf(manifest, kinds);
  if (pods) return accountNameOf(pods.spec);
  return /^(?:BuildConfig|ImageStream)$/.test(manifest.kind) ? (manifest.spec?.serviceAccount ?? 'builder') : undefined;
}

function pullerBinding(name: string, home: string | undefined, accounts: ReadonlySet<string>): Manifest {
  return {
    apiVersion: `${RBAC}/v1`,
    kind: 'RoleBinding',
    metadata: {
      name,
      namespace: home,
      annotations: { [PART]: 'rights' },
    },
    roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: 'system:image-puller' },
    subjects: [...accounts].sort().map((account) => {
      const [namespace, name] = account.split('/');
      return { kind: 'ServiceAccount', name, namespace };
    }),
  };
}
