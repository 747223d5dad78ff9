import { request } from './api';

/** How the OpenShift stand-in behaves in one namespace. Of each list, the first rule that matches applies. */
export interface Steering {
  imports?: {
    /** Part of the image's name. Without it, every import. */
    match?: string;
    seconds?: number;
    /** The import fails: with a recorded error, or with this text. */
    fail?: 'unknown-tag' | 'registry-down' | (string & {});
    /** The rule lapses after so many imports. */
    times?: number;
    /** What the name resolves to. Without it, a hash of the name. */
    digest?: string;
  }[];
  builds?: {
    /** Part of the Build's name, git ref or output tag. Without it, every build. */
    match?: string;
    pendingSeconds?: number;
    seconds?: number;
    /** `hang` runs until the Build is cancelled or the steering is replaced. `no-push` completes without an image. */
    result?: 'Complete' | 'Failed' | 'Error' | 'Cancelled' | 'hang' | 'no-push';
    message?: string;
    log?: string[];
    /** The first stream of the log is cut after so many lines. */
    dropLogAfter?: number;
    times?: number;
  }[];
  /** The builder ServiceAccount is missing until the namespace is this old. */
  builderAccountSeconds?: number;
  /** Requests that get a 503, by a regular expression over `METHOD path`. With `after`, they take effect first. */
  outages?: { match: string; times?: number; after?: boolean }[];
}

/** Replaces the steering of a namespace, which need not exist yet. */
export async function steer(namespace: string, steering: Steering) {
  const { status, body } = await request('PUT', `/apis/control.stand-in.test/v1/steerings/${namespace}`, steering);
  if (status !== 200) throw new Error(`The stand-in refused the steering: ${body.message ?? body}`);
}

/** The internal registry. */
export const REGISTRY = 'image-registry.openshift-image-registry.svc:5000';
