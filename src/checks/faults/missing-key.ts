import { getKey } from '../../base/data';
import { nearest } from '../../base/text';
import { dataOf, hasKey, isFilledLater } from '../../k8s/config-data';
import { titleOf } from '../../k8s/manifest';
import { type Reference, idOfTarget, isRequired } from '../../model/object-index';
import type { StageModel } from '../../model/stage-model';
import type { BuiltInCheck } from '../check';

/** Finds a key that a ConfigMap or Secret will not have; a binary key read as a variable. */
export const missingKey: BuiltInCheck = {
  id: 'missing-key',
  severity: 'error',
  stage({ model, report }) {
    const seen = new Set<string>();
    const extended = new Set(
      model.having('addsKeysTo').flatMap((by) => model.resolve(by, model.kindOf(by).addsKeysTo!(by)).map(idOfTarget)),
    );
    for (const { manifest } of model.workloads) {
      for (const need of model.needsOf(manifest).filter(isRequired)) {
        const { kind, type, namespace, name, keys, use } = need;
        if (!keys) continue;
        const source = model.find(type, namespace, name);
        for (const key of keys) {
          if (use === 'env' && getKey(source?.binaryData, key) !== undefined) {
            report(manifest, `reads "${key}" of ${kind} ${name} as a variable, but it is binary; mount it as a file`);
          }
          if (typeof key !== 'string' || key === '' || (source && hasKey(source, key))) continue;
          const id = `${idOfTarget(need)}/${key}`;
          const known = !seen.has(id) && !extended.has(idOfTarget(need)) && keysOf(need, model);
          if (!known || known.includes(key)) continue;
          seen.add(id);
          const meant = nearest(key, known);
          const maker = !source && model.providersOf(need)[0];
          const lacks = maker ? `${titleOf(maker)} does not put into ${kind} ${name}` : `${kind} ${name} lacks`;
          const fix = meant ? `write "${meant}"` : maker ? `it has only ${known.join(', ')}` : 'add it there';
          report(manifest, `reads the key "${key}", which ${lacks}; ${fix}`);
        }
      }
    }
  },
};

/** All the keys that an object will have, where those are known. */
function keysOf(target: Reference, model: StageModel): string[] | undefined {
  const source = model.find(target.type, target.namespace, target.name);
  const products = model.productsAt(target);
  if (products.some(({ keys }) => !keys?.length) || (source ? isFilledLater(source) : products.length === 0))
    return undefined;
  return [...(source ? dataOf(source).flatMap(Object.keys) : []), ...products.flatMap(({ keys }) => keys!)];
}
