import { Project } from '../support/project';
import { readPage } from './pages';

const { blocks } = readPage('README.md');
const source = blocks.find(({ file }) => file === 'src/main.ts').text;

/** What the README shows as the output of a command. */
function shownFor(command: string): string {
  const prompt = `$ npx cdk8s-stages ${command}\n`;
  return blocks.find(({ text }) => text.startsWith(prompt)).text.slice(prompt.length);
}

const projectWith = (main: string) =>
  new Project({
    'cdk8s.yaml': 'language: typescript\napp: node -r cdk8s-stages/register src/main.ts\noutput: .cdk8s.out\n',
    'tsconfig.json': JSON.stringify({
      compilerOptions: { strict: true, target: 'ES2022', module: 'node16', types: ['node'], skipLibCheck: true },
      include: ['src'],
    }),
    'src/main.ts': main,
  });

test("the README's finding is what synth prints", () => {
  const { status, stderr } = projectWith(source.replace('256Mi', '256m')).cli('synth');
  expect({ status, stderr }).toEqual({ status: 1, stderr: shownFor('synth') });
});

test("the README's plan is what plan prints", () => {
  const project = projectWith(source);
  expect(project.cli('synth').status).toBe(0);
  project.commit();
  project.write({ 'src/main.ts': source.replace('1.4.2', '1.5.0') });
  expect(project.cli('synth').status).toBe(0);

  const withoutCommit = (text: string) => text.replace(/HEAD \(\w+\)/, 'HEAD');
  expect(withoutCommit(project.cli('plan').stdout)).toBe(withoutCommit(shownFor('plan')));
});
