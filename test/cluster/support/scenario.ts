import { DEFAULT_HOOK_IMAGES } from '../../../src/hooks/settings';
import { Project } from '../../support/project';
import { ArgoApp, GitOpsProject, fetchService, hookLog, kubectl, list, logs, unique, until } from '.';
import { CURL_IMAGE, KUBECTL_IMAGE, TOOLS_IMAGE, addImages } from '.';

/** Nothing can be pulled, so the default image's name gets one with the same programs. */
export const addOcImage = () => addImages([DEFAULT_HOOK_IMAGES.oc], TOOLS_IMAGE);

/** The same for the other two, which have no bash, and no user that Pod Security would accept. */
export async function addWaitImages() {
  await addImages([DEFAULT_HOOK_IMAGES.kubectl], KUBECTL_IMAGE);
  await addImages([DEFAULT_HOOK_IMAGES.shell], CURL_IMAGE);
}

/**
 * A GitOps repository with one stage of a unique name. `stacks` is its code: it runs in the repository's own process,
 * so it may use only its arguments, which are the package, the stage and the values given to `commit`.
 */
export class Scenario {
  readonly stage = unique('t');
  readonly project = new GitOpsProject();
  readonly #apps = new Map<string, ArgoApp>();
  #values = {};

  constructor(
    readonly platform,
    stacks,
  ) {
    const stage = { platform, argoCd: { retries: 0 } };
    this.project.write({
      'main.js': `
        const sdk = require('cdk8s-stages');
        const app = new sdk.App({ argoCd: { repoUrl: ${JSON.stringify(this.project.url)} } });
        (${stacks})(sdk, new sdk.EnvStage(app, '${this.stage}', ${JSON.stringify(stage)}), require('./values.json'));
        app.synth();`,
      'values.json': '{}',
    });
    this.project.commit();
  }

  namespace(stack) {
    return `${stack}-${this.stage}`;
  }

  app(stack) {
    const home = this.platform === 'openshift' ? 'openshift-gitops' : 'argocd';
    if (!this.#apps.has(stack)) this.#apps.set(stack, new ArgoApp(this.namespace(stack), home));
    return this.#apps.get(stack);
  }

  /** A repository that the project's git finds under this URL. */
  source(url, branch) {
    const source = new Project();
    source.commit();
    source.git('checkout', '-q', '-b', branch);
    this.project.git('config', `url.${source.dir}.insteadOf`, url);
    return source;
  }

  /** Changes some values, runs `pin` if asked or else `synth`, and commits. */
  commit(values = {}, { pin = false } = {}) {
    Object.assign(this.#values, values);
    this.project.write({ 'values.json': JSON.stringify(this.#values) });
    return pin ? this.project.publish('pin', this.stage) : this.project.publish();
  }

  /** Hands the stage's Applications to Argo CD. */
  install() {
    return kubectl(['apply', '-f', this.project.path('dist/applications', this.stage)]);
  }

  /** Waits for the commit's sync, which must succeed and leave no difference. */
  async succeeds(stack, commit) {
    const app = this.app(stack);
    const { phase } = await app.operation(commit, { seconds: 400 });
    if (phase !== 'Succeeded') throw await this.#surprise(stack);
    await app.synced(commit);
  }

  /** Waits for the commit's sync, which must fail, and returns a hook's log. */
  async fails(stack, commit, hook) {
    const { phase, syncResult } = await this.app(stack).operation(commit, { seconds: 400 });
    const failed = syncResult.resources.filter(({ hookPhase }) => hookPhase === 'Failed').map(({ name }) => name);
    if (phase !== 'Failed' || !failed.some((name) => name.startsWith(hook))) throw await this.#surprise(stack);
    await this.app(stack).until('OutOfSync', ({ status }) => status.sync.status === 'OutOfSync');
    return this.log(stack, hook);
  }

  async #surprise(stack) {
    return new Error(`${await this.app(stack).describe()}\n${await logs(this.namespace(stack), 'job-name')}`);
  }

  log(stack, hook) {
    return hookLog(this.namespace(stack), hook);
  }

  /** Waits until a hook's log holds the text. */
  says(stack, hook, text) {
    const explain = async () => `${await this.app(stack).describe()}\n${await this.log(stack, hook)}`;
    return until(`${hook} to say ${text}`, async () => (await this.log(stack, hook)).includes(text), { explain });
  }

  /** The pods of a workload that are not being deleted. */
  async pods(stack, name) {
    const pods = await list('Pod', this.namespace(stack), `app.kubernetes.io/name=${name}`);
    return pods.filter(({ metadata }) => !metadata.deletionTimestamp);
  }

  /** Waits until a WebApp answers from a built image, and that image's record of its build matches. */
  serves(stack, name, expected) {
    const check = async () => {
      const answer = await fetchService(name, this.namespace(stack));
      expect(typeof answer === 'string' ? JSON.parse(answer) : answer).toMatchObject(expected);
      expect(await this.pods(stack, name)).toHaveLength(1);
      return true;
    };
    return until(`${name} to serve`, check, { explain: () => this.app(stack).describe() });
  }
}

/** Timestamps have whole seconds. */
export const expectInOrder = (...times) => {
  expect(times.filter((time) => !Date.parse(time))).toEqual([]);
  expect(times).toEqual([...times].sort());
};
