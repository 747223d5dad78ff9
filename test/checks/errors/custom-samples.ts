// A valid object for each of the usual operators' CRDs, and a CRD of our own with the rules that those lack.
const ref = (name, key) => ({ name, key });
const backend = { name: 'web', port: 80 };
const parentRefs = [{ name: 'edge', sectionName: 'https' }];
const headers = { type: 'RequestHeaderModifier', requestHeaderModifier: { set: [{ name: 'X-Team', value: 'a' }] } };
const selector = { matchLabels: { app: 'web' } };
const endpoint = { port: 'http', interval: '30s', relabelings: [{ sourceLabels: ['pod'], targetLabel: 'instance' }] };

/** Specs, by kind. */
export const OPERATOR_SPECS = {
  Rollout: {
    replicas: 2,
    selector,
    template: {
      metadata: { labels: { app: 'web' } },
      spec: {
        containers: [
          { name: 'web', image: 'web:1', ports: [{ containerPort: 80 }], resources: { limits: { cpu: 1 } } },
        ],
      },
    },
    strategy: { canary: { maxSurge: '25%', steps: [{ setWeight: 20 }, { pause: { duration: '1m' } }] } },
  },
  Certificate: {
    secretName: 'web-tls',
    dnsNames: ['shop.example.com'],
    issuerRef: { name: 'acme', kind: 'ClusterIssuer' },
    privateKey: { algorithm: 'ECDSA', size: 256 },
    usages: ['server auth'],
  },
  Issuer: {
    acme: {
      server: 'https://acme.example.com/directory',
      privateKeySecretRef: { name: 'account' },
      solvers: [{ http01: { gatewayHTTPRoute: { parentRefs } } }],
    },
  },
  ExternalSecret: {
    refreshInterval: '1h',
    secretStoreRef: { name: 'vault', kind: 'SecretStore' },
    target: { name: 'login', creationPolicy: 'Owner' },
    data: [{ secretKey: 'password', remoteRef: { key: 'shop/db', property: 'password' } }],
    dataFrom: [{ extract: { key: 'shop/api' }, rewrite: [{ regexp: { source: 'a', target: 'b' } }] }],
  },
  SecretStore: {
    provider: { vault: { server: 'https://vault.example.com', auth: { tokenSecretRef: ref('vault', 'token') } } },
    conditions: [{ namespaces: ['shop'] }],
  },
  Gateway: {
    gatewayClassName: 'edge',
    addresses: [{ value: '192.0.2.1' }, { type: 'Hostname', value: 'edge.example.com' }],
    listeners: [
      { name: 'http', port: 80, protocol: 'HTTP', allowedRoutes: { namespaces: { from: 'All' } } },
      {
        name: 'https',
        port: 443,
        protocol: 'HTTPS',
        hostname: '*.example.com',
        tls: { certificateRefs: [{ name: 'a' }] },
      },
    ],
  },
  GatewayClass: { controllerName: 'example.com/edge', description: 'The edge' },
  GRPCRoute: {
    parentRefs,
    rules: [
      { matches: [{ method: { service: 'shop.Cart', method: 'Add' } }], filters: [headers], backendRefs: [backend] },
    ],
  },
  HTTPRoute: {
    parentRefs,
    hostnames: ['shop.example.com'],
    rules: [
      {
        matches: [{ path: { value: '/api' }, headers: [{ name: 'X-Beta', value: 'yes' }] }],
        filters: [
          headers,
          { type: 'URLRewrite', urlRewrite: { path: { type: 'ReplacePrefixMatch', replacePrefixMatch: '/' } } },
        ],
        backendRefs: [backend],
        timeouts: { request: '10s', backendRequest: '5s' },
      },
      { filters: [{ type: 'RequestRedirect', requestRedirect: { scheme: 'https', statusCode: 301 } }] },
    ],
  },
  ReferenceGrant: {
    from: [{ group: 'gateway.networking.k8s.io', kind: 'HTTPRoute', namespace: 'shop' }],
    to: [{ group: '', kind: 'Service' }],
  },
  ScaledObject: {
    scaleTargetRef: { name: 'web' },
    minReplicaCount: 1,
    maxReplicaCount: 5,
    triggers: [{ type: 'cpu', metricType: 'Utilization', metadata: { value: '60' } }],
  },
  PodMonitor: { selector, podMetricsEndpoints: [endpoint] },
  ServiceMonitor: { selector, endpoints: [{ ...endpoint, basicAuth: { password: ref('login', 'password') } }] },
  PrometheusRule: { groups: [{ name: 'web', interval: '1m', rules: [{ alert: 'Down', expr: 'up == 0', for: '5m' }] }] },
  SealedSecret: { encryptedData: { password: 'AgBy3i4O' }, template: { type: 'Opaque', metadata: { name: 'login' } } },
};

export const rules = (...list) => ({
  'x-kubernetes-validations': list.map((rule) => (typeof rule === 'string' ? { rule } : rule)),
});
const word = { type: 'string', maxLength: 20 };

/** A CRD of the kind Disk, whose spec has this schema. */
export const diskCrd = (spec, group = 'store.example.org') => ({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: `disks.${group}` },
  spec: {
    group,
    scope: 'Namespaced',
    names: { kind: 'Disk', plural: 'disks' },
    versions: [
      {
        name: 'v1',
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: 'object', properties: { spec } } },
      },
    ],
  },
});

export const DISK_SCHEMA = {
  type: 'object',
  ...rules({ rule: 'has(self.zone) == has(oldSelf.zone)', message: 'zone is set once', fieldPath: '.zone' }),
  properties: {
    class: { ...word, default: 'fast', ...rules({ rule: 'self == oldSelf', message: 'class is immutable' }) },
    zone: word,
    note: word,
    size: {
      type: 'integer',
      minimum: 1,
      ...rules({ rule: 'self >= oldSelf', messageExpression: "'it cannot shrink from %d'.format([oldSelf])" }),
    },
    share: { type: 'number', ...rules('self * 2.0 >= oldSelf') },
    keep: { type: 'string', format: 'duration', maxLength: 20, ...rules('self >= oldSelf') },
    modes: { type: 'array', maxItems: 5, items: word, 'x-kubernetes-list-type': 'set', ...rules('self == oldSelf') },
    source: {
      type: 'object',
      ...rules('self == oldSelf', '!has(self.__namespace__) || self.__namespace__ != self.read__dash__as'),
      properties: { namespace: word, 'read-as': { ...word, default: 'raw' } },
    },
    tags: { type: 'object', maxProperties: 5, additionalProperties: { ...word, ...rules('self == oldSelf') } },
    locked: {
      type: 'boolean',
      ...rules({ rule: '!oldSelf.hasValue() || self || !oldSelf.value()', optionalOldSelf: true }),
    },
    mounts: {
      type: 'array',
      maxItems: 5,
      'x-kubernetes-list-type': 'map',
      'x-kubernetes-list-map-keys': ['name', 'node'],
      items: {
        type: 'object',
        required: ['name'],
        properties: { name: word, node: { ...word, default: 'any' }, path: { ...word, ...rules('self == oldSelf') } },
      },
    },
  },
};

export const DISK_SPEC = {
  zone: 'a',
  size: 10,
  share: 4,
  keep: '90m',
  modes: ['read', 'write'],
  source: { namespace: 'shop' },
  tags: { team: 'a' },
  locked: true,
  mounts: [
    { name: 'a', path: '/a' },
    { name: 'b', path: '/b' },
  ],
};
