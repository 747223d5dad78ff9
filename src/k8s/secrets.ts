// What a secret looks like: to keep one out of dist/, and out of what we print.

/** What a message or a change shows in place of a secret value. */
export const HIDDEN = '(hidden)';

/** Names that end in `secret` and mean the value, where others mean a Secret. */
const OWN_SECRET = /(?:client|cookie|jwt|session)[_.-]?secret$/i;
const SECRET_NAME =
  /(^|[_.-])(pass(word|wd|phrase)?|secret|token|(api|secret|private|encryption|secret[_.-]access)[_.-]?key(_base)?)$|(password|requirepass|[_.-]pwd|(access|api|auth|bearer)token)$/i;
const SETTING_NAME = /^-*(use|enable|allow|require|skip|disable|no|is|has|check)[_.-]|proxy[_.-]pass$/i;
/** A switch, a path, a URL, or a mark for something else to replace. */
const NO_SECRET = /^(true|false|yes|no|on|off|none|null|0|1|)$|^(\/|\.\/|\$|<|\{\{|ENC\[|vault:|arn:)|:\/\/|\$[({]/i;
const PLACEHOLDER = /^[$<]|\$\(|\{|^%[sv(]|^%\w+%$|^__\w+__$|^\*+$|^\(hidden\)$/;
/** What documentation writes for a password, and what a careless user takes for one. */
const SAMPLE = /^(?:(?:my|your)?[_-]?(?:pass(?:word|wd)?|secret|token)|pwd|changeme|placeholder|example|x+)$/i;

// Each of these matches what leads up to a secret, and then the secret. The bounds keep a long text quick.

/** A password may hold `/` and `@`. So it does not start as a port does, and a digest's `@` does not end it. */
const URL_PASSWORD =
  /(:\/\/[^\s:/@"'[]{0,200}:)(?!(?:\d+|port)[/?#,;])([^\s"']{1,500}?)(?=@(?!sha\d+:)[^\s@/"']*(?:[\s/"']|$))/g;
const QUERY_PASSWORD = /((?<=\S)[?&](?:password|passwd|pwd)=)([^\s&"']+)/gi;
/** The address of Go's MySQL driver. */
const MYSQL_PASSWORD = /((?<![^\s"'=])[\w.-]{1,200}:)(?!\/\/)([^\s"']{1,500})(?=@tcp\()/g;
/** In a connection string, a JVM's option or a script. */
const ASSIGNED_PASSWORD = /((?:password|\bpwd|AccountKey)=["']?)([^\s;&"'`\\([]{4,200})(?![^\s;&"'])/gi;
const BEARER = /(\bBearer )([\w.~+/=-]{16,})/g;
const PRIVATE_KEY = /(-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:\s|\\n)+)([\w+/][^]*?)(?=-----END|$)/g;
/** The tokens of GitHub, GitLab, npm, Slack and Stripe say what they are. */
const TOKEN =
  /\b(gh[opsu]_|github_pat_|glpat-|npm_(?=[A-Za-z\d]{36})|xox[abp]-|[rs]k_live_|hooks\.slack\.com\/services\/)((?=[\w/-]*\d)[\w/-]{20,})/g;
/** Over HTTP, a token may stand in the user's place. Azure DevOps has the organization there, which its path repeats. */
const URL_TOKEN = /(\bhttps?:\/\/)([\w.~%-]{16,200})(?=@)(?!@[^\s/]{1,200}\/\2\/)/g;
const GIT_TOKEN = new RegExp(`${URL_TOKEN.source}(?=@(?:git|\\S{1,300}\\.git\\b))`, 'g');
/** Before an image's registry. Much else has this form, so it is only hidden, and never reported. */
const LOGIN = /((?<![^\s"'=])[\w.+$-]{1,200}:)(?!\/\/)([^\s"']{1,500})(?=@[a-z][\w.-]*(?::\d+)?\/)/g;

const FORMS: readonly (readonly [pattern: RegExp, what: string, isCertain: boolean])[] = [
  [PRIVATE_KEY, 'a private key', true],
  [TOKEN, 'an access token', true],
  [URL_PASSWORD, 'a URL with a password', true],
  [QUERY_PASSWORD, 'a URL with a password', true],
  [GIT_TOKEN, 'a URL with a token', true],
  [MYSQL_PASSWORD, 'an address with a password', true],
  [ASSIGNED_PASSWORD, 'what looks like a password', false],
  [BEARER, 'what looks like a token', false],
];

/** A PEM block in base64, as a kubeconfig holds its key. */
const ENCODED_PEM = /LS0tLS1CRUdJTi[\w+/=]{30,}/g;
/** The quick test that nearly all text fails. */
const MAY_HOLD_ONE = /@|PRIVATE KEY|LS0tLS1CRUdJTi|gh[opsu]_|_pat_|glpat-|npm_|xox|k_live_|hooks\.slack|Bearer |[dDy]=/;

export interface SecretInText {
  /** As in `a private key`. */
  readonly what: string;
  readonly isCertain: boolean;
}

export const isSample = (value: string): boolean => SAMPLE.test(value);

const isEncodedKey = (text: string): boolean => Buffer.from(text.slice(0, 60), 'base64').includes('PRIVATE KEY');

/** The secret that a text holds by its form, whatever its field is called. */
export function secretIn(text: string): SecretInText | undefined {
  if (!MAY_HOLD_ONE.test(text)) return undefined;
  if (text.match(ENCODED_PEM)?.some(isEncodedKey)) return { what: 'a private key', isCertain: true };
  let doubtful: SecretInText | undefined;
  for (const [pattern, what, isCertain] of FORMS) {
    const values = [...text.matchAll(pattern)].map(([, , value]) => value!).filter((value) => !PLACEHOLDER.test(value));
    if (isCertain && !values.every(isSample)) return { what, isCertain };
    if (values.some((value) => isCertain || !(NO_SECRET.test(value) || isSample(value))))
      doubtful ??= { what, isCertain: false };
  }
  return doubtful;
}

/** Whether a URL that is known to be git's has a token for its user. */
export const hasTokenForUser = (url: string): boolean => url.search(URL_TOKEN) >= 0;

/** Whether a value is probably a secret, by the name of its variable, flag or key. */
export function isNamedSecret(name: string, value: unknown): boolean {
  if (typeof value !== 'string' || !(SECRET_NAME.test(name) || OWN_SECRET.test(name))) return false;
  return !SETTING_NAME.test(name) && !NO_SECRET.test(value);
}

/** The same for a field or a flag, where `tlsSecret` or `secretKey` more often names a Secret or its key. */
export function isSecretField(name: string, value: unknown): boolean {
  return isNamedSecret(name, value) && (OWN_SECRET.test(name) || !/secret(?:key)?$/i.test(name));
}

/** The flag and the value of a word of a command, written as `--flag=value` or as `--flag value`. */
export function flagAt(words: readonly unknown[], at: number): [flag: string, value: string] | undefined {
  const [previous, word] = [words[at - 1], words[at]];
  if (typeof word !== 'string') return undefined;
  if (!word.startsWith('-'))
    return typeof previous === 'string' && /^--[\w.-]+$/.test(previous) ? [previous, word] : undefined;
  const [, flag, value] = /^(--[\w.-]+)=(.*)$/s.exec(word) ?? [];
  return flag ? [flag, value!] : undefined;
}

/** A line such as `NAME=value` or `name: value`: its start, the name and the value. */
export const SETTING_LINE =
  /^([ \t]*(?:export +)?["']?(?:\/\/[^\s=]*:)?([\w.-]+)["']?[ \t]*[:=][ \t]*["']?)([^\s"'].*)$/gm;

/** The text with all hidden that is a secret by its form. */
export function withoutSecrets(text: string): string {
  if (!MAY_HOLD_ONE.test(text)) return text;
  const hide = (whole: string, start: string, secret: string): string =>
    PLACEHOLDER.test(secret) ? whole : start + HIDDEN;
  return [...FORMS.map(([pattern]) => pattern), LOGIN, URL_TOKEN]
    .reduce((rest, pattern) => rest.replace(pattern, hide), text)
    .replace(ENCODED_PEM, (pem) => (isEncodedKey(pem) ? HIDDEN : pem));
}
