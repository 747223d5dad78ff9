import { writePins } from '../../src/assembly/pins';
import { promotionOf } from '../../src/project/promote';
import { Project, filesIn, scratch } from '../support/project';

const [OLD, NEW] = ['a', 'b'].map((digit) => digit.repeat(40));
const DIGEST = `sha256:${'c'.repeat(64)}`;

describe('what is promoted', () => {
  const site = { key: 'site/site', url: 'https://git.example.com/site.git', ref: 'main' };

  function promotion(source, { only = [], allowMovingTag = false, from = 'dev', ...target } = {}) {
    const pinsDir = scratch();
    writePins(pinsDir, 'dev', { images: {}, builds: {}, ...source });
    writePins(pinsDir, 'prod', {
      images: { 'r/web': '1', 'r/own': '7' },
      builds: { [site.key]: { ref: 'main', commit: OLD } },
    });
    const stages = [
      { name: 'dev', production: false, images: ['r/web', 'r/api', 'r/debug'], builds: [site] },
      { name: 'prod', production: true, images: ['r/web', 'r/api', 'r/own'], builds: [site], ...target },
    ];
    return promotionOf({ outdir: pinsDir, pinsDir, stages }, { from, to: 'prod', only, allowMovingTag });
  }
  const all = {
    images: { 'r/web': '2', 'r/api': '3', 'r/debug': '4', 'r/own': '0' },
    builds: { [site.key]: { ref: 'main', commit: NEW } },
  };

  test('the images and commits that both stages use', () => {
    expect(promotion(all).pins).toEqual({ images: { 'r/web': '2', 'r/api': '3', 'r/own': '7' }, builds: all.builds });
  });

  test('only those that are named', () => {
    expect(promotion(all, { only: ['r/api'] }).changes).toEqual([{ name: 'r/api', from: undefined, to: '3' }]);
    expect(promotion(all, { only: [site.key] }).changes.map(({ name }) => name)).toEqual([site.key]);
  });

  test("a commit goes under the target's own ref, but not to another repository", () => {
    expect(promotion(all, { builds: [{ ...site, ref: 'release' }] }).pins.builds).toEqual({
      [site.key]: { ref: 'release', commit: NEW },
    });
    const { pins, skipped } = promotion(all, { builds: [{ ...site, url: 'https://git.example.com/fork.git' }] });
    expect([pins.builds[site.key].commit, skipped]).toEqual([OLD, [expect.stringContaining('another git repository')]]);
  });

  test('not a commit that the source no longer builds', () => {
    const { pins, skipped } = promotion({ ...all, builds: { [site.key]: { ref: 'former', commit: NEW } } });
    expect([pins.builds[site.key].commit, skipped]).toEqual([OLD, [expect.stringContaining('cdk8s-stages pin dev')]]);
  });

  test('a moving tag only with the flag, with a digest, or outside production', () => {
    const tagged = (tag, options?) => promotion({ images: { 'r/web': tag } }, options).pins.images['r/web'];
    expect(() => tagged('latest')).toThrow('--allow-moving-tag');
    expect(tagged('latest', { allowMovingTag: true })).toBe('latest');
    expect(tagged('latest', { production: false })).toBe('latest');
    expect(tagged(`latest@${DIGEST}`)).toBe(`latest@${DIGEST}`);
  });

  test.each([
    [all, { only: ['web'] }, 'did you mean r/web?'],
    [all, { only: ['r/debug'] }, 'stage prod uses no image or build r/debug'],
    [{}, { only: ['r/web'] }, 'dev has no pin for r/web'],
    [{}, {}, 'dev has no pinned image or build that prod uses'],
    [all, { from: 'prod' }, 'give two stages'],
    [all, { from: 'deb' }, 'did you mean "dev"?'],
  ])('mistake %#', (source, options, message) => {
    expect(() => promotion(source, options)).toThrow(message);
  });
});

describe('the command', () => {
  const project = new Project({
    'pins/prod.json': '{"images": {"r/web": "1"}}',
    'pins/dev.json': '{"images": {"r/web": "2"}}',
    'main.js': `
      const { App, EnvStage, Stack, Worker } = require('cdk8s-stages');
      const app = new App();
      for (const name of ['dev', 'prod']) {
        const stage = new EnvStage(app, name, { production: name === 'prod' });
        const image = stage.image('r/web');
        if (name === 'prod' && image.endsWith('throws')) throw new Error('not in prod');
        if (name === 'prod' && image.endsWith('dies')) process.kill(process.pid, 'SIGKILL');
        new Worker(new Stack(stage, 'shop'), 'web', { image });
      }
      app.synth();`,
  });
  const state = () => [filesIn(project.path('pins')), filesIn(project.path('dist'))];
  const pinDev = (tag) => project.write({ 'pins/dev.json': JSON.stringify({ images: { 'r/web': tag } }) });
  beforeAll(() => {
    expect(project.cli('synth').status).toBe(0);
    project.commit();
  });

  test.each(['throws', 'dies'])('a synth that %s changes nothing', (tag) => {
    pinDev(tag);
    const before = state();
    expect(project.cli('promote', 'dev', 'prod')).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('Nothing was changed'),
    });
    expect(state()).toEqual(before);
  });

  test('it writes the pins and dist/, and prints the plan', () => {
    pinDev('2');
    const { status, stdout } = project.cli('promote', 'dev', 'prod');
    expect(status).toBe(0);
    expect(stdout).toMatch(
      /prod: r\/web is now 2 \(was 1\)[^]*prod\/shop[^]*"r\/web:1" -> "r\/web:2"[^]*restarts for: image/,
    );
    expect(JSON.parse(project.read('pins/prod.json'))).toEqual({ images: { 'r/web': '2' } });
    expect(project.read('dist/manifests/prod/shop/deployment.web.yaml')).toContain('r/web:2');
  });
});
