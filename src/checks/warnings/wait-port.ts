import { WAITS_FOR, annotationOf } from '../../assembly/annotations';
import { mapsIn } from '../../k8s/data';
import { idOf, nameOf } from '../../k8s/manifest';
import type { ServicePort } from '../../k8s/types';
import type { BuiltInCheck } from '../check';
import { addressOf } from '../sync/wait-inputs';
import { StageIndex } from './stage-index';

/** A Wait connects to a Service on a port that leads nowhere, which is mostly the one that its pods listen on. */
export const waitPort: BuiltInCheck = {
  id: 'wait-port',
  severity: 'warning',
  stage({ stage, report }) {
    const index = StageIndex.of(stage);
    const waits = index.ofType('Job.batch').filter((job) => annotationOf(job, WAITS_FOR));
    if (waits.length === 0) return;
    const services = new Map(index.ofType('Service').map((service) => [idOf(service), service]));
    for (const wait of waits) {
      const service = services.get(annotationOf(wait, WAITS_FOR)!);
      const address = addressOf(wait);
      // The name of a headless or an external Service leads straight to a host, on any port.
      if (!service || !address?.port || service.spec?.clusterIP === 'None' || service.spec?.type === 'ExternalName')
        continue;
      const ports = mapsIn<ServicePort>(service.spec?.ports)
        .filter(({ protocol }) => !protocol || protocol === 'TCP')
        .map(({ port }) => port);
      if (ports.includes(address.port)) continue;
      const fix = ports.length > 0 ? `use ${ports.join(' or ')}` : 'it has no TCP port, so wait for its workload';
      report(wait, `waits for port ${address.port}, which Service ${nameOf(service)} lacks, so it times out; ${fix}`);
    }
  },
};
