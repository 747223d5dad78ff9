// What sets a preview's stage apart from others: where it lies in git, and that it may touch nothing but its own.
import type { IConstruct } from 'constructs';
import { firstIdOf } from '../assembly/assembly';
import { compareText } from '../base/data';
import { matchesGlob } from '../base/glob';
import { meantPin } from '../base/text';
import { nameOf, titleOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import { isNamespace } from '../kinds/core';
import { isSkipped, phasesOf } from '../model/hooks';
import { kindsOf } from '../model/stage-kinds';
import type { Problem } from './problems';
import type { Rendered, RenderedStage } from './render';
import { Stack, type StackArgoCdOptions } from './stack';

/** What a `Previews` decides for its stage, whatever that stage's class or its stacks say. */
export interface PreviewSettings {
  /** Where the preview's own dist/ lies within the App's, on the branch. */
  readonly folder: string;
  /** The name of the Application that follows the branch. */
  readonly broughtBy: string;
  readonly argoCd: StackArgoCdOptions;
  /** The name of the stage whose pins it has. */
  readonly pinsFrom: string;
  /** Tags by repository, and commits by build, which count over those. */
  readonly versions: Readonly<Record<string, string>>;
}

/** A `Previews`, as its App knows it. */
export interface PreviewSource extends IConstruct {
  readonly name: string;
  /** Set once its stage is being made. */
  readonly _settings?: PreviewSettings;
  /** The Application that follows the branch. None if the props are wrong. */
  _application(): Manifest | undefined;
  /** Makes the stage of one preview. */
  _start(stage: string, versions: Readonly<Record<string, string>>): void;
}

/** The namespaces that a preview may use, and that go with it. */
export const namespacePatterns = (stage: string): string[] => [stage, `*-${stage}`];
const isOwn = (namespace: string | undefined, stage: string): boolean =>
  namespacePatterns(stage).some((pattern) => matchesGlob(pattern, namespace ?? ''));

/** What a preview would take from other stages or previews, and delete when it goes. */
export function previewFaults(stage: RenderedStage, sources: Rendered['sources']): Problem[] {
  const { name, construct } = stage;
  const [problems, kinds] = [[] as Problem[], kindsOf(stage)];
  const fail = (source: IConstruct, message: string, check = 'preview'): void =>
    void problems.push({ severity: 'error', check, source, message });
  const outside = (namespace: string): string =>
    namespace.length + name.length >= 63
      ? `the namespace ${namespace} has no room for the stage's name; give the preview a shorter id`
      : `the namespace ${namespace} is not the preview's own; end its name with the stage's, as in \`${namespace}-\${stage.name}\``;

  const { images, builds } = construct._describe();
  const used = [...images, ...builds.map(({ key }) => key)];
  for (const [pin, version] of Object.entries(construct._preview!.versions)) {
    const meant = meantPin(pin, used);
    const known = used.length > 0 ? `it has ${used.join(', ')}` : 'its code never calls stage.image()';
    if (!used.includes(pin))
      fail(construct, `the preview uses no image ${pin}; ${meant ? `did you mean ${meant}?` : known}`);
    else if (!images.includes(pin) && builds.find(({ key }) => key === pin)!.runs?.commit !== version)
      fail(construct, `${pin} is a build; give it a commit's full hash, and leave a branch or tag in its source.ref`);
  }
  for (const other of construct.app.node.findAll()) {
    if (
      Stack._is(other) &&
      other.stage !== construct &&
      (isOwn(other.namespace, name) || firstIdOf(other.stage) === name)
    )
      fail(
        other,
        `the preview ${name} would share this stack's names, and delete it when it goes; give the preview another id`,
      );
  }
  for (const { construct: stack, namespace, manifests, application } of stage.stacks) {
    if (!isOwn(namespace, name)) fail(stack, outside(namespace));
    if (application && application.spec?.project !== construct._preview!.argoCd.project)
      fail(stack, "a patch takes its Application out of the preview's project; leave that patch out of previews");
    for (const manifest of manifests.filter((one) => !isSkipped(one))) {
      const [source, title] = [sources.get(manifest)!, titleOf(manifest)];
      const home = isNamespace(manifest) ? nameOf(manifest) : manifest.metadata.namespace;
      if (home === undefined)
        fail(source, `${title} is cluster-wide, so all previews would share it; keep it in a stage that stays`);
      else if (home !== namespace && !isOwn(home, name)) fail(source, `${title}: ${outside(home)}`);
      // Argo CD reads such a hook from git, which no longer has the preview by then.
      if (phasesOf(manifest).some((phase) => phase.endsWith('Delete')))
        fail(
          source,
          `${title} is a delete hook, with which the preview could not be removed; leave it out of previews`,
        );
      for (const { host, path = '' } of kinds.kindOf(manifest).addresses?.(manifest) ?? []) {
        if (`${host}${path}`.includes(name)) continue;
        const what = `${title} serves ${host || 'every host'}, and may take the traffic of another stage`;
        fail(
          source,
          `${what}; put the stage's name in the host, as in \`\${stage.name}.example.com\``,
          'host-conflict',
        );
      }
    }
  }
  return problems;
}

export function hostsServedBy(stage: RenderedStage): string[] {
  const kinds = kindsOf(stage);
  const addresses = stage.stacks.flatMap(({ manifests }) =>
    manifests.flatMap((manifest) => kinds.kindOf(manifest).addresses?.(manifest) ?? []),
  );
  return [...new Set(addresses.flatMap(({ host }) => host || []))].sort(compareText);
}
