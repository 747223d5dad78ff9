import { Repository, gitId } from '../../src/deploy/repository';
import { Project } from '../support/project';

test.each([
  'https://git.example.com/team/infra',
  'https://user:secret@Git.example.com/team/infra.git/',
  'ssh://git@git.example.com:2222/team/infra.git',
  'git@git.example.com:team/infra.git',
])('%s is one repository, and its id holds no credentials', (url) => {
  expect(gitId(url, 'ops/dist/')).toBe('git.example.com/team/infra/ops/dist/');
});

test('an unnamed repository is known by its remote in every clone, and a named one by its name', () => {
  const clone = (origin, appName?) => {
    const project = new Project({ 'dist/index.json': '' });
    project.git('init');
    if (origin) project.git('remote', 'add', 'origin', origin);
    const stage = { name: 'dev', appName, platform: 'kubernetes', production: false, cluster: {}, stacks: [] } as const;
    return Repository.of(stage, project.path('dist'));
  };
  const ours = clone('git@git.example.com:a/infra.git');
  const named = clone('https://git.example.com/a/infra', 'team-a');
  const others = [clone('https://git.example.com/a/infra'), clone('git@git.example.com:b/infra.git'), named, clone('')];
  expect(others.map(({ id }) => ours.isOther(id))).toEqual([false, true, true, true]);
  expect(others.map(({ id }) => named.isOther(id))).toEqual([false, true, false, true]);
});
