// What a secret looks like: to keep one out of dist/, and out of what we print.

/** What a message or a change shows in place of a secret value. */
export const HIDDEN = '(hidden)';

const SECRET_NAME =
  /(^|[_.-])(pass(word|wd|phrase)?|secret|token|(api|secret|private|secret[_.-]access)[_.-]?key)$|(password|authtoken)$/i;
const SETTING_NAME = /^-*(use|enable|allow|require|skip|disable|no|is|has|check)[_.-]|proxy[_.-]pass$/i;
/** A switch, a path, a URL, or a mark for something else to replace. */
const NO_SECRET = /^(true|false|yes|no|on|off|none|null|0|1|)$|^(\/|\.\/|\$|<|\{\{|ENC\[|vault:|arn:)|:\/\/|\$[({]/i;
const PLACEHOLDER = /\$[({A-Z]|\{|^<|^%[sv(]|^\*+$/;
/** What documentation writes for a password, and what a careless user takes for one. */
const SAMPLE = /^(?:(?:my|your)?[_-]?(?:pass(?:word|wd)?|secret|token)|pwd|changeme|placeholder|example|x+)$/i;

/** In a URL. A password may hold an `@`, so the last one ends it. */
const URL_PASSWORD = /(:\/\/[^\s:/@"']{0,200}:)([^\s/"']{1,500})(?=@)/g;
/** With no scheme: before an image's registry, or in the address of Go's MySQL driver. */
const BARE_PASSWORD = /((?<![^\s"'=])[\w.+$-]{1,200}:)(?!\/\/)([^\s"']{1,500})(?=@(?:tcp\(|[a-z][\w.-]*(?::\d+)?\/))/g;
/** Over HTTP, a token may stand in the user's place. */
const URL_TOKEN = /(\bhttps?:\/\/)([\w.~%-]{16,})(?=@)/g;
const PRIVATE_KEY = /(-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:\s|\\n)+)([\w+/][^]*?)(?=\s*-----END|$)/g;
/** A PEM block in base64, as a kubeconfig holds its key. */
const ENCODED_PEM = /LS0tLS1CRUdJTi[\w+/=]{30,}/g;
/** The tokens of GitHub, GitLab, npm, Slack and Stripe say what they are. */
const TOKEN =
  /\b(gh[opsu]_|github_pat_|glpat-|npm_(?=[A-Za-z\d]{36})|xox[abp]-|[rs]k_live_|hooks\.slack\.com\/services\/)((?=[\w/-]*\d)[\w/-]{20,})/g;
/** The quick test that nearly all text fails. */
const MAY_HOLD_ONE = /@|PRIVATE KEY|LS0tLS1CRUdJTi|gh[opsu]_|_pat_|glpat-|npm_|xox|k_live_|hooks\.slack/;

export interface SecretInText {
  /** As in `a private key`. */
  readonly what: string;
  readonly isCertain: boolean;
}

export const isPlaceholder = (value: string): boolean => PLACEHOLDER.test(value);
export const isSample = (value: string): boolean => SAMPLE.test(value);

const isEncodedKey = (text: string): boolean => Buffer.from(text.slice(0, 60), 'base64').includes('PRIVATE KEY');

/** The secret that a text holds by its form, whatever its field is called. */
export function secretIn(text: string): SecretInText | undefined {
  if (!MAY_HOLD_ONE.test(text)) return undefined;
  if (text.match(PRIVATE_KEY) || text.match(ENCODED_PEM)?.some(isEncodedKey))
    return { what: 'a private key', isCertain: true };
  if (text.match(TOKEN)) return { what: 'an access token', isCertain: true };
  for (const [what, pattern] of [
    ['a URL', URL_PASSWORD],
    ['an address', BARE_PASSWORD],
  ] as const) {
    const passwords = [...text.matchAll(pattern)].flatMap(([, , password]) =>
      isPlaceholder(password!) ? [] : password!,
    );
    if (passwords.length > 0) return { what: `${what} with a password`, isCertain: !passwords.every(isSample) };
  }
  return undefined;
}

/** Whether a git URL has a token for its user. Azure DevOps has the organization there, which its path repeats. */
export function hasTokenForUser(url: string): boolean {
  return [...url.matchAll(URL_TOKEN)].some(([, , user]) => !url.includes(`/${user}/`));
}

/** Whether a value is probably a secret, by the name of its variable, flag or key. */
export function isNamedSecret(name: string, value: unknown): boolean {
  return typeof value === 'string' && SECRET_NAME.test(name) && !SETTING_NAME.test(name) && !NO_SECRET.test(value);
}

/** The same for a field or a flag, where `tlsSecret` or `secretKey` more often names a Secret or its key. */
export function isSecretField(name: string, value: unknown): boolean {
  return isNamedSecret(name, value) && !/secret(?:key)?$/i.test(name);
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
    isPlaceholder(secret) ? whole : start + HIDDEN;
  return [PRIVATE_KEY, TOKEN, URL_PASSWORD, BARE_PASSWORD, URL_TOKEN]
    .reduce((rest, pattern) => rest.replace(pattern, hide), text)
    .replace(ENCODED_PEM, (pem) => (isEncodedKey(pem) ? HIDDEN : pem));
}
