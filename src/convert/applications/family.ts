// A stage's Applications, and those that they sync in turn.
import * as path from 'node:path';
import { canonicalJson } from '../../base/data';
import { UserError } from '../../base/errors';
import { idOf, nameOf, titleOf } from '../../k8s/manifest';
import type { ReadObject } from '../../k8s/read/parse';
import type { Manifest } from '../../k8s/types';
import { isApplication } from '../../kinds/argo';
import { isLive, removeServerFields } from '../server-fields';
import { type Contents, contentsOf } from './contents';
import type { Surroundings } from './helm-source';
import { Unknowable } from './unknowable';

export interface Member extends ReadObject {
  /** The other Applications that sync this one. */
  readonly parents: Member[];
  contents?: Contents;
  /** Why it stays as it is, in words that follow "since". */
  whyKept?: string;
}

export class Family {
  /** Mistakes in the input, each with its Application. */
  readonly faults: string[] = [];
  readonly warnings: string[] = [];
  /** What was given, and no Application syncs. An exported Application is not among it: its values may be secret. */
  readonly loose: readonly ReadObject[];
  readonly #members = new Map<string, Member>();

  /** @param keep The names of the Applications to leave as they are. */
  constructor(given: readonly ReadObject[], keep: readonly string[], around: Surroundings) {
    const synced = new Set<string>();
    const inFiles = given.filter(({ manifest }) => !(isApplication(manifest) && isLive(manifest)));
    for (const object of given) this.#add(object);
    // The loop reaches the members that it adds.
    for (const member of this.#members.values()) {
      if (keep.includes(nameOf(member.manifest))) member.whyKept = '--keep names it';
      else this.#read(member, around);
      for (const object of member.contents?.objects ?? []) {
        const child = this.#add(object);
        if (child === member) continue;
        child?.parents.push(member);
        synced.add(idOf(object.manifest)).add(path.resolve(object.place));
      }
      for (const manifest of member.contents?.releases.flatMap(({ manifests }) => manifests) ?? []) {
        const child = this.#members.get(idOf(manifest));
        if (child) child.whyKept ??= `the chart of ${titleOf(member.manifest)} makes it`;
        synced.add(idOf(manifest));
      }
    }
    this.loose = inFiles.filter(
      ({ manifest, place }) => !synced.has(idOf(manifest)) && !synced.has(path.resolve(place)),
    );
  }

  get members(): Member[] {
    return [...this.#members.values()];
  }

  /** Whether the object is an Application that a stack replaces. An app of apps that stays would undo that. */
  isConverted(manifest: Manifest): boolean {
    const member = this.#members.get(idOf(manifest));
    return member !== undefined && [...lineOf(member)].every(({ whyKept }) => !whyKept);
  }

  /** Those that sync an Application which a stack replaces, each before its own children. */
  get parents(): Member[] {
    return this.members
      .filter(({ contents }) => contents?.objects.some(({ manifest }) => this.isConverted(manifest)))
      .sort((a, b) => lineOf(a).size - lineOf(b).size);
  }

  #add(object: ReadObject): Member | undefined {
    const { manifest, place } = object;
    if (!isApplication(manifest)) return undefined;
    removeServerFields(manifest);
    const known = this.#members.get(idOf(manifest));
    if (!known) this.#members.set(idOf(manifest), { ...object, parents: [] });
    else if (canonicalJson(known.manifest.spec) !== canonicalJson(manifest.spec)) {
      this.warnings.push(`${titleOf(manifest)} at ${place} differs from that at ${known.place}, which counts`);
    }
    return this.#members.get(idOf(manifest));
  }

  #read(member: Member, around: Surroundings): void {
    try {
      member.contents = contentsOf(member.manifest, around);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      member.whyKept = error.message;
      if (error instanceof Unknowable) return;
      const fix = `to leave it as it is, add --keep ${nameOf(member.manifest)}`;
      this.faults.push(`${member.place}: ${titleOf(member.manifest)}: ${error.message}; ${fix}`);
    }
  }
}

/** The member and all its ancestors. */
function lineOf(member: Member): Set<Member> {
  const line = new Set([member]);
  for (const { parents } of line) for (const parent of parents) line.add(parent);
  return line;
}
