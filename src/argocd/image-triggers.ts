import { mapsIn } from '../base/data';
import { annotate, annotationOf, groupOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import type { Kinds } from '../kinds/kind';
import { IMAGE_TRIGGERS, INTERNAL_REGISTRY } from '../kinds/openshift-builds';
import { podsOf } from '../kinds/pods';

interface ImageTrigger {
  readonly from: { readonly kind: string; readonly name: string; readonly namespace?: string };
  readonly fieldPath: string;
}

export interface IgnoredDifference {
  group: string;
  kind: string;
  name?: string;
  namespace?: string;
  jqPathExpressions: string[];
}

// A Job's pod template cannot change, so nothing can roll an image out to one.
const TRIGGERED_KINDS = new Set(['Deployment', 'StatefulSet', 'DaemonSet', 'CronJob']);
const FIELD_PATH = /^((?:\w+\.)*(?:containers|initContainers))\[(?:(\d+)|\?\(@\.name=="([\w-]+)"\))\]\.image$/;

/** Has OpenShift roll out each new build of these images, which are in its own registry. */
export function addImageTriggers(manifest: Manifest, kinds: Kinds, images: ReadonlySet<string | undefined>): void {
  const pods = podsOf(manifest, kinds);
  if (!pods || !TRIGGERED_KINDS.has(manifest.kind)) return;
  const written = triggersOf(manifest);
  const added: ImageTrigger[] = [];
  for (const list of ['initContainers', 'containers'] as const) {
    for (const { name: container, image = '' } of mapsIn(pods.spec[list])) {
      const fieldPath = `${pods.path.join('.')}.spec.${list}[?(@.name=="${container}")].image`;
      if (!images.has(image) || written.some((trigger) => trigger.fieldPath === fieldPath)) continue;
      const [namespace, name = ''] = image.slice(INTERNAL_REGISTRY.length + 1).split('/');
      const elsewhere = namespace === manifest.metadata.namespace ? undefined : namespace;
      added.push({ from: { kind: 'ImageStreamTag', name, namespace: elsewhere }, fieldPath });
    }
  }
  if (added.length > 0) annotate(manifest, IMAGE_TRIGGERS, JSON.stringify([...written, ...added]));
}

/** The image fields that OpenShift writes, which Argo CD must neither compare nor overwrite. */
export function triggeredFields(manifests: readonly Manifest[]): IgnoredDifference[] {
  return manifests.flatMap((manifest) => {
    const jqPathExpressions = triggersOf(manifest).flatMap(({ fieldPath }) => {
      const [, list, index, name] = FIELD_PATH.exec(fieldPath) ?? [];
      if (!list) return [];
      return name ? `.${list}[] | select(.name == "${name}") | .image` : `.${list}[${index}].image`;
    });
    if (jqPathExpressions.length === 0) return [];
    const { name, namespace } = manifest.metadata;
    return { group: groupOf(manifest.apiVersion), kind: manifest.kind, name, namespace, jqPathExpressions };
  });
}

function triggersOf(manifest: Manifest): ImageTrigger[] {
  const text = annotationOf(manifest, IMAGE_TRIGGERS);
  try {
    return text ? mapsIn<ImageTrigger>(JSON.parse(text)) : [];
  } catch {
    // OpenShift ignores an annotation that it cannot read.
    return [];
  }
}
