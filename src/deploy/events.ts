import type { FieldChange } from '../k8s/diff';
import type { ObjectRef } from './objects';

// With a time added, these are the lines of `--format json`: their fields are public.

export type Phase = 'PreSync' | 'Sync' | 'PostSync' | 'SyncFail' | 'PreDelete' | 'Delete' | 'PostDelete';

export interface WaveRef {
  readonly phase: Phase;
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

export interface StartEvent {
  readonly type: 'start';
  readonly command: 'deploy' | 'destroy';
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

export type DeployEvent =
  | StartEvent
  | ResultEvent
  | LogEvent
  | { type: 'stack'; stack: string; status: 'succeeded' | 'failed' | 'skipped'; seconds: number; message?: string }
  | (WaveRef & { type: 'wave'; stack: string; status: 'started' | 'succeeded' | 'failed'; seconds: number })
  | (Subject & { type: 'object'; status: ObjectStatus; message?: string })
  | (Subject & Problem & { type: 'problem' })
  | (Subject & { type: 'diff'; action: 'create' | 'update' | 'recreate' | 'run' | 'delete'; changes: FieldChange[] })
  | { type: 'warning'; message: string }
  | { type: 'dropped'; lines: number };

/** Where events go. */
export interface Reporter {
  emit(event: DeployEvent): void;
  /** Resolves when there is room for more log lines, or when waiting for room has cost too much time. */
  room(): Promise<void>;
}

/** The seconds since a `performance.now()`, to a tenth. */
export const secondsSince = (start: number): number => Math.round((performance.now() - start) / 100) / 10;
