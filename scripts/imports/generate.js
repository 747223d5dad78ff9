// Regenerates imports/: `npm run imports [SCHEMAS]`. SCHEMAS is a folder with the files that NOTICE lists.
const fs = require('node:fs');
const path = require('node:path');
const yaml = require('js-yaml');
const { Model } = require('./model');
const overrides = require('./overrides');
const { printSchema, printTypes } = require('./print');

const root = path.join(__dirname, '../..');
const release = '1.36';

function addKubernetes(model, { definitions, paths }) {
  const kinds = new Map();
  for (const [url, { post }] of Object.entries(paths)) {
    const definition = post?.parameters?.find((parameter) => parameter.in === 'body')?.schema.$ref;
    if (!definition || url.includes('{name}')) continue;
    const { group, version, kind } = post['x-kubernetes-group-version-kind'];
    // Alpha and beta APIs are off by default.
    if (!/^v\d+$/.test(version)) continue;
    const apiVersion = group ? `${group}/${version}` : version;
    const id = definition.replace('#/definitions/', '');
    kinds.set(`${apiVersion} ${kind}`, { apiVersion, kind, id, clusterScoped: !url.includes('{namespace}') });
  }
  // The kinds that people write go first, so that they get the short names.
  for (const key of new Set([...overrides.TYPED_KINDS.k8s, ...[...kinds.keys()].sort()])) {
    model.addKind('k8s', kinds.get(key), definitions);
  }
}

function addArgoCd(model, folder) {
  for (const file of ['argocd-application-crd.yaml', 'argocd-appproject-crd.yaml']) {
    const { spec } = yaml.load(fs.readFileSync(path.join(folder, file), 'utf8'));
    const { name, schema } = spec.versions.find((version) => version.storage);
    const id = `io.argoproj.${name}.${spec.names.kind}`;
    const kind = { apiVersion: `${spec.group}/${name}`, kind: spec.names.kind, id, clusterScoped: false };
    model.addKind('argocd', kind, { [id]: schema.openAPIV3Schema });
  }
}

function addOpenShift(model, folder) {
  const { definitions } = JSON.parse(fs.readFileSync(path.join(folder, 'openshift-4.20-definitions.json'), 'utf8'));
  for (const key of overrides.TYPED_KINDS.openshift) {
    const [apiVersion, kind] = key.split(' ');
    const group = apiVersion.split('.')[0];
    const id = `com.github.openshift.api.${group}.v1.${kind}`;
    model.addKind('openshift', { apiVersion, kind, id, clusterScoped: group === 'project' }, definitions);
  }
}

/** The zones (`Z name …`) and their other names (`L zone name`) in this machine's copy of the IANA database. */
function timeZones() {
  const lines = fs.readFileSync('/usr/share/zoneinfo/tzdata.zi', 'utf8').split('\n');
  return lines.flatMap((line) => /^(?:Z|L \S+) (\S+)/.exec(line)?.[1] ?? []).sort();
}

function generate(folder) {
  const openApi = JSON.parse(fs.readFileSync(path.join(folder, `kubernetes-${release}-swagger.json`), 'utf8'));
  const model = new Model();
  addKubernetes(model, openApi);
  addArgoCd(model, folder);
  addOpenShift(model, folder);
  model.apply(overrides);

  const titles = { k8s: `Kubernetes ${release}`, argocd: 'Argo CD 3.5', openshift: 'OpenShift 4.20' };
  for (const [source, title] of Object.entries(titles)) {
    fs.writeFileSync(path.join(root, 'imports', `${source}.ts`), printTypes(model, source, title));
  }
  fs.writeFileSync(path.join(root, 'imports/schema.json'), printSchema(model, release));
  fs.writeFileSync(path.join(root, 'imports/time-zones.json'), `${JSON.stringify(timeZones())}\n`);
}

const folder = path.resolve(process.argv[2] ?? path.join(root, '../shared/schemas'));
if (fs.existsSync(folder)) generate(folder);
else {
  console.error(`There is no ${folder}. Run \`npm run imports FOLDER\` on a folder with the files that NOTICE lists.`);
  process.exitCode = 1;
}
