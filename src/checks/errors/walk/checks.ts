import { mapsIn } from '../../../k8s/data';
import { groupOf } from '../../../k8s/manifest';
import { type Struct, structOfCustomKind, structOfKind } from '../../../k8s/schema';
import type { Manifest } from '../../../k8s/types';
import type { BuiltInCheck, CheckedStack, CheckedStage } from '../../check';
import type { RuleCheck } from './rule';
import { type Finding, MISSING_FIELD, type RuleBook, UNKNOWN_FIELD, WRONG_TYPE, Walker, ruleBookOf } from './walker';

type CustomKinds = ReadonlyMap<string, () => Struct>;

const customKindsByStage = new WeakMap<CheckedStage, CustomKinds>();
let metadataOnly: Struct | undefined;

/** The kinds whose CRD the stage defines, by `<apiVersion> <kind>`. A schema is read only if an object needs it. */
export function customKindsOf(stage: CheckedStage): CustomKinds {
  const known = customKindsByStage.get(stage);
  if (known) return known;
  const kinds = new Map<string, () => Struct>();
  for (const { manifests } of stage.stacks) {
    for (const { kind, spec } of manifests) {
      if (kind !== 'CustomResourceDefinition' || typeof spec?.group !== 'string') continue;
      for (const { name, schema } of mapsIn<Manifest>(spec.versions)) {
        if (typeof name !== 'string' || typeof spec.names?.kind !== 'string') continue;
        let struct: Struct | undefined;
        kinds.set(
          `${spec.group}/${name} ${spec.names.kind}`,
          () => (struct ??= structOfCustomKind(schema?.openAPIV3Schema)),
        );
      }
    }
  }
  customKindsByStage.set(stage, kinds);
  return kinds;
}

function findingsOf(manifest: Manifest, stage: CheckedStage, book: RuleBook): Finding[] {
  const { apiVersion, kind } = manifest;
  const custom = customKindsOf(stage).get(`${apiVersion} ${kind}`);
  const builtIn = custom ? undefined : structOfKind(apiVersion, kind);
  const walker = new Walker(manifest, stage, book, !builtIn || groupOf(apiVersion) === 'argoproj.io');
  walker.walk(manifest, custom?.() ?? builtIn ?? (metadataOnly ??= structOfCustomKind(undefined)));
  return walker.findings;
}

/** The checks of the schema and of these rules. Whichever runs first on a stack walks it for all of them. */
export function walkedChecks(checks: readonly RuleCheck[]): BuiltInCheck[] {
  const byStack = new WeakMap<CheckedStack, readonly Finding[]>();
  let book: RuleBook | undefined;

  const findingsIn = (stack: CheckedStack, stage: CheckedStage): readonly Finding[] => {
    let findings = byStack.get(stack);
    if (!findings) {
      const manifests = stack.application ? [...stack.manifests, stack.application] : stack.manifests;
      findings = manifests.flatMap((manifest) => findingsOf(manifest, stage, (book ??= ruleBookOf(checks))));
      byStack.set(stack, findings);
    }
    return findings;
  };

  return [UNKNOWN_FIELD, MISSING_FIELD, WRONG_TYPE, ...checks.map(({ id }) => id)].map((id) => ({
    id,
    severity: 'error',
    stack({ stack, stage, report }) {
      for (const finding of findingsIn(stack, stage)) if (finding.id === id) report(finding.manifest, finding.message);
    },
  }));
}
