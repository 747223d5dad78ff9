// What an Application syncs.
import * as path from 'node:path';
import { canonicalJson } from '../../base/data';
import { UserError } from '../../base/errors';
import { copy } from '../../core/values';
import { diffManifests } from '../../k8s/diff';
import { idOf, titleOf } from '../../k8s/manifest';
import { statOf } from '../../k8s/read/file';
import type { Reading } from '../../k8s/read/parse';
import type { Application, ApplicationSource, Manifest } from '../../k8s/types';
import { isApplication } from '../../kinds/argo';
import { podsOf } from '../../kinds/pods';
import { namespacedTest } from '../../model/move';
import { sourcesOf } from '../../model/projects';
import { OUTSIDE_STAGES } from '../../model/stage-kinds';
import { typed } from '../workload-spec';
import { joined, readDirectory } from './directory-source';
import { type HelmRelease, type Surroundings, isRemoteChart, readHelmSource } from './helm-source';
import { kustomizationIn, readKustomization } from './kustomize-source';
import { Unknowable } from './unknowable';

/** Each object is in the namespace that Argo CD puts it in. */
export interface Contents extends Reading {
  /** Without its nulls. */
  readonly application: Application;
  readonly releases: readonly HelmRelease[];
}

/** It throws an `Unknowable` where only Argo CD could tell. */
export function contentsOf(manifest: Manifest, around: Surroundings): Contents {
  const application = validated(manifest);
  const parts = sourcesOf(application).map((source) => readSource(source, application, around));
  const releases = parts.filter((part) => 'props' in part);
  const { objects, warnings } = joined(parts.filter((part) => 'objects' in part));
  const all = [...objects.map(({ manifest }) => manifest), ...releases.flatMap(({ manifests }) => manifests)];
  if (all.length === 0) throw new Unknowable('its source holds no object');
  const filled = all.find((object) => /<path:[^>]+#/.test(canonicalJson(object)));
  if (filled) throw new Unknowable(`${titleOf(filled)} has a placeholder for Argo CD's Vault plugin`);

  const { namespace } = application.spec.destination;
  for (const object of all.filter(namespacedTest(all))) {
    if (!(object.metadata.namespace ||= namespace)) {
      throw new Unknowable(`neither it nor ${titleOf(object)} names a namespace`);
    }
  }
  // Of two objects with one name, Argo CD takes the later.
  const last = new Map(objects.map((object) => [idOf(object.manifest), object]));
  const own = objects.filter((object) => !object.manifest.metadata.name || last.get(idOf(object.manifest)) === object);
  return { application, objects: own, warnings, releases };
}

function validated(manifest: Manifest): Application {
  const known = typed<Application>(manifest);
  if (!known?.metadata.name) throw new Unknowable('it lacks a name, a project or a destination');
  const [odd] = diffManifests(copy(manifest, true), copy(known, true));
  if (odd) throw new Unknowable(`${odd.path} is unknown or malformed`);
  if (known.spec.sourceHydrator) throw new Unknowable("Argo CD's hydrator writes its manifests");
  if (Object.keys(known.metadata.annotations ?? {}).some((key) => key.startsWith('argocd-image-updater.'))) {
    throw new Unknowable('the Image Updater edits its source');
  }
  return known;
}

function readSource(source: ApplicationSource, application: Application, around: Surroundings): Reading | HelmRelease {
  if (source.plugin) throw new Unknowable('a plugin makes its objects');
  if (isRemoteChart(source)) return unlessAppOfApps(readHelmSource(source, application, around));
  if (source.ref && !source.path) return joined([]);

  const dir = around.checkouts.pathOf(source, source.path ?? '');
  if (!statOf(dir)?.isDirectory()) {
    around.checkouts.requireCurrent(source, (file) => file.startsWith(path.resolve(dir) + path.sep));
    throw new UserError(`its path ${dir} is no folder`);
  }
  const has = (name: string): boolean => statOf(path.join(dir, name)) !== undefined;
  const overrides = ['.argocd-source.yaml', `.argocd-source-${application.metadata.name}.yaml`].find(has);
  if (overrides) throw new Unknowable(`${path.join(dir, overrides)} overrides its source`);
  // Argo CD takes an empty map of settings for none.
  const named = (['helm', 'kustomize', 'directory'] as const).find((tool) => saysSomething(source[tool]));
  const tool = named ?? (kustomizationIn(dir) ? 'kustomize' : has('Chart.yaml') ? 'helm' : 'directory');
  if (tool === 'helm') return unlessAppOfApps(readHelmSource(source, application, around));
  return (tool === 'kustomize' ? readKustomization : readDirectory)(source, dir, around.checkouts);
}

function saysSomething(value: unknown): boolean {
  return typeof value === 'object' ? Object.values(value ?? {}).some(saysSomething) : Boolean(value);
}

/** A chart that writes Applications and runs nothing gives way to its objects, so that those can become stacks. */
function unlessAppOfApps(release: HelmRelease): Reading | HelmRelease {
  const { manifests, props } = release;
  if (!manifests.some(isApplication) || manifests.some((manifest) => podsOf(manifest, OUTSIDE_STAGES))) return release;
  return { objects: manifests.map((manifest) => ({ manifest, place: `${props.chart} (as rendered)` })), warnings: [] };
}
