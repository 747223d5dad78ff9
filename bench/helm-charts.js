// Six charts in five stages: three operators with large CRDs, and three apps.
const STAGES = ['dev', 'test', 'staging', 'eu', 'us'];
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
          args: [--stage={{ $.Values.stage }}]
          ports: [{ containerPort: 8080 }]
{{- end }}
`;

function chartFiles() {
  return Object.fromEntries(
    Object.entries(CRDS_BY_CHART).flatMap(([chart, crds]) => [
      [`charts/${chart}/Chart.yaml`, `{ apiVersion: v2, name: ${chart}, version: 1.0.0 }\n`],
      [`charts/${chart}/values.yaml`, 'stage: none\n'],
      [`charts/${chart}/templates/all.yaml`, TEMPLATE],
      ...range(crds).map((at) => [`charts/${chart}/templates/crd-${at}.yaml`, crd(chart, at)]),
    ]),
  );
}

/** The `helm` on its PATH leaves a mark, and a timed synth that leaves one fails. */
function ours(cli) {
  const main = `import { App, EnvStage, HelmChart, Stack } from 'cdk8s-stages';

const app = new App();
for (const name of ${JSON.stringify(STAGES)}) {
  const stage = new EnvStage(app, name, { cluster: { name }, kubernetesVersion: '1.34' });
  for (const chart of ${JSON.stringify(Object.keys(CRDS_BY_CHART))}) {
    new HelmChart(new Stack(stage, chart), chart, { chart: \`charts/\${chart}\`, values: { stage: name } });
  }
}
app.synth();
`;
  const synth = `REAL_HELM=$(command -v helm) PATH=$PWD/bin:$PATH ${cli} synth`;
  return {
    files: { ...chartFiles(), 'src/main.ts': main, 'bin/helm': '#!/bin/sh\n: >started\nexec "$REAL_HELM" "$@"\n' },
    setup: `chmod +x bin/helm; ${synth}; rm started`,
    command: `${synth}; test ! -e started`,
  };
}

function helm() {
  const flags = '-n $chart-$stage --set stage=$stage --kube-version 1.34.0 --include-crds --skip-tests';
  const command = `for stage in ${STAGES.join(' ')}; do for chart in ${Object.keys(CRDS_BY_CHART).join(' ')}; do
    helm template $chart charts/$chart ${flags} >$chart-$stage.yaml; done; done`;
  return { files: chartFiles(), command };
}

module.exports = { ours, helm };
