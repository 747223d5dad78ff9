import type { IConstruct } from 'constructs';
import { canonicalJson, compareText } from '../base/data';
import { UserError } from '../base/errors';
import { transitionsOf } from '../checks/errors/custom/transitions';
import { type CrdEntry, crdEntryOf } from '../k8s/crd';
import { nameOf, typeOf } from '../k8s/manifest';
import { readManifests } from '../k8s/read/read';
import type { Manifest } from '../k8s/types';
import { CRD } from '../kinds/extensions';
import type { StackDraft } from './draft';
import { problem } from './problems';

/** The CRDs in the App's `crds`, in the order of their types. What is wrong with them is reported. */
export function readCrds(app: IConstruct, locations: readonly string[] | undefined): CrdEntry[] {
  const found = new Map<string, { entry: CrdEntry; location: string }>();
  for (const location of [locations ?? []].flat()) {
    try {
      for (const crd of crdsAt(location)) {
        const entry = crdEntryOf(crd);
        const first = found.get(entry.type);
        if (first && canonicalJson(first.entry.crd!.spec) !== canonicalJson(crd.spec)) {
          const places = first.location === location ? location : `${first.location} and ${location}`;
          throw new UserError(`there are two different CRDs of ${entry.type} in ${places}; keep the cluster's one`);
        }
        found.set(entry.type, { entry, location });
      }
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      problem(app, `crds: ${error.message}`);
    }
  }
  return [...found.values()].map(({ entry }) => entry).sort((a, b) => compareText(a.type, b.type));
}

/** Those of the App's `crds` that a stage has objects of, with what dist/index.json records for `plan`. */
export function crdsUsedBy(stacks: readonly StackDraft[]): CrdEntry[] {
  const kinds = stacks[0]?.kinds;
  if (!kinds?.installed.length) return [];
  const types = new Set(stacks.flatMap(({ manifests }) => manifests.map(typeOf)));
  return kinds.installed
    .filter(({ type }) => types.has(type) && !kinds.crdOf(type))
    .map((entry) => ({ ...entry, transitions: transitionsOf(entry.crd!) }));
}

/** An operator's release file has other objects beside its CRDs, which are passed over. */
export function crdsAt(location: unknown): Manifest[] {
  if (typeof location !== 'string' || location === '') {
    throw new UserError("an entry is no path; give files or folders, as in ['crds']");
  }
  const crds = readManifests(location).objects.flatMap(({ manifest }) => (typeOf(manifest) === CRD ? manifest : []));
  const save = 'save the output of "kubectl get crd NAME -o yaml" there';
  if (crds.length === 0) throw new UserError(`${location} holds no CustomResourceDefinition; ${save}`);
  const broken = crds.find(({ spec }) => !spec?.group || !spec.names?.kind || !Array.isArray(spec.versions));
  if (broken)
    throw new UserError(`the CRD ${nameOf(broken)} in ${location} lacks its group, kind or versions; ${save}`);
  return crds;
}
