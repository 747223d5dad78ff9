import { isSyncSupport } from '../../assembly/annotations';
import type { BuiltInCheck } from '../check';

/** Finds a binding that names the stack's ServiceAccount in another namespace. */
export const bindingSubject: BuiltInCheck = {
  id: 'binding-subject',
  severity: 'warning',
  object(binding, { model, stack, report }) {
    const accounts = model.kindOf(binding).grantsTo?.(binding);
    if (!accounts || isSyncSupport(binding)) return;
    const subjects = model.resolve(binding, accounts);
    const boundHere = new Set(subjects.flatMap(({ name, namespace }) => (namespace === stack.namespace ? [name] : [])));
    for (const { name, namespace } of subjects) {
      if (!namespace || boundHere.has(name) || model.find('ServiceAccount', namespace, name)) continue;
      if (!model.find('ServiceAccount', stack.namespace, name) || name === 'default') continue;
      report(
        binding,
        `binds ServiceAccount ${name} of namespace ${namespace}, but the stage defines that account in ` +
          `${stack.namespace}; give the subject that namespace`,
      );
    }
  },
};
