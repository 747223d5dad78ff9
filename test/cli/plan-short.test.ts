import fc from 'fast-check';
import { Config, EnvStage, Stack, Task, WebApp, Worker } from '../../src';
import { planMarkdown } from '../../src/cli/plan-markdown';
import { planText } from '../../src/cli/plan-text';
import type { Plan } from '../../src/plan/report';
import { planApps } from '../plan/planning';

const APPS =
  `cart checkout search billing auth mail users orders stock prices reviews media feed chat geo tax fraud ledger
  coupons returns api api-gateway web admin reports export import notify audit session catalog env shipping tracking
  invoice refund loyalty ads name config`.split(/\s+/);

/** 40 apps in three stages. `change` says what an app gets after the change. */
function fleet(isShared: boolean, change: (name: string, stage: string) => object): Plan {
  return planApps((app, first) => {
    for (const id of ['dev', 'staging', 'prod']) {
      const stage = new EnvStage(app, id, { production: id === 'prod' });
      const teams = isShared ? [0, 1, 2].map((at) => new Stack(stage, `team-${at}`)) : [];
      teams[1]?.node.addDependency(teams[0]);
      APPS.forEach((name, at) => {
        const stack = teams[at % 3] ?? new Stack(stage, name);
        const given = { level: 'info', format: 'text', tag: '1', exposed: true, ...(!first && change(name, id)) };
        const config = new Config(stack, `${name}-settings`, { data: { APP: name, FORMAT: given.format } });
        const props = { image: `r.example.com/${name}:${given.tag}`, env: { LEVEL: given.level }, envFrom: [config] };
        if (at % 4 === 0) new Task(stack, `${name}-migrate`, { ...props, command: ['migrate'] });
        const expose = given.exposed ? { host: `${name}.${id}.example.com` } : undefined;
        if (at % 5 === 4) new Worker(stack, name, props);
        else new WebApp(stack, name, { ...props, port: 8080, expose });
      });
    }
  });
}

const formsOf = (plan: Plan) => [planText(plan, {}), planMarkdown(plan)];
const linesWith = (text: string, part: string) => text.split('\n').filter((line) => line.includes(part));

describe.each([
  ['a stack each', false],
  ['shared stacks', true],
])('120 apps in %s', (_, isShared) => {
  test.each([
    ['a variable', { level: 'warn' }, 'containers[<name>].env[LEVEL].value: "info" -> "warn"'],
    ['a value of their Configs', { format: 'json' }, 'data.FORMAT: "text" -> "json"'],
  ])('%s changes once, in 40 lines, with production first', (_, change, line) => {
    const plan = fleet(isShared, () => change);
    expect(planText(plan, {}, true).split('\n').length).toBeGreaterThan(400);
    for (const text of formsOf(plan)) {
      expect(text.trimEnd().split('\n').length).toBeLessThanOrEqual(40);
      expect(linesWith(text, line)).toHaveLength(1);
      expect(text).toContain('40 in each of prod (production), dev, staging: ');
    }
  });

  test('a value or a tag of its own keeps an app apart, although the tag looks like a hash', () => {
    const tagOf = (name) => (name === 'tax' ? '0123456789' : 'abcdef0123');
    const plan = fleet(isShared, (name, stage) => ({
      level: name === 'geo' && stage === 'prod' ? 'debug' : 'warn',
      tag: tagOf(name),
    }));
    for (const text of formsOf(plan)) {
      expect(text).toMatch(/prod\/\S+ \(production\), besides what it shares(?:.*\n){2,4}.*\[geo\].*"debug"/);
      expect(linesWith(text, '"r.example.com/tax:0123456789"')).toHaveLength(1);
      expect(text).toContain('"r.example.com/<name>:abcdef0123"');
    }
  });

  test('a danger that repeats has its fix once, and names every stack and object', () => {
    const plan = fleet(isShared, () => ({ exposed: false }));
    expect(plan.dangers).toHaveLength(96);
    for (const text of formsOf(plan)) {
      const [dangers] = text.split('If the deletions are meant');
      expect(linesWith(dangers, 'to keep it, put it back')).toHaveLength(1);
      const words = dangers.split(/[^\w-]+/);
      for (const { stage, stack, name } of plan.dangers)
        expect(words).toEqual(expect.arrayContaining([stage, stack, name]));
    }
  });
});

test('a small plan lists each stack, however alike they are', () => {
  const plan = planApps((app, first) => {
    for (const id of ['dev', 'prod']) {
      const stack = new Stack(new EnvStage(app, id, { production: id === 'prod' }), 'shop');
      new Worker(stack, 'mail', { image: `mail:${first ? 1 : 2}` });
    }
  });
  expect(formsOf(plan)).toEqual([planText(plan, {}, true), planMarkdown(plan, true)]);
  expect(planText(plan, {})).toMatch(/^prod\/shop \(production\)\n[^<]*\ndev\/shop\n[^<]*$/);
});

test('a checksum is a hash only in its annotation, so a tag that equals it is shown', () => {
  const plan = planApps((app, first) => {
    for (const [id, next] of Object.entries({ dev: 'c0ffee1', prod: 'bad0bad' })) {
      const stage = new EnvStage(app, id);
      const tag = first ? 'aaaa111' : next;
      for (const name of APPS.slice(0, 10)) {
        new Worker(new Stack(stage, name), name, { image: `app:${tag}` }).deployment.patch(({ spec }) => {
          spec.template.metadata.annotations = { 'checksum/release': tag };
        });
      }
    }
  });
  const text = planText(plan, {});
  expect(linesWith(text, '.image: ').map((line) => line.split(' -> ')[1])).toEqual(['"app:c0ffee1"', '"app:bad0bad"']);
  expect(linesWith(text, 'checksum/release')).toEqual([expect.stringContaining('"<hash>" -> "<hash>"')]);
});

describe('Markdown', () => {
  const planOf = (prod: (first: boolean) => Record<string, string>, others = 0) =>
    planApps((app, first) => {
      new Config(new Stack(new EnvStage(app, 'prod', { production: true }), 'shop'), 'c', { data: prod(first) });
      const dev = new EnvStage(app, 'dev');
      for (let at = 0; at < others; at++)
        new Config(new Stack(dev, `s${at}`), 'c', { data: { [`key${at}`]: String(first) } });
    });
  const ranges = (count, first) => `${'10.0.0.0/24, '.repeat(count)}${first ? '' : '0.0.0.0/0'}`;

  test('shows the end of a long value where there is room, and otherwise says that it is cut', () => {
    const [short, long] = [40, 4000].map((count) => planMarkdown(planOf((first) => ({ allow: ranges(count, first) }))));
    expect([short.includes(' 0.0.0.0/0"'), short.includes('cut short')]).toEqual([true, false]);
    expect([long.includes('data.allow'), long.includes('Long lines are cut short')]).toEqual([true, true]);
  });

  test('gives a large section the room that small ones leave', () => {
    const data = (first) => Object.fromEntries(Array.from({ length: 600 }, (_, at) => [`SETTING_${at}`, `${first}`]));
    const text = planMarkdown(planOf(data, 25));
    expect([linesWith(text, 'data.SETTING_').length, linesWith(text, 'data.key').length]).toEqual([600, 25]);
  });
});

describe('the short form of a random plan', () => {
  const HASHES = ['aaaaaaaaaa', 'bbbbbbbbbb'];
  // Few words, and those that the plan itself uses, so that texts are often alike and often nearly so.
  const NAMES = ['a', 'a-b', 'b', 'dev', 'data', 'wave', 'name'];
  const word = fc.constantFrom(
    ...NAMES,
    ...HASHES,
    'cccccccccc',
    '<name>',
    '$&',
    'OWN',
    'OWN',
    'OWN',
    'STACK',
    'STAGE',
  );
  const phrase = fc.array(word, { minLength: 1, maxLength: 2 }).map((words) => words.join('-'));
  const shape = fc.record({
    name: fc.constantFrom('OWN', 'OWN-x', 'x-OWN', 'x', ...HASHES.map((hash) => `OWN-${hash}`)),
    action: fc.constantFrom('change', 'prune'),
    values: fc.array(phrase, { maxLength: 2 }),
    remark: phrase,
  });
  const use = fc.record({
    stage: fc.constantFrom('dev', 'prod'),
    stack: fc.constantFrom('a', 'b', 'data'),
    own: fc.constantFrom(...NAMES.slice(0, 5)),
    pick: fc.nat(3),
    wave: fc.nat(1),
  });
  const plans = fc
    .tuple(fc.array(shape, { minLength: 4, maxLength: 4 }), fc.array(use, { minLength: 20, maxLength: 40 }))
    .map(([shapes, uses]): Plan => {
      const [stacks, dangers] = [new Map(), []];
      for (const { stage, stack, own, pick, wave } of uses) {
        const words = { OWN: own, STACK: stack, STAGE: stage };
        const { name, action, values, remark } = JSON.parse(
          JSON.stringify(shapes[pick]).replace(/OWN|STACK|STAGE/g, (key) => words[key]),
        );
        const empty = { stage, stack, production: stage === 'prod', objects: [], effects: [], notes: [] };
        const plan = stacks.get(stage + stack) ?? stacks.set(stage + stack, empty).get(stage + stack);
        const fields = values.map((after, at) => ({ path: `data.k${at}`, before: 'old', after }));
        plan.objects.push({ action, kind: 'Thing', name, fields });
        plan.effects.push({ phase: 'Sync', wave, kind: 'Thing', name, reason: remark });
        plan.notes.push(`Thing ${name} ${remark}`);
        if (action === 'prune')
          dangers.push({ type: 'deleted', stage, stack, kind: 'Thing', name, message: 'goes', fix: remark });
      }
      const base = { revision: 'HEAD', commit: 'f'.repeat(40) };
      return { formatVersion: 1, base, dangers, stacks: [...stacks.values()], notes: [], hashes: new Set(HASHES) };
    });

  /** The stage, stack and name of each place in a heading. A heading that is cut short gives only how many it has. */
  function placesIn(heading: string): { stage?: string; stack?: string; name?: string }[] {
    const [, stage, stack] = /^(\w+)\/([\w-]+)/.exec(heading) ?? [];
    if (stage) return [{ stage, stack }];
    return heading.split(/\n(?! )/).flatMap((row) => {
      const [, stages, list, more = 0] = /^(?:\d+ in (?:each of )?)?(.*?): ([^]*?)(?: and (\d+) more)?$/.exec(row);
      const entries = [...list.matchAll(/([\w-]+)(?:\s+\(([^)]*)\))?/g)].flatMap(([, stack, names = stack]) =>
        names.split(/,\s+/).map((name) => ({ stack, name })),
      );
      expect(Number(more)).toBe(0);
      return stages
        .replace(' (production)', '')
        .split(', ')
        .flatMap((stage) => entries.map((entry) => ({ stage, ...entry })));
    });
  }

  /** What a reader learns from a printed plan: a line for each danger, object, field, effect and note, with its place. */
  function read(text: string): string[] {
    const said = [];
    const say = (heading: string, what: string) => {
      for (const place of placesIn(heading)) {
        const own = place.name ? what.replace(/<(name|stack|stage)>/g, (_, key) => place[key]) : what;
        said.push(`${place.stage}/${place.stack} ${own}`);
      }
    };
    for (const block of text
      .replace(/^( +[-~>!] .*\n)(?=\w)/gm, '$1\n')
      .split('\n\n')
      .slice(0, -1)) {
      if (/^\d+ dangers?\n/.test(block)) {
        for (const entry of block
          .replace(/\n {2}If the .*/, '')
          .split('\n  deleted  ')
          .slice(1)) {
          const [first, ...rest] = entry.split(/\n {11}/);
          const [, scope, what] = /^(?:(\w+\/[\w-]+): )?(.*)/.exec(first);
          say(scope ?? rest.slice(0, -1).join('\n'), `danger ${what} ${rest.at(-1)}`);
        }
        continue;
      }
      const at = block.search(/\n +(?:[-~>!] |then, )/);
      const heading = block.slice(0, at);
      const body = block
        .slice(at)
        .replace(/\n +then, .*/, '')
        .replace(/\n +> wave/g, '\n  > wave');
      for (const item of body.split(/\n {2}(?! )/).slice(1)) {
        const [head, ...fields] = item.split('\n');
        for (const field of fields.length > 0 ? fields : ['']) say(heading, `${head}${field}`);
      }
    }
    return said.map((line) => line.replace(line.includes(' danger ') ? /^$/ : /a{10}|b{10}/g, '<hash>')).sort();
  }

  test('says exactly what the long form says, of every object', () => {
    let shortened = 0;
    const property = fc.property(plans, (plan) => {
      const [short, long] = [planText(plan, {}), planText(plan, {}, true)];
      const count = plan.stacks
        .flatMap(({ objects }) => objects)
        .reduce((sum, { fields }) => sum + (fields.length || 1) + 2, 0);
      expect(read(long)).toHaveLength(count + plan.dangers.length);
      expect(read(short)).toEqual(read(long));
      if (short.includes('Thing <name>')) shortened++;
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
    expect(shortened).toBeGreaterThan(200);
  });
});
