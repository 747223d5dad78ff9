import { titleOf } from '../../k8s/manifest';
import { selectorOf, targetsOf } from '../../kinds/core';
import { portsOf } from '../../kinds/pods';
import type { BuiltInCheck } from '../check';

/** Finds a `targetPort` that the pods do not declare. */
export const servicePort: BuiltInCheck = {
  id: 'service-port',
  severity: 'warning',
  types: ['Service'],
  object(service, { model, report }) {
    const selected = model.select(service.metadata.namespace, selectorOf(service));
    if (selected.length === 0) return;
    const declared = selected.map((manifest) => portsOf(manifest, model));
    const targets = targetsOf(service);
    const unknown = targets.filter((target) => !declared.some((ports) => ports.has(target)));
    if (unknown.length === 0) return;
    // A pod need not declare the numbers that it listens on, and a headless Service forwards nothing.
    const numbersSuspect =
      unknown.length === targets.length &&
      service.spec.clusterIP !== 'None' &&
      declared.every((ports) => ports.size > 0);
    // Digits in a string are refused, and so reported as an error.
    const wrong = unknown.filter((target) => (typeof target === 'string' ? /\D/.test(target) : numbersSuspect));
    if (wrong.length === 0) return;
    const known = [...declared[0]!].join(', ');
    report(
      service,
      `leads to port ${wrong.join(', ')}, which ${titleOf(selected[0]!)} does not declare; ` +
        (known ? `set targetPort to one of ${known}` : 'declare the port on its container'),
    );
  },
};
