import { GRANTED_TO } from '../assembly/annotations';
import { firstIdOf } from '../assembly/assembly';
import { cached, canonicalJson, compareText } from '../base/data';
import { nearest } from '../base/text';
import { RBAC, groupOfType } from '../k8s/manifest';
import { fitName } from '../k8s/names';
import { accountNameOf } from '../k8s/pods';
import { builtInTypes } from '../k8s/schema';
import { isCustom } from '../kinds';
import { isOpenShiftType } from '../kinds/openshift';
import { podsOf } from '../kinds/pods';
import { StageKinds } from '../model/stage-kinds';
import { pluralOf } from '../model/webhooks';
import { type Grant, accessOf } from './access';
import { Drafter, type StackDraft } from './draft';
import { addPlumbing } from './plumbing';
import { Stack } from './stack';

// The roles and bindings of `grant`. A kind's plural and scope are known only once the stage's CRDs are.

/** Adds each Role to the stack and the namespace of its target. */
export function addGrants(drafts: readonly StackDraft[], drafter: Drafter): void {
  for (const home of drafts) {
    for (const workload of home.drafts.filter((manifest) => manifest !== undefined)) {
      const source = drafter.sources.get(workload)!;
      const grants = accessOf(source)?.grants ?? [];
      if (grants.length === 0) continue;
      const { name } = source.node.scope as unknown as { name: string };
      const own = workload.metadata.namespace;
      const pod = podsOf(workload, home.kinds)!.spec;
      const fail = (message: string, at = grants[0]!.at): void =>
        void drafter.problems.push({ severity: 'error', check: 'props', source, message: `grant ${message}`, at });
      if (accountNameOf(pod) === 'default')
        fail('would give its rights to every pod that runs as "default"; remove serviceAccount');
      if (pod.automountServiceAccountToken === false)
        fail('is of no use to pods that get no token; remove automountServiceAccountToken');
      const roles = new Map<string, { draft: StackDraft; namespace?: string; rules: Map<string, object> }>();

      for (const grant of grants) {
        const stack = grant.object && Stack._find(grant.object);
        const draft = stack ? drafts.find((other) => other.stack === stack) : home;
        const rule = draft ? ruleOf(grant, home.kinds) : 'names an object of another stage';
        if (typeof rule === 'string') {
          fail(rule, grant.at);
          continue;
        }
        const isWide = grant.clusterWide || isClusterWide(grant, home.kinds);
        const namespace = isWide ? undefined : (grant.object?.metadata.namespace ?? stack?.namespace ?? own);
        const role = cached(roles, `${draft!.stack.name} ${namespace}`, () => ({
          draft: draft!,
          namespace,
          rules: new Map(),
        }));
        role.rules.set(canonicalJson(rule), rule);
      }

      const subjects = [{ kind: 'ServiceAccount', name: accountNameOf(pod), namespace: own }];
      for (const { draft, namespace, rules } of roles.values()) {
        const kind = namespace ? 'Role' : 'ClusterRole';
        const parts = [namespace !== own && own, name, 'grants', draft !== home && firstIdOf(draft.stack)];
        const annotations = { [GRANTED_TO]: namespace === own ? name : `${name}.${own}` };
        const metadata = { name: fitName(parts.filter(Boolean).join('-')), namespace, annotations };
        const sorted = [...rules].sort(([a], [b]) => compareText(a, b)).map(([, rule]) => rule);
        const roleRef = { apiGroup: RBAC, kind, name: metadata.name };
        for (const manifest of [
          { apiVersion: `${RBAC}/v1`, kind, metadata, rules: sorted },
          { apiVersion: `${RBAC}/v1`, kind: `${kind}Binding`, metadata, roleRef, subjects },
        ]) {
          const added = addPlumbing(draft, manifest, drafter);
          if (added && draft === home) drafter.sources.set(added, source);
        }
      }
    }
  }
}

function isClusterWide({ what }: Grant, kinds: StageKinds): boolean {
  const isMeant = (type: string): boolean =>
    typeof what !== 'string' &&
    groupOfType(type) === what.apiGroup &&
    pluralOf(type) === what.resourceType.split('/')[0];
  const type = typeof what === 'string' ? what : builtInTypes().find(isMeant);
  return type !== undefined && kinds.of(type).scope === 'cluster';
}

/** The rule, or else what is wrong with the grant. */
function ruleOf(grant: Grant, kinds: StageKinds): object | string {
  const { what, verbs, name, subresource, clusterWide } = grant;
  const title = typeof what === 'string' ? what : what.resourceType;
  if (typeof what === 'string' && !isCustom(what) && !isOpenShiftType(what) && !builtInTypes().includes(what)) {
    const near = nearest(
      what,
      builtInTypes().flatMap((type) => [type, type.split('.')[0]!]),
    );
    return `names the unknown kind ${what}; ${near ? `did you mean '${near}'?` : "write it with its API group, as in 'Queue.mq.example.org'"}`;
  }
  if (!name && !clusterWide && isClusterWide(grant, kinds)) {
    return `on ${title} would hold in the whole cluster; if that is meant, write { kind: '${typeof what === 'string' ? what : '…'}', clusterWide: true }`;
  }
  const [group, plural] =
    typeof what === 'string' ? [groupOfType(what), pluralOf(what, kinds)] : [what.apiGroup, what.resourceType];
  return {
    apiGroups: [group],
    resources: [subresource ? `${plural}/${subresource}` : plural],
    resourceNames: name ? [name] : undefined,
    verbs,
  };
}
