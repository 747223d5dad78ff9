// Programs of one stack, each of which grows in one direction. Each function gives the files for a project from `init`.

function program(imports, body) {
  const app = `import { App, EnvStage, Stack, ${imports} } from 'cdk8s-stages';

export function createApp(): App {
  const app = new App();
  const stack = new Stack(new EnvStage(app, 'dev'), 'all');
${body}
  return app;
}
`;
  return { 'src/app.ts': app };
}

/** 1,000 Workers, each of which depends on up to `each` of those before it. */
function dependencies(each) {
  return program(
    'Worker',
    `const workers: Worker[] = [];
    for (let index = 0; index < 1000; index++) {
      workers.push(new Worker(stack, \`worker-\${index}\`, { image: 'worker:1.0.0', dependsOn: workers.slice(-${each}) }));
    }`,
  );
}

/** One Config that grows with its readers, to half a megabyte at 1,000. Each reads all of it, and one key by name. */
function configReaders(count) {
  return program(
    'Config, Worker',
    `const keys = Array.from({ length: ${count * 5} }, (_, index) => \`KEY_\${index}\`);
    const config = new Config(stack, 'shared', { data: Object.fromEntries(keys.map((key) => [key, key.padEnd(90, 'x')])) });
    for (let index = 0; index < ${count}; index++) {
      new Worker(stack, \`worker-\${index}\`, {
        image: 'worker:1.0.0',
        envFrom: [config],
        env: { OWN: config.key(keys[index]!) },
      });
    }`,
  );
}

const WIDGET = {
  type: 'object',
  properties: {
    spec: {
      type: 'object',
      required: ['host'],
      properties: {
        host: { type: 'string', pattern: '^[a-z0-9.-]+$' },
        min: { type: 'integer', minimum: 0, default: 1 },
        max: { type: 'integer', maximum: 100 },
        secretName: { type: 'string' },
      },
      'x-kubernetes-validations': [{ rule: 'self.min <= self.max' }],
    },
  },
};

/** Custom resources, with a CRD that has a pattern, bounds, a default and a CEL rule, and a Worker for every tenth. */
function customResources(count) {
  const crd = {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: 'widgets.example.com' },
    spec: {
      group: 'example.com',
      scope: 'Namespaced',
      names: { kind: 'Widget', plural: 'widgets' },
      versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: WIDGET } }],
    },
  };
  return program(
    'Resource, Worker',
    `new Resource(stack, 'crd', ${JSON.stringify(crd)});
    for (let index = 0; index < ${count}; index++) {
      const name = \`widget-\${index}\`;
      const spec = { host: \`\${name}.example.com\`, max: 5, secretName: \`\${name}-tls\` };
      const widget = new Resource(stack, name, { apiVersion: 'example.com/v1', kind: 'Widget', spec });
      if (index % 10 === 0) new Worker(stack, \`user-\${index}\`, { image: 'worker:1.0.0', dependsOn: [widget] });
    }`,
  );
}

/** Isolated WebApps, each of which uses the first and the four before it. */
function connections(count) {
  return program(
    'WebApp',
    `const apps: WebApp[] = [];
    for (let index = 0; index < ${count / 5}; index++) {
      const app = new WebApp(stack, \`app-\${index}\`, { image: 'app:1.0.0', port: 8080, isolate: true });
      for (const server of new Set([...apps.slice(0, 1), ...apps.slice(-4)])) app.use(server, { env: server.name });
      apps.push(app);
    }`,
  );
}

module.exports = { configReaders, connections, customResources, dependencies };
