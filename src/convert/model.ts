import { addTo, getKey } from '../k8s/data';
import { idFor, idOf, nameOf } from '../k8s/manifest';
import { type Shape, structOfKind } from '../k8s/schema';
import { Constants } from './constants';
import { derivedText } from './derived';
import { Variables, camelCase } from './identifiers';
import type { StageInput } from './input';
import { quote } from './literals';
import { matchUnits } from './match';
import { type Site, mergeValues } from './merge';
import { compact } from './pod-props';
import { Code } from './print';
import { Scope } from './scope';
import { fits, shapeAt } from './shapes';
import { sharedLabelKeys, withoutLabels } from './shared-labels';
import { SideFiles } from './side-files';
import { type Statement, isWorkload, statementsFor } from './statements';
import { type Patch, type Props, Ref } from './unit';
import { unitsOf } from './units';

/** One Stack class for all stages, ready to be printed. */
export class StackModel {
  readonly scope: Scope;
  readonly sideFiles: SideFiles;
  readonly constants: Constants;
  readonly statements: Statement[];
  readonly stackProps: unknown;
  /** Functions of the package that props call. */
  readonly functions = new Set<string>();
  readonly #hasOneWorkload: boolean;
  /** The statements that each set of stages has to itself. */
  readonly #peers = new Map<string, Statement[]>();
  readonly #objectNames: Set<string>[];
  /** The Configs and Claims that every stage has, by the stage's index and the object's `idOf`. */
  readonly #usable = new Map<string, Statement>();

  constructor(
    readonly name: string,
    readonly stages: readonly StageInput[],
  ) {
    this.scope = new Scope(stages.map((_, at) => at));
    this.sideFiles = new SideFiles(name);
    this.#objectNames = stages.map(({ manifests }) => new Set(manifests.map(nameOf)));
    const labels = sharedLabelKeys(stages);
    const groups = matchUnits(
      stages.map((stage) => ({
        ...stage,
        units: unitsOf(
          stage.manifests.map((m) => withoutLabels(m, labels)),
          stage,
        ),
      })),
    );
    const variables = new Variables();
    this.statements = statementsFor(groups, stages.length, variables);
    this.constants = new Constants(variables);
    for (const { units } of this.statements) this.constants.count(units.values().next().value!.props);
    this.#hasOneWorkload = this.statements.filter(isWorkload).length === 1;
    for (const statement of this.statements) addTo(this.#peers, `${[...statement.units.keys()]}`, statement);

    const existing = [...new Set(stages.flatMap(({ secrets }) => secrets))].map((secret) => `Secret/${secret}`);
    const own = stages.map(({ namespace, manifests: [first] }) => ({
      namespace,
      labels: compact(Object.fromEntries(labels.map((key) => [key, first!.metadata.labels![key]]))),
      existing: existing.length > 0 ? existing : undefined,
    }));
    this.stackProps = mergeValues(own, this.#site(this.scope, undefined));
    for (const statement of this.statements) this.#merge(statement);
    this.scope.settleNames();
  }

  #merge(statement: Statement): void {
    const { construct, id, units } = statement;
    let scope = this.scope;
    if (units.size < this.stages.length) {
      const only = [...units.keys()];
      const peers = this.#peers.get(`${only}`)!;
      const name = peers.length > 3 ? `${only.map((at) => this.stages[at]!.name).join(' and ')} extras` : id;
      ({ test: statement.condition, scope } = scope.only(only, [camelCase('with', name)], true));
    } else if (construct === 'Config' || construct === 'Claim') {
      for (const [at, { manifests }] of units) this.#usable.set(`${at} ${idOf(manifests[0])}`, statement);
    }

    const names = [...units.values()].map(({ manifests }) => nameOf(manifests[0]));
    const needsName = construct !== 'Resource' && names.some((name) => name !== id);
    let props = [...units.values()].map(({ props }, at): Props => (needsName ? { name: names[at], ...props } : props));
    if (construct === 'Config')
      props = this.sideFiles.moveOut(
        id,
        props,
        scope.stages.map((at) => this.stages[at]!.name),
      );
    statement.props = mergeValues(props, this.#site(scope, statement));

    const alike = new Map<string, [number, Patch][]>();
    for (const [at, { patches }] of units) {
      for (const patch of patches) addTo(alike, JSON.stringify([patch.target, patch.path]), [at, patch]);
    }
    for (const members of alike.values()) {
      const [, patch] = members[0]!;
      const field = String(patch.path.findLast((step) => typeof step === 'string'));
      const partial = members.length < units.size;
      const part = partial
        ? scope.only(
            members.map(([at]) => at),
            [camelCase('set', id, patch.target, field)],
          )
        : undefined;
      const site = { ...this.#site(part?.scope ?? scope, statement), construct: 'Resource' as const };
      const values = members.map(([, { value }]) => value);
      const shape = patch.path.reduce<Shape | undefined>(
        shapeAt,
        structOfKind(patch.object.apiVersion, patch.object.kind),
      );
      const isSame = values.every((value) => JSON.stringify(value) === JSON.stringify(values[0]));
      // The type of a claim template asks for an apiVersion and a kind, which the schema does not.
      const isTyped = patch.target !== '' && field !== 'volumeClaimTemplates' && isSame && fits(values[0], shape);
      statement.patches.push({
        ...patch,
        value: mergeValues(values, site, patch.path, [field]),
        isTyped,
        condition: part?.test,
      });
    }
  }

  #site(scope: Scope, statement: Statement | undefined): Site {
    const stages = scope.stages.map((at) => ({ ...this.stages[at]!, objects: this.#objectNames[at]! }));
    return {
      scope,
      construct: statement?.construct ?? 'Stack',
      prefix: statement?.id ?? 'stack',
      central: !statement || scope !== this.scope || (this.#hasOneWorkload && isWorkload(statement)),
      known: (values, path) => {
        if (values[0] instanceof Code) return values[0];
        if (values.every((value) => value instanceof Ref)) return this.#reference(values, scope, statement!);
        const constant = statement && this.constants.use(values, path);
        if (constant || !values.every((value) => typeof value === 'string')) return constant;
        return derivedText(values, stages, String(path.at(-1)), statement !== undefined);
      },
    };
  }

  #reference(refs: readonly Ref[], scope: Scope, user: Statement): Code | undefined {
    const [{ kind, name, key }] = refs as [Ref];
    if (refs.some((ref) => ref.kind !== kind || ref.key !== key)) return undefined;
    const read = key === undefined ? '' : `.key(${quote(key)})`;
    if (kind === 'Secret') {
      const text = `existingSecret(${quote(name)})${read}`;
      if (refs.some((ref) => ref.name !== name) || text.length > 72) return undefined;
      this.functions.add('existingSecret');
      return new Code(() => text);
    }
    const targets = scope.stages.map((at, index) => {
      const { namespace } = user.units.get(at)!.manifests[0].metadata;
      return this.#usable.get(`${at} ${idFor(kind, namespace, refs[index]!.name)}`);
    });
    const [target] = targets;
    // A key that some stage lacks is not among those that the Config's type knows.
    const isKnown =
      key === undefined ||
      [...(target?.units.values() ?? [])].every(({ props }) => getKey(props.data as Props, key) !== undefined);
    if (!target || !isKnown || targets.some((other) => other !== target)) return undefined;
    target.isUsed = true;
    return new Code(() => target.variable + read);
  }
}
