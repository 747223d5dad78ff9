import { isPlainMap } from '../../base/data';
import { sizeBound } from '../../k8s/size';
import type { Manifest } from '../../k8s/types';
import type { BuiltInCheck } from '../check';
import type { Problem } from './walk/rule';

const KIB = 1024;
const MAX_ANNOTATIONS = 256 * KIB;
const MAX_DATA = 1024 * KIB;
/** What etcd takes in one request, unless it was told otherwise. */
const MAX_OBJECT = 1536 * KIB;

/** Refuses data over 1 MiB, annotations over 256 KiB, or an object over 1.5 MiB. */
export const tooLarge: BuiltInCheck = {
  id: 'too-large',
  severity: 'error',
  object(manifest, { report }) {
    const problem = sizeProblem(manifest);
    if (problem) report(manifest, problem);
  },
};

function sizeProblem(manifest: Manifest): Problem {
  if (sizeBound(manifest) < MAX_ANNOTATIONS) return false;
  const { apiVersion, kind, metadata, data, binaryData, stringData } = manifest;
  const annotations = bytesIn(metadata.annotations, 'utf8') + Object.keys(metadata.annotations ?? {}).join('').length;
  if (annotations > MAX_ANNOTATIONS) return over('its annotations take', annotations, MAX_ANNOTATIONS, 'shorten them');

  if (apiVersion !== 'v1' || (kind !== 'ConfigMap' && kind !== 'Secret')) {
    if (sizeBound(manifest) <= MAX_OBJECT) return undefined;
    return over('it takes', Buffer.byteLength(JSON.stringify(manifest)), MAX_OBJECT, 'split it up');
  }
  const [text, encoded] = kind === 'Secret' ? [stringData, data] : [data, binaryData];
  const bytes = bytesIn(text, 'utf8') + bytesIn(encoded, 'base64');
  return over('its data take', bytes, MAX_DATA, 'split them up, or put them in an image or on a volume');
}

function bytesIn(map: unknown, encoding: BufferEncoding): number {
  let bytes = 0;
  if (!isPlainMap(map)) return bytes;
  for (const value of Object.values(map)) {
    if (typeof value !== 'string') continue;
    bytes += encoding === 'base64' ? Buffer.from(value, encoding).length : Buffer.byteLength(value);
  }
  return bytes;
}

function over(subject: string, bytes: number, limit: number, fix: string): Problem {
  return bytes > limit && `${subject} ${Math.ceil(bytes / KIB)} KiB, and the limit is ${limit / KIB} KiB; ${fix}`;
}
