import { App, EnvStage, type Finding, Stack, WebApp, type WebAppProps, existingSecret } from '../../src';
import { formatFindings } from '../../src/core/findings/text';
import { image } from '../support/stacks';

/** An app with the same WebApps in each stage, all from one line of code. */
function fleet(stages: string[], count: number, props: (name: string, stage: string, at: number) => object): App {
  const app = new App();
  for (const stage of stages) {
    const stack = new Stack(new EnvStage(app, stage), 'shop');
    for (let at = 0; at < count; at++) {
      const name = `app-${at}`;
      new WebApp(stack, name, { image, port: 8080, ...props(name, stage, at) } as WebAppProps);
    }
  }
  return app;
}

/** The printed lines, without those that give the place in the code. */
const linesOf = (findings: readonly Finding[]): string[] =>
  formatFindings(findings)
    .trimEnd()
    .split('\n')
    .map((line) => line.trim())
    .filter((line) => !line.startsWith('at '));

const finding = (path: string, message: string, more: Partial<Finding> = {}) => {
  const [title, text] = message.split(': ');
  const parts = { title, text, names: [title.split(' ')[1]] };
  return { severity: 'error', check: 'schema', path, message, parts, location: 'main.ts:7', ...more };
};

const SEE_ALL = 'set CDK8S_STAGES_FINDINGS=all to see each one';

afterEach(() => delete process.env.CDK8S_STAGES_FINDINGS);

test('a mistake in five stages is printed once, with the other stages', () => {
  const { findings } = fleet(['eu', 'us', 'jp', 'au', 'br'], 1, () => ({ replicas: -1 }))._renderAndCheck();
  expect(findings).toHaveLength(5);
  expect(linesOf(findings)).toEqual([
    'error  eu/shop/app-0: Deployment app-0: replicas is -1; write 0 or more  [rollout]',
    'also in stages us, jp, au and br',
    `5 errors are shown as 1 message; ${SEE_ALL}`,
  ]);
});

test('a mistake in a loop is printed once, with a count and examples', () => {
  const { findings } = fleet(['dev', 'prod'], 50, () => ({
    drainSeconds: 40,
    terminationGracePeriodSeconds: 30,
  }))._renderAndCheck();
  expect(linesOf(findings)).toEqual([
    expect.stringContaining('warning  dev/shop/app-0: Deployment app-0: container app-0 drains for 40 s'),
    'also in 99 other places, such as dev/shop/app-1, dev/shop/app-2 and dev/shop/app-3',
    `100 warnings are shown as 1 message; ${SEE_ALL}`,
  ]);
});

test.each<[string, (name: string, stage: string) => object]>([
  ['hosts', (name, stage) => ({ expose: { host: `https://${name}.${stage}.example.com` } })],
  ['namespaces and other objects', (name) => ({ serviceAccount: `${name}-runner` })],
  ['volumes', (name) => ({ mounts: { '/key': { from: existingSecret(`${name}-key`), mode: '0400' } } })],
])('%s that are named after the instance make no other mistake', (_, props) => {
  expect(linesOf(fleet(['dev', 'prod'], 3, props)._renderAndCheck().findings).at(-1)).toMatch(
    /^6 \w+ are shown as 1 message;/,
  );
});

test('a mistake that reaches two objects of a construct names both', () => {
  const { findings } = fleet(['dev', 'prod'], 1, () => ({ labels: { team: 'a b' } }))._renderAndCheck();
  expect(linesOf(findings)[1]).toBe('also in Service app-0, and in stage prod');
});

test('the error of a failed synth is grouped too, and counts every finding', () => {
  const app = fleet(['dev', 'prod'], 2, () => ({ replicas: -1 }));
  expect(() => app.synthYaml()).toThrow(/also in .*\n4 errors are shown as 1 message; .*\n4 errors$/);
});

test.each<[string, Finding]>([
  ['value', finding('dev/shop/b', 'Service b: port is -1')],
  ['field', finding('dev/shop/b', 'Service b: nodePort is 0')],
  ['line', finding('dev/shop/b', 'Service b: port is 0', { location: 'main.ts:8' })],
  ['check', finding('dev/shop/b', 'Service b: port is 0', { check: 'port' })],
  ['severity', finding('dev/shop/b', 'Service b: port is 0', { severity: 'warning' })],
])('a finding with another %s is printed in full', (_, other) => {
  expect(linesOf([finding('dev/shop/a', 'Service a: port is 0'), other])).toEqual([
    expect.stringContaining('Service a: port is 0'),
    expect.stringContaining(other.message),
  ]);
});

test('two bad names are two mistakes', () => {
  const findings = ['My_App', 'Other_App', 'long', 'longer'].map((name) =>
    finding(`dev/shop/${name}`, `Service ${name}: name "${name}" is not valid`),
  );
  expect(linesOf(findings)).toHaveLength(4);
});

test('each fault of an Include is printed, and objects that share one are named', () => {
  const faults = Array.from({ length: 30 }, (_, at) => finding('dev/shop/all', `Service s${at}: port is -${at}`));
  const lines = linesOf([...faults, finding('dev/shop/all', 'Service other: port is -0')]);
  expect(lines.filter((line) => line.startsWith('error'))).toHaveLength(30);
  expect(lines[1]).toBe('also in Service other');
});

test('a loop with a new bad value each time is cut short, and hides no other field', () => {
  const values = Array.from({ length: 50_000 }, (_, at) =>
    finding(`dev/shop/a${at}`, `Service a${at}: port is -${at}`),
  );
  const lines = linesOf([...values, finding('dev/shop/z', 'Service z: nodePort is -1')]);
  expect(lines.slice(9)).toEqual([
    'error  dev/shop/a9: Service a9: port is -9  [schema]',
    'error  dev/shop/z: Service z: nodePort is -1  [schema]',
    'not shown: 49990 more of [schema] from this line, with other values',
    `50001 errors are shown as 11 messages; ${SEE_ALL}`,
  ]);
});

test('CDK8S_STAGES_FINDINGS=all prints each finding', () => {
  process.env.CDK8S_STAGES_FINDINGS = 'all';
  const { findings } = fleet(['dev', 'prod'], 2, () => ({ replicas: -1 }))._renderAndCheck();
  expect(linesOf(findings)).toEqual(findings.map(({ path }) => expect.stringContaining(`error  ${path}: `)));
});

test("another object's name cannot drive the terminal", () => {
  const findings = ['a', 'b\x1b[2J'].map((name) => finding('dev/shop/all', `Service ${name}: port is 0`));
  expect(linesOf(findings)[1]).toBe('also in Service b\ufffd[2J');
});
