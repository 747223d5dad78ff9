import * as fs from 'node:fs';
import * as path from 'node:path';
import { App, EnvStage } from '../../src';
import { readPins, writePins } from '../../src/assembly/pins';
import { scratch } from '../support/project';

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
  expect(readPins(dir, 'dev')).toEqual(pins);
  expect(Object.keys(readPins(dir, 'dev').images)).toEqual(['a', 'b']);
});
