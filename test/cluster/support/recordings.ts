import * as fs from 'node:fs';
import * as path from 'node:path';
import { SHARED } from '../../support/optional';

export const RECORDINGS = path.join(SHARED, 'facts/openshift-responses');
const read = (file) => fs.readFileSync(path.join(RECORDINGS, file), 'utf8');

const VOLATILE = ['uid', 'resourceVersion', 'managedFields', 'kubectl.kubernetes.io/last-applied-configuration'];
const RECORDED_NAMESPACES = /(?<="namespace":"|svc:5000\/|in namespace |"shop-(?=web))(shop|site|dev|pair|web)\b/g;

/** An object without what differs from run to run. */
export function comparable(object) {
  const text = JSON.stringify(object, (key, value) => {
    if (VOLATILE.includes(key)) return undefined;
    if (key === 'duration') return typeof value;
    return /^\d{4}-\d\d-\d\dT[\d:]+Z$/.test(typeof value === 'string' ? value : '') ? 'a time' : value;
  });
  return JSON.parse(text.replaceAll(/"annotations":\{\},|,"annotations":\{\}/g, ''));
}

/** A recorded object, moved to a namespace. */
export function recorded(name: string, namespace: string) {
  const text = JSON.stringify(JSON.parse(read(`${name}.json`)));
  return comparable(JSON.parse(text.replace(RECORDED_NAMESPACES, namespace)));
}

/** What a transcript shows for the command that follows a line, or is that line. */
export function transcript(file: string, line: string) {
  const lines = read(`${file}.txt`).split('\n');
  if (!lines.includes(line)) throw new Error(`${file}.txt has no line ${line}`);
  const rest = lines.slice(lines.indexOf(line) + 1).filter((each) => !/^[$#] /.test(each));
  const end = rest.findIndex((each) => each.startsWith('[exit '));
  return { output: rest.slice(0, end).join('\n').trim(), status: Number(/\d+/.exec(rest[end])[0]) };
}
