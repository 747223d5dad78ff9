// Over HTTP a token may stand in the user's place. Over SSH only a password is secret. A password may hold a slash.
const CREDENTIALS = /(\bhttps?:\/\/)[^/\s]*@|(\b[a-z][a-z\d+.-]*:\/\/)[^/:@\s[]*:(?!\d+\/)\S*@/gi;

/** The text with the user and password taken out of its URLs. */
export function withoutCredentials(text: string): string {
  return text.replace(CREDENTIALS, '$1$2');
}
