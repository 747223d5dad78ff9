import { mapsIn } from '../../base/data';
import { dataOf } from '../../k8s/config-data';
import { containersOf } from '../../k8s/pods';
import type { EnvVar, Manifest } from '../../k8s/types';
import { isFromChart } from '../../model/helm';
import type { BuiltInCheck, Report } from '../check';

const SECRET_NAME =
  /(^|[_.-])(pass(word|wd|phrase)?|secret|token|(api|secret|private|secret[_.-]access)[_.-]?key)$|password$/i;
const SETTING_NAME = /^-*(use|enable|allow|require|skip|disable|no|is|has|check)[_.-]|proxy[_.-]pass$/i;
/** A switch, a path, a URL, or a mark for something else to replace. */
const NO_SECRET = /^(true|false|yes|no|on|off|none|null|0|1|)$|^(\/|\.\/|\$|<|\{\{|ENC\[|vault:|arn:)|:\/\/|\$[({]/i;
const URL_PASSWORD = /:\/\/[^\s:/@"']{0,200}:([^\s/@"']{1,200})@/g;
const PLACEHOLDER = /\$[({A-Z]|\{|^<|^%[sv(]|^\*+$/;
const PRIVATE_KEY = /-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----(\s|\\n)+[\w+/]/;
const CONFIG_FILE = /\.(ya?ml|json|toml|ini|conf|tmpl)$/;
/** Anything in a configuration file that could be a credential, or a URL that serves as one. */
const MAY_BE_SECRET = /pass|pwd|secret|token|key|credential|auth|:\/\/|@/i;

const fixFor = (manifest: Manifest): string =>
  isFromChart(manifest)
    ? 'keep it in a Secret made outside git, and name that in the values: most charts have one such as existingSecret'
    : 'keep it in a Secret made outside git, and read that with existingSecret()';

/** dist/ is committed, so a secret in it is known to all who can read the repository. No message shows the value. */
export const secretValue: BuiltInCheck = {
  id: 'secret-value',
  severity: 'warning',
  types: ['Secret', 'ConfigMap', 'BuildConfig.build.openshift.io', 'Route.route.openshift.io'],
  object(manifest, { report }) {
    if (manifest.kind === 'Secret') return reportSecret(manifest, report);
    const inData = Object.entries(manifest.data ?? {}).map(([key, value]) => suspicion('key', key, value));
    reportAll(manifest, report, manifest.spec ? inOpenShiftSpec(manifest) : inData);
  },
  workload(manifest, { spec }, { report }) {
    const found: (string | undefined)[] = [];
    for (const { env, command, args } of containersOf(spec)) {
      for (const { name, value } of mapsIn(env)) found.push(suspicion('variable', name, value));
      for (const word of [command, args].flat()) {
        const [, flag = '', value = word] = (typeof word === 'string' && /^(--[\w.-]+)=(.*)$/s.exec(word)) || [];
        // A flag such as --tls-secret takes a Secret's name.
        found.push(suspicion(flag ? 'argument' : 'the command', flag.endsWith('secret') ? '' : flag, value));
      }
    }
    reportAll(manifest, report, found);
  },
};

function reportSecret(secret: Manifest, report: Report): void {
  const keys = dataOf(secret)
    .flatMap(Object.entries)
    // Argo CD's Vault plugin replaces `<path:...>`; certificates are public.
    .filter(([key, value]) => value && !/^<.+>$/.test(String(value)) && !key.endsWith('.crt'))
    .map(([key]) => key)
    .filter((key) => !isPlainConfig(secret, key));
  if (keys.length === 0) return;
  report(secret, `puts the value of ${keys.join(', ')} into dist/, which is committed; ${fixFor(secret)}`);
}

/** Charts put a configuration file into a Secret because it might hold a credential, also when it holds none. */
function isPlainConfig(secret: Manifest, key: string): boolean {
  if (!isFromChart(secret) || !CONFIG_FILE.test(key)) return false;
  return !MAY_BE_SECRET.test(secret.stringData?.[key] ?? Buffer.from(String(secret.data?.[key]), 'base64').toString());
}

function inOpenShiftSpec({ spec }: Manifest): (string | undefined)[] {
  const strategy = spec.strategy?.sourceStrategy ?? spec.strategy?.dockerStrategy;
  const webhooks = mapsIn<Record<string, { secret?: unknown } | undefined>>(spec.triggers).flatMap(Object.values);
  return [
    ...mapsIn<EnvVar>(strategy?.env).map(({ name, value }) => suspicion('variable', name, value)),
    suspicion('source.git.uri', '', spec.source?.git?.uri),
    suspicion('tls.key', '', spec.tls?.key),
    webhooks.some((webhook) => webhook?.secret) ? 'a webhook trigger holds its secret' : undefined,
  ];
}

function suspicion(what: string, name: string, value: unknown): string | undefined {
  const reason = typeof value === 'string' && reasonToSuspect(name, value);
  return reason ? `${name ? `${what} ${name}` : what} ${reason}` : undefined;
}

function reasonToSuspect(name: string, value: string): string | undefined {
  if (value.includes('PRIVATE KEY') && PRIVATE_KEY.test(value)) return 'holds a private key';
  if (value.includes('@') && [...value.matchAll(URL_PASSWORD)].some(([, password]) => !PLACEHOLDER.test(password!))) {
    return 'holds a URL with a password';
  }
  return SECRET_NAME.test(name) && !SETTING_NAME.test(name) && !NO_SECRET.test(value)
    ? 'looks like a secret'
    : undefined;
}

function reportAll(manifest: Manifest, report: Report, found: readonly (string | undefined)[]): void {
  const suspicions = found.filter(Boolean);
  if (suspicions.length > 0)
    report(manifest, `${[...new Set(suspicions)].join(', ')}, and dist/ is committed; ${fixFor(manifest)}`);
}
