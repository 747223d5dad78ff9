// Turns a Source into the constructs that a user would write.
import * as path from 'node:path';
import { APP_IMAGE, GATEWAY, INGRESS_CLASS, TOOLS_IMAGE, TRAEFIK_ADDRESS, addImages } from '../cluster/support';
import type { Release } from '../cluster/support/releases';
import type { Project } from '../support/project';
import { Part, Source, isBroken, isCaller, usedBy } from './source';

/** On an app's pods, with the part's id. */
export const APP_LABEL = 'soak.test/app';
/** On a Task's pods: its id and version. On an app's: those of the Tasks that it must follow, with spaces. */
export const MIGRATES = 'soak.test/migrates';
export const FOLLOWS = 'soak.test/follows';

const IMAGES = Array.from({ length: 100 }, (_, number) => `example.test/soak-${number}:1`);
export const addSoakImages = () => addImages(IMAGES);
const START_SECONDS = 3;

export const namespaceOf = (stack: string, source: Source, stage: string) =>
  `${source.sharesNamespace ? 'all' : stack}-${stage}`;
export const hostOf = ({ id }: Part, stage: string) => `${id}.${stage}.test`;

/** What an app's pods answer, which shows that they have its version and its Configs' values. */
export const pageOf = (part: Part, source: Source) =>
  [part, ...usedBy(part, 'config', source)].map(({ id, version }) => `${id}=${version}`).join(' ');

/** Answers 502 if an app that it calls does not answer. */
const HANDLER = `#!/bin/sh
for url in $(env | sed -n 's/^CALL_[^=]*=//p'); do
  said=$(timeout 20 wget -qO /dev/null "$url/" 2>&1) || { printf 'Status: 502\\r\\n\\r\\n%s: %s' "$url" "$said"; exit; }
done
printf 'Content-Type: text/plain\\r\\n\\r\\n%s' "$PAGE"`;

/** A server that is slow to listen, and that stops at once on SIGTERM. */
const serving = (page) => ({
  command: [
    'sh',
    '-c',
    `trap 'exit 0' TERM; export PAGE="${page}"; mkdir -p /tmp/cgi-bin; cd /tmp
     printf %s "$0" >cgi-bin/index.cgi; chmod +x cgi-bin/index.cgi
     case $PAGE in *=bad*) sleep 9999 ;; *) sleep ${START_SECONDS}; httpd -f -p 8080 ;; esac & wait`,
    HANDLER.replaceAll('$(', '$$$$('),
  ],
});
const readinessProbe = { tcpSocket: { port: 8080 }, periodSeconds: 1, timeoutSeconds: 10 };
const versionOf = ({ id, version }: Part) => `${id}=${version}`;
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
  // Release 1.1 has no `use`.
  const connects = source.connects && 'Endpoint' in sdk;
  const imageOf = (part: Part) => {
    const [build] = usedBy(part, 'build', source);
    return build ? made.get(build.id).image : IMAGES[(part.image ?? 0) % IMAGES.length];
  };
  for (const part of source.parts) {
    const { id, name, version, replicas } = part;
    const stack = stacks.get(part.stack);
    const used = (type) => usedBy(part, type, source).map((other) => made.get(other.id));
    const configs = usedBy(part, 'config', source);
    const tasks = usedBy(part, 'task', source);
    // What mounts a claim may be a database, which follows no Task for its image alone.
    const sharer = part.sharesImage && used('claim').length === 0 && tasks.find(({ run }) => run === 'every-sync');
    const callees = isCaller(part) ? usedBy(part, 'web', source) : [];
    const pod = {
      image: part.fails && part.type === 'web' ? 'example.test/missing:1' : imageOf(sharer || part),
      env: Object.fromEntries([
        ...configs.map((config) => [config.id, made.get(config.id).key(keyIn(config))]),
        ...(connects ? [] : callees).map((callee) => [`CALL_${callee.id}`, made.get(callee.id).url]),
      ]),
      isolate: connects ? part.isolated : undefined,
      mounts: { '/tmp': { emptyDir: {} }, ...Object.fromEntries(used('claim').map((claim) => ['/data', claim])) },
      dependsOn: [...tasks.filter((task) => task !== sharer).map((task) => made.get(task.id)), ...used('wait')],
    };
    const page = [versionOf(part), ...configs.map((config) => `${config.id}=$${config.id}`)].join(' ');
    const server = {
      ...pod,
      ...serving(page),
      ...(part.hasProbe && { readinessProbe }),
      ...(part.autoscale ? { autoscale: { min: replicas, max: 4 } } : { replicas }),
      podLabels: { [APP_LABEL]: id },
      podAnnotations: { [FOLLOWS]: tasks.map(versionOf).join(' ') },
    };
    // With the default of ten minutes, a history would spend its time waiting for rollouts that were made to stall.
    const deployed = { ...server, progressDeadlineSeconds: isBroken(part.stack, source) ? 30 : undefined };
    const [target] = usedBy(part, 'web', source);

    const makers = {
      web() {
        const host = hostOf(part, stageName);
        const ingressClassName = source.hasController ? INGRESS_CLASS : undefined;
        const expose = part.expose === 'ingress' ? { kind: 'Ingress' as const, host, ingressClassName } : undefined;
        if (part.expose === 'route') new sdk.Resource(stack, `${name}-route`, routeTo(name, host));
        return new sdk.WebApp(stack, name, { ...deployed, port: 8080, expose });
      },
      worker: () => new sdk.Worker(stack, name, deployed),
      stateful: () => new sdk.StatefulApp(stack, name, { ...server, port: 8080 }),
      cron: () => new sdk.CronTask(stack, name, { ...pod, command: running(part), schedule: '@daily', suspend: true }),
      task() {
        const script = target?.expose && smokeTest(hostOf(target, stageName));
        const run = part.run as 'every-sync';
        const podAnnotations = { [MIGRATES]: versionOf(part) };
        return new sdk.Task(stack, name, {
          ...pod,
          command: running(part, script),
          run,
          podAnnotations,
          backoffLimit: 0,
        });
      },
      config: () => new sdk.Config(stack, name, { data: { [keyIn(part)]: part.fails ? 'bad' : version } }),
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
    for (const callee of connects ? callees : []) made.get(id).use(made.get(callee.id), { env: `CALL_${callee.id}` });
  }
  return app;
}

const keyIn = ({ key = 0 }: Part) => `version${key}`;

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
  const server = { ...main, ...serving(`${id}=$version`), readinessProbe, env, envFrom: [{ configMapRef: { name } }] };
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
