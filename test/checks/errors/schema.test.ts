import { describeCheck, sample } from './cases';
import { errorsIn } from './verdict';

describeCheck('unknown-field', [
  [
    'Deployment',
    { 'spec.replica': 1, 'spec.replicas': undefined },
    'spec.replica is not a field of DeploymentSpec; did you mean replicas?',
  ],
  [
    'Deployment',
    { 'api.readinessProbe': { httpget: { port: 80 } } },
    'container api: readinessProbe.httpget is not a field of Probe; did you mean httpGet?',
  ],
  ['Deployment', { 'api.ports.0': { name: 'http', containerport: 80 } }, 'did you mean containerPort?'],
  ['Deployment', { 'api.runAsUser': 1 }, 'did you mean it under securityContext?'],
  ['Deployment', { 'spec.constructor': 1 }, 'spec.constructor is not a field'],
  ['Application', { 'spec.syncPolicy.automated.selfheal': true }, 'did you mean selfHeal?'],
  ['BuildConfig', { 'spec.runPolicyy': 'Serial' }, 'did you mean runPolicy?'],
  ['Deployment', { 'metadata.creationTimestamp': null, status: { replicas: 1 } }],
]);

describeCheck(
  'unknown-field',
  [
    ['Deployment', { 'pod.workloadRef': { name: 'a' } }],
    ['Deployment', { 'pod.hostnetwork': true }, 'did you mean hostNetwork?'],
  ],
  { kubernetesVersion: '1.40' },
);

describeCheck('missing-field', [
  ['Deployment', { 'spec.selector': undefined }, 'spec.selector is required'],
  ['Deployment', { 'api.name': '' }, 'containers[0].name is required'],
  ['Ingress', { 'spec.rules.0.http.paths.0.pathType': null }, 'pathType is required'],
  ['Application', { 'spec.project': undefined }, 'spec.project is required'],
  ['BuildConfig', { 'spec.strategy': undefined }, 'spec.strategy is required'],
  ['BuildConfig', { 'spec.source': undefined }],
  ['Application', { 'spec.project': '' }],
  ['RoleBinding', { 'roleRef.apiGroup': undefined }],
]);

describeCheck('wrong-type', [
  ['Deployment', { 'spec.replicas': '2' }, 'spec.replicas is "2"; write 2, without quotes'],
  ['Deployment', { 'spec.replicas': 2 ** 31 }, 'does not fit in 32 bits'],
  ['Deployment', { 'api.env.0.value': 8080 }, 'is a number; write it in quotes'],
  ['Deployment', { 'api.args': '--verbose' }, 'write a list'],
  ['Deployment', { 'api.imagePullPolicy': 'always' }, 'write "Always"'],
  ['Secret', { 'data.password': 'hunter2!' }, 'data.password is not base64'],
  ['BuildConfig', { 'spec.source.git.ref': 1 }, 'is a number'],
  ['BuildConfig', { 'spec.runPolicy': 'serial' }, 'write "Serial"'],

  ['ImageStream', { 'spec.tags.0.referencePolicy.type': 'local' }, 'write "Local"'],
  // OpenShift corrects the case of these two.
  ['Route', { 'spec.tls.termination': 'Edge' }],
  ['BuildConfig', { 'spec.triggers.0.type': 'imageChange' }],
  [
    'Deployment',
    { 'spec.replicas': null, 'api.imagePullPolicy': '', 'api.resources': null, 'metadata.labels.a': null },
  ],
]);

test('a value that may be a secret is not quoted', () => {
  expect(errorsIn(sample('Secret', { 'data.password': 'hunter2!' }))[0].message).not.toContain('hunter2');
  expect(errorsIn(sample('Secret', { 'stringData.pin': 4821 }))[0].message).not.toContain('4821');
});

test('mistakes in different places come at once', () => {
  const manifest = sample('Deployment', { 'api.imagee': 'a', 'api.ports.1.containerPort': 0, 'spec.replicas': -1 });
  expect(
    errorsIn(manifest)
      .map(({ id }) => id)
      .sort(),
  ).toEqual(['port', 'rollout', 'unknown-field']);
});

test('what the renderer has reported is not reported again', () => {
  expect(
    errorsIn(sample('Deployment', { 'spec.replicas': NaN, 'api.image': '[object Object]', 'api.args': [undefined] })),
  ).toEqual([]);
});

describeCheck('api-version', [
  ['Deployment', { kind: 'Deploymnet' }, 'did you mean Deployment?'],
  ['Deployment', { apiVersion: 'v1' }, '"v1" has no Deployment; write apiVersion "apps/v1"'],
  ['Deployment', { apiVersion: 'app/v1' }, 'write apiVersion "apps/v1"'],
  [
    'Ingress',
    { apiVersion: 'networking.k8s.io/v1beta1' },
    'removed in Kubernetes 1.22; write it as networking.k8s.io/v1',
  ],
  ['Ingress', { apiVersion: 'networkng.k8s.io/v1' }, 'write apiVersion "networking.k8s.io/v1"'],
  ['HorizontalPodAutoscaler', { apiVersion: 'autoscaling/v2beta2' }, 'write it as autoscaling/v2'],
  ['Role', { apiVersion: 'policy/v1beta1', kind: 'PodSecurityPolicy' }, 'nothing replaces this kind'],
  ['BuildConfig', { apiVersion: 'v1' }, 'write apiVersion "build.openshift.io/v1"'],
  ['Application', { apiVersion: 'argoproj.io/v1' }, 'write apiVersion "argoproj.io/v1alpha1"'],
  ['ConfigMap', { kind: 'Widget' }, '"v1" has no kind "Widget"'],
  ['Application', { kind: 'ApplicationSet' }],
  ['ImageStream', { kind: 'ImageStreamTag' }],
  ['Service', { apiVersion: 'serving.knative.dev/v1' }],
  ['NetworkPolicy', { apiVersion: 'crd.projectcalico.org/v1' }],
  ['RoleBinding', { apiVersion: 'authorization.openshift.io/v1' }],
  ['Ingress', { apiVersion: 'config.openshift.io/v1' }],
  ['Role', { apiVersion: 'admissionregistration.k8s.io/v1beta1', kind: 'MutatingAdmissionPolicy' }],
]);

describeCheck(
  'api-version',
  [
    ['HorizontalPodAutoscaler', { apiVersion: 'autoscaling/v2beta2' }],
    ['HorizontalPodAutoscaler', {}, 'from Kubernetes 1.23, and the stage runs 1.22'],
  ],
  { kubernetesVersion: '1.22' },
);

describeCheck(
  'kubernetes-version',
  [
    ['Job', {}, 'spec.successPolicy needs Kubernetes 1.31, and the stage runs 1.27'],
    ['Deployment', { 'pod.initContainers.0.restartPolicy': 'Always' }, 'needs Kubernetes 1.29'],
    ['StatefulSet', { 'spec.updateStrategy.rollingUpdate.maxUnavailable': 2 }, 'is off by default in Kubernetes 1.27'],
    ['CronJob', {}],
  ],
  { kubernetesVersion: '1.27' },
);

describeCheck('kubernetes-version', [['Job', { 'api.lifecycle.stopSignal': 'SIGQUIT' }]]);

describe('a custom resource', () => {
  const spec = {
    type: 'object',
    required: ['size', 'color'],
    properties: {
      size: { type: 'integer' },
      color: { type: 'string', enum: ['red', 'blue'], default: 'red' },
      extra: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true, properties: { a: { type: 'string' } } },
    },
  };
  const definition = {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: 'widgets.example.com' },
    spec: {
      group: 'example.com',
      scope: 'Namespaced',
      names: { kind: 'Widget', plural: 'widgets' },
      versions: [
        {
          name: 'v1',
          served: true,
          storage: true,
          schema: { openAPIV3Schema: { type: 'object', properties: { spec } } },
        },
      ],
    },
  };
  const widget = (spec, more = {}) => ({
    apiVersion: 'example.com/v1',
    kind: 'Widget',
    metadata: { name: 'a' },
    spec,
    ...more,
  });
  const messages = (...manifests) => errorsIn(manifests).map(({ message }) => message);

  test('is held to the CRD that the stage defines', () => {
    expect(messages(definition, widget({ size: 1, extra: { b: 2 } }))).toEqual([]);
    expect(messages(definition, widget({ sise: 1, color: 'Blue' }))).toEqual([
      'spec.sise is not a field; did you mean size?',
      'spec.color is "Blue"; write "blue"',
    ]);
    expect(messages(definition, widget({}, { apiVersion: 'example.com/v2' }))).toEqual([
      expect.stringContaining('"example.com/v1"'),
    ]);
  });

  test('has only its metadata checked without one', () => {
    expect(messages(widget({ anything: true }))).toEqual([]);
    expect(messages(widget({}, { metadata: { name: 'A' } }))).toEqual([
      expect.stringContaining('metadata.name "A" is not valid'),
    ]);
  });
});

describe.each(['1.34', '1.35', '1.36'])('on Kubernetes %s', (kubernetesVersion) => {
  const unlessNew = (message) => (kubernetesVersion === '1.36' ? undefined : message);
  const toleration = { key: 'speed', operator: 'Gt', value: '5' };
  describeCheck('name', [['Service', { 'metadata.name': '3scale' }, unlessNew('starts with a digit')]], {
    kubernetesVersion,
  });
  describeCheck(
    'kubernetes-version',
    [
      ['Deployment', { 'pod.schedulingGroup': { podGroupName: 'a' } }, unlessNew('needs Kubernetes 1.36')],
      ['Deployment', { 'pod.tolerations': [toleration] }, unlessNew('"Gt" needs Kubernetes 1.36')],
    ],
    { kubernetesVersion },
  );
});

describeCheck(
  'wrong-type',
  [
    ['StatefulSet', { 'spec.updateStrategy': { type: 'Recreate' } }],
    ['StatefulSet', { 'spec.updateStrategy': { type: 'OnDelet' } }, 'write "OnDelete"'],
  ],
  { kubernetesVersion: '1.40' },
);
