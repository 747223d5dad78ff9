import fc from 'fast-check';
import { Config, Worker } from '../../src';
import { hashOf } from '../../src/base/data';
import { testStack } from '../../src/testing';

const KEYS = ['A', 'B', 'a.b', '10', '9'];
const NAMES = ['app', 'app-x', 'app.x'];
const data = fc.dictionary(fc.constantFrom(...KEYS), fc.string({ maxLength: 3 }), { noNullPrototype: true });
/** With no key, the whole Config is read. */
const reads = fc.array(fc.record({ name: fc.constantFrom(...NAMES), key: fc.option(fc.constantFrom(...KEYS)) }), {
  maxLength: 4,
});

test('however Configs are shared, a workload that reads no copy has the hash of each value that is read', () => {
  fc.assert(
    fc.property(fc.tuple(data, data, data), fc.array(reads, { minLength: 4, maxLength: 4 }), (maps, readers) => {
      const stack = testStack();
      const values = Object.fromEntries(NAMES.map((name, index) => [name, maps[index]]));
      const configs = Object.fromEntries(NAMES.map((name) => [name, new Config(stack, name, { data: values[name] })]));
      const expected = readers.map((list, index) => {
        new Worker(stack, `worker-${index}`, {
          image: 'worker:1',
          strategy: { type: 'Recreate' },
          envFrom: list.filter(({ key }) => !key).map(({ name }) => configs[name]),
          env: Object.fromEntries(
            list.flatMap(({ name, key }, at) => (key ? [[`V${at}`, configs[name].key(key)]] : [])),
          ),
        });
        const read = list.flatMap(({ name, key }) =>
          (key ? [key] : Object.keys(values[name])).map((one) => [
            `ConfigMap/${name}/${one}`,
            values[name][one] ?? null,
          ]),
        );
        return read.length > 0 ? hashOf(Object.fromEntries(read), 16) : undefined;
      });
      const templates = stack.toJson().flatMap(({ spec }) => spec?.template ?? []);
      expect(templates.map(({ metadata }) => metadata.annotations?.['cdk8s-stages/config-checksum'])).toEqual(expected);
    }),
    { seed: 17, numRuns: 150 },
  );
});
