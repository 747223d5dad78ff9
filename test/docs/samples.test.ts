import * as fs from 'node:fs';
import * as path from 'node:path';
import { Project, ROOT } from '../support/project';
import { PAGES, parsePage, readPage } from './pages';

// Each page has a folder, which holds the files that its blocks name and is the working directory of its samples.
// A ts block names its file in a comment on its first line; any other block with title="…" in its fence.

/** Shows that each kind of fault in a sample is noticed. */
const FAULTY = [
  "import { WebApp } from 'cdk8s-stages';\nexport const replicas: string = WebApp.length;",
  "import { Worker } from 'cdk8s-stages';\nimport { testStack } from 'cdk8s-stages/testing';\n" +
    "new Worker(testStack(), 'Bad_Name', { image: 'api:1' });",
  "test('sum', () => expect(1 + 1).toBe(3));",
];

const pages = new Map([
  // The tutorial has a test of its own, which runs its commands too.
  ...PAGES.filter((page) => page !== 'docs/guides/first-app.md').map((page) => [page, readPage(page).blocks] as const),
  ['faulty', parsePage(FAULTY.map((text) => `\`\`\`ts\n${text}\n\`\`\`\n`).join('')).blocks],
]);

const files = [...pages].flatMap(([page, blocks]) =>
  blocks
    .filter(({ language, file }) => file || language === 'ts')
    .map((block) => ({
      ...block,
      page,
      folder: `pages/${page.replace(/\.md$/, '')}`,
      file: block.file ?? `line-${block.line}.ts`,
      faults: [] as string[],
    })),
);
const samples = files.filter(({ language }) => language === 'ts');

beforeAll(() => {
  const compilerOptions = {
    strict: true,
    target: 'ES2022',
    module: 'node16',
    moduleDetection: 'force',
    types: ['node', 'jest'],
    skipLibCheck: true,
  };
  const project = new Project({
    'tsconfig.json': JSON.stringify({ compilerOptions, include: ['pages'] }),
    'run-samples.js': fs.readFileSync(path.join(__dirname, 'run-samples.js')),
    ...Object.fromEntries(files.map(({ folder, file, text }) => [`${folder}/${file}`, text])),
  });

  const tsc = path.join(ROOT, 'node_modules/typescript-native/bin/tsc');
  const { stdout } = project.run(process.execPath, [tsc, '--pretty', 'false']);
  for (const error of stdout.split(/^(?=\S)/m).filter(Boolean)) {
    const [, where, line, message] = /^(.+?)\((\d+),\d+\): (.*)/s.exec(error) ?? [];
    const sample = samples.find(({ folder, file }) => `${folder}/${file}` === where);
    if (!sample) throw new Error(error);
    sample.faults.push(`${sample.page}:${sample.line + Number(line) - 1}: ${message.trim()}`);
  }

  const list = JSON.stringify(samples.map(({ folder, file }) => ({ folder, file })));
  const { status, stderr } = project.run(process.execPath, ['run-samples.js', list]);
  if (status !== 0) throw new Error(stderr);
  JSON.parse(project.read('results.json')).forEach((errors, index) => samples[index].faults.push(...errors));
});

test.each(samples.filter(({ page }) => page !== 'faulty').map((sample) => [sample.page, sample.line, sample] as const))(
  'the sample at %s:%d compiles and runs with no error',
  (_page, _line, { faults }) => expect(faults).toEqual([]),
);

test('a type error, an error finding and a failing test are each noticed', () => {
  expect(samples.filter(({ page }) => page === 'faulty').map(({ faults }) => faults.join())).toEqual([
    expect.stringContaining('faulty:3: error TS2322'),
    expect.stringContaining('Bad_Name'),
    expect.stringContaining('Expected'),
  ]);
});

test('no block escapes by another name for its language, or hides another block of its path', () => {
  const languages = [...pages.values()].flat().map(({ language }) => language.toLowerCase());
  expect(languages.filter((language) => ['typescript', 'tsx'].includes(language))).toEqual([]);
  const paths = files.map(({ folder, file }) => `${folder}/${file}`);
  expect(paths.filter((file, index) => paths.indexOf(file) !== index)).toEqual([]);
});
