import { isSyncSupport } from '../assembly/annotations';
import { addToSet, fieldOfEach } from '../base/data';
import { nameOf, typeOf } from '../k8s/manifest';
import { splitsOf } from '../k8s/names';
import { containersOf } from '../k8s/pods';
import type { Manifest } from '../k8s/types';
import { isCustom } from '../kinds';
import { CRD, definedType } from '../kinds/extensions';
import { podsOf } from '../kinds/pods';
import { ObjectIndex, idOfTarget } from '../model/object-index';
import { serversOf, webhooksFor, webhooksIn } from '../model/webhooks';
import { goesLast } from './awaited';
import type { Edge } from './edge';

/** A custom resource follows its CRD and its webhooks' pods, and the pods that seem to use it follow it. */
export function operatorEdges(index: ObjectIndex): Edge[] {
  const types = new Set(index.manifests.map(typeOf).filter(isCustom));
  if (types.size === 0) return [];
  const webhooks = [...types].map((type): Edge => {
    const to = [...new Set(webhooksFor(type, index).flatMap((service) => serversOf(service, index)))];
    return { from: [...index.ofType(type)], to, kind: 'ready', reason: 'is checked by', weak: true };
  });
  const crds = index.ofType(CRD).map((crd): Edge => ({
    from: [...index.ofType(definedType(crd)!)],
    to: [crd],
    kind: 'follows',
    reason: 'is defined by',
  }));
  return [...crds, ...webhooks, ...namesakeEdges(index)];
}

/**
 * Operators name what they make after the custom resource, or as its spec says. So a pod that names `db-app` or
 * `db-rw:5432` may need `db`, and so may one that reads a Secret which only that spec mentions.
 */
function namesakeEdges(index: ObjectIndex): Edge[] {
  const resources = index
    .having('makesPods')
    .filter((manifest) => !podsOf(manifest, index) && !goesLast(manifest, index.kinds));
  if (resources.length === 0) return [];
  const operators = new Set(webhooksIn(index).flatMap(({ service }) => serversOf(service, index)));
  const [byWord, byMissing] = [new Map<string, Set<Manifest>>(), new Map<string, Set<Manifest>>()];
  for (const { manifest, pods } of index.workloads.filter(
    ({ manifest }) => !operators.has(manifest) && !isSyncSupport(manifest),
  )) {
    const texts = containersOf(pods.spec).flatMap(({ env, command, args }) => [
      ...fieldOfEach(env, 'value'),
      command,
      args,
    ]);
    for (const need of index.needsOf(manifest)) {
      const [provider] = index.providersOf(need);
      if (!provider) addToSet(byMissing, idOfTarget(need), manifest);
      texts.push(provider ? Object.values({ ...provider.data, ...provider.stringData }) : need.name);
    }
    for (const word of new Set(texts.join(' ').match(/[a-z\d][a-z\d-]{0,99}/g))) {
      for (const part of splitsOf(word).flat()) addToSet(byWord, part, manifest);
    }
  }
  return resources.map((resource) => {
    const mentioned = index.kindOf(resource).makesUnknown ? index.needsOf(resource) : [];
    const users = [byWord.get(nameOf(resource)), ...mentioned.map((need) => byMissing.get(idOfTarget(need)))];
    const from = [...new Set(users.flatMap((some) => [...(some ?? [])]))];
    return { from, to: [resource], kind: 'follows', reason: 'seems to use', weak: true };
  });
}
