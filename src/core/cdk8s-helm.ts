import { ApiObject, type Helm } from 'cdk8s';
import { mapsIn } from '../base/data';
import { nameOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import { sharingOrigin } from './origin';
import type { Problem } from './problems';
import { Resource } from './resource';

/**
 * Refuses cdk8s's own `Helm`. For a user who suppresses that, its Lists, which could not be written at all, become
 * their items.
 */
export function checkCdk8sHelm(helm: Helm): Problem {
  for (const child of helm.node.children) {
    if (!ApiObject.isApiObject(child) || child.apiVersion !== 'v1' || child.kind !== 'List') continue;
    helm.node.tryRemoveChild(child.node.id);
    mapsIn<Manifest>(child.toJson().items).forEach((item, at) => {
      const id = `${child.node.id}-${at}-${item.metadata ? nameOf(item) : ''}`;
      sharingOrigin(() => new Resource(helm, id, item));
    });
  }
  const message =
    "cdk8s's Helm rewrites values that look like dates, leaves out the chart's crds/, and renders for the namespace " +
    `default unless it is given namespace: stack.namespace; use HelmChart, with releaseName: '${helm.releaseName}'`;
  return { severity: 'error', check: 'cdk8s-helm', source: helm, message };
}
