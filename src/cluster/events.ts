import type { FieldChange } from '../k8s/diff';
import type { Phase } from '../model/hooks';
import type { ObjectRef } from './objects';

// With a time added, these are the lines of `--format json`: their fields are public.

export interface WaveRef {
  readonly phase: Phase | 'Delete';
  readonly wave: number;
}

/** What an event is about. */
export interface Subject {
  readonly stack: string;
  readonly object: ObjectRef;
}

export type ObjectStatus =
  'created' | 'configured' | 'unchanged' | 'attached' | 'waiting' | 'ready' | 'failed' | 'deleted' | 'kept';

/** Why a pod does not start, or why it ended badly. */
export interface Problem {
  readonly reason:
    'image' | 'crash-loop' | 'root' | 'config' | 'unschedulable' | 'quota' | 'rejected' | 'volume' | 'probe' | 'exit';
  readonly message: string;
  readonly fix?: string;
  readonly pod?: string;
  readonly container?: string;
  readonly exitCode?: number;
  readonly lastLines?: readonly string[];
}

/** `ready` is the only state that passes. */
export type StackState =
  | 'ready'
  | 'no-application'
  | 'application-differs'
  | 'refused'
  | 'error'
  | 'uncommitted'
  | 'not-seen'
  | 'overtaken'
  | 'unknown-revision'
  | 'not-synced'
  | 'syncing'
  | 'waiting-for-stack'
  | 'failed'
  | 'hooks-not-run'
  | 'drifted'
  | 'unhealthy';

/** An object that a stack's state is due to. */
export interface ObjectCause {
  readonly object: ObjectRef;
  readonly message: string;
  readonly problems?: readonly Problem[];
}

/** What `status` finds of one stack. */
export interface StackStatus {
  readonly name: string;
  readonly application: string;
  readonly state: StackState;
  readonly message: string;
  readonly fix?: string;
  /** The commit that Argo CD compares the cluster with, and whether it has this checkout's content. */
  readonly revision?: string;
  readonly hasContent?: boolean;
  /** In Argo CD's words, and about `revision`. */
  readonly sync?: string;
  readonly health?: string;
  /** Where a sync is, or where it failed. */
  readonly wave?: WaveRef;
  readonly objects: readonly ObjectCause[];
  /** How the live Application differs from dist/. */
  readonly changes?: readonly FieldChange[];
}

export interface StartEvent {
  readonly type: 'start';
  readonly command: 'deploy' | 'destroy' | 'status';
  readonly stage: string;
  readonly context: string;
  readonly server: string;
  readonly dryRun: boolean;
  readonly stacks: readonly { readonly name: string; readonly waves: readonly WaveRef[] }[];
}

export interface ResultEvent {
  readonly type: 'result';
  readonly status: 'succeeded' | 'failed' | 'interrupted';
  readonly seconds: number;
  readonly message?: string;
  /** What goes on in the cluster without us. */
  readonly running: readonly (Subject & { readonly message: string })[];
  /** Of `status`, once it has looked. */
  readonly stacks?: readonly StackStatus[];
}

/** Lines come in batches, for speed. The JSON view gives each its own event. */
export interface LogEvent extends Subject {
  readonly type: 'log';
  readonly pod: string;
  readonly container: string;
  /** What tells these lines from all others on a screen. */
  readonly source: string;
  readonly lines: readonly string[];
}

export type RunEvent =
  | StartEvent
  | ResultEvent
  | LogEvent
  | { type: 'stack'; stack: string; status: 'succeeded' | 'failed' | 'skipped'; seconds: number; message?: string }
  | (WaveRef & { type: 'wave'; stack: string; status: 'started' | 'succeeded' | 'failed'; seconds?: number })
  | (Subject & { type: 'object'; status: ObjectStatus; message?: string })
  | (Subject & Problem & { type: 'problem' })
  | (Subject & { type: 'diff'; action: 'create' | 'update' | 'recreate' | 'run' | 'delete'; changes: FieldChange[] })
  | { type: 'state'; stack: string; state: StackState; message: string; fix?: string }
  | { type: 'warning'; message: string }
  | { type: 'dropped'; lines: number };

/** Where events go. */
export interface Reporter {
  emit(event: RunEvent): void;
  /** Resolves when there is room for more log lines, or when waiting for room has cost too much time. */
  room(): Promise<void>;
}

/** The seconds since a `performance.now()`, to a tenth. */
export const secondsSince = (start: number): number => Math.round((performance.now() - start) / 100) / 10;

export const waveRefOf = ({ phase, wave }: WaveRef): WaveRef => ({ phase, wave });
