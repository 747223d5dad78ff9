import { UserError } from '../../base/errors';

const BYTE_ORDER_MARKS: Record<string, string> = { fffe: 'UTF-16LE', feff: 'UTF-16BE' };

/**
 * The text of a file, without its byte order mark: UTF-8, or the UTF-16 that PowerShell's `>` writes.
 * The error's message names no file; callers put that in front.
 */
export function decodeText(bytes: Buffer): string {
  // The packages that read the mark themselves (whatwg-encoding, @exodus/bytes) silently replace invalid bytes.
  const encoding = BYTE_ORDER_MARKS[bytes.toString('hex', 0, 2)] ?? 'UTF-8';
  let text: string;
  try {
    text = new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw new UserError(`is not valid ${encoding} text; save it as UTF-8`);
  }
  if (text.includes('\0')) {
    throw new UserError('is not text: it holds NUL bytes, as binary files and UTF-16 without a byte order mark do');
  }
  return text;
}
