// What `convert` is asked, and what it answers.
import type { ArgoCdRepository } from '../argocd/application';
import type { Platform } from '../assembly/assembly';
import type { ChartPin } from '../assembly/pins';
import type { Finding } from '../core/findings/findings';
import type { Difference } from './compare';
import type { Note } from './input';

export interface PinnedArchive {
  readonly key: string;
  readonly pin: ChartPin;
  readonly bytes: Buffer;
}

export interface ConvertRequest {
  /** Applications name their own stacks. */
  readonly stack?: string;
  readonly stages: readonly { name: string; path: string; namespace?: string }[];
  readonly out: string;
  /** Replaces the stacks' files. An app's main.ts is never replaced. */
  readonly force?: boolean;
  /** The name of the App in a new main.ts. Undefined if the project has an app, and so gets no main.ts. */
  readonly appName?: string;

  // The rest concerns Applications.
  /** The names of those to leave as they are. */
  readonly keep?: readonly string[];
  /** A path in the checkout of each of these repositories, by its URL. */
  readonly checkouts?: ReadonlyMap<string, string>;
  /** Where Argo CD will find the project. */
  readonly repository?: ArgoCdRepository;
  readonly kubernetesVersion?: string;
  readonly platform?: Platform;
  /** The path of the cluster's CRDs. */
  readonly crds?: string;
  readonly archiveOf: (key: string, version: string) => PinnedArchive;
}

export interface Conversion {
  readonly files: readonly string[];
  /** For the app that is there already; undefined if main.ts is among the files. */
  readonly linesToAdd?: string;
  /** Where stacks replace Applications: how many, and what the user does next. */
  readonly handOver?: { readonly summary: string; readonly steps: string };
  readonly notes: readonly Note[];

  /** What the compiler said against the code. Undefined if the project has no TypeScript. */
  readonly typeErrors?: string;
  /** What would fail a synth. */
  readonly errors: readonly Finding[];
  readonly stages: readonly { name: string; count: number; differences: readonly Difference[] }[];
}
