// Over HTTP a token may stand in the user's place; over SSH only a password is secret. A password may hold anything.
const CREDENTIALS = /(\bhttps?:\/\/)[^/?]*@|(:\/\/)[^/:@[]*:(?!\d+[/?]).*@/is;

/** The text without the user and password of the URL in it. */
export function withoutCredentials(text: string): string {
  return text.replace(CREDENTIALS, '$1$2');
}
