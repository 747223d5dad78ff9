import { fieldOfEach, isPlainMap, mapsIn } from '../../base/data';
import { typeOf } from '../../k8s/manifest';
import type { Manifest } from '../../k8s/types';
import { STORED_SPECS } from '../../kinds/openshift-stored';
import { isOrdinary } from '../../model/hooks';
import { ignoreRulesFor } from '../../model/ignore-rules';
import type { BuiltInCheck } from '../check';

type Path = readonly (string | number)[];

/** Finds a field that OpenShift stores in another form, so that it stays OutOfSync. */
export const rewrittenField: BuiltInCheck = {
  id: 'rewritten-field',
  severity: 'warning',
  types: [...STORED_SPECS.keys()],
  object(manifest, { stack, report }) {
    if (!isPlainMap(manifest.spec) || !isOrdinary(manifest)) return;
    const stored = STORED_SPECS.get(typeOf(manifest))!(manifest.spec as never);
    const fixes = [...rewritesOf(manifest.spec, stored, ['spec'])]
      .filter(([path]) => !isIgnored(manifest, path, stack.application))
      .map(([, fix]) => fix);
    if (fixes.length === 0) return;
    report(
      manifest,
      `OpenShift stores it in another form, so Argo CD shows it as OutOfSync for ever; ${fixes.join('; ')}`,
    );
  },
};

/** Each field that differs, with its fix. */
function* rewritesOf(written: unknown, stored: unknown, path: Path): Generator<[Path, string]> {
  if (written === stored || written === null) return;
  const field = path
    .map((step) => (typeof step === 'number' ? `[${step}]` : `.${step}`))
    .join('')
    .slice(1);
  if (stored === undefined) {
    yield [path, `leave out ${field}`];
  } else if (Array.isArray(written) && Array.isArray(stored)) {
    const [before, after] = [written, stored].map((list) => fieldOfEach(list, 'name').join());
    if (written.length === stored.length && before === after) {
      for (const [at, item] of written.entries()) yield* rewritesOf(item, stored[at], [...path, at]);
    } else {
      const kept = mapsIn<{ name?: string; type?: string }>(stored).map(({ name, type }) => name ?? type);
      yield [path, `make ${field} exactly ${kept.join(', ')}, in that order`];
    }
  } else if (isPlainMap(written) && isPlainMap(stored)) {
    for (const key of Object.keys(written)) yield* rewritesOf(written[key], stored[key], [...path, key]);
  } else {
    yield [path, `write ${field} as ${JSON.stringify(stored)}`];
  }
}

function isIgnored(manifest: Manifest, path: Path, application: Manifest | undefined): boolean {
  const pointer = `/${path.join('/')}/`;
  const jqPath = `.${path.filter((step) => typeof step === 'string').join('.')}.`;
  return ignoreRulesFor(manifest, application).some(
    ({ jsonPointers, jqPathExpressions }) =>
      [jsonPointers ?? []].flat().some((ignored) => pointer.startsWith(`${ignored}/`)) ||
      [jqPathExpressions ?? []]
        .flat()
        .some((ignored) => jqPath.startsWith(`${String(ignored).replace(/\[\d*\]|\?/g, '')}.`)),
  );
}
