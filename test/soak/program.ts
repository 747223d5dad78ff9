// Turns a Source into the constructs that a user would write.
import * as path from 'node:path';
import { APP_IMAGE, GATEWAY, INGRESS_CLASS, TOOLS_IMAGE, TRAEFIK_ADDRESS } from '../cluster/support';
import type { Release } from '../cluster/support/releases';
import type { Project } from '../support/project';
import { Part, Source, usedBy } from './source';

/** On an app's pods, with the part's id. */
export const APP_LABEL = 'soak.test/app';

export const namespaceOf = (stack: string, source: Source, stage: string) =>
  `${source.sharesNamespace ? 'all' : stack}-${stage}`;
export const hostOf = ({ id }: Part, stage: string) => `${id}.${stage}.test`;

/** What an app's pods answer, which shows that they have its version and its Configs' values. */
export const pageOf = (part: Part, source: Source) =>
  [part, ...usedBy(part, 'config', source)].map(({ id, version }) => `${id}=${version}`).join(' ');

const serving = (page) => ({
  command: ['sh', '-c', `trap 'exit 0' TERM; printf %s "${page}" >/tmp/index.html; httpd -f -p 8080 -h /tmp & wait`],
  readinessProbe: { tcpSocket: { port: 8080 }, periodSeconds: 1, timeoutSeconds: 10 },
});
const running = ({ version, fails }: Part, script = 'true') => [
  'sh',
  '-c',
  `echo ${version}; ${fails ? 'false' : script}`,
];

/** The App for a source. Included manifests are written into the project. */
export function appOf({ sdk }: Release, source: Source, stageName: string, project: Project & { url: string }) {
  const app = new sdk.App({
    argoCd: { repoUrl: project.url },
    outdir: project.path('dist'),
    pinsDir: project.path('pins'),
  });
  const { platform, production } = source;
  // OpenShift would give a user id to the default image, whose user is root here. The stand-in does not.
  const hookImages = platform === 'openshift' ? { shell: TOOLS_IMAGE } : undefined;
  const stage = new sdk.EnvStage(app, stageName, { platform, production, hookImages });
  const stacks = new Map();
  for (const { name, dependsOn } of source.stacks) {
    const namespace = namespaceOf(name, source, stageName);
    stacks.set(name, new sdk.Stack(stage, name, { namespace, dependsOn: dependsOn.map((other) => stacks.get(other)) }));
  }

  const made = new Map();
  for (const part of source.parts) {
    const { id, name, version, replicas } = part;
    const stack = stacks.get(part.stack);
    const used = (type) => usedBy(part, type, source).map((other) => made.get(other.id));
    const configs = usedBy(part, 'config', source).map((config) => config.id);
    const pod = {
      image: used('build')[0]?.image ?? APP_IMAGE,
      env: Object.fromEntries(configs.map((config) => [config, made.get(config).key('version')])),
      mounts: { '/tmp': { emptyDir: {} }, ...Object.fromEntries(used('claim').map((claim) => ['/data', claim])) },
      dependsOn: [...used('task'), ...used('wait')],
    };
    const page = [`${id}=${version}`, ...configs.map((config) => `${config}=$${config}`)].join(' ');
    const server = { ...pod, ...serving(page), replicas, podLabels: { [APP_LABEL]: id } };
    const [target] = usedBy(part, 'web', source);

    const makers = {
      web() {
        const host = hostOf(part, stageName);
        const ingressClassName = source.hasController ? INGRESS_CLASS : undefined;
        const expose = part.expose === 'ingress' ? { kind: 'Ingress' as const, host, ingressClassName } : undefined;
        if (part.expose === 'route') new sdk.Resource(stack, `${name}-route`, routeTo(name, host));
        return new sdk.WebApp(stack, name, { ...server, port: 8080, expose });
      },
      worker: () => new sdk.Worker(stack, name, server),
      stateful: () => new sdk.StatefulApp(stack, name, { ...server, port: 8080 }),
      cron: () => new sdk.CronTask(stack, name, { ...pod, command: running(part), schedule: '@daily', suspend: true }),
      task() {
        const script = target?.expose && smokeTest(hostOf(target, stageName));
        const run = part.run as 'every-sync';
        return new sdk.Task(stack, name, { ...pod, command: running(part, script), run, backoffLimit: 0 });
      },
      config: () => new sdk.Config(stack, name, { data: { version } }),
      claim: () => new sdk.Claim(stack, name, { size: '1Gi' }),
      wait: () => new sdk.Wait(stack, name, { http: `http://${target.name}/`, timeoutSeconds: 600 + version }),
      build() {
        const git = { url: 'https://git.example.com/app.git', ref: String(version).padStart(40, 'a') };
        return new sdk.S2IBuild(stack, name, { builder: 'registry.example.com/builder:1', source: git });
      },
      include() {
        const file = path.join('vendor', `${id}.yaml`);
        project.write({
          [file]: vendored(part)
            .map((manifest) => JSON.stringify(manifest))
            .join('\n---\n'),
        });
        return new sdk.Include(stack, name, { path: project.path(file) });
      },
      crd: () => new sdk.Resource(stack, name, crdOf(part, stageName)),
      custom() {
        const { group, names } = crdOf(usedBy(part, 'crd', source)[0], stageName).spec;
        return new sdk.Resource(stack, name, { apiVersion: `${group}/v1`, kind: names.kind, spec: { version } });
      },
    };
    made.set(id, makers[part.type]());
  }
  return app;
}

/** Traefik takes a moment to learn of a new pod. */
const smokeTest = (host) =>
  `for try in $(seq 30); do timeout 5 wget -qO- --header 'Host: ${host}' http://${TRAEFIK_ADDRESS}/ && exit; sleep 1; done; false`;

const routeTo = (name, host) => ({
  apiVersion: 'gateway.networking.k8s.io/v1',
  kind: 'HTTPRoute',
  metadata: { name },
  spec: { parentRefs: [GATEWAY], hostnames: [host], rules: [{ backendRefs: [{ name, port: 80 }] }] },
});

function crdOf({ id, version }: Part, stage) {
  const group = `${id}.${stage}.test`;
  const schema = { type: 'object', description: `version ${version}`, 'x-kubernetes-preserve-unknown-fields': true };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `widgets.${group}` },
    spec: {
      group,
      names: { kind: 'Widget', plural: 'widgets' },
      scope: 'Namespaced',
      versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: schema } }],
    },
  };
}

/** An app that someone else wrote, with waves and a hook of its own. */
function vendored(part: Part) {
  const { id, name, version, run, replicas = 1 } = part;
  const wave = (number) => ({ 'argocd.argoproj.io/sync-wave': String(number) });
  const hook =
    run === 'pre-upgrade'
      ? {
          'helm.sh/hook': 'pre-install,pre-upgrade',
          'helm.sh/hook-delete-policy': 'before-hook-creation,hook-succeeded',
        }
      : { 'argocd.argoproj.io/hook': run, ...wave(-1) };
  const labels = { 'app.kubernetes.io/name': name };
  const env = [{ name: 'version', value: String(version) }];
  const main = { name: 'main', image: APP_IMAGE };
  const server = { ...main, ...serving(`${id}=$version`), env, envFrom: [{ configMapRef: { name } }] };
  const once = { restartPolicy: 'Never', containers: [{ ...main, command: running(part) }] };
  const template = { metadata: { labels: { ...labels, [APP_LABEL]: id } }, spec: { containers: [server] } };
  const object = (apiVersion, kind, metadata, rest) => ({ apiVersion, kind, metadata: { name, ...metadata }, ...rest });
  return [
    object('v1', 'ConfigMap', { annotations: wave(-2) }, { data: { name } }),
    object(
      'batch/v1',
      'Job',
      { name: `${name}-hook`, annotations: hook },
      { spec: { backoffLimit: 0, template: { spec: once } } },
    ),
    object('apps/v1', 'Deployment', {}, { spec: { replicas, selector: { matchLabels: labels }, template } }),
    object('v1', 'Service', {}, { spec: { selector: labels, ports: [{ port: 8080 }] } }),
  ];
}
