// One fleet, written for each tool: N web apps in three stages, each a Deployment, a Service and an Ingress.
const fs = require('node:fs');
const path = require('node:path');
const { transformSync } = require('esbuild');
const { dump } = require('js-yaml');

const IMAGE = 'registry.example.com/demo/web';
const NAME_LABEL = 'app.kubernetes.io/name';
const BASE = { replicas: 1, tag: '0', domain: 'example.com' };
const STAGES = [
  { name: 'dev', namespace: 'web-dev', replicas: 1, tag: '1.2.0', domain: 'dev.example.com', spread: false },
  {
    name: 'staging',
    namespace: 'web-staging',
    replicas: 2,
    tag: '1.1.0',
    domain: 'staging.example.com',
    spread: false,
  },
  { name: 'prod', namespace: 'web-prod', replicas: 3, tag: '1.0.0', domain: 'prod.example.com', spread: true },
];

// The one definition of an app. Plain cdk8s gets this function's own source.
function manifests(name, stage) {
  const labels = { [NAME_LABEL]: name };
  const metadata = { name, ...(stage.namespace && { namespace: stage.namespace }), labels };
  const term = { labelSelector: { matchLabels: labels }, topologyKey: 'kubernetes.io/hostname' };
  const preferred = [{ weight: 100, podAffinityTerm: term }];
  const httpGet = { path: '/', port: 'http' };
  const container = {
    name,
    image: `${IMAGE}:${stage.tag}`,
    imagePullPolicy: 'IfNotPresent',
    ports: [{ name: 'http', containerPort: 8080 }],
    resources: { requests: { cpu: '100m', memory: '128Mi' }, limits: { memory: '128Mi' } },
    securityContext: { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: { drop: ['ALL'] } },
    lifecycle: { preStop: { exec: { command: ['/bin/sh', '-c', 'sleep 10'] } } },
    readinessProbe: { httpGet, initialDelaySeconds: 5, periodSeconds: 10 },
    livenessProbe: { httpGet, initialDelaySeconds: 15, periodSeconds: 20 },
    volumeMounts: [{ name: 'tmp', mountPath: '/tmp' }],
  };
  const pod = {
    terminationGracePeriodSeconds: 45,
    securityContext: { runAsNonRoot: true, runAsUser: 1000, fsGroup: 1000, seccompProfile: { type: 'RuntimeDefault' } },
    containers: [container],
    volumes: [{ name: 'tmp', emptyDir: {} }],
    ...(stage.spread && {
      affinity: { podAntiAffinity: { preferredDuringSchedulingIgnoredDuringExecution: preferred } },
    }),
  };
  const paths = [{ path: '/', pathType: 'Prefix', backend: { service: { name, port: { name: 'http' } } } }];
  return [
    {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata,
      spec: {
        replicas: stage.replicas,
        revisionHistoryLimit: 3,
        strategy: { type: 'RollingUpdate', rollingUpdate: { maxUnavailable: 0, maxSurge: 1 } },
        selector: { matchLabels: labels },
        template: { metadata: { labels }, spec: pod },
      },
    },
    {
      apiVersion: 'v1',
      kind: 'Service',
      metadata,
      spec: { type: 'ClusterIP', selector: labels, ports: [{ name: 'http', port: 80, targetPort: 'http' }] },
    },
    {
      apiVersion: 'networking.k8s.io/v1',
      kind: 'Ingress',
      metadata,
      spec: { ingressClassName: 'nginx', rules: [{ host: `${name}.${stage.domain}`, http: { paths } }] },
    },
  ];
}

const yaml = (...documents) => documents.map((data) => dump(data, { noRefs: true, lineWidth: -1 })).join('---\n');
const namesOf = (count) => Array.from({ length: count }, (_, index) => `app-${index}`);
const forEachStage = (command) =>
  `mkdir -p dist; for stage in ${STAGES.map(({ name }) => name).join(' ')}; do ${command} > dist/$stage.yaml; done`;

function kustomize(count) {
  const apps = namesOf(count);
  const files = { 'base/kustomization.yaml': yaml({ resources: apps.map((app) => `${app}.yaml`) }) };
  for (const app of apps) files[`base/${app}.yaml`] = yaml(...manifests(app, BASE));
  for (const stage of STAGES) {
    const patches = apps.flatMap((name) => {
      const [deployment, , ingress] = manifests(name, stage);
      const patch = ({ apiVersion, kind }, spec) => ({ apiVersion, kind, metadata: { name }, spec });
      const { affinity } = deployment.spec.template.spec;
      const host = patch(ingress, { rules: ingress.spec.rules });
      return affinity ? [host, patch(deployment, { template: { spec: { affinity } } })] : [host];
    });
    files[`overlays/${stage.name}/patches.yaml`] = yaml(...patches);
    files[`overlays/${stage.name}/kustomization.yaml`] = yaml({
      namespace: stage.namespace,
      resources: ['../../base'],
      replicas: apps.map((name) => ({ name, count: stage.replicas })),
      images: [{ name: IMAGE, newTag: stage.tag }],
      patches: [{ path: 'patches.yaml' }],
    });
  }
  return { files, command: forEachStage('kustomize build overlays/$stage') };
}

function helm(count) {
  const marks = Object.fromEntries(Object.keys(STAGES[0]).map((key) => [key, `VALUE_${key}`]));
  const body = yaml(...manifests('APP', marks))
    .replaceAll('APP', '{{ . }}')
    .replace(/VALUE_([a-z]+)/g, '{{ $$.Values.$1 }}')
    .replace(/^ {6}affinity:\n(?: {8}.*\n)+/m, (block) => `{{- if $.Values.spread }}\n${block}{{- end }}\n`);
  const files = {
    'chart/Chart.yaml': yaml({ apiVersion: 'v2', name: 'fleet', version: '0.1.0' }),
    'chart/values.yaml': yaml({ apps: namesOf(count) }),
    'chart/templates/apps.yaml': `{{- range .Values.apps }}\n---\n${body}{{- end }}\n`,
  };
  for (const stage of STAGES) files[`values-${stage.name}.yaml`] = yaml(stage);
  return { files, command: forEachStage('helm template fleet chart -f values-$stage.yaml') };
}

/** Bare ApiObjects, which is cdk8s at its fastest, run by ts-node with its type check. */
function cdk8s(count, tsconfig) {
  const main = `import { ApiObject, App, Chart } from 'cdk8s';

const IMAGE = '${IMAGE}';
const NAME_LABEL = '${NAME_LABEL}';
const STAGES = ${JSON.stringify(STAGES)};

${String(manifests).replace('(name, stage)', '(name: string, stage: (typeof STAGES)[number])')}

const app = new App();
for (const stage of STAGES) {
  for (let index = 0; index < ${count}; index++) {
    const chart = new Chart(app, \`app-\${index}-\${stage.name}\`);
    for (const manifest of manifests(\`app-\${index}\`, stage)) new ApiObject(chart, manifest.kind, manifest);
  }
}
app.synth();
`;
  const settings = yaml({ language: 'typescript', app: 'npx ts-node src/main.ts' });
  const files = { 'package.json': '{}', 'tsconfig.json': tsconfig, 'cdk8s.yaml': settings, 'src/main.ts': main };
  return { files, command: 'npx cdk8s synth' };
}

/** The files that turn a project from `init` into the fleet, with a stack and an Application for each app. */
function stages(count, { only, previews } = {}) {
  const app = `import { App, EnvStage, Previews, Stack, WebApp } from 'cdk8s-stages';

const STAGES = ${JSON.stringify(STAGES.filter(({ name }) => name === (only ?? name)))};

export function createApp(): App {
  const app = new App({ argoCd: { repoUrl: 'https://git.example.com/infra/fleet.git' } });
  const addApps = (stage: EnvStage, { replicas, domain, spread }: (typeof STAGES)[number]): void => {
    for (let index = 0; index < ${count}; index++) {
      const id = \`app-\${index}\`;
      new WebApp(new Stack(stage, id), id, {
        image: stage.image('${IMAGE}'),
        imagePullPolicy: 'IfNotPresent',
        port: index === 0 ? Number(process.env.FIRST_PORT ?? 8080) : 8080,
        replicas,
        spread: spread ? 'prefer-nodes' : undefined,
        expose: { host: \`\${id}.\${domain}\`, ingressClassName: 'nginx' },
        resources: { requests: { cpu: '100m', memory: '128Mi' }, limits: { memory: '128Mi' } },
        readinessProbe: { path: '/', initialDelaySeconds: 5, periodSeconds: 10 },
        livenessProbe: { path: '/', initialDelaySeconds: 15, periodSeconds: 20 },
        drainSeconds: 10,
        terminationGracePeriodSeconds: 45,
        podSecurityContext: { runAsUser: 1000, fsGroup: 1000 },
      });
    }
  };
  const [dev] = STAGES.map((settings) => {
    const stage = new EnvStage(app, settings.name, { namespace: settings.namespace, production: settings.name === 'prod' });
    addApps(stage, settings);
    return stage;
  });
  if (${Boolean(previews)}) {
    const stacks = (stage: EnvStage): void => addApps(stage, { ...STAGES[0]!, domain: stage.name + '.example.com' });
    new Previews(app, 'pr', { pinsFrom: dev!, namespace: 'web', stacks });
  }
  return app;
}
`;
  const pins = STAGES.map(({ name, tag }) => [`pins/${name}.json`, JSON.stringify({ images: { [IMAGE]: tag } })]);
  return { 'src/app.ts': app, ...Object.fromEntries(pins) };
}

/** The same fleet as plain JavaScript, with a moving tag in production, and so a warning on each app there. */
function warned(count) {
  const { 'src/app.ts': app, ...pins } = stages(count);
  const main = transformSync(app, { loader: 'ts', format: 'cjs' }).code;
  return {
    ...pins,
    'pins/prod.json': JSON.stringify({ images: { [IMAGE]: 'latest' } }),
    'main.js': `${main}createApp().synth();\n`,
    'cdk8s.yaml': yaml({ language: 'typescript', app: 'node main.js' }),
  };
}

function write(dir, files) {
  for (const [file, text] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(dir, file)), { recursive: true });
    fs.writeFileSync(path.join(dir, file), text);
  }
}

module.exports = { IMAGE, STAGES, cdk8s, helm, kustomize, manifests, namesOf, stages, warned, write };
