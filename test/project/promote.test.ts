import { UserError } from '../../src/base/errors';
import { promote, promotionsOf } from '../../src/project/promote';
import { writePins } from '../support/pins';
import { Project, filesIn, scratch } from '../support/project';

const [OLD, NEW] = ['a', 'b'].map((digit) => digit.repeat(40));
const DIGEST = `sha256:${'c'.repeat(64)}`;

describe('what is promoted', () => {
  const site = { key: 'site/site', url: 'https://git.example.com/site.git', ref: 'main' };

  function promotion(source, { only = [], allowMovingTag = false, from = 'dev', chosen = [], ...target } = {}) {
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
    return promotionsOf([{ outdir: pinsDir, pinsDir, stages }], {
      from,
      to: ['prod'],
      only,
      stacks: chosen,
      allowMovingTag,
    })[0];
  }
  const all = {
    images: { 'r/web': '2', 'r/api': '3', 'r/debug': '4', 'r/own': '0' },
    builds: { [site.key]: { ref: 'main', commit: NEW } },
  };

  test('the images and commits that both stages use', () => {
    const { images, builds } = promotion(all).pins;
    expect({ images, builds }).toEqual({ images: { 'r/web': '2', 'r/api': '3', 'r/own': '7' }, builds: all.builds });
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

  test('to a stage with buildsFrom, the tag goes with its commit, from its source or a stage after that', () => {
    const runs = { commit: NEW, tag: '0123456789ab' };
    const promoted = (build, sources = ['dev']) => {
      const stages = [
        { name: 'dev', images: [], builds: [{ ...site, ...build }] },
        { name: 'prod', images: [], builds: [{ ...site, sources }] },
      ];
      return promotionsOf([{ pinsDir: scratch(), stages }], { from: 'dev', to: ['prod'], only: [] })[0].pins.builds[
        site.key
      ];
    };
    expect(promoted({ runs })).toEqual({ ref: 'main', ...runs });
    expect(promoted({ runs, ref: NEW })).toEqual({ ref: 'main', ...runs });
    expect(promoted({ runs, sources: ['ci'] }, ['ci'])).toEqual({ ref: 'main', ...runs });
    expect(() => promoted({ runs }, ['qa', 'dev'])).toThrow('promote from qa');
    expect(() => promoted({})).toThrow('cdk8s-stages pin dev');
    expect(() => promoted({ sources: ['ci'] }, ['ci'])).toThrow('cdk8s-stages promote ci dev');
  });

  test("a digest is the one that was seen, or the source's, or else stays with its tag", () => {
    const runs = { commit: NEW, tag: '0123456789ab', output: 'ImageStream' };
    const digestAfter = (more, digests?) => {
      const pinsDir = scratch();
      writePins(pinsDir, 'prod', { images: {}, builds: { [site.key]: { ref: 'main', ...runs, digest: DIGEST } } });
      const stages = [
        { name: 'dev', images: [], builds: [{ ...site, runs: { ...runs, ...more } }] },
        { name: 'prod', images: [], builds: [{ ...site, sources: ['dev'] }] },
      ];
      const [{ pins }] = promotionsOf([{ pinsDir, stages }], { from: 'dev', to: ['prod'], only: [], digests });
      return pins.builds[site.key].digest;
    };
    expect(digestAfter({}, new Map([[site.key, 'seen']]))).toBe('seen');
    expect(digestAfter({ digest: 'pinned' })).toBe('pinned');
    expect(digestAfter({})).toBe(DIGEST);
    expect(digestAfter({ tag: 'ba9876543210' })).toBeUndefined();
    expect(digestAfter({ output: 'r.example.com/site' })).toBeUndefined();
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
    [all, { only: ['r/debug'] }, 'stage prod uses no image, build or flag r/debug'],
    [{}, { only: ['r/web'] }, 'dev has no pin for r/web'],
    [{}, {}, 'dev has no pin that prod uses'],
    [all, { from: 'prod' }, 'give two stages'],
    [all, { from: 'deb' }, 'did you mean "dev"?'],
  ])('mistake %#', (source, options, message) => {
    expect(() => promotion(source, options)).toThrow(message);
  });
});

describe('teams and regions', () => {
  const CHART = 'oci://r/charts/queue';
  const chartAt = (version) => ({ [CHART]: { version, digest: `sha256:${version[0].repeat(64)}` } });
  const uses = { shop: ['r/shop', 'r/proxy'], blog: ['r/blog', 'r/proxy'], mail: [] };

  function described({ proxy = '1', isPublished = true } = {}) {
    const pinsDir = scratch();
    const stages = ['dev', 'eu', 'us'].map((name) => {
      const version = name === 'dev' ? '2' : '1';
      const images = { 'r/shop': version, 'r/blog': version, 'r/proxy': name === 'dev' ? proxy : '1' };
      writePins(pinsDir, name, { images, builds: {}, charts: chartAt(`${version}.0.0`) });
      const stacks = Object.entries(uses).map(([stack, pins]) => ({ name: stack, pins, isPublished }));
      return { name, images: Object.keys(images), builds: [], charts: [{ key: CHART, stacks: ['mail'] }], stacks };
    });
    return [{ outdir: scratch(), pinsDir, stages }];
  }
  const request = (more) => ({ from: 'dev', to: ['eu', 'us'], only: [], ...more });
  const changed = (apps, more) =>
    promotionsOf(apps, request(more)).map(({ changes }) =>
      changes.flatMap(({ name, from, to }) => (from === to ? [] : name)),
    );

  test("a stack's own pins move, and a chart like an image", () => {
    expect(changed(described(), { stacks: ['shop'] })).toEqual([['r/shop'], ['r/shop']]);
    for (const choice of [{ stacks: ['mail'] }, { only: ['queue'] }]) {
      expect(changed(described(), choice)).toEqual([[CHART], [CHART]]);
      expect(promotionsOf(described(), request(choice))[1].pins.charts).toEqual(chartAt('2.0.0'));
    }
  });

  test('a pin that another stack shares moves only with that stack', () => {
    const apps = described({ proxy: '2' });
    expect(() => changed(apps, { stacks: ['shop'] })).toThrow(/r\/proxy .* also change blog; pass --stack shop blog/);
    expect(changed(apps, { stacks: ['shop'], only: ['r/shop'] })[0]).toEqual(['r/shop']);
    expect(changed(apps, { stacks: ['shop', 'blog'] })[0]).toEqual(['r/shop', 'r/blog', 'r/proxy']);
  });

  test.each([
    [{ stacks: ['shp'] }, 'did you mean "shop"?'],
    [{ stacks: ['shop'], only: ['r/blog'] }, 'only by blog'],
    [{ to: ['eu', 'dev'] }, 'both the source and the target'],
  ])('mistake %#', (more, message) => expect(() => changed(described(), more)).toThrow(message));

  test("verify looks at the stacks whose pins change, never at a stale dist/, and not past another's edit", async () => {
    const apps = described();
    const verify = jest.fn(async () => writePins(apps[0].pinsDir, 'dev', { images: { 'r/shop': '3' }, builds: {} }));
    await expect(promote(apps, request({ stacks: ['shop'], verify: { stacks: verify } }))).rejects.toThrow(
      'changed while dev was verified',
    );
    await expect(promote(described({ isPublished: false }), request({ verify: { stacks: verify } }))).rejects.toThrow(
      'cdk8s-stages synth',
    );
    expect(verify.mock.calls).toEqual([[{ dist: apps[0].outdir, stage: 'dev', stacks: ['shop'] }]]);
  });
});

test('verify refuses a build whose digest it cannot learn', async () => {
  const site = { key: 'site/site', url: 'u', ref: 'main', image: 'r/site:0123456789ab' };
  const stages = [
    { name: 'dev', images: [], builds: [{ ...site, runs: { commit: NEW, tag: '0123456789ab' } }] },
    { name: 'prod', images: [], builds: [{ ...site, sources: ['dev'] }] },
  ];
  const verify = { stacks: async () => {}, digest: () => Promise.reject(new UserError('no pod runs it')) };
  await expect(
    promote([{ outdir: scratch(), pinsDir: scratch(), stages }], { from: 'dev', to: ['prod'], only: [], verify }),
  ).rejects.toThrow('the digest of build site/site in dev is not known: no pod runs it\nNothing was changed');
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
    expect(JSON.parse(project.read('pins/prod.json'))).toEqual({ formatVersion: 2, images: { 'r/web': '2' } });
    expect(project.read('dist/manifests/prod/shop/deployment.web.yaml')).toContain('r/web:2');
  });
});

test("one team's pins go to several stages together, also to one that has none yet", () => {
  const pins = (shop, blog) => JSON.stringify({ formatVersion: 2, images: { 'r/shop': shop, 'x/r/shop': blog } });
  const project = new Project({
    'pins/dev.json': pins('2', '2'),
    'pins/eu.json': pins('1', '1'),
    'pins/us.json': pins(undefined, '1'),
    'main.js': `
      const { App, EnvStage, Stack, Worker } = require('cdk8s-stages');
      const app = new App();
      for (const stage of ['dev', 'eu', 'us'].map((name) => new EnvStage(app, name))) {
        new Worker(new Stack(stage, 'shop'), 'web', { image: 'mirror/' + stage.image('r/shop') });
        new Worker(new Stack(stage, 'blog'), 'web', { image: stage.image('x/r/shop') });
      }
      app.synth();`,
  });
  expect(project.cli('promote', 'dev', 'eu,us', '--stack', 'shop')).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/\neu: r\/shop is now 2 \(was 1\)\nus: r\/shop is now 2\n$/),
  });
  for (const stage of ['eu', 'us']) {
    expect(JSON.parse(project.read(`pins/${stage}.json`))).toEqual(JSON.parse(pins('2', '1')));
    expect(project.read(`dist/manifests/${stage}/shop/deployment.web.yaml`)).toContain('r/shop:2');
  }
});
