// Routes: defaults, validation, and the router's verdict. No traffic is routed.
import { may, now } from './cluster.mjs';
import { control, once } from './collection.mjs';
import { badValue, refuse } from './status.mjs';
import { routes } from './storage.mjs';

const DOMAIN = 'apps.example.test';
const INSECURE =
  'invalid value for InsecureEdgeTerminationPolicy option, acceptable values are None, Redirect, or empty';

function mistakesOf({ host, path, to, tls = {} }) {
  const isPassthrough = tls.termination === 'passthrough';
  return [
    !/^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$/.test(host) &&
      badValue('spec.host', host, 'host must conform to DNS 952 subdomain conventions'),
    host.split('.').some((label) => label.length > 63) &&
      badValue('spec.host', host, 'must be no more than 63 characters'),
    !to.name && { field: 'spec.to.name', message: 'Required value' },
    path && !path.startsWith('/') && badValue('spec.path', path, 'path must begin with /'),
    isPassthrough && path && badValue('spec.path', path, 'passthrough termination does not support paths'),
    isPassthrough &&
      tls.insecureEdgeTerminationPolicy === 'Allow' &&
      badValue('spec.tls.insecureEdgeTerminationPolicy', 'Allow', INSECURE),
    isPassthrough &&
      tls.certificate &&
      badValue(
        'spec.tls.certificate',
        'redacted certificate data',
        'passthrough termination does not support certificates',
      ),
    tls.termination === 'edge' &&
      tls.destinationCACertificate &&
      badValue(
        'spec.tls.destinationCACertificate',
        'redacted destination ca certificate data',
        'edge termination does not support destination certificates',
      ),
  ];
}

export async function admitRoute(route, old, { user }) {
  const { metadata, spec } = route;
  if (spec.host && spec.host !== old?.spec.host) {
    const right = { group: 'route.openshift.io', resource: 'routes', subresource: 'custom-host' };
    const allowed = await may(user, { ...right, namespace: metadata.namespace, verb: old ? 'update' : 'create' });
    const why = 'you do not have permission to set the host field of the route';
    refuse(route, [!allowed && badValue('spec.host', spec.host, why)]);
  }
  spec.host ||= old?.spec.host;
  if (!spec.host) {
    spec.host = `${metadata.name.replaceAll('.', '-')}-${metadata.namespace}.${DOMAIN}`;
    metadata.annotations = { ...metadata.annotations, 'openshift.io/host.generated': 'true' };
  }
  spec.to = { kind: 'Service', weight: 100, ...spec.to };
  spec.wildcardPolicy ||= 'None';
  if (spec.tls) spec.tls.termination = spec.tls.termination?.toLowerCase() || 'edge';
  route.status ??= {};
  refuse(route, mistakesOf(spec));
}

control(routes, (route) => {
  const { host, wildcardPolicy } = route.spec;
  if (route.status.ingress?.[0].host === host) return;
  once(`admit ${route.metadata.uid}`, () =>
    routes.update(route, ({ status }) => {
      const conditions = [{ type: 'Admitted', status: 'True', lastTransitionTime: now() }];
      status.ingress = [{ host, wildcardPolicy, routerName: 'default', conditions }];
    }),
  );
});
