import { checkEdit } from '../core/edit';
import { copy } from '../core/values';
import type * as k8s from '../k8s/types';

/** A pod template in a patch: it has at least one container. */
export interface PodTemplate {
  /** The pods' labels and annotations. */
  metadata: k8s.ObjectMeta & { labels: Record<string, string>; annotations: Record<string, string> };
  /** The pod. The first of its containers is the main one. */
  spec: k8s.PodSpec & { containers: [k8s.Container, ...k8s.Container[]] };
}

/** @internal Gives the edit `labels` and `annotations` maps to write to, and removes those that it added if they stay empty. */
export function patchTemplate(template: PodTemplate, edit: (pod: PodTemplate) => void): void {
  const before = template.metadata as k8s.ObjectMeta | undefined;
  template.metadata = { labels: {}, annotations: {}, ...before };
  checkEdit(edit(template), template);
  const after = (template.metadata ?? {}) as k8s.ObjectMeta;
  for (const map of ['labels', 'annotations'] as const) {
    if (!before?.[map] && Object.keys(after[map] ?? {}).length === 0) delete after[map];
  }
  if (!before && Object.keys(after).length === 0) delete (template as Partial<PodTemplate>).metadata;
  // An edit may have put in an object of its own, which the next one must not change.
  Object.assign(template, copy(template));
}
