import { UserError } from '../user-error';

/**
 * The text of a file, without its byte order mark: UTF-8, or the UTF-16 that PowerShell's `>` writes.
 * Bytes that are neither are refused, since decoding them loosely would change the user's data.
 * The error's message names no file; callers put that in front.
 */
export function decodeText(bytes: Buffer): string {
  const encoding = encodingOf(bytes);
  let text: string;
  try {
    // Node built without full ICU has no big-endian decoder.
    const input = encoding === 'UTF-16BE' ? Buffer.from(bytes).swap16() : bytes;
    text = new TextDecoder(encoding === 'UTF-8' ? 'utf-8' : 'utf-16le', { fatal: true }).decode(input);
  } catch {
    throw new UserError(`is not valid ${encoding} text; save it as UTF-8`);
  }
  if (text.includes('\0')) {
    throw new UserError('is not text: it holds NUL bytes, as binary files and UTF-16 without a byte order mark do');
  }
  return text;
}

function encodingOf(bytes: Buffer): 'UTF-8' | 'UTF-16LE' | 'UTF-16BE' {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return 'UTF-16LE';
  if (bytes[0] === 0xfe && bytes[1] === 0xff) return 'UTF-16BE';
  return 'UTF-8';
}
