import { pathToFileURL } from 'node:url';
import { CLI, Project } from '../../support/project';
import { get, patch, request } from './api';
import { command } from './cluster';
import { deleteAfterAll, describeNamespace } from './namespaces';
import { until, UntilOptions } from './until';

/** Where Argo CD runs. It also serves Applications in openshift-gitops. */
export const ARGOCD = 'argocd';

export const REFRESH = 'argocd.argoproj.io/refresh';
const ASK_AGAIN_MS = 5000;

/** Any value but `hard` asks for a normal refresh. With a `resourceVersion`, only that version of the Application is asked. */
export function askForRefresh({ metadata: { namespace, name } }, resourceVersion?: string) {
  const metadata = { resourceVersion, annotations: { [REFRESH]: String(Date.now()) } };
  return request('PATCH', `/apis/argoproj.io/v1alpha1/namespaces/${namespace}/applications/${name}`, { metadata });
}

/**
 * Argo CD writes the result of its own patch into its cache, which can replace a newer version that has the annotation.
 * It then misses the request until the Application changes again. So this renews one that has waited.
 */
export async function isRefreshed(app) {
  const asked = app.metadata.annotations?.[REFRESH];
  if (Date.now() - Number(asked) > ASK_AGAIN_MS) await askForRefresh(app, app.metadata.resourceVersion);
  return !asked;
}

/** A user's repository that Argo CD can read, on the branch `main`. */
export class GitOpsProject extends Project {
  readonly url = pathToFileURL(this.dir).href;

  /** Runs `synth` or another command that writes dist/, and returns a commit of that. Other tests go on meanwhile. */
  async publish(name = 'synth', ...args: string[]) {
    await command(process.execPath)([CLI, name, ...args], { cwd: this.dir });
    return this.commit();
  }
}

/** One Argo CD Application. It is deleted when the test file ends, with its destination namespace. */
export class ArgoApp {
  constructor(
    readonly name: string,
    readonly namespace = ARGOCD,
  ) {
    deleteAfterAll(`/apis/argoproj.io/v1alpha1/namespaces/${namespace}/applications/${name}`);
  }

  async get() {
    const app = await get('Application', this.name, this.namespace);
    const destination = app?.spec.destination.namespace;
    if (destination && destination !== this.namespace) deleteAfterAll(`/api/v1/namespaces/${destination}`);
    return app;
  }

  /** Waits for a condition on the Application, and returns the Application. */
  until(what: string, condition: (app) => unknown, options?: UntilOptions) {
    const check = async () => {
      const app = await this.get();
      return app && condition(app) && app;
    };
    return until(`${this.name}: ${what}`, check, { explain: () => this.describe(), ...options });
  }

  /** Has Argo CD read the repository now. Otherwise it takes minutes to notice a commit. */
  async refresh() {
    await askForRefresh(await this.until('its creation', () => true));
    const check = async () => {
      const app = await this.get();
      return app && (await isRefreshed(app)) && app;
    };
    return until(`${this.name}: a refresh`, check, { explain: () => this.describe() });
  }

  /** Refreshes, waits until the sync of a commit has ended either way, and returns `status.operationState`. */
  async operation(commit: string, options?: UntilOptions) {
    await this.refresh();
    const isOver = (app) => hasEnded(app) && app.status.operationState.syncResult?.revision === commit;
    return (await this.until(`the sync of ${commit}`, isOver, options)).status.operationState;
  }

  /** Syncs by hand, hooks included, and returns `status.operationState` when that has ended either way. */
  async sync(options?: UntilOptions) {
    await this.refresh();
    const { spec } = await this.until('the running sync to end', (app) => !app.operation, options);
    const username = `test-${Date.now()}`;
    const operation = { initiatedBy: { username }, sync: { prune: true, syncOptions: spec.syncPolicy?.syncOptions } };
    await patch('Application', this.name, this.namespace, { operation, status: { operationState: null } });
    const isOver = (app) => hasEnded(app) && app.status.operationState.operation.initiatedBy.username === username;
    return (await this.until('a sync by hand', isOver, options)).status.operationState;
  }

  /** Refreshes, and waits until the Application is Synced, at a commit if one is given, with no sync running. */
  async synced(commit?: string, options?: UntilOptions) {
    await this.refresh();
    const isSynced = ({ operation, status }) =>
      !operation && status?.sync?.status === 'Synced' && (!commit || status.sync.revision === commit);
    return this.until('Synced', isSynced, options);
  }

  /** Its state in a few lines. */
  async describe() {
    const app = await this.get();
    if (!app) return 'There is no such Application.';
    const { sync, health, conditions = [], operationState: last, resources = [] } = app.status ?? {};
    return [
      `${sync?.status} at ${sync?.revision}, ${health?.status}`,
      `last sync: ${last?.phase} at ${last?.syncResult?.revision}: ${last?.message}`,
      ...conditions.map(({ type, message }) => `${type}: ${message}`),
      ...resources.filter(({ status }) => status === 'OutOfSync').map(({ kind, name }) => `OutOfSync: ${kind} ${name}`),
      await describeNamespace(app.spec.destination.namespace),
    ].join('\n');
  }
}

const hasEnded = (app) =>
  !app.operation && ['Succeeded', 'Failed', 'Error'].includes(app.status?.operationState?.phase);
