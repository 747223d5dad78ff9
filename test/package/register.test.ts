import * as fs from 'node:fs';
import { quickProject } from '../convert/support';
import { Project } from '../support/project';

const OPTIONS = { strict: true, target: 'es2022', lib: ['es2022'], module: 'node16', types: [], skipLibCheck: true };
const tsconfig = (options = {}, rest: object = { include: ['src'] }) =>
  JSON.stringify({ compilerOptions: { ...OPTIONS, ...options }, ...rest });

// Types take lines that the JavaScript lacks, so only a source map gives the finding's line.
const STACK = `import { type EnvStage, Stack, Worker } from 'cdk8s-stages';
interface Props {
  readonly image: string;
}
class Mailer extends Worker {
  static readonly self = Mailer;
  constructor(stack: Stack, { image }: Props) {
    super(stack, 'mailer', { image });
  }
}
export function shop(stage: EnvStage): void {
  new Mailer(new Stack(stage, 'shop'), { image: 'mailer:latest' });
}
`;
const main = (from) => `import { App, EnvStage } from 'cdk8s-stages';
import { shop } from '${from}';
const app = new App();
shop(new EnvStage(app, 'prod', { production: true }));
app.synth();
`;
const FILES = {
  'cdk8s.yaml': 'app: node -r cdk8s-stages/register src/main.ts\n',
  'package.json': '{}',
  'tsconfig.json': tsconfig(),
  'src/main.ts': main('./shop'),
  'src/shop.ts': STACK,
};
const REFERENCES = {
  'tsconfig.json': JSON.stringify({ files: [], references: [{ path: 'lib' }, { path: 'tsconfig.app.json' }] }),
  'tsconfig.app.json': tsconfig(
    { composite: true, paths: { '@lib/*': ['./lib/*'] } },
    { include: ['src'], references: [{ path: 'lib' }] },
  ),
  'lib/tsconfig.json': tsconfig({ composite: true }, {}),
  'lib/shop.ts': STACK,
  'src/main.ts': main('@lib/shop'),
};

const run = (project) => project.run(process.execPath, ['-r', 'cdk8s-stages/register', 'src/main.ts']);

function expectSynth(project, result, stackFile = 'src/shop.ts') {
  expect(result).toMatchObject({ status: 0, stderr: expect.stringContaining(`at ${stackFile}:12\n`) });
  expect(fs.readdirSync(project.path('dist')).sort()).toEqual(['index.json', 'manifests']);
}

// The `typescript` of these projects is TypeScript 7.
test.each(
  Object.entries({
    'paths, and module: esnext': {
      'tsconfig.json': tsconfig({ module: 'esnext', moduleResolution: 'bundler', paths: { '@/*': ['./src/*'] } }),
      'src/main.ts': main('@/shop'),
    },
    '"type": "module"': { 'package.json': '{ "type": "module" }', 'src/main.ts': `${main('./shop.js')}await 0;` },
    'options that write files': {
      'tsconfig.json': tsconfig({ composite: true, declarationDir: 'dist/types', tsBuildInfoFile: 'dist/build' }),
    },
    allowImportingTsExtensions: {
      'tsconfig.json': tsconfig({ allowImportingTsExtensions: true, noEmit: true }),
      'src/main.ts': main('./shop.ts'),
    },
    'import() under module: commonjs': {
      'tsconfig.json': tsconfig({ module: 'commonjs' }),
      'src/main.ts': "void import('./app');",
      'src/app.ts': main('./shop'),
    },
    'an old .js and a .json beside a source': { 'src/shop.js': '', 'src/shop.json': '{}' },
  }),
)("a project with %s synthesizes, and a finding has its source's line", (_, files) => {
  const project = quickProject({ ...FILES, ...files });
  expectSynth(project, run(project));
});

test('referenced projects need no build, and are checked', () => {
  const project = quickProject({ ...FILES, ...REFERENCES });
  expectSynth(project, run(project), 'lib/shop.ts');
  project.write({ 'lib/shop.ts': STACK.replace('image: string', 'image: boolean') });
  expect(run(project)).toMatchObject({ status: 1, stderr: expect.stringMatching(/^lib\/shop\.ts.*error TS2322/) });
});

test('an app that tsconfig.json leaves out is checked', () => {
  const project = quickProject({
    ...FILES,
    'tsconfig.json': tsconfig({}, { files: ['src/shop.ts'] }),
    'src/main.ts': "export const count: number = 'one';",
  });
  expect(run(project)).toMatchObject({ status: 1, stderr: expect.stringMatching(/^src\/main\.ts.*error TS2322/) });
});

test('a tsconfig.json that extends a missing file is named in the error', () => {
  const project = quickProject({ ...FILES, 'tsconfig.json': '{ "extends": "./gone" }' });
  expect(run(project)).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/^error {2}tsconfig.json .*gone.*\n$/),
  });
});

test('a ts-node app line works', () => {
  const project = new Project({ ...FILES, 'cdk8s.yaml': 'app: ts-node --transpile-only src/main.ts\n' });
  expectSynth(project, project.cli('synth'));
});

test.each([
  ['node_modules/typescript', 'there is no TypeScript here; run "npm install --save-dev typescript"'],
  ['src/main.ts', 'src/main.ts is not there; name your app\'s file after "app:" in cdk8s.yaml'],
  ['tsconfig.json', 'there is no tsconfig.json here; add one, as "cdk8s-stages init" writes it'],
])('without %s it says what to do', (file, message) => {
  const project = quickProject(FILES);
  fs.unlinkSync(project.path(file));
  expect(run(project)).toMatchObject({ status: 1, stderr: `error  ${message}\n` });
});
