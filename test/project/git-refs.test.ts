import { once } from 'node:events';
import * as fs from 'node:fs';
import * as http from 'node:http';
import { resolveRef } from '../../src/project/git-refs';
import { Project, scratch } from '../support/project';

const AWKWARD_BRANCH = 'it\'s-"$(id)"-`id`;x';
let source, first, second;

beforeAll(() => {
  source = new Project();
  first = source.commit();
  for (const branch of ['dev', 'both', 'twin', 'team/only-nested', AWKWARD_BRANCH]) source.git('branch', branch);
  source.git('-c', 'tag.gpgsign=false', 'tag', '-a', '-m', 'release', 'v1');
  source.git('tag', 'twin');
  second = source.commit();
  source.git('tag', 'both');
  source.git('branch', 'team/dev');
});

test.each([
  ['a branch, beside one whose name ends the same', 'dev', () => first],
  ['the default branch', 'HEAD', () => second],
  ['an annotated tag, to its commit', 'v1', () => first],
  ['a branch and a tag of one name and commit', 'twin', () => first],
  ['the full name of a branch', 'refs/heads/both', () => first],
  ['the full name of a tag', 'refs/tags/both', () => second],
  ['a branch with quotes and substitutions', AWKWARD_BRANCH, () => first],
])('resolves %s', async (_, ref, commit) => {
  expect(await resolveRef(source.dir, ref)).toBe(commit());
});

test.each([
  ['both', 'write "refs/heads/both" or "refs/tags/both"'],
  ['only-nested', 'has no branch or tag "only-nested"'],
  ['d*', 'has no branch or tag "d*"'],
  ['--heads', 'has no branch or tag "--heads"'],
  ['dev\nv1', 'has no branch or tag "dev\nv1"'],
  ['abc1234', 'write its full hash'],
])('refuses the ref %j', async (ref, message) => {
  await expect(resolveRef(source.dir, ref)).rejects.toThrow(message);
});

test('an empty repository has no default branch', async () => {
  const empty = new Project();
  empty.git('init', '-q');
  await expect(resolveRef(empty.dir, 'HEAD')).rejects.toThrow('has no default branch');
});

test('a URL is never taken for an option of git', async () => {
  const dir = scratch();
  await expect(resolveRef(`--upload-pack=touch ${dir}/ran`, 'dev')).rejects.toThrow('cannot be read');
  expect(fs.readdirSync(dir)).toEqual([]);
});

test('a repository that wants a password fails without asking, and says what to set up', async () => {
  const server = http.createServer((_, response) => response.writeHead(401, { 'www-authenticate': 'Basic' }).end());
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const url = `http://127.0.0.1:${(server.address() as { port: number }).port}/site.git`;
  await expect(resolveRef(url, 'dev')).rejects.toThrow(/cannot be read: .*credential helper/);
});
