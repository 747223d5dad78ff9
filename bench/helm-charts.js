// Six charts in three stages: three operators with large CRDs, and three apps. BENCH_CHARTS names a folder of charts
// to use in their place: each is a folder NAME/, and NAME.yaml beside it may hold values.
const fs = require('node:fs');
const path = require('node:path');

const STAGES = ['dev', 'staging', 'prod'];
const CRDS_BY_CHART = { secrets: 8, database: 4, monitoring: 8, ingress: 0, cache: 0, queue: 0 };
const range = (count) => [...Array(count).keys()];

/** About 120 kB, most of it descriptions, as in operators' CRDs. */
function crd(chart, number) {
  const description = 'What this field sets, and what happens without it. '.repeat(4).trim();
  const field = (at) =>
    `                    field${at}:\n                      type: string\n                      description: ${description}\n`;
  const part = (at) =>
    `                part${at}:\n                  type: object\n                  properties:\n${range(20).map(field).join('')}`;
  return `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: kind${number}s.${chart}.example.com }
spec:
  group: ${chart}.example.com
  scope: Namespaced
  names: { kind: Kind${number}, plural: kind${number}s }
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
           spec:
              type: object
              properties:
${range(20).map(part).join('')}`;
}

const TEMPLATE = `{{- range list "controller" "webhook" "exporter" }}
{{- $name := printf "%s-%s" $.Release.Name . }}
---
{ apiVersion: v1, kind: ServiceAccount, metadata: { name: {{ $name }} } }
---
apiVersion: v1
kind: Service
metadata: { name: {{ $name }} }
spec: { selector: { app: {{ $name }} }, ports: [{ port: 8080 }] }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: {{ $name }} }
spec:
  selector: { matchLabels: { app: {{ $name }} } }
  template:
    metadata: { labels: { app: {{ $name }} } }
    spec:
      serviceAccountName: {{ $name }}
      containers:
        - name: main
          image: registry.example.com/{{ $name }}:1.0.0
          args: [--stage={{ $.Values.global.stage }}]
          ports: [{ containerPort: 8080 }]
{{- if $.Capabilities.APIVersions.Has "monitoring.coreos.com/v1" }}
---
{ apiVersion: monitoring.coreos.com/v1, kind: ServiceMonitor, metadata: { name: {{ $name }} } }
{{- end }}
{{- end }}
`;

function chartFiles() {
  return Object.fromEntries(
    Object.entries(CRDS_BY_CHART).flatMap(([chart, crds]) => [
      [`charts/${chart}/Chart.yaml`, `{ apiVersion: v2, name: ${chart}, version: 1.0.0 }\n`],
      [`charts/${chart}/values.yaml`, 'global: { stage: none }\n'],
      [`charts/${chart}/templates/all.yaml`, TEMPLATE],
      ...range(crds).map((at) => [`charts/${chart}/templates/crd-${at}.yaml`, crd(chart, at)]),
    ]),
  );
}

/** The charts, with the files of a project that has them. */
function charts() {
  const folder = process.env.BENCH_CHARTS && path.resolve(process.env.BENCH_CHARTS);
  if (!folder) {
    const list = Object.keys(CRDS_BY_CHART).map((name) => ({ name, chart: `charts/${name}`, valuesFiles: [] }));
    return { list, files: chartFiles() };
  }
  const list = fs
    .readdirSync(folder)
    .map((name) => ({ name, chart: path.join(folder, name) }))
    .filter(({ chart }) => fs.existsSync(path.join(chart, 'Chart.yaml')))
    .map((each) => ({ ...each, valuesFiles: [`${each.chart}.yaml`].filter(fs.existsSync) }));
  if (list.length === 0) throw new Error(`BENCH_CHARTS is ${folder}, which has no folder with a Chart.yaml`);
  return { list, files: {} };
}

function program(list) {
  return `import { App, EnvStage, HelmChart, Resource, Stack, suppress } from 'cdk8s-stages';

const app = new App();
suppress(app, 'secret-value', 'some charts keep their settings in a Secret');
for (const stageName of ${JSON.stringify(STAGES)}) {
  const stage = new EnvStage(app, stageName, { cluster: { name: stageName }, kubernetesVersion: '1.34' });
  const group = process.env.CRD_GROUP;
  if (group) {
    new Resource(new Stack(stage, 'unrelated'), \`widgets.\${group}\`, {
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      spec: {
        group,
        scope: 'Namespaced',
        names: { kind: 'Widget', plural: 'widgets' },
        versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } }],
      },
    });
  }
  for (const { name, ...props } of ${JSON.stringify(list)}) {
    new HelmChart(new Stack(stage, name), name, { ...props, values: { global: { stage: stageName } } });
  }
}
app.synth();
`;
}

/**
 * A synth with an empty cache (`cold`), with a CRD that no earlier one had (`crd`), or with nothing changed (`warm`).
 * The `helm` on its PATH leaves a mark when it renders, and a warm synth that leaves one fails.
 */
function ours(cli, state = 'warm') {
  const { list, files } = charts();
  const shim = '#!/bin/sh\n[ "$1" = version ] || : >rendered\nexec "$REAL_HELM" "$@"\n';
  const synth = `${cli} synth`;
  const timed = {
    cold: { before: 'rm -rf node_modules/.cache/cdk8s-stages', command: synth },
    crd: { command: `CRD_GROUP=g$$.example.org ${synth}` },
    warm: { command: `REAL_HELM=$(command -v helm) PATH=$PWD/bin:$PATH ${synth}; test ! -e rendered` },
  };
  return {
    files: { ...files, 'src/main.ts': program(list), 'bin/helm': shim },
    // The cache is in node_modules, so each case needs its own. Packages are found in the folder above.
    setup: `rm node_modules; mkdir node_modules; chmod +x bin/helm; ${synth}`,
    ...timed[state],
  };
}

function helm() {
  const { list, files } = charts();
  const flags = '--set global.stage=$stage --kube-version 1.34.0 --include-crds --skip-tests';
  const renders = list.map(({ name, chart, valuesFiles }) => {
    const values = valuesFiles.map((file) => `-f '${file}'`).join(' ');
    return `helm template ${name} '${chart}' -n ${name}-$stage ${values} ${flags} >${name}-$stage.yaml`;
  });
  const script = `for stage in ${STAGES.join(' ')}; do\n${renders.join('\n')}\ndone\n`;
  return { files: { ...files, 'render.sh': script }, command: '. ./render.sh' };
}

module.exports = { ours, helm };
