import * as fs from 'node:fs';
import * as path from 'node:path';
import * as sdk from '../../src';
import { convert } from '../../src/convert/convert';
import { MODULES, Project, scratch } from '../support/project';

/** A project whose TypeScript is the native compiler, which is ten times as quick. */
export function quickProject(files = {}) {
  const project = new Project(files);
  fs.unlinkSync(project.path('node_modules'));
  fs.mkdirSync(project.path('node_modules'));
  for (const [name, from] of [
    ['cdk8s-stages', 'cdk8s-stages'],
    ['typescript', 'typescript-native'],
    ['@types', '@types'],
  ]) {
    fs.symlinkSync(path.join(MODULES, from), project.path('node_modules', name), 'junction');
  }
  return project;
}

/** Whether a conversion's proof held, in a form that shows why not. */
export function expectProven({ typeErrors, errors, stages }) {
  expect({ typeErrors: typeErrors || '', errors, differences: stages.flatMap((stage) => stage.differences) }).toEqual({
    typeErrors: '',
    errors: [],
    differences: [],
  });
}

/** Converts the objects of each stage in this process, without the compiler, and gives the code. */
export async function converted(stages: Record<string, object[]>, dir = scratch()) {
  const sources = Object.entries(stages).map(([name, items]) => {
    const file = path.join(dir, `${name}.json`);
    fs.writeFileSync(file, JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
    return { name, path: file };
  });
  fs.writeFileSync(path.join(dir, 'package.json'), '{}');
  const result = await convert({ stack: 'shop', stages: sources, out: dir, appName: 'team-shop' }, sdk);
  expectProven(result);
  const read = (file) => fs.readFileSync(path.join(dir, file), 'utf8');
  const notes = result.notes.map(({ text }) => text).join('\n');
  return { code: read('shop.ts'), main: read('main.ts'), notes, read };
}

export const object = (apiVersion, kind, name, body = {}, metadata = {}) => ({
  apiVersion,
  kind,
  metadata: { name, namespace: 'shop', ...metadata },
  ...body,
});

export const template = (name, container = {}, pod = {}) => ({
  metadata: { labels: { app: name } },
  spec: { containers: [{ name, image: `example.com/${name}:1.0.0`, ...container }], ...pod },
});

export const deployment = (name, container = {}, pod = {}, spec = {}) =>
  object('apps/v1', 'Deployment', name, {
    spec: { selector: { matchLabels: { app: name } }, template: template(name, container, pod), ...spec },
  });

export const HTTP = { ports: [{ name: 'http', containerPort: 8080 }] };

export const service = (name, spec = {}) =>
  object('v1', 'Service', name, {
    spec: { selector: { app: name }, ports: [{ name: 'http', port: 80, targetPort: 'http' }], ...spec },
  });

export const ingress = (name, host, spec = {}) =>
  object('networking.k8s.io/v1', 'Ingress', name, {
    spec: {
      rules: [
        {
          host,
          http: { paths: [{ path: '/', pathType: 'Prefix', backend: { service: { name, port: { name: 'http' } } } }] },
        },
      ],
      ...spec,
    },
  });

export const autoscaler = (name) =>
  object('autoscaling/v2', 'HorizontalPodAutoscaler', name, {
    spec: {
      scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name },
      minReplicas: 1,
      maxReplicas: 5,
      metrics: [
        { type: 'Resource', resource: { name: 'cpu', target: { type: 'Utilization', averageUtilization: 70 } } },
      ],
    },
  });

export const configMap = (name, data) => object('v1', 'ConfigMap', name, { data });

/** A synthesized object without the annotations that a synth adds. Written apart from the product's comparison. */
export function withoutArgoCd(manifest) {
  const all = Object.entries(manifest.metadata.annotations ?? {});
  const own = all.filter(([key]) => !/^argocd\.argoproj\.io\/(sync-wave|sync-options|compare-options)$/.test(key));
  if (own.length === all.length) return manifest;
  return {
    ...manifest,
    metadata: { ...manifest.metadata, annotations: own.length ? Object.fromEntries(own) : undefined },
  };
}

export const REPO_URL = 'https://git.example.com/team/apps';

/** An Application that syncs by hand, into a namespace of its own name. */
export const application = (name, source, spec = {}, metadata = {}) =>
  object(
    'argoproj.io/v1alpha1',
    'Application',
    name,
    {
      spec: {
        project: 'default',
        source: { repoURL: REPO_URL, ...source },
        destination: { server: 'https://kubernetes.default.svc', namespace: name },
        ...spec,
      },
    },
    { namespace: 'argocd', ...metadata },
  );
