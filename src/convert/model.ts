import { getKey } from '../base/data';
import { groupBy } from '../base/group-by';
import { idFor, idOf, nameOf } from '../k8s/manifest';
import { type Shape, structOfKind } from '../k8s/schema';
import { Constants } from './constants';
import { type ConstructSpec, ObjectRef, type Props } from './construct-spec';
import { Variables, camelCase } from './identifiers';
import type { StageInput } from './input';
import { quote } from './literals';
import { matchAcrossStages } from './match';
import { type MergeContext, mergeValues } from './merge';
import { compact } from './pod-props';
import { Expression } from './print';
import { PropsScope } from './props-scope';
import { fits, shapeAt } from './shapes';
import { sharedLabelKeys, withoutLabels } from './shared-labels';
import { SideFiles } from './side-files';
import { stageExpression } from './stage-expression';
import { constructSpecsOf } from './stage-specs';
import { type MergedPatch, type Statement, isWorkload, statementsFor } from './statements';

/** One Stack class for all stages, ready to be printed. */
export class StackModel {
  readonly scope: PropsScope;
  readonly sideFiles: SideFiles;
  readonly constants: Constants;
  readonly statements: Statement[];
  readonly stackProps: unknown;
  readonly applicationPatches: readonly MergedPatch[];
  /** Functions of the package that props call. */
  readonly functions = new Set<string>();
  readonly #hasOneWorkload: boolean;
  /** The statements that each set of stages has to itself. */
  readonly #peers: Map<string, Statement[]>;
  readonly #objectNames: Set<string>[];
  /** The Configs and Claims that every stage has, by the stage's index and the object's `idOf`. */
  readonly #usable = new Map<string, Statement>();

  constructor(
    readonly name: string,
    readonly stages: readonly StageInput[],
    readonly isEsModule: boolean,
  ) {
    this.scope = new PropsScope(stages.map((_, at) => at));
    this.sideFiles = new SideFiles(name, isEsModule);
    this.#objectNames = stages.map(({ manifests }) => new Set(manifests.map(nameOf)));
    // A stack's labels would reach its charts and its Application too.
    const labels = stages[0]!.settings ? [] : sharedLabelKeys(stages);
    const groups = matchAcrossStages(
      stages.map((stage) => {
        const manifests = stage.manifests.map((manifest) => withoutLabels(manifest, labels));
        return { ...stage, constructSpecs: [...(stage.charts ?? []), ...constructSpecsOf(manifests, stage)] };
      }),
    );
    const variables = new Variables();
    this.statements = statementsFor(groups, stages.length, variables);
    this.constants = new Constants(variables);
    for (const { byStage } of this.statements) this.constants.count(byStage.values().next().value!.props);
    this.#hasOneWorkload = this.statements.filter(isWorkload).length === 1;
    this.#peers = groupBy(this.statements, ({ byStage }) => `${[...byStage.keys()]}`);

    const existing = [...new Set(stages.flatMap(({ secrets }) => secrets))].map((secret) => `Secret/${secret}`);
    const own = stages.map(({ namespace, settings, manifests: [first] }) => ({
      namespace,
      labels: compact(Object.fromEntries(labels.map((key) => [key, first!.metadata.labels![key]]))),
      existing: existing.length > 0 ? existing : undefined,
      argoCd: settings?.argoCd,
    }));
    this.stackProps = mergeValues(own, this.#context(this.scope, undefined));
    const patches = new Map(stages.map(({ settings }, at) => [at, settings ?? { patches: [] }]));
    this.applicationPatches = this.#mergePatches(patches, this.scope, undefined);
    for (const statement of this.statements) this.#merge(statement);
    this.scope.assignNames();
  }

  #merge(statement: Statement): void {
    const { construct, id, byStage } = statement;
    let scope = this.scope;
    if (byStage.size < this.stages.length) {
      const only = [...byStage.keys()];
      const peers = this.#peers.get(`${only}`)!;
      const name = peers.length > 3 ? `${only.map((at) => this.stages[at]!.name).join(' and ')} extras` : id;
      ({ test: statement.condition, scope } = scope.only(only, [camelCase('with', name)], true));
    } else if (construct === 'Config' || construct === 'Claim') {
      for (const [at, { manifests }] of byStage) this.#usable.set(`${at} ${idOf(manifests[0])}`, statement);
    }

    const names = [...byStage.values()].map(({ manifests }) => nameOf(manifests[0]));
    const needsName = !['Resource', 'Project', 'HelmChart'].includes(construct) && names.some((name) => name !== id);
    const props = [...byStage.values()].map(({ props }, at) => (needsName ? { name: names[at], ...props } : props));
    const stageNames = scope.stages.map((at) => this.stages[at]!.name);
    const written = construct === 'Config' ? this.sideFiles.moveOut(id, props, stageNames) : props;
    statement.props = mergeValues(written, this.#context(scope, statement));
    statement.patches.push(...this.#mergePatches(byStage, scope, statement));
  }

  /** Without a statement, they are those of the stack's Application. */
  #mergePatches(
    byStage: ReadonlyMap<number, Pick<ConstructSpec, 'patches'>>,
    scope: PropsScope,
    statement: Statement | undefined,
  ): MergedPatch[] {
    const id = statement?.id ?? '';
    const all = [...byStage].flatMap(([at, { patches }]) => patches.map((patch) => [at, patch] as const));
    const groups = groupBy(all, ([, { target, path, appends }]) => JSON.stringify([target, path, appends]));
    return [...groups.values()].map((members) => {
      const [, patch] = members[0]!;
      const field = String(patch.path.findLast((step) => typeof step === 'string'));
      const only = members.map(([at]) => at);
      const part =
        only.length < byStage.size ? scope.only(only, [camelCase('set', id, patch.target, field)]) : undefined;
      const context = { ...this.#context(part?.scope ?? scope, statement), construct: 'Resource' as const };
      const values = members.map(([, { value }]) => value);
      const struct = structOfKind(patch.object.apiVersion, patch.object.kind);
      const shape = patch.path.reduce<Shape | undefined>(shapeAt, struct);
      const isSame = values.every((value) => JSON.stringify(value) === JSON.stringify(values[0]));
      // The type of a claim template asks for an apiVersion and a kind, which the schema does not.
      const isTyped = patch.target !== '' && field !== 'volumeClaimTemplates' && isSame && fits(values[0], shape);
      const value = mergeValues(values, context, patch.path, [field]);
      return { ...patch, value, isTyped, condition: part?.test };
    });
  }

  #context(scope: PropsScope, statement: Statement | undefined): MergeContext {
    const stages = scope.stages.map((at) => ({ ...this.stages[at]!, objects: this.#objectNames[at]! }));
    return {
      scope,
      construct: statement?.construct ?? 'Stack',
      prefix: statement?.id ?? 'stack',
      isMainConstruct: !statement || scope !== this.scope || (this.#hasOneWorkload && isWorkload(statement)),
      known: (values, path) => {
        if (values[0] instanceof Expression) return values[0];
        if (values.every((value) => value instanceof ObjectRef)) return this.#reference(values, scope, statement!);
        const constant = statement && this.constants.use(values, path);
        if (constant || !values.every((value) => typeof value === 'string')) return constant;
        return stageExpression(values, stages, String(path.at(-1)), statement !== undefined);
      },
    };
  }

  #reference(refs: readonly ObjectRef[], scope: PropsScope, user: Statement): Expression | undefined {
    const [{ kind, name, key }] = refs as [ObjectRef];
    if (refs.some((ref) => ref.kind !== kind || ref.key !== key)) return undefined;
    const read = key === undefined ? '' : `.key(${quote(key)})`;
    if (kind === 'Secret') {
      const text = `existingSecret(${quote(name)})${read}`;
      if (refs.some((ref) => ref.name !== name) || text.length > 72) return undefined;
      this.functions.add('existingSecret');
      return new Expression(() => text);
    }
    const targets = scope.stages.map((at, index) => {
      const { namespace } = user.byStage.get(at)!.manifests[0].metadata;
      return this.#usable.get(`${at} ${idFor(kind, namespace, refs[index]!.name)}`);
    });
    const [target] = targets;
    // A key that some stage lacks is not among those that the Config's type knows.
    const isKnown =
      key === undefined ||
      [...(target?.byStage.values() ?? [])].every(({ props }) => getKey(props.data as Props, key) !== undefined);
    if (!target || !isKnown || targets.some((other) => other !== target)) return undefined;
    target.isUsed = true;
    return new Expression(() => target.variable + read);
  }
}
