import { isPlumbing } from '../../assembly/annotations';
import { mapsIn } from '../../k8s/data';
import type { BuiltInCheck } from '../check';
import { StageIndex } from './stage-index';

/** A binding still names the namespace that its account had before it moved into the stack. */
export const bindingSubject: BuiltInCheck = {
  id: 'binding-subject',
  severity: 'warning',
  types: ['RoleBinding.rbac.authorization.k8s.io', 'ClusterRoleBinding.rbac.authorization.k8s.io'],
  object(binding, { stage, stack, report }) {
    if (isPlumbing(binding)) return;
    const index = StageIndex.of(stage);
    const subjects = mapsIn<{ kind: string; name: string; namespace?: string }>(binding.subjects)
      .filter(({ kind }) => kind === 'ServiceAccount')
      .map(({ name, namespace }) => ({ name, namespace: namespace ?? binding.metadata.namespace }));
    const boundHere = new Set(subjects.flatMap(({ name, namespace }) => (namespace === stack.namespace ? [name] : [])));
    for (const { name, namespace } of subjects) {
      if (!namespace || boundHere.has(name) || index.find('ServiceAccount', namespace, name)) continue;
      if (!index.find('ServiceAccount', stack.namespace, name) || name === 'default') continue;
      report(
        binding,
        `binds ServiceAccount ${name} of namespace ${namespace}, but the stage defines that account in ` +
          `${stack.namespace}; give the subject that namespace`,
      );
    }
  },
};
