// What Helm warns of while it renders.
import { type Chart, templatesOf } from './chart';
import { withoutValues } from './values';

/** A line of Helm 4's log, or of Helm 3's. A version manager may write other lines. */
const LOGGED = /^(?:level=\w+ msg="((?:[^"\\]|\\.)*)"(.*)|(?:\w+\.go:\d+|WARNING): (.*))/gm;
const ABOUT_THIS_MACHINE = /found symbolic link|Kubernetes configuration file/;

/** Each warning once, with what to do about it. */
export function warningsIn(stderr: string, chart: Chart, values: object): string[] {
  const warnings = [...stderr.matchAll(LOGGED)]
    .map(([, message, fields, plain]) => (plain ?? `${message}${fields}`).replace(/^(?:warning|info): /i, ''))
    .filter((text) => !ABOUT_THIS_MACHINE.test(text))
    .flatMap((text) => {
      const hook = /^skipping unknown hooks?(?::| hookTypes=) ?"?([^"]*)/.exec(text)?.[1];
      if (hook !== undefined) return unknownHook(hook, chart);
      return `Helm warns: ${withoutValues(text, values)}; correct the values, or suppress this if they are right`;
    });
  return [...new Set(warnings)];
}

function unknownHook(hook: string, chart: Chart): string[] {
  // Tests are left out in any case.
  if (hook === 'test-failure') return [];
  const names = templatesOf(chart.files()).flatMap(([name, text]) => (hook && text.includes(hook) ? name : []));
  const place = names.length > 0 ? ` (see ${names[0]})` : '';
  const fix = 'correct the hook, add those objects with Include, or suppress this if the chart works without them';
  return [`Helm does not know the hook "${hook}"${place}, so it leaves out each object that has it; ${fix}`];
}
