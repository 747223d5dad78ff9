import { type ApiObject, Chart } from 'cdk8s';
import type { Construct, IConstruct } from 'constructs';
import type { ArgoCdOptions } from '../argocd/application';
import { firstIdOf } from '../assembly/assembly';
import { fitName, isDnsLabel } from '../k8s/names';
import type { Application, Manifest } from '../k8s/types';
import { EnvStage, checkFolderName } from './env-stage';
import { EXISTING } from './existing';
import { foreignName } from './foreign-names';
import { checkProps } from './known-props';
import { recordOrigin } from './origin';
import { problem } from './problems';
import { refuse, requireScope } from './refusal';
import { constructIdFor, recordRename } from './renames';
import { copy } from './values';

/** How Argo CD syncs one stack. */
export interface StackArgoCdOptions extends Omit<ArgoCdOptions, 'appOfAppsProject'> {
  /**
   * The Application's name.
   * @default `<stack>-<stage>`
   */
  readonly name?: string;
}

/** The props of a `Stack`. */
export interface StackProps {
  /**
   * The stack's first id, if you rename it. Its namespace, Application and folder keep that id, so that its live
   * objects stay as they are. Keep the prop for good.
   * @default it has not been renamed
   */
  readonly movedFrom?: string;
  /**
   * The namespace of the stack's objects.
   * @default the stage's, or else `<stack>-<stage>`
   */
  readonly namespace?: string;
  /**
   * Labels for every object, over the stage's. They reach no selector, pod or claim template.
   * @default the stage's
   */
  readonly labels?: Readonly<Record<string, string>>;
  /**
   * Stacks of the same stage whose newest workloads must be ready before anything of this one is applied.
   * @default none
   */
  readonly dependsOn?: readonly Stack[];
  /**
   * How Argo CD syncs this stack.
   * @default as the stage says
   */
  readonly argoCd?: StackArgoCdOptions;
  /**
   * Objects that something else puts in the namespace, such as `'ServiceAccount/vault'`.
   * @default the stage's
   */
  readonly existing?: readonly `${string}/${string}`[];
}

const STACK = Symbol.for('cdk8s-stages.Stack');

/**
 * One folder in dist/, one Argo CD Application, and the scope of a prune.
 *
 * It names an unnamed cdk8s object after its id, in lower case with dashes. If the id is only the object's kind, the name
 * is that of the construct that holds it. A cdk8s-plus binding is named after its role and subjects.
 */
export class Stack extends Chart {
  /** The stack that a construct is in. Called on a subclass, it gives that subclass, or throws. */
  static override of<T extends Stack>(this: abstract new (...args: never[]) => T, construct: IConstruct): T;
  /** The stack that a construct is in. */
  static override of(construct: IConstruct): Stack;
  static override of(this: unknown, construct: IConstruct): Stack {
    return requireScope(construct, Stack._find(construct), Stack, this, 'put it in one');
  }

  /** @internal */
  static _find(construct: IConstruct | undefined): Stack | undefined {
    return !construct || Stack._is(construct) ? construct : Stack._find(construct.node.scope);
  }

  /** @internal */
  static _is(construct: object): construct is Stack {
    return STACK in construct;
  }

  /** Passes only a Stack, where Chart's own test would pass any Chart as any subclass. */
  static override [Symbol.hasInstance](candidate: unknown): candidate is Stack {
    if (typeof candidate !== 'object' || candidate === null) return false;
    return this === Stack ? STACK in candidate : Object.prototype.isPrototypeOf.call(this.prototype, candidate);
  }

  /** The stack's id. */
  readonly name: string;
  /** @internal */
  readonly movedFrom?: string;
  /** The stage that the stack is in. */
  readonly stage: EnvStage;
  /** The namespace of the stack's objects. */
  declare readonly namespace: string;
  /** @internal */
  readonly _argoCd: StackArgoCdOptions;
  /** @internal */
  readonly _applicationPatches: ((application: Application) => void)[] = [];

  constructor(scope: Construct, id: string, props: StackProps = {}) {
    const stage = EnvStage._find(scope);
    if (!stage || Stack._find(scope)) {
      refuse(`the stack ${id} must be in an EnvStage and in no other stack: new Stack(stage, '${id}')`);
    }
    const given = props.namespace ?? stage._props.namespace;
    const labels = { ...stage._props.labels, ...copy(props.labels) };
    const namespace = given ?? fitName(`${props.movedFrom ?? id}-${firstIdOf(stage)}`);
    super(scope, constructIdFor(scope, id, props.movedFrom), { namespace, labels });
    recordOrigin(this);
    this.movedFrom = recordRename(this, id, props.movedFrom);
    checkProps(this, 'Stack', props, new.target !== Stack);
    this.name = id;
    this.stage = stage;
    this._argoCd = { ...stage._props.argoCd, ...copy(props.argoCd), ...stage._preview?.argoCd };

    checkFolderName(this, 'stack', id);
    if (given !== undefined && !isDnsLabel(given)) {
      problem(this, `the namespace "${given}" must be up to 63 lower-case letters, digits and dashes`);
    }
    for (const object of [...(stage._props.existing ?? []), ...(props.existing ?? [])]) {
      if (/^[A-Z]\w*\/.+$/.test(object)) this.node.addMetadata(EXISTING, object);
      else problem(this, `existing has "${object}"; write the kind and the name, like 'Secret/regcred'`);
    }
    dependOn(this, props.dependsOn);
  }

  /** @internal */
  get [STACK](): true {
    return true;
  }

  /** Edits the stack's Application in wire format. */
  patchApplication(edit: (application: Application) => void): this {
    this._applicationPatches.push(edit);
    return this;
  }

  /** Names a cdk8s object that has no name by its id, so that moving it in the stack does not rename it. */
  override generateObjectName(apiObject: ApiObject): string {
    recordOrigin(apiObject);
    return foreignName(apiObject, this);
  }

  /** The stack's final objects. It throws on a mistake in props; `App.render` runs the checks too. */
  override toJson(): Manifest[] {
    return this.stage.app._manifestsOf(this);
  }
}

/** The namespace of a construct's Chart or, since a Chart within a Stack may have none, of its Stack. */
export function namespaceOf(construct: IConstruct): string | undefined {
  return Chart.of(construct).namespace ?? Stack._find(construct)?.namespace;
}

export function dependOn(construct: IConstruct, dependencies: readonly unknown[] | null | undefined): void {
  if (dependencies && !Array.isArray(dependencies)) return problem(construct, 'dependsOn is no list; put it in [ ]');
  for (const dependency of dependencies ?? []) {
    if (typeof dependency === 'object' && dependency && Symbol.for('@aws-cdk/core.DependableTrait') in dependency) {
      construct.node.addDependency(dependency);
    } else {
      const what = typeof dependency === 'string' ? `"${dependency}"` : String(dependency);
      problem(construct, `dependsOn holds ${what}; give it the construct itself, made before this one`);
    }
  }
}
