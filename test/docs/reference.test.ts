import * as fs from 'node:fs';
import * as path from 'node:path';
import { referenceOf } from '../../scripts/reference';
import { checksPage } from '../../scripts/reference/checks';
import { BUILT_IN_CHECKS } from '../../src/checks/run';
import { OWN_CHECKS } from '../../src/core/problems';
import { ROOT } from '../support/project';

const pages: Record<string, string> = referenceOf(
  path.join(process.env.TEST_SCRATCH, 'shared/node_modules/cdk8s-stages/lib'),
);
const section = (page: string, heading: string) =>
  pages[page].split(/^## /m).find((text) => text.startsWith(`${heading}\n`));

test('it lists exactly the checks that exist, each with its severity and a description', () => {
  const own = Object.entries(OWN_CHECKS).flatMap(([level, ids]) =>
    ids.map((id) => ({ id, severity: level === 'fatal' ? 'error' : level })),
  );
  const listed = [...pages['checks.md'].matchAll(/^### `(.+)` \((\w+)\)\n\n(?!#)/gm)];
  expect(listed.map(([, id, severity]) => `${id} ${severity}`).sort()).toEqual(
    [...new Set([...BUILT_IN_CHECKS, ...own].map(({ id, severity }) => `${id} ${severity}`))].sort(),
  );
});

test('a check with no description fails the generation', () => {
  expect(() => checksPage([{ id: 'bare', section: 'warning' }], new Map())).toThrow('these checks find: bare');
});

test("a class's page has its own and its inherited members, and each prop with its default", () => {
  expect(section('WebApp.md', 'Properties')).toMatch(/`service: Resource<k8s\.Service>`[^]*autoscaler/);
  expect(section('WebApp.md', 'Methods')).toContain('`addSidecar(');
  expect(section('WebApp.md', 'Props')).toContain('`image: string` (required)');
  expect(section('WebApp.md', 'Props')).toMatch(/`replicas\?: .*\n.*\n {2}- Default: 1\n/);
  expect(section('Task.md', 'Props')).toMatch(/`completions\?: .*\n {2}- As in `k8s\.JobSpec`/);
});

test('every optional prop has a default', () => {
  const props = Object.keys(pages).flatMap((page) => section(page, 'Props')?.split(/^- /m).slice(1) ?? []);
  expect(props.filter((prop) => !/\(required\)|Default: |cluster's default/.test(prop))).toEqual([]);
});

test('its links resolve', () => {
  const links = Object.values(pages).flatMap((text) => [...text.matchAll(/\]\(([^)#]+)(?:#([^)]+))?\)/g)]);
  const broken = links.filter(([, file, anchor]) =>
    file in pages
      ? anchor && !pages[file].toLowerCase().includes(`\n## ${anchor}\n`)
      : !fs.existsSync(path.join(ROOT, 'reference', file)),
  );
  expect(broken.map(([link]) => link)).toEqual([]);
});
