import { REFERENCE_GRANT, grants } from '../../kinds/gateway-api';
import type { BuiltInCheck } from '../check';

/** Finds a route or Gateway that uses a Service or Secret of another namespace with no ReferenceGrant. */
export const missingGrant: BuiltInCheck = {
  id: 'missing-grant',
  severity: 'warning',
  stage({ model, report }) {
    for (const user of model.having('needsGrants')) {
      for (const need of model.needsOf(user)) {
        const { type, namespace, name } = need;
        if ((type !== 'Service' && type !== 'Secret') || namespace === user.metadata.namespace) continue;
        // Whoever defines the target elsewhere may define its grant too.
        const [provider] = model.providersOf(need);
        if (!provider || [user, provider].some((other) => model.declaresAny(other, 'ReferenceGrant'))) continue;
        if (model.ofTypeIn(REFERENCE_GRANT, namespace).some((grant) => grants(grant, user, need))) continue;
        report(
          user,
          `names ${type} ${name} of namespace ${namespace}, where no ReferenceGrant allows that; ` +
            `add one there, from the ${user.kind}s of ${user.metadata.namespace} to that ${type}`,
        );
      }
    }
  },
};
