import * as fs from 'node:fs';
import * as path from 'node:path';
import { BUILT_IMAGE, isSyncSupport } from '../assembly/annotations';
import { firstIdOf, manifestsPath } from '../assembly/assembly';
import { fileNames, formatManifest } from '../assembly/files';
import type { StackAnswer } from '../assembly/request';
import { hashOf, mapsIn } from '../base/data';
import { annotationOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import type { Kinds } from '../kinds/kind';
import { podsOf } from '../kinds/pods';
import { kindsOf } from '../model/stage-kinds';
import type { App } from './app';
import type { EnvStage } from './env-stage';
import type { Rendered, RenderedStack, RenderedStage } from './render';

/** Which pins each stack uses. `stage.image()` does not know who calls it, so this looks at the rendered objects. */
export function describeStacks(app: App, { stages, sources }: Rendered): Map<EnvStage, StackAnswer[]> {
  return new Map(
    stages.map((stage) => {
      const [pins, kinds] = [pinsByImage(stage, sources), kindsOf(stage)];
      const answers = stage.stacks.map((stack) => ({
        name: stack.name,
        pins: pinsIn(stack.manifests, pins),
        sidecars: sidecarsIn(stack.manifests, pins, kinds),
        content: hashOf([stack.application, stack.manifests.filter((manifest) => !isSyncSupport(manifest))], 32),
        isPublished: isPublished(stack, path.join(app.outdir, manifestsPath(firstIdOf(stage), firstIdOf(stack)))),
      }));
      return [stage.construct, answers];
    }),
  );
}

/** For the full name of each pinned or built image, the name of its pin. */
function pinsByImage({ construct, stacks }: RenderedStage, sources: Rendered['sources']): Map<string, string> {
  const pins = new Map(construct._images);
  for (const stack of stacks) {
    for (const hook of stack.manifests) {
      const image = annotationOf(hook, BUILT_IMAGE);
      const build = sources.get(hook)?.node.scope as { name?: string } | undefined;
      if (image) pins.set(image, `${firstIdOf(stack)}/${build?.name}`);
    }
  }
  return pins;
}

function sidecarsIn(manifests: readonly Manifest[], pins: ReadonlyMap<string, string>, kinds: Kinds): string[] {
  const specs = manifests.flatMap((manifest) => podsOf(manifest, kinds)?.spec ?? []);
  const mains = pinsIn(
    specs.map(({ containers }) => mapsIn(containers)[0]?.image),
    pins,
  );
  return pinsIn(specs, pins).filter((pin) => !mains.includes(pin));
}

function pinsIn(values: readonly unknown[], pins: ReadonlyMap<string, string>): string[] {
  const text = JSON.stringify(values).replace(/\\./g, ' ');
  const used = [...new Set(text.match(/[\w.:@/-]+/g))].flatMap((word) => {
    // A mirror's address may stand before the image.
    const endings = word.split('/').map((_, start, parts) => parts.slice(start).join('/'));
    return endings.map((image) => pins.get(image)).find(Boolean) ?? [];
  });
  return [...new Set(used)];
}

function isPublished({ manifests, stubs = [], namespace }: RenderedStack, folder: string): boolean {
  return [...fileNames([...manifests, ...stubs], namespace)].every(([manifest, name]) => {
    const file = path.join(folder, name);
    return fs.existsSync(file) && fs.readFileSync(file, 'utf8').replaceAll('\r\n', '\n') === formatManifest(manifest);
  });
}
