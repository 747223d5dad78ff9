import * as fs from 'node:fs';
import * as path from 'node:path';
import { Project, ROOT } from '../support/project';

// Each page has a folder, which holds the files that its blocks name and is the working directory of its samples.
// A ts block names its file in a comment on its first line; any other block with title="…" in its fence.

/** The files of some pages, given each page's blocks. */
export function filesOf(pages) {
  return [...pages].flatMap(([page, blocks]) =>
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
}

/** Compiles and runs the TypeScript files, and adds what went wrong to their `faults`. */
export function runSamples(files) {
  const samples = files.filter(({ language }) => language === 'ts');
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
}
