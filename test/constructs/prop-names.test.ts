// Typical mistakes in the props of each construct, and how the message about each one starts.
import * as fs from 'node:fs';
import * as os from 'node:os';
import * as path from 'node:path';
import * as sdk from '../../src';
import { App, EnvStage, Include, Resource, Stack, Wait, WebApp, Worker, existingSecret } from '../../src';
import { image } from '../support/stacks';

const ref = 'a'.repeat(40);
const source = { url: 'https://git.example.com/a.git', ref };

/** Props with no mistake, to which each case adds its own. */
const SOUND: Record<string, object> = {
  WebApp: { image, port: 8080, resources: { requests: { cpu: '1', memory: '1Gi' } } },
  Worker: { image },
  StatefulApp: { image, port: 5432 },
  NodeAgent: { image },
  Task: { image },
  CronTask: { image, schedule: '@daily' },
  Claim: { size: '1Gi' },
  ExternalSecret: { store: { name: 'vault' }, data: { a: { key: 'a' } } },
  S2IBuild: { builder: image, source },
  DockerBuild: { source },
};

const newStack = (stageProps: object = {}, stackProps: object = {}, appProps: object = {}): Stack => {
  const app = new App({ argoCd: { repoUrl: 'https://git.example.com/ops.git' }, ...appProps });
  return new Stack(new EnvStage(app, 'dev', stageProps), 'shop', stackProps);
};

/** Without the titles of their objects. */
const messagesOf = (stack: Stack): string[] =>
  stack.stage.app.render().findings.map(({ message }) => message.replace(/^[A-Z]\w* \S+: /, ''));

function messagesFor(construct: string, props: object): string[] {
  const [name = '', openShift] = construct.split(' on ');
  const platform = openShift ? 'openshift' : 'kubernetes';
  const stack = newStack(name === 'EnvStage' ? props : { platform }, name === 'Stack' ? props : {});
  if (name === 'EnvStage' || name === 'Stack') {
    new Worker(stack, 'api', { image });
    new Wait(stack, 'db', { tcp: 'db.example.com:5432' });
  } else {
    const Class = sdk[name as 'Worker'];
    new Class(name === 'AppProject' ? stack.stage : stack, 'api', { ...SOUND[name], ...props } as never);
  }
  return messagesOf(stack);
}

const MISTAKES: Record<string, [props: object, start: string][]> = {
  WebApp: [
    [{ autoscale: { min: 5, max: 2 } }, 'autoscale.max is 2 and the minimum is 5'],
    [{ autoscale: { min: 0, max: 2 } }, 'autoscale.min is 0'],
    [{ autoscale: { min: 1 } }, 'autoscale.max is required'],
    [{ autoscale: { max: 2, cpuPercent: 0 } }, 'autoscale.cpuPercent is 0'],
    [{ autoscale: { max: 2, cpuPercent: 80, memoryPercent: 0.8 } }, 'autoscale.memoryPercent is 0.8'],
    [
      { autoscale: { max: 2, behavior: { scaleDown: { stabilizationWindowSeconds: 9000 } } } },
      'autoscale.behavior.scaleDown.stabilizationWindowSeconds is',
    ],
    [
      { autoscale: { max: 2, cpuPercent: 50, metrics: [{ type: 'Pods' }] } },
      'autoscale.metrics[0].pods is required for the type "Pods"',
    ],
    [{ autoscale: { max: 2, name: 'A_b' } }, 'autoscale.name "A_b" is not valid'],
    [{ port: 80800 }, 'port is 80800'],
    [{ metrics: { port: 99999 } }, 'metrics.port is 99999'],
    [{ metrics: { port: 80.5 } }, 'metrics.port is 80.5'],
    [{ port: '8080' }, 'port is "8080"'],
    [{ ports: { admin: 0 } }, 'ports.admin is 0'],
    [{ ports: { Admin_Port: 9000 } }, 'ports: the name "Admin_Port" is no port name'],
    [{ ports: { dns: { containerPort: 53, protocol: 'udp' } } }, 'ports.dns.protocol is "udp"'],
    [{ ports: { admin: 80 } }, 'ports.admin 80 is there twice'],
    [{ replicas: -1 }, 'replicas is -1'],
    [{ replicas: '2' }, 'replicas is "2"'],
    [{ name: 'My_App' }, 'name "My_App" is not valid'],
    [{ namespace: 'My_Space' }, 'namespace "My_Space" is not valid'],
    [{ image: 'Registry/App:1 ' }, 'image "Registry/App:1 " is no image reference'],
    [{ imagePullPolicy: 'always' }, 'imagePullPolicy is "always"'],
    [{ command: 'npm start' }, 'command is a string; write a list'],
    [{ command: ['npm start'] }, 'container api looks for a program with a space in its name'],
    [{ args: ['--port', 80] }, 'args[1] is a number'],
    [{ resources: { limits: { memory: '256m' } } }, 'resources.limits.memory "256m" is a quarter of a byte'],
    [{ resources: { limits: { memory: '1GB' } } }, 'resources.limits.memory "1GB" is no quantity'],
    [{ resources: { requests: { cpu: 2 }, limits: { cpu: 1 } } }, 'resources.requests.cpu 2 is above the limit 1'],
    [{ resources: { requests: { cpu: 500 } } }, 'cpu 500 is 500 whole cores'],
    [{ resources: { cpu: 1 } }, 'resources.cpu is not a field of ResourceRequirements'],
    [{ resources: { limits: { mem: '1Gi' } } }, 'resources.limits.mem is not a resource'],
    [{ readinessProbe: { path: '/', port: 'htp' } }, 'readinessProbe.port "htp" is not a port of the container'],
    [{ readinessProbe: { path: '/', port: 70000 } }, 'readinessProbe.port is 70000'],
    [{ readinessProbe: { path: '/', periodSeconds: -1 } }, 'readinessProbe.periodSeconds is -1'],
    [{ readinessProbe: { httpGet: { port: 70000 } } }, 'readinessProbe.httpGet.port is 70000'],
    [{ livenessProbe: { path: '/', successThreshold: 2 } }, 'livenessProbe.successThreshold can be above 1 only in a'],
    [{ livenessProbe: { periodSeconds: 2 } }, 'livenessProbe needs one of path, httpGet, tcpSocket, exec,'],
    [{ env: { 'A=B': 'x' } }, 'env: the name "A=B" is no variable name'],
    [
      { env: { POD: { fieldRef: { fieldPath: 'metadata.nam' } } } },
      'env.POD.fieldRef.fieldPath "metadata.nam" is not a field that',
    ],
    [{ env: { POD: { secret: 'db' } } }, 'env.POD.secret is not a field of EnvVarSource'],
    [{ env: { A: existingSecret('Db_1').key('a b') } }, 'env.A.secretKeyRef.name "Db_1" is not valid'],
    [{ envFrom: [existingSecret('Db_1')] }, 'envFrom[0].secretRef.name "Db_1" is not valid'],
    [{ mounts: { '/data': 'data' } }, 'mounts[\'/data\'] "data" is not a volume of the pod'],
    [
      { mounts: { '/data': { emptyDir: { sizeLimit: '1GB' } } } },
      'mounts[\'/data\'].emptyDir.sizeLimit "1GB" is no quantity',
    ],
    [
      { mounts: { '/data': { from: { emptyDir: {} }, subPath: '../x' } } },
      'mounts[\'/data\'].subPath "../x" has a ".."',
    ],
    [
      { mounts: { '/data': { from: { emptyDir: {} }, name: 'My_Data' } } },
      'mounts[\'/data\'].name "My_Data" is not valid',
    ],
    [{ mounts: { '/data': { from: { hostPath: {} } } } }, "mounts['/data'].hostPath.path is required"],
    [{ mounts: { '/data': { readOnly: true } } }, "mounts['/data'].readOnly is not a field of Volume"],
    [{ volumes: { My_Data: { emptyDir: {} } } }, 'volumes: the name "My_Data" is not valid'],
    [{ volumes: { data: { emptyDir: { medium: 3 } } } }, 'volumes.data.emptyDir.medium is a number'],
    [{ sidecars: { proxy: { image, ports: { admin: 0 } } } }, 'sidecars.proxy.ports.admin is 0'],
    [
      { sidecars: { proxy: { image, resources: { limits: { memory: '256m' } } } } },
      'sidecars.proxy.resources.limits.memory "256m" is a quarter of a byte',
    ],
    [{ sidecars: { My_Proxy: { image } } }, 'sidecars: the name "My_Proxy" is not valid'],
    [{ sidecars: { api: { image } } }, 'sidecars: the name "api" is there twice'],
    [
      { initContainers: { setup: { image, readinessProbe: { path: '/', port: 80 } } } },
      'initContainers.setup.readinessProbe is not for an init',
    ],
    [{ container: { workingDir: 3 } }, 'container.workingDir is a number'],
    [{ container: { ports: [{ containerPort: 0 }] } }, 'container api: ports[1].containerPort is 0'],
    [{ pod: { hostname: 'A_b' } }, 'pod.hostname "A_b" is not valid'],
    [{ serviceAccount: 'My_Account' }, 'serviceAccount "My_Account" is not valid'],
    [{ podSecurityContext: { runAsUser: -1 } }, 'podSecurityContext.runAsUser is -1'],
    [{ securityContext: { privileged: true } }, 'securityContext has privileged with allowPrivilegeEscalation:'],
    [{ securityContext: { fsGroup: 1 } }, 'securityContext.fsGroup is not a field of SecurityContext'],
    [{ nodeSelector: { 'a b': 'c' } }, 'nodeSelector[\'a b\'] has a bad key: "a b" is not valid'],
    [
      { tolerations: [{ key: 'a', operator: 'Exists', value: 'b' }] },
      'tolerations[0] has a value with operator "Exists"',
    ],
    [{ terminationGracePeriodSeconds: '30s' }, 'terminationGracePeriodSeconds is "30s"'],
    [
      { drainSeconds: 40, terminationGracePeriodSeconds: 30 },
      'container api drains for 40 s of a grace period of 30 s',
    ],
    [{ labels: { team: 'a b' } }, 'labels.team "a b" is no label value'],
    [{ annotations: { 'a b': 'c' } }, 'annotations[\'a b\'] has a bad key: "a b" is not valid'],
    [{ podLabels: { team: 'a b' } }, 'podLabels.team "a b" is no label value'],
    [{ podAnnotations: { scrape: true } }, 'podAnnotations.scrape is a boolean'],
    [{ selector: { app: 'a b' } }, 'selector.app "a b" is no label value'],
    [{ selector: { app: 'a' }, podLabels: { app: 'b' } }, 'selector wants app=a, and the template\'s pods have "b"'],
    [
      { strategy: { rollingUpdate: { maxSurge: 0, maxUnavailable: 0 } } },
      'strategy.rollingUpdate has 0 for both maxSurge and',
    ],
    [{ minReadySeconds: 700 }, 'progressDeadlineSeconds is 600'],
    [
      { disruptionBudget: { minAvailable: 1, maxUnavailable: 1 }, replicas: 3 },
      'disruptionBudget has minAvailable and maxUnavailable',
    ],
    [{ disruptionBudget: { minAvailable: '150%' } }, 'disruptionBudget.minAvailable is "150%"'],
    [{ service: { port: 0 } }, 'service.port is 0'],
    [{ service: { type: 'Loadbalancer' } }, 'service.type is "Loadbalancer"'],
    [{ service: { name: '1st' } }, 'service.name "1st" starts with a digit'],
    [{ service: { ports: [{ port: 80, nodePort: 30000 }] } }, 'service.ports[0].nodePort needs the type "NodePort" or'],
    [{ expose: { host: 'https://shop.example.com' } }, 'expose.host "https://shop.example.com" is no host name'],
    [{ expose: { host: 'Shop.example.com', tls: true } }, 'expose.host "Shop.example.com" is no host name'],
    [{ expose: { path: 'api' } }, 'expose.path "api" must start with "/"'],
    [{ expose: { pathType: 'prefix' } }, 'expose.pathType is "prefix"'],
    [
      { expose: [{ host: 'a.example.com' }, { host: 'b.example.com' }, { host: 'b.example.com', path: 'api' }] },
      'expose.path "api" must start with "/"',
    ],
    [{ expose: { ingressClassName: 'My_Class' } }, 'expose.ingressClassName "My_Class" is not valid'],
    [{ expose: { tls: { secretName: 'My_Cert' } } }, 'expose.tls.secretName "My_Cert" is not valid'],
    [{ expose: { annotations: { redirect: true } } }, 'expose.annotations.redirect is a boolean'],
    [{ metrics: { labels: { a: 'b c' } } }, 'metrics.labels.a "b c" is no label value'],
  ],
  'WebApp on OpenShift': [
    [{ expose: { host: 'a_b.example.com' } }, 'expose.host "a_b.example.com" is no host name'],
    [{ expose: { path: 'api' } }, 'expose.path "api" must start with "/"'],
    [
      { expose: { path: '/api', tls: { termination: 'passthrough' } } },
      'expose.path does not go with passthrough termination, where',
    ],
    [{ expose: { tls: { termination: 'Edge' } } }, 'OpenShift stores it in another form'],
    [{ podSecurityContext: { runAsUser: 1000 } }, 'sets runAsUser 1000'],
  ],
  Worker: [
    [{ progressDeadlineSeconds: 0 }, 'progressDeadlineSeconds is 0'],
    [{ revisionHistoryLimit: -1 }, 'revisionHistoryLimit is -1'],
  ],
  StatefulApp: [
    [{ storage: { data: { size: '10GB', path: '/data' } } }, 'storage.data.size "10GB" is no quantity'],
    [{ storage: { data: { path: '/data' } } }, 'storage.data.size is required'],
    [{ storage: { data: { size: '10', path: '/data' } } }, 'storage "10" is 10 bytes'],
    [{ storage: { data: { size: '1Gi' } } }, 'no container mounts the storage data'],
    [{ storage: { My_Data: { size: '1Gi', path: '/data' } } }, 'storage: the name "My_Data" is not valid'],
    [
      { storage: { data: { size: '1Gi', path: '/data', accessModes: ['RWO'] } } },
      'storage.data.accessModes[0] is "RWO"',
    ],
    [{ service: 'My_Service' }, 'service "My_Service" is not valid'],
    [{ podManagementPolicy: 'parallel' }, 'podManagementPolicy is "parallel"'],
    [{ updateStrategy: { rollingUpdate: { partition: -1 } } }, 'updateStrategy.rollingUpdate.partition is -1'],
  ],
  NodeAgent: [
    [
      { updateStrategy: { rollingUpdate: { maxSurge: 1 } } },
      'updateStrategy.rollingUpdate needs exactly one of maxSurge',
    ],
    [
      { ports: { a: { containerPort: 80, hostPort: 81 } }, pod: { hostNetwork: true } },
      'ports.a.hostPort must equal containerPort with hostNetwork',
    ],
  ],
  Task: [
    [{ backoffLimit: -1 }, 'backoffLimit is -1'],
    [{ activeDeadlineSeconds: -1 }, 'activeDeadlineSeconds is -1'],
    [{ restartPolicy: 'Always' }, 'restartPolicy is "Always"'],
    [{ completionMode: 'Indexed', parallelism: 2 }, 'completions is required with completionMode "Indexed"'],
    [{ backoffLimitPerIndex: 1 }, 'backoffLimitPerIndex needs completionMode "Indexed"'],
    [{ run: 'on-change', ttlSecondsAfterFinished: 0 }, 'ttlSecondsAfterFinished deletes a Job that is still in git'],
    [{ sidecars: { proxy: { image, ports: { admin: 0 } } } }, 'sidecars.proxy.ports.admin is 0'],
  ],
  CronTask: [
    [{ schedule: '0 25 * * *' }, 'schedule "0 25 * * *" is not valid: the hour "25" is outside'],
    [{ schedule: '* 2 * * *' }, 'the schedule "* 2 * * *" runs sixty times in each hour that'],
    [{ schedule: undefined }, 'schedule is required'],
    [{ timeZone: 'Oslo' }, 'timeZone "Oslo" is no time zone'],
    [{ concurrencyPolicy: 'forbid' }, 'concurrencyPolicy is "forbid"'],
    [{ backoffLimit: -1 }, 'backoffLimit is -1'],
    [{ podLabels: { a: 'b c' } }, 'podLabels.a "b c" is no label value'],
    [{ name: 'a'.repeat(60) }, 'name "aaaa'],
  ],
  Config: [
    [{ data: { 'a b': 'c' } }, 'data["a b"] has a bad key: "a b" is no valid key'],
    [{ files: ['missing.conf'] }, 'missing.conf is not there'],
    [{ files: { 'a b': __filename } }, 'files has a bad key: "a b" is no valid key'],
  ],
  Claim: [
    [{ size: '10GB' }, 'size "10GB" is no quantity'],
    [{ size: 10 }, 'size 10 is 10 bytes'],
    [{ size: undefined }, 'size is required'],
    [{ accessModes: [] }, 'accessModes is required'],
    [{ storageClassName: 'Fast_SSD' }, 'storageClassName "Fast_SSD" is not valid'],
  ],
  Project: [
    [{ quota: { 'requests.memory': '4GB' } }, 'quota[\'requests.memory\'] "4GB" is no quantity'],
    [{ quota: { pod: 4 } }, 'quota.pod is not a resource'],
    [{ quota: { pods: 1.5 } }, 'quota.pods is 1.5'],
    [{ limits: { min: { cpu: 2 }, max: { cpu: 1 } } }, 'limits.min.cpu 2 is above max'],
    [{ limits: [{ type: 'Pod', default: { cpu: 2 } }] }, 'limits.default is only for the type "Container"'],
    [{ admins: [''] }, 'admins[0].name is required'],
    [{ admins: [{ kind: 'Team', name: 'a' }] }, 'admins[0].kind is "Team"'],
    [{ podSecurity: 'strict' }, 'podSecurity is "strict"'],
    [{ description: 3 }, 'description is a number'],
  ],
  Wait: [
    [{ tcp: 'db' }, 'tcp is "db"'],
    [{ http: 'http://a/', timeoutSeconds: 0 }, 'timeoutSeconds is 0'],
    [{ http: 'http://a/', name: 'My_Wait' }, 'name "My_Wait" is not valid'],
    [
      { resource: { apiVersion: 'v1', kind: 'Pod', name: 'a', namespace: 'A_b' }, condition: 'Ready' },
      'resource.namespace "A_b" is not valid',
    ],
  ],
  'S2IBuild on OpenShift': [
    [{ resources: { limits: { memory: '1GB' } } }, 'resources.limits.memory "1GB" is no quantity'],
    [{ env: { 'A=B': 'c' } }, 'env: the name "A=B" is no variable name in a build'],
    [
      { source: { url: 'https://git.example.com/a.git', ref, contextDir: '../a' } },
      'source.contextDir "../a" leads out of its base folder',
    ],
    [{ source: { url: 'https://git.example.com:port/a.git', ref } }, 'source.url has a port that is no number'],
    [{ runPolicy: 'serial' }, 'runPolicy is "serial"'],
    [{ failedBuildsHistoryLimit: -1 }, 'failedBuildsHistoryLimit is -1'],
    [{ inputs: [{ image, paths: { dist: '/static' } }] }, 'inputs[0].paths: the key "dist" must start with "/"'],
    [
      { spec: { nodeSelector: { 'a b': 'c' }, mountTrustedCA: 'yes' } },
      'spec.nodeSelector["a b"] has a bad key: "a b" is not valid',
    ],
    [{ builder: 'Not An Image' }, 'builder is "Not An Image"'],
  ],
  'DockerBuild on OpenShift': [
    [{ dockerfile: '/Dockerfile' }, 'dockerfile "/Dockerfile" must be relative'],
    [{ buildArgs: { '': 'c' } }, 'buildArgs: the name is required'],
  ],
  HelmChart: [[{ chart: './missing' }, './missing does not exist']],
  AppProject: [
    [
      { syncWindows: [{ kind: 'deny', schedule: 'x', duration: '1h' }] },
      "syncWindows[0] needs a schedule of five cron fields, like '0",
    ],
  ],
  EnvStage: [
    [{ labels: { team: 'a b' } }, 'the stage\'s labels.team "a b" is no label value'],
    [{ namespace: 'A_b' }, 'the namespace "A_b" must be up to 63 lower-case letters,'],
    [{ cluster: { name: 3 } }, "the stage's cluster.name is a number"],
    [{ workloadDefaults: { replicas: -1 } }, "the stage's workloadDefaults.replicas is -1"],
    [
      { workloadDefaults: { nodeSelector: { 'a b': 'c' } } },
      "the stage's workloadDefaults.nodeSelector['a b'] has a bad",
    ],
    [{ hookImages: { shell: 'Not An Image' } }, 'the stage\'s hookImages.shell "Not An Image" is no image'],
    [{ argoCd: { namespace: 'Argo_CD' } }, 'the stage\'s argoCd.namespace "Argo_CD" is not valid'],
  ],
  Stack: [
    [{ labels: { team: 'a b' } }, 'the stack\'s labels.team "a b" is no label value'],
    [{ argoCd: { name: 'My_App' } }, 'the stack\'s argoCd.name "My_App" is not valid'],
    [{ argoCd: { project: 3 } }, "the stack's argoCd.project is a number"],
  ],
  ExternalSecret: [
    [{ store: { kind: 'Vault', name: 'a' } }, 'store must name a SecretStore'],
    [{ data: { a: { path: 'a' } } }, 'data.a must say where the value is'],
    [{ labels: { a: 'b c' } }, 'labels.a "b c" is no label value'],
  ],
};

describe.each(Object.entries(MISTAKES))('%s', (construct, cases) => {
  test.each(cases)('%j: %s', (props, start) => {
    const messages = messagesFor(construct, props);
    expect(messages.map((message) => message.slice(0, start.length))).toContain(start);
  });
});

test.each<[string, object, string]>([
  ['WebApp', { autoscale: { max: 2 }, resources: null }, 'set resources.requests.cpu on container api'],
  [
    'WebApp',
    { podSecurityContext: { runAsUser: 0 } },
    "set runAsNonRoot: false beside runAsUser, or hardening: 'none'",
  ],
  [
    'WebApp',
    { disruptionBudget: { minAvailable: 1 } },
    'run more replicas, or write disruptionBudget: { maxUnavailable: 1 }',
  ],
  [
    'StatefulApp',
    { storage: { data: { size: '1Gi', path: '/data', volumeMode: 'Block' } } },
    'move it to container.volumeDevices, or use a claim without volumeMode',
  ],
  ['WebApp', { mounts: { '/key': { from: existingSecret('key'), mode: '0400' } } }, 'set podSecurityContext.fsGroup'],
  ['WebApp', { securityContext: { privileged: true } }, 'remove one, as with allowPrivilegeEscalation: null'],
])('the fix for a %s with %j is a prop', (construct, props, fix) => {
  expect(messagesFor(construct, props).map((message) => message.split('; ').at(-1))).toContain(fix);
});

test('the port http is named as it was given', () => {
  expect(messagesFor('Worker', { ports: { http: 0 } })).toEqual(['ports.http is 0; write a number from 1 to 65535']);
});

test("a list of the pod's fields in a message is left as it is", () => {
  const [message] = messagesFor('Worker', { env: { A: { fieldRef: { fieldPath: 'spec.serviceAccountNam' } } } });
  expect(message).toMatch(/^env\.A\.fieldRef\.fieldPath .* spec\.serviceAccountName/);
});

test('a check against the schema of a CRD names the prop too', () => {
  const stack = newStack({ existing: ['SecretStore/vault'] });
  const spec = {
    type: 'object',
    'x-kubernetes-preserve-unknown-fields': true,
    properties: { refreshInterval: { type: 'string' } },
  };
  new Resource(stack, 'externalsecrets.external-secrets.io', {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    spec: {
      group: 'external-secrets.io',
      scope: 'Namespaced',
      names: { kind: 'ExternalSecret', plural: 'externalsecrets' },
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
  new sdk.ExternalSecret(stack, 'db', { ...SOUND.ExternalSecret, refreshInterval: 60 } as never);
  expect(messagesOf(stack)).toContainEqual(expect.stringMatching(/^refreshInterval is /));
});

describe("a field keeps the manifest's name", () => {
  const NEGATIVE = 'spec.replicas is -1; write 0 or more';

  test('where a patch set it, and the patch runs once', () => {
    const stack = newStack();
    const patch = jest.fn(({ spec }: sdk.k8s.Deployment) => void (spec.replicas = -1));
    new Worker(stack, 'api', { image, replicas: 2, minReadySeconds: -2 }).deployment.patch(patch);
    expect(messagesOf(stack).sort()).toEqual(['minReadySeconds is -2; write 0 or more', NEGATIVE]);
    expect(patch).toHaveBeenCalledTimes(1);
  });

  test('where a transform set it', () => {
    const transform: sdk.Transform = ({ kind, spec }) => void (kind === 'Deployment' && (spec.replicas = -1));
    const stack = newStack({}, {}, { transforms: [transform] });
    new Worker(stack, 'api', { image });
    expect(messagesOf(stack)).toEqual([NEGATIVE]);
  });

  test('beside a prop that no patch changed', () => {
    const stack = newStack();
    const app = new WebApp(stack, 'api', { ...SOUND.WebApp, image, autoscale: { min: 1, max: 2 } });
    app.autoscaler!.patch(({ spec }) => void (spec.minReplicas = 5));
    expect(messagesOf(stack)).toEqual([expect.stringMatching(/^autoscale\.max is 2 and the minimum is 5;/)]);
  });

  test('where it is missing from what patchPod added', () => {
    const stack = newStack();
    new Worker(stack, 'api', { image }).patchPod(({ spec }) => {
      spec.containers[0].livenessProbe = { httpGet: { path: '/' } as never };
    });
    expect(messagesOf(stack)).toEqual(['container api: livenessProbe.httpGet.port is required; add it']);
  });

  test('in a Resource, even within one of our constructs', () => {
    const stack = newStack({ labels: { team: 'a b' } });
    const worker = new Worker(stack, 'api', { image, labels: { team: 'a' } });
    new Resource(worker, 'settings', { apiVersion: 'v1', kind: 'ConfigMap' });
    const about = stack.stage.app.render().findings.filter(({ message }) => message.startsWith('ConfigMap settings'));
    expect(about.map(({ message }) => message)).toEqual([expect.stringContaining(': metadata.labels.team "a b"')]);
  });

  test('in an Include', () => {
    const stack = newStack();
    const file = path.join(fs.mkdtempSync(path.join(os.tmpdir(), 'prop-names-')), 'claim.yaml');
    const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1GB' } } };
    fs.writeFileSync(
      file,
      JSON.stringify({ apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata: { name: 'a' }, spec }),
    );
    new Include(stack, 'disk', { path: file });
    fs.rmSync(path.dirname(file), { recursive: true });
    expect(messagesOf(stack)).toEqual(['spec.resources.requests.storage "1GB" is no quantity; write "1Gi"']);
  });
});
