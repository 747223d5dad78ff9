import { WAITS_FOR } from '../../assembly/annotations';
import { mapsIn } from '../../base/data';
import { annotationOf } from '../../k8s/manifest';
import type { ServicePort } from '../../k8s/types';
import { addressOf } from '../../model/waits';
import type { BuiltInCheck } from '../check';

/** Finds an `http` or `tcp` Wait for a port that the stage's Service lacks, such as that of its pods. */
export const waitPort: BuiltInCheck = {
  id: 'wait-port',
  severity: 'error',
  types: ['Job.batch'],
  object(wait, { model, report }) {
    const [type, namespace, name] = annotationOf(wait, WAITS_FOR)?.split('/') ?? [];
    const service = type === 'Service' && model.find(type, namespace, name);
    const port = service && addressOf(wait)?.port;
    // The name of a headless or an external Service leads straight to a host, on any port.
    if (!port || service.spec?.clusterIP === 'None' || service.spec?.type === 'ExternalName') return;
    const ports = mapsIn<ServicePort>(service.spec?.ports)
      .filter(({ protocol }) => !protocol || protocol === 'TCP')
      .map((open) => open.port);
    if (ports.includes(port)) return;
    const fix = ports.length > 0 ? `use ${ports.join(' or ')}` : 'it has no TCP port, so wait for its workload';
    report(wait, `waits for port ${port}, which Service ${name} lacks, so it times out; ${fix}`);
  },
};
