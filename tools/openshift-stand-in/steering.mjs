// What tests have asked of each namespace. test/cluster/support/openshift.ts describes the fields.
import { EventEmitter, once } from 'node:events';
import { Status, SUCCESS } from './status.mjs';

const FIELDS = {
  imports: ['match', 'times', 'seconds', 'fail', 'digest'],
  builds: ['match', 'times', 'pendingSeconds', 'seconds', 'result', 'message', 'log', 'dropLogAfter'],
  outages: ['match', 'times', 'after'],
};
const steerings = new Map();
const changes = new EventEmitter().setMaxListeners(0);

export const steeringOf = (namespace) => steerings.get(namespace) ?? {};

export function steer({ name: namespace, body }) {
  const { builderAccountSeconds, ...lists } = body;
  for (const [list, rules] of Object.entries(lists)) {
    const unknown = FIELDS[list] ? rules.flatMap(Object.keys).find((key) => !FIELDS[list].includes(key)) : list;
    if (unknown) throw new Status(400, 'BadRequest', `unknown field "${unknown}"`);
  }
  steerings.set(namespace, body);
  changes.emit(`steer ${namespace}`);
  return SUCCESS;
}

/** The first rule of a list whose `match` passes the test. Taking it uses up one of its `times`. */
export function takeRule(namespace, list, test) {
  const rule = steeringOf(namespace)[list]?.find(({ match = '', times }) => times !== 0 && test(match));
  if (rule?.times) rule.times--;
  return rule;
}

/** Waits so many seconds and gives true, or gives false as soon as the namespace is steered anew. */
export async function undisturbed(namespace, seconds) {
  const timer = new AbortController();
  setTimeout(() => timer.abort(), seconds * 1000);
  return once(changes, `steer ${namespace}`, { signal: timer.signal }).then(
    () => false,
    () => true,
  );
}
