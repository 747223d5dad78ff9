import { PAGES, parsePage, readPage } from './pages';
import { filesOf, runSamples } from './samples';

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

const files = filesOf(pages);
const samples = files.filter(({ language }) => language === 'ts');

beforeAll(() => runSamples(files));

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
