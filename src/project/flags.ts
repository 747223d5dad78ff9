// Flags are pins that the code reads. Each may make a stage use images, charts and flags that it did not use before.
import type { Pins } from '../assembly/pins';
import { type StageAnswer, flagKey } from '../assembly/request';
import { getKey, setKey } from '../base/data';
import { UserError } from '../base/errors';
import { meantPin } from '../base/text';
import type { PinChange } from './pin';

export const isFlagKey = (key: string): boolean => key.startsWith(flagKey(''));

/** Reads `NAME=true` and `NAME=false` arguments. */
export function parseFlags(args: readonly string[]): Map<string, boolean> {
  const flags = new Map<string, boolean>();
  for (const arg of args) {
    const [, name, value] = /^([^=]+)=(true|false)$/.exec(arg) ?? [];
    if (!name) {
      const order = arg.includes('=') ? '; if it is an image, put it before --flag' : '';
      throw new UserError(`--flag has "${arg}"; write ${arg.split('=')[0] || 'NAME'}=true or =false${order}`);
    }
    if (String(flags.get(name) ?? value) !== value) throw new UserError(`flag ${name} is given two values; keep one`);
    flags.set(name, value === 'true');
  }
  return flags;
}

export function refuseUnknownFlags({ name: stage, flags = [] }: StageAnswer, names: Iterable<string>): void {
  const faults = [...names]
    .filter((name) => !flags.includes(name))
    .map((name) => {
      const meant = meantPin(name, flags);
      const known = flags.length > 0 ? `it has ${flags.join(', ')}` : 'its code never calls stage.flag()';
      return `stage ${stage} reads no flag ${name}; ${meant ? `did you mean ${meant}?` : known}`;
    });
  if (faults.length > 0) throw new UserError(faults.join('\n'));
}

/** Only flags that are on are written, so that a file without any keeps its earlier format. */
export function setFlag({ flags }: Pins, name: string, value: boolean): PinChange {
  const from = String(getKey(flags, name) ?? false);
  if (value) setKey(flags, name, true);
  else delete flags[name];
  return { name: flagKey(name), from, to: String(value) };
}

/** Drops the flags that the stage's code no longer reads. */
export function dropUnusedFlags({ flags = [] }: StageAnswer, pins: Pins): PinChange[] {
  const unused = Object.keys(pins.flags).filter((name) => !flags.includes(name));
  return unused.map((name) => ({ ...setFlag(pins, name, false), to: undefined }));
}
