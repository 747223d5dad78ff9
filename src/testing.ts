import { TASK_NAME, lastingNameOf } from './assembly/annotations';
import { type Pins, noPins } from './assembly/pins';
import { UserError } from './base/errors';
import { App, type AppProps } from './core/app';
import { EnvStage, type EnvStageProps } from './core/env-stage';
import { pathOf } from './core/origin';
import { Stack } from './core/stack';
import { annotationOf, titleOf } from './k8s/manifest';
import type { Manifest } from './k8s/types';

/** What `testStack` takes beside a stage's props. */
export interface TestOptions {
  /**
   * The props of the App, such as `kinds`, `transforms` or `argoCd`.
   * @default none
   */
  readonly app?: AppProps;
  /**
   * The tag or digest that `stage.image()` gives each repository, and the flags, in place of a pins file.
   * @default those of `pins/test.json`
   */
  readonly pins?: {
    readonly images?: Readonly<Record<string, string>>;
    readonly flags?: Readonly<Record<string, boolean>>;
  };
}

/** An empty stack `test`, in a stage `test` of an App of its own. */
export function testStack(props?: EnvStageProps & TestOptions): Stack;
/** The same, in a `stage` of your own class, with that class's props. */
export function testStack<Props>(
  props: NoInfer<Props> & TestOptions & { readonly stage: new (scope: App, id: string, props: Props) => EnvStage },
): Stack;
export function testStack({
  app,
  pins,
  stage: Stage = EnvStage,
  ...props
}: TestOptions & { stage?: new (scope: App, id: string, props: object) => EnvStage } = {}): Stack {
  const root = new App(app);
  if (pins) root._pinsOf = (): Pins => ({ ...noPins(), images: { ...pins.images }, flags: { ...pins.flags } });
  return new Stack(new Stage(root, 'test', props), 'test');
}

/** One final object of a stack. A Job whose name gains a suffix is found by its construct's name. */
export function manifestOf(stack: Stack, kind: string, name: string): Manifest {
  const manifests = stack.toJson();
  const found = manifests.filter(
    (manifest) =>
      manifest.kind === kind &&
      [manifest.metadata.name, lastingNameOf(manifest), annotationOf(manifest, TASK_NAME)].includes(name),
  );
  if (found.length === 1) return found[0]!;
  const cause = found.length > 1 ? `${found.length} of them; pick one from its toJson()` : '';
  throw new UserError(
    `${kind} ${name}: ${pathOf(stack)} has ${cause || `no such object, but ${manifests.map(titleOf).join(', ') || 'none'}`}`,
  );
}
