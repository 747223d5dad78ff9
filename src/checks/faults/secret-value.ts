import { isPlainMap } from '../../base/data';
import { dataOf } from '../../k8s/config-data';
import { typeOf } from '../../k8s/manifest';
import {
  SETTING_LINE,
  flagAt,
  hasTokenForUser,
  isNamedSecret,
  isSample,
  isSecretField,
  secretIn,
} from '../../k8s/secrets';
import type { Manifest } from '../../k8s/types';
import { isApplication } from '../../kinds/argo';
import { CRD } from '../../kinds/extensions';
import { BUILD_CONFIG_TYPE } from '../../kinds/openshift-builds';
import { isFromChart } from '../../model/helm';
import type { BuiltInCheck, CheckMessage } from '../check';
import { describePath } from '../errors/walk/path';

const CONFIG_FILE = /\.(ya?ml|json|toml|ini|conf|tmpl)$/;
/** Files whose lines are settings, and no templates or scripts. */
const SETTINGS_FILE = /(?:^|\.)(?:env|properties|npmrc|ini|cnf)$|^\.env\./;
/** Anything in a configuration file that could be a credential, or a URL that serves as one. */
const MAY_BE_SECRET = /pass|pwd|secret|token|key|credential|auth|:\/\/|@/i;
/** A value that something else fills in: Argo CD's Vault plugin, a Vault webhook or a template's parameter. */
const REPLACED = /^(?:<.+>|\$\{\w+\}|\{\{.+\}\}|vault:\S+)$|<path:[^>]+>/;
/** Certificates, or a server's address with nothing else. */
const PUBLIC = /^\s*-----BEGIN CERTIFICATE-----|^[a-z+]+:\/\/[\w.-]+(?::\d+)?\/?$/;

/** Finds a secret in `dist/`. One that is only guessed from its name is a warning. No message shows the value. */
export const secretValue: BuiltInCheck = {
  id: 'secret-value',
  severity: 'error',
  stage({ model, stage, report }) {
    const declared = [
      ...stage.stacks.map(({ application }) => application),
      ...(stage.projects ?? []),
      stage.bootstrap,
    ];
    for (const manifest of [...model.manifests, ...declared]) {
      // A CRD's descriptions have examples.
      if (!manifest || typeOf(manifest) === CRD) continue;
      const { certain, likely, firstField } = new Search(manifest);
      const found = [...certain, ...likely];
      if (found.length === 0) continue;
      const field = found.length === 1 ? firstField : undefined;
      const problem = `${field?.problem ?? found.join(', ')}, and dist/ is committed; ${fixFor(manifest)}`;
      report(manifest, { path: field?.path, problem }, certain.size > 0 ? undefined : 'warning');
    }
  },
};

function fixFor(manifest: Manifest): string {
  if (isApplication(manifest)) return 'give the credentials to Argo CD instead';
  if (isFromChart(manifest))
    return 'keep it in a Secret made outside git, and name that in the values: most charts have one such as existingSecret';
  if (typeOf(manifest) === BUILD_CONFIG_TYPE)
    return 'keep it in a Secret made outside git, and give that to the build as a variable, a volume or its source secret';
  return 'keep it in a Secret made outside git, and read that with existingSecret()';
}

/** Looks at every text of an object. Each finding is a clause, such as `variable TOKEN looks like a secret`. */
class Search {
  readonly certain = new Set<string>();
  readonly likely = new Set<string>();
  firstField?: CheckMessage;
  readonly #path: (string | number)[] = [];

  constructor(private readonly manifest: Manifest) {
    this.#visitMap(manifest);
  }

  #visit(step: string | number, value: unknown): void {
    this.#path.push(step);
    if (typeof value === 'string') this.#visitText(value);
    else if (Array.isArray(value)) this.#visitList(value);
    else if (typeof value === 'object' && value !== null) this.#visitMap(value as Manifest);
    this.#path.pop();
  }

  #visitText(text: string): void {
    const field = this.#path.at(-1);
    const isGitToken = (field === 'repoURL' || field === 'uri') && hasTokenForUser(text);
    const secret = isGitToken ? { what: 'a URL with a token', isCertain: true } : secretIn(text);
    if (secret) this.#addField(`holds ${secret.what}`, secret.isCertain);
    // What kubeseal writes starts with the length of its key, in base64.
    else if (this.#path[1] === 'encryptedData' && /^A[Qg][A-Za-z\d+/]{100,}=*$/.test(text)) return;
    else if (typeof field === 'string' && this.#path[0] !== 'data' && isPassword(field, text))
      this.#addField('looks like a secret', false);
    // Only a build's webhook has a secret's value in a field of this name.
    else if (field === 'secret' && text && this.#path[1] === 'triggers' && typeOf(this.manifest) === BUILD_CONFIG_TYPE)
      this.#add('a webhook trigger holds its secret', !isSample(text));
  }

  #visitList(list: readonly unknown[]): void {
    const isCommand = this.#path.at(-1) === 'args' || this.#path.at(-1) === 'command';
    for (let at = 0; at < list.length; at++) {
      const flag = isCommand && flagAt(list, at);
      if (flag && isSecretField(...flag)) this.#add(`argument ${flag[0]} looks like a secret`, false);
      this.#visit(at, list[at]);
    }
  }

  #visitMap(map: Manifest): void {
    // Templates and operators' objects embed Secrets.
    const isSecret = map.kind === 'Secret' && map.apiVersion === 'v1' && isPlainMap(map.metadata as unknown);
    if (isSecret) this.#visitSecret(map);
    else if (map.kind === 'ConfigMap') this.#visitConfigMap(map);
    else if (typeof map.name === 'string' && isNamedSecret(map.name, map.value))
      this.#add(`variable ${map.name} looks like a secret`, false);
    for (const key in map) if (!isSecret || (key !== 'data' && key !== 'stringData')) this.#visit(key, map[key]);
  }

  #visitSecret(secret: Manifest): void {
    const keys = dataOf(secret).flatMap((data) =>
      Object.keys(data).filter((key) => {
        const value = String(data[key] ?? '');
        const text = data === secret.data ? Buffer.from(value, 'base64').toString() : value;
        return !isHarmless(this.manifest, key, REPLACED.test(value) ? value : text);
      }),
    );
    if (keys.length > 0) this.#add(`the value of ${keys.join(', ')} is written out`, true);
  }

  #visitConfigMap({ data }: Manifest): void {
    for (const [key, value] of Object.entries(isPlainMap(data) ? data : {})) {
      if (isNamedSecret(key, value)) this.#add(`key ${key} looks like a secret`, false);
      const isSuspect = SETTINGS_FILE.test(key) ? isNamedSecret : CONFIG_FILE.test(key) && isPassword;
      if (!isSuspect || typeof value !== 'string') continue;
      for (const [, , name, setting] of value.matchAll(SETTING_LINE)) {
        if (isSuspect(name!, setting)) this.#add(`${name} in key ${key} looks like a secret`, false);
      }
    }
  }

  #addField(problem: string, isCertain: boolean): void {
    this.firstField ??= { path: [...this.#path], problem };
    this.#add(`${describePath(this.manifest, this.#path)} ${problem}`, isCertain);
  }

  #add(clause: string, isCertain: boolean): void {
    (isCertain ? this.certain : this.likely).add(clause);
  }
}

/** Charts put a configuration file into a Secret also when it holds no credential. */
function isHarmless(owner: Manifest, key: string, text: string): boolean {
  if (secretIn(text)?.isCertain) return false;
  if (text.trim() === '' || REPLACED.test(text) || PUBLIC.test(text) || key.endsWith('.crt')) return true;
  return isFromChart(owner) && CONFIG_FILE.test(key) && !MAY_BE_SECRET.test(text);
}

/** Of any field or line of YAML, only a password is suspect, unless its value names a key such as `admin-password`. */
function isPassword(name: string, value: unknown): boolean {
  return /password$/i.test(name) && isNamedSecret(name, value) && !/password|^[{[|>*&!]/i.test(value as string);
}
