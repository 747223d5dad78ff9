import { canonicalJson, getKey, isPlainMap } from '../../../base/data';
import type { CrdSchema } from '../../../k8s/crd';
import type { Manifest } from '../../../k8s/types';
import { type PathSegment, type Problem, errorCheck, show } from '../walk/rule';
import type { FieldFinding } from '../walk/walker';
import { brokenRule } from './cel';
import { formProblem, valueProblem } from './keywords';
import { LIST_KEYS, asStored, fieldSchema, isTransition, itemKey, readsUnknown, rulesOf } from './schema';

/**
 * Refuses a value outside its CRD's pattern, bounds, format or choice of fields; a repeated key in a list. The only
 * formats checked are `byte`, `cidr`, `date`, `date-time`, `duration`, `ipv4` and `ipv6`. Every object is checked as a
 * new one, although the server lets an old one keep a value that its CRD now refuses.
 */
const CRD_VALUE = 'crd-value';
/**
 * Refuses a custom resource that breaks one of its CRD's CEL rules. A rule that cannot be evaluated, as when it reads a
 * missing field, is broken too. A rule with `oldSelf` is left to `plan`. If a rule needs a field that a webhook fills
 * in, write the field or suppress this.
 *
 * Rules are skipped that read `status`, use optional values (`self.?a`) or Kubernetes' own functions such as
 * `quantity`, or might give another result than on the server, as by turning a float into text.
 */
const CRD_RULE = 'crd-rule';

/** What a CRD refuses beyond fields and types. The walk reports under these ids. */
export const CRD_CHECKS = [CRD_VALUE, CRD_RULE].map((id) => errorCheck(id, {}));

/**
 * Holds a custom resource to its version of a CRD. Rules that read several fields wait until it `fits`, that is,
 * until its fields and types are right.
 */
export function validateCustom(manifest: Manifest, version: Manifest, fits: boolean): FieldFinding[] {
  const findings: FieldFinding[] = [];
  const root: CrdSchema = version.schema?.openAPIV3Schema;
  const stored = asStored(manifest, root);
  const report = (path: readonly PathSegment[], problem: Problem, id = CRD_VALUE): void => {
    if (problem) findings.push({ id, path, problem });
  };

  const visit = (value: unknown, schema: CrdSchema, path: readonly PathSegment[]): void => {
    if (!isPlainMap(schema as unknown)) return;
    if (value === null) return report(path, !schema.nullable && 'is null; give it a value, or remove it');
    const before = findings.length;
    report(path, valueProblem(value, schema) || intOrStringProblem(value, schema));
    if (Array.isArray(value)) {
      value.forEach((item, index) => visit(item, schema.items, [...path, index]));
      if (fits) for (const [index, problem] of repeatsIn(value, schema)) report([...path, index], problem);
    } else if (isPlainMap(value)) {
      for (const field in value) visit(value[field], fieldSchema(schema, field), [...path, field]);
    }
    // One mistake gives one finding.
    if (fits && findings.length === before) report(path, formProblem(value, schema));
    if (!fits || findings.slice(before).some(({ id }) => id === CRD_VALUE)) return;
    for (const rule of rulesOf(schema)) {
      if (isTransition(rule) || readsUnknown(rule, path, manifest)) continue;
      const broken = brokenRule(rule, schema, value);
      if (!broken) continue;
      report([...path, ...broken.below], `breaks its CRD's rule "${broken.message}"; change it to fit`, CRD_RULE);
    }
  };
  visit(stored, root, []);

  const scaled = String(version.subresources?.scale?.specReplicasPath).split('.').slice(1);
  const replicas = scaled.reduce<unknown>((map, field) => isPlainMap(map) && getKey(map, field), stored);
  if (findings.length === 0) report(scaled, Number(replicas) < 0 && `is ${replicas}; write 0 or more`);
  return findings;
}

function intOrStringProblem(value: unknown, schema: CrdSchema): Problem {
  const isWrong = schema['x-kubernetes-int-or-string'] && typeof value !== 'string' && !Number.isInteger(value);
  return isWrong && `is ${show(value)}; write a whole number or a string`;
}

function repeatsIn(list: readonly unknown[], schema: CrdSchema): [index: number, problem: string][] {
  const keyOf = itemKey(schema);
  if (!keyOf) return [];
  const seen = new Set<string>();
  return list.flatMap((item, index): [number, string][] => {
    if (seen.size < seen.add(keyOf(item)).size) return [];
    const keys: string[] | undefined = isPlainMap(item) ? schema[LIST_KEYS] : undefined;
    const what = keys?.map((key) => `${key} ${canonicalJson((item as Manifest)[key])}`).join(' and ') ?? show(item);
    return [[index, `repeats ${what}; change or remove one`]];
  });
}
