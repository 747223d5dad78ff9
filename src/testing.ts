import { TASK_NAME, lastingNameOf } from './assembly/annotations';
import { UserError } from './base/errors';
import { App } from './core/app';
import { EnvStage, type EnvStageProps } from './core/env-stage';
import { pathOf } from './core/origin';
import { Stack } from './core/stack';
import { annotationOf, titleOf } from './k8s/manifest';
import type { Manifest } from './k8s/types';

/** An empty stack `test`, in a stage `test` of an App of its own. */
export function testStack(stageProps: EnvStageProps = {}): Stack {
  return new Stack(new EnvStage(new App(), 'test', stageProps), 'test');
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
