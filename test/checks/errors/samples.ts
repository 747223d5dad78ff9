// Valid objects that use many fields, for tests to break. Each call gives a fresh copy.

const RBAC = 'rbac.authorization.k8s.io';
const object = (apiVersion, kind, rest) => ({
  apiVersion,
  kind,
  metadata: {
    name: 'shop',
    namespace: 'shop',
    labels: { team: 'pay' },
    annotations: { 'example.com/owner': 'Pay team' },
  },
  ...rest,
});
const selector = () => ({ matchLabels: { app: 'shop' } });
const claimSpec = () => ({
  accessModes: ['ReadWriteOnce'],
  storageClassName: 'fast',
  resources: { requests: { storage: '1Gi' } },
});

const container = () => ({
  name: 'api',
  image: 'registry.example.com/shop/api:1.2',
  args: ['--verbose'],
  ports: [
    { name: 'http', containerPort: 8080 },
    { name: 'metrics', containerPort: 9090, protocol: 'TCP' },
  ],
  env: [
    { name: 'MODE', value: 'live' },
    { name: 'DB_URL', valueFrom: { secretKeyRef: { name: 'db', key: 'url' } } },
    { name: 'POD', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } },
    { name: 'HEAP', valueFrom: { resourceFieldRef: { resource: 'limits.memory', divisor: '1Mi' } } },
  ],
  envFrom: [{ configMapRef: { name: 'settings' } }],
  resources: { requests: { cpu: '100m', memory: '128Mi' }, limits: { cpu: 1, memory: '256Mi' } },
  readinessProbe: { httpGet: { path: '/ready', port: 'http' }, periodSeconds: 5 },
  livenessProbe: { tcpSocket: { port: 8080 }, failureThreshold: 3 },
  lifecycle: { preStop: { exec: { command: ['sleep', '5'] } } },
  securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } },
  volumeMounts: [
    { name: 'tmp', mountPath: '/tmp' },
    { name: 'settings', mountPath: '/etc/shop/app.ini', subPath: 'app.ini', readOnly: true },
  ],
});

const template = (more = {}) => ({
  metadata: { labels: { app: 'shop', tier: 'web' } },
  spec: {
    initContainers: [{ name: 'setup', image: 'busybox:1.37', command: ['true'] }],
    containers: [container()],
    volumes: [
      { name: 'tmp', emptyDir: { sizeLimit: '1Gi' } },
      { name: 'settings', configMap: { name: 'settings', items: [{ key: 'app.ini', path: 'app.ini', mode: 0o440 }] } },
    ],
    securityContext: { runAsUser: 1000, seccompProfile: { type: 'RuntimeDefault' } },
    terminationGracePeriodSeconds: 45,
    ...more,
  },
});

const placement = () => ({
  nodeSelector: { 'kubernetes.io/os': 'linux' },
  tolerations: [{ key: 'dedicated', operator: 'Equal', value: 'shop', effect: 'NoSchedule' }],
  topologySpreadConstraints: [
    {
      maxSkew: 1,
      topologyKey: 'kubernetes.io/hostname',
      whenUnsatisfiable: 'DoNotSchedule',
      labelSelector: selector(),
    },
  ],
  affinity: {
    nodeAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: {
        nodeSelectorTerms: [{ matchExpressions: [{ key: 'pool', operator: 'In', values: ['web'] }] }],
      },
    },
    podAntiAffinity: {
      preferredDuringSchedulingIgnoredDuringExecution: [
        { weight: 50, podAffinityTerm: { topologyKey: 'kubernetes.io/hostname', labelSelector: selector() } },
      ],
    },
  },
});

export const SAMPLES = {
  Deployment: () =>
    object('apps/v1', 'Deployment', {
      spec: {
        replicas: 2,
        minReadySeconds: 5,
        strategy: { type: 'RollingUpdate', rollingUpdate: { maxSurge: '25%', maxUnavailable: 0 } },
        selector: selector(),
        template: template(placement()),
      },
    }),
  StatefulSet: () => {
    const pods = template();
    pods.spec.containers[0].volumeMounts.push({ name: 'data', mountPath: '/data' });
    return object('apps/v1', 'StatefulSet', {
      spec: {
        replicas: 3,
        serviceName: 'shop',
        updateStrategy: { type: 'RollingUpdate', rollingUpdate: { partition: 1 } },
        selector: selector(),
        template: pods,
        volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: claimSpec() }],
      },
    });
  },
  DaemonSet: () =>
    object('apps/v1', 'DaemonSet', {
      spec: {
        updateStrategy: { type: 'RollingUpdate', rollingUpdate: { maxUnavailable: 1 } },
        selector: selector(),
        template: template({ hostNetwork: true, dnsConfig: { nameservers: ['10.0.0.10'], searches: ['example.com'] } }),
      },
    }),
  Job: () =>
    object('batch/v1', 'Job', {
      spec: {
        completionMode: 'Indexed',
        completions: 5,
        parallelism: 2,
        backoffLimit: 2,
        successPolicy: { rules: [{ succeededIndexes: '0,2-3', succeededCount: 1 }] },
        podFailurePolicy: { rules: [{ action: 'FailJob', onExitCodes: { operator: 'In', values: [3, 42] } }] },
        template: template({ restartPolicy: 'Never' }),
      },
    }),
  CronJob: () =>
    object('batch/v1', 'CronJob', {
      spec: {
        schedule: '0 2 * * MON-FRI',
        timeZone: 'Europe/Oslo',
        concurrencyPolicy: 'Forbid',
        startingDeadlineSeconds: 300,
        jobTemplate: { spec: { activeDeadlineSeconds: 600, template: template({ restartPolicy: 'OnFailure' }) } },
      },
    }),
  Service: () =>
    object('v1', 'Service', {
      spec: {
        type: 'ClusterIP',
        selector: { app: 'shop' },
        ports: [
          { name: 'http', port: 80, targetPort: 'http' },
          { name: 'metrics', port: 9090, targetPort: 9090, protocol: 'TCP' },
        ],
      },
    }),
  Ingress: () =>
    object('networking.k8s.io/v1', 'Ingress', {
      spec: {
        ingressClassName: 'nginx',
        tls: [{ hosts: ['shop.example.com'], secretName: 'shop-tls' }],
        rules: [
          {
            host: 'shop.example.com',
            http: {
              paths: [
                { path: '/', pathType: 'Prefix', backend: { service: { name: 'shop', port: { name: 'http' } } } },
              ],
            },
          },
        ],
      },
    }),
  HorizontalPodAutoscaler: () =>
    object('autoscaling/v2', 'HorizontalPodAutoscaler', {
      spec: {
        scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'shop' },
        minReplicas: 2,
        maxReplicas: 5,
        metrics: [
          { type: 'Resource', resource: { name: 'cpu', target: { type: 'Utilization', averageUtilization: 70 } } },
        ],
        behavior: { scaleDown: { policies: [{ type: 'Pods', value: 1, periodSeconds: 60 }] } },
      },
    }),
  PodDisruptionBudget: () =>
    object('policy/v1', 'PodDisruptionBudget', { spec: { maxUnavailable: '25%', selector: selector() } }),
  PersistentVolumeClaim: () => object('v1', 'PersistentVolumeClaim', { spec: claimSpec() }),
  ConfigMap: () => object('v1', 'ConfigMap', { data: { 'app.ini': 'a=1\n' }, binaryData: { 'logo.png': 'iVBORw==' } }),
  Secret: () =>
    object('v1', 'Secret', { type: 'kubernetes.io/tls', data: { 'tls.crt': 'YQ==' }, stringData: { 'tls.key': 'b' } }),
  Role: () => object(`${RBAC}/v1`, 'Role', { rules: [{ apiGroups: [''], resources: ['pods'], verbs: ['get'] }] }),
  RoleBinding: () =>
    object(`${RBAC}/v1`, 'RoleBinding', {
      roleRef: { apiGroup: RBAC, kind: 'Role', name: 'shop' },
      subjects: [
        { kind: 'ServiceAccount', name: 'shop' },
        { apiGroup: RBAC, kind: 'Group', name: 'system:authenticated' },
      ],
    }),
  NetworkPolicy: () =>
    object('networking.k8s.io/v1', 'NetworkPolicy', {
      spec: {
        podSelector: selector(),
        policyTypes: ['Ingress', 'Egress'],
        ingress: [{ from: [{ podSelector: {} }], ports: [{ port: 'http' }] }],
        egress: [
          { to: [{ ipBlock: { cidr: '10.0.0.0/8', except: ['10.1.0.0/16'] } }], ports: [{ port: 80, endPort: 90 }] },
        ],
      },
    }),
  ResourceQuota: () =>
    object('v1', 'ResourceQuota', { spec: { hard: { 'requests.cpu': '4', 'limits.memory': '8Gi', pods: 20 } } }),
  LimitRange: () =>
    object('v1', 'LimitRange', {
      spec: {
        limits: [
          {
            type: 'Container',
            defaultRequest: { cpu: '100m' },
            default: { memory: '256Mi' },
            max: { cpu: 2, memory: '1Gi' },
          },
        ],
      },
    }),
};

export const OPENSHIFT_SAMPLES = {
  Route: () =>
    object('route.openshift.io/v1', 'Route', {
      spec: { to: { kind: 'Service', name: 'shop' }, port: { targetPort: 'http' }, tls: { termination: 'edge' } },
    }),
  BuildConfig: () =>
    object('build.openshift.io/v1', 'BuildConfig', {
      spec: {
        source: { git: { uri: 'https://git.example.com/shop.git', ref: 'main' } },
        strategy: { sourceStrategy: { from: { kind: 'ImageStreamTag', name: 'nginx:1' } } },
        output: { to: { kind: 'ImageStreamTag', name: 'shop:latest' } },
        triggers: [{ type: 'ImageChange', imageChange: {} }],
      },
    }),
  ImageStream: () =>
    object('image.openshift.io/v1', 'ImageStream', {
      spec: {
        tags: [{ name: 'latest', from: { kind: 'DockerImage', name: 'nginx:1' }, referencePolicy: { type: 'Source' } }],
      },
    }),
  Application: () =>
    object('argoproj.io/v1alpha1', 'Application', {
      spec: {
        project: 'default',
        source: { repoURL: 'https://git.example.com/infra.git', path: 'dist' },
        destination: { server: 'https://kubernetes.default.svc', namespace: 'shop' },
        syncPolicy: { automated: { prune: true } },
      },
    }),
};
