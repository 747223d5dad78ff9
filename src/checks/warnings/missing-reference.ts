import { isPlumbing } from '../../assembly/annotations';
import { mapsIn } from '../../k8s/data';
import { idFor, nameOf } from '../../k8s/manifest';
import { nearest } from '../../k8s/names';
import type { Manifest } from '../../k8s/types';
import type { BuiltInCheck } from '../check';
import { RBAC } from './bindings';
import { operatorOutputOf } from './operators';
import { StageIndex } from './stage-index';

const EVERYWHERE = new Set(['ServiceAccount/default', 'ConfigMap/kube-root-ca.crt']);
const ON_OPENSHIFT = new Set([
  'ServiceAccount/builder',
  'ServiceAccount/deployer',
  'ConfigMap/openshift-service-ca.crt',
]);
const DECLARATIONS = new Map([
  ['Secret', 'existingSecret'],
  ['ConfigMap', 'existingConfig'],
]);
/** Keeps the search for a near name linear when one stack has thousands of objects. */
const MOST_CANDIDATES = 200;

/** An object names another that the stage does not define and that nobody declared as existing. */
export const missingReference: BuiltInCheck = {
  id: 'missing-reference',
  severity: 'warning',
  stage({ stage, report }) {
    const index = StageIndex.of(stage);
    const seen = new Set<string>();
    for (const [user, type, name] of referencesIn(index)) {
      const { namespace } = user.metadata;
      if (typeof name !== 'string' || name === '' || index.find(type, namespace, name)) continue;
      const kind = type.split('.')[0]!;
      const entry = `${kind}/${name}`;
      if (EVERYWHERE.has(entry) || (stage.platform === 'openshift' && ON_OPENSHIFT.has(entry))) continue;
      if (index.isDeclared(user, kind, name) || operatorOutputOf(index).includes(kind, namespace, name)) continue;
      // The cluster's own namespaces come with Roles, such as extension-apiserver-authentication-reader.
      if (kind === 'Role' && /^(kube|openshift)(-|$)/.test(namespace ?? '')) continue;
      const id = idFor(type, namespace, name);
      if (seen.has(id)) continue;
      seen.add(id);

      const neighbours = index.stackOf(user).manifests.slice(0, MOST_CANDIDATES);
      const meant = nearest(name, neighbours.filter((other) => other.kind === kind).map(nameOf));
      const declare = DECLARATIONS.has(kind) ? `use ${DECLARATIONS.get(kind)}('${name}') or ` : '';
      report(
        user,
        `names ${kind} ${name}, which the stage does not define in namespace ${namespace}` +
          `${meant && meant !== name ? ` (is it "${meant}"?)` : ''}; define it or, if it exists already, ` +
          `${declare}add '${entry}' to the stack's \`existing\``,
      );
    }
  },
};

function* referencesIn(index: StageIndex): Iterable<[user: Manifest, type: string, name: unknown]> {
  for (const { manifest, references } of index.workloads) {
    if (references.length === 0 || isPlumbing(manifest)) continue;
    for (const { kind, name } of references) yield [manifest, kind, name];
  }
  for (const ingress of index.ofType('Ingress.networking.k8s.io')) {
    for (const { secretName } of mapsIn<{ secretName?: string }>(ingress.spec?.tls))
      yield [ingress, 'Secret', secretName];
  }
  for (const binding of index.ofType(`RoleBinding.${RBAC}`)) {
    if (binding.roleRef?.kind === 'Role') yield [binding, `Role.${RBAC}`, binding.roleRef.name];
  }
  for (const build of index.ofType('BuildConfig.build.openshift.io')) {
    yield [build, 'Secret', build.spec?.source?.sourceSecret?.name];
    const { kind, name, namespace = build.metadata.namespace } = build.spec?.output?.to ?? {};
    if (kind === 'ImageStreamTag' && typeof name === 'string' && namespace === build.metadata.namespace) {
      yield [build, 'ImageStream.image.openshift.io', name.split(':')[0]];
    }
  }
}
