import * as fs from 'node:fs';
import * as path from 'node:path';
import { App, EnvStage } from '../../src';
import { readPins } from '../../src/assembly/pins';
import { writePins } from '../support/pins';
import { Project, ROOT, scratch } from '../support/project';

const DIGEST = `sha256:${'ab'.repeat(32)}`;

function stageWith(content) {
  const pinsDir = scratch();
  fs.writeFileSync(path.join(pinsDir, 'dev.json'), content);
  const app = new App({ pinsDir });
  return { stage: new EnvStage(app, 'dev'), messages: () => app.render().findings.map(({ message }) => message) };
}

test.each([
  ['1.10', 'registry.example.com:5000/web:1.10'],
  [DIGEST, `registry.example.com:5000/web@${DIGEST}`],
  [`1.10@${DIGEST}`, `registry.example.com:5000/web:1.10@${DIGEST}`],
])('the pin %s completes the image', (pin, image) => {
  const { stage } = stageWith(JSON.stringify({ images: { 'registry.example.com:5000/web': pin } }));
  expect(stage.image('registry.example.com:5000/web')).toBe(image);
});

test('a file that PowerShell wrote is read', () => {
  const { stage } = stageWith(Buffer.from('\ufeff{\r\n"images": {"web": "1"}\r\n}', 'utf16le'));
  expect(stage.image('web')).toBe('web:1');
});

test.each([
  ['{}', /web has no pin; run "npx cdk8s-stages pin dev web=TAG"/],
  ['{"images": {"wep": "1"}}', /web has no pin \(wep has one\)/],
  ['{"images": {"web": 1.10}}', /dev\.json: the tag of web must be text/],
  ['{"images": {"web": "web:1"}}', /is no tag or digest/],
  ['{"web": "1"}', /"web" is not known here/],
  ['{"images": {\n"web": "1",\n}}', /not JSON on line 3/],
  ['{"images": {\n"web": "1",\n"web": "2"}}', /line 3 gives "web" a second time/],
  ['{\n<<<<<<< HEAD\n', /line 2 is a merge conflict/],
  ['{"builds": {"a/b": {"ref": "main", "commit": "abc"}}}', /build a\/b needs a "ref" and a full "commit"/],
  [
    `{"builds": {"a/b": {"ref": "main", "commit": "${'f'.repeat(40)}", "tag": "latest"}}}`,
    /"latest" is no tag that build a\/b/,
  ],
  ['{"charts": {"oci://r/c": "1.0.0"}}', /chart oci:\/\/r\/c needs a "version" and a "digest"/],
  [`{"charts": {"oci://r/c": {"version": "../1", "digest": "${DIGEST}"}}}`, /needs a "version"/],
  [
    `{"builds": {"a/b": {"ref": "main", "commit": "${'f'.repeat(40)}", "digest": "abc"}}}`,
    /invalid "output" or "digest"/,
  ],
  ['{"formatVersion": 5, "later": {}}', /cannot read format 5; upgrade/],
])('%j is one error', (content, message) => {
  const { stage, messages } = stageWith(content);
  stage.image('web');
  stage.image('web');
  expect(messages()).toEqual([expect.stringMatching(message)]);
});

test('what is written is read back, sorted', () => {
  const dir = path.join(scratch(), 'pins');
  const pins = { images: { b: '2', a: '1' }, builds: { 's/b': { ref: 'main', commit: 'f'.repeat(40) } } };
  writePins(dir, 'dev', pins);
  expect(readPins(dir, 'dev')).toEqual({ ...pins, charts: {}, flags: {} });
  expect(Object.keys(readPins(dir, 'dev').images)).toEqual(['a', 'b']);
});

test.each([
  [{}, 2],
  [{ output: 'ImageStream' }, 3],
  [{ digest: DIGEST }, 3],
])("a build's promoted tag with %j is read back, from a file of format %i", (more, format) => {
  const dir = scratch();
  const pins = { images: {}, builds: { 's/b': { ref: 'main', commit: 'f'.repeat(40), tag: '0123456789ab', ...more } } };
  writePins(dir, 'dev', pins);
  expect(JSON.parse(fs.readFileSync(path.join(dir, 'dev.json'), 'utf8')).formatVersion).toBe(format);
  expect(readPins(dir, 'dev')).toEqual({ ...pins, charts: {}, flags: {} });
});

test("a chart's pin is read back, from a file of format 2", () => {
  const dir = scratch();
  const pins = { images: {}, builds: {}, charts: { 'oci://r/c': { version: '1.0.0-rc.1+b', digest: DIGEST } } };
  writePins(dir, 'dev', pins);
  expect(readPins(dir, 'dev')).toEqual({ ...pins, flags: {} });
  expect(JSON.parse(fs.readFileSync(path.join(dir, 'dev.json'), 'utf8')).formatVersion).toBe(2);
});

test('git merges two branches that bump neighbouring pins, also after Prettier', () => {
  const names = ['a', 'b', 'c'];
  const pinsWith = (bumped) => {
    const each = (make) => Object.fromEntries(names.map((name) => [name, make(bumped.includes(name) ? '2' : '1')]));
    return {
      images: each((n) => n),
      builds: each((n) => ({ ref: `v${n}`, commit: n.repeat(40), tag: n.repeat(12) })),
      charts: each((n) => ({ version: `${n}.0.0`, digest: `sha256:${n.repeat(64)}` })),
    };
  };
  // With these options Prettier changes every line, and puts each build and chart on one.
  const project = new Project({
    'pins/formatted/.prettierrc': '{useTabs: true, objectWrap: collapse, printWidth: 200}',
  });
  const folders = [project.path('pins/plain'), project.path('pins/formatted')];
  const commit = (bumped) => {
    for (const folder of folders) writePins(folder, 'dev', pinsWith(bumped));
    const prettier = path.join(ROOT, 'node_modules/prettier/bin/prettier.cjs');
    expect(project.run(process.execPath, [prettier, '--write', 'pins/formatted/dev.json']).status).toBe(0);
    return project.commit();
  };
  const base = commit([]);
  const theirs = commit(['a', 'c']);
  project.git('checkout', '-q', base);
  commit(['b']);
  project.git('merge', '-q', '--no-edit', theirs);
  expect(project.read('pins/formatted/dev.json')).toContain('\t\t"b": { "version": "2.0.0"');
  for (const folder of folders) expect(readPins(folder, 'dev')).toEqual({ ...pinsWith(names), flags: {} });
});
