import { canonicalJson } from '../base/data';
import type { FieldChange } from '../k8s/diff';
import { typeOf } from '../k8s/manifest';
import { accountNameOf } from '../k8s/pods';
import type { Manifest } from '../k8s/types';
import { isCustom } from '../kinds';
import type { Kinds } from '../kinds/kind';
import { type KeyedList, isDistinct, keyedListsOf, sharedKeysOf } from '../kinds/merge-keys';
import { podsOf } from '../kinds/pods';
import type { Update } from '../kinds/updates';
import { SYNC_OPTIONS, applyModeOf } from '../model/applications';
import type { Danger } from './report';
import type { StackState } from './states';

// Changes that the API server accepts, but after which the live object is not what the manifest says.

type Mishap = Pick<Danger, 'message' | 'fix'>;

const withOption = (option: string): string => `give it the annotation ${SYNC_OPTIONS}: ${option} for this merge`;

/** `before` is the stack that last applied the object. */
export function misapplied(update: Update, before: StackState, after: StackState): Mishap[] {
  const { before: old, after: now } = update.source;
  const { kinds } = after.stage;
  const { replace, serverSide } = applyModeOf(now, after.application, old);
  if (replace) return [];
  const mishaps = stayingAccount(old, now, kinds);
  // deploy always applies server-side.
  if (!after.application) return mishaps;
  const wasServerSide = applyModeOf(old, before.application).serverSide;
  if (serverSide)
    return [...mishaps, ...(wasServerSide ? [] : changedChoice(update)), ...stayingRollingUpdate(old, now)];

  const kept = Object.keys(old.stringData ?? {}).filter((key) => !(key in { ...now.stringData, ...now.data }));
  if (kept.length > 0 && !isCustom(typeOf(now))) {
    mishaps.push({
      message: `a client-side apply would not remove ${kept.join(', ')}, which was in stringData`,
      fix: withOption('Replace=true'),
    });
  }
  if (wasServerSide) {
    const removed = update.fields.find((field) => !('after' in field) && !field.path.includes(SYNC_OPTIONS));
    const message = `it is no longer applied server-side, and a first client-side apply removes nothing, so ${removed?.path} would stay`;
    if (removed) return [...mishaps, { message, fix: withOption('ServerSideApply=true') }];
  }
  const [was, is] = [keyedListsOf(old, kinds), keyedListsOf(now, kinds)];
  const confused = [...was, ...is].find((list) => {
    const itemsIn = (lists: KeyedList[], value: unknown): string =>
      canonicalJson(lists.find(({ title }) => title === list.title)?.items.filter((item) => item[list.key] === value));
    return sharedKeysOf(list).some((value) => itemsIn(was, value) !== itemsIn(is, value));
  });
  if (!confused) return mishaps;
  const message = `two of its ${confused.title} have one ${confused.key}, so a client-side apply may lose either`;
  return [
    ...mishaps,
    { message, fix: withOption([...was, ...is].every(isDistinct) ? 'ServerSideApply=true' : 'Replace=true') },
  ];
}

/** The server keeps a pod's account in two fields, and fills in each from the other. An earlier dist/ has only one. */
function stayingAccount(old: Manifest, now: Manifest, kinds: Kinds): Mishap[] {
  const [was, is] = [old, now].map((manifest) => podsOf(manifest, kinds)?.spec);
  if (!was || !is || isCustom(typeOf(now)) || is.serviceAccountName || !was.serviceAccountName === !was.serviceAccount)
    return [];
  const message = `its pods would go on running as ${accountNameOf(was)}`;
  return accountNameOf(was) === 'default'
    ? []
    : [{ message, fix: "give them the account 'default', or remove theirs in a later merge" }];
}

/** Maps that may hold only one of several fields. */
const CHOICE =
  /^(.*(?:Probe|\.preStop|\.postStart|\.valueFrom|\.(?:env|volumes)\[[^\]]+\]|\.(?:updateS|s)trategy))\.(\w+)$/;

/** A first server-side apply removes what a client-side one wrote only after the server has accepted both together. */
function changedChoice({ fields }: Update): Mishap[] {
  const choiceOf = ({ path }: FieldChange): string | undefined => CHOICE.exec(path)?.[1];
  const removed = fields.filter((field) => !('after' in field) && !/(?:Seconds|Threshold)$/.test(field.path));
  const added = new Set(fields.filter((field) => !('before' in field)).map(choiceOf));
  const choice = removed.map(choiceOf).find((path) => path && added.has(path));
  const message = `it is applied server-side for the first time, so ${choice} would have its old and new form at once, which is refused`;
  return choice ? [{ message, fix: 'change that in a merge of its own' }] : [];
}

/** No apply owns the server's default `rollingUpdate`, and only a client-side one removes it with the strategy. */
function stayingRollingUpdate(old: Manifest, now: Manifest): Mishap[] {
  const [was, is] = [old.spec?.strategy, now.spec?.strategy];
  if (is?.type !== 'Recreate' || was?.type === 'Recreate' || was?.rollingUpdate || isCustom(typeOf(now))) return [];
  const message = 'Recreate would stand beside the rollingUpdate that the server filled in, which is refused';
  return [{ message, fix: withOption('Replace=true') }];
}
