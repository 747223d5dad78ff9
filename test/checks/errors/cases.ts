import { OPENSHIFT_SAMPLES, SAMPLES } from './samples';
import { errorsIn } from './verdict';

const POD = 'spec.template.spec';
const ALL = { ...SAMPLES, ...OPENSHIFT_SAMPLES };

/** A sample with values set at dotted paths. `pod` stands for its pod's spec, and `api` for the first container. */
export function sample(kind: string, edits: Record<string, unknown> = {}) {
  const manifest = ALL[kind]();
  for (const [dotted, value] of Object.entries(edits)) {
    const steps = dotted
      .replace(/^api\b/, 'pod.containers.0')
      .replace(/^pod\b/, POD)
      .split('.');
    const holder = steps.slice(0, -1).reduce((map, step) => (map[step] ??= {}), manifest);
    if (value === undefined) delete holder[steps.at(-1)];
    else holder[steps.at(-1)] = value;
  }
  return manifest;
}

/** A kind, edits to its sample, and part of the one error that they give. With no such part, they give none. */
export type Case = [kind: string, edits: Record<string, unknown>, message?: string];

export function describeCheck(id: string, cases: Case[], stage = {}) {
  describe(id, () => {
    for (const [kind, edits, message] of cases) {
      const title = JSON.stringify(edits, (_, value) => (value === undefined ? '(none)' : value)).slice(0, 120);
      test(`${message ? 'refuses' : 'accepts'} a ${kind} with ${title}`, () => {
        const errors = errorsIn(sample(kind, edits), { platform: 'openshift', ...stage });
        expect(errors.map(({ id, message }) => ({ id, message }))).toEqual(
          message ? [{ id, message: expect.stringContaining(message) }] : [],
        );
      });
    }
  });
}
