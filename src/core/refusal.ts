import { Chart } from 'cdk8s';
import type { IConstruct } from 'constructs';
import { UserError } from '../base/errors';
import { firstUserLine, trace } from './origin';

/** A test or a tool can catch what we throw. If nobody does, the user sees this text and no stack trace. */
export function showIfUncaught(error: UserError, text: string): void {
  const show = (thrown: unknown): void => {
    if (thrown !== error) throw thrown;
    process.stderr.write(`${text}\n`);
    process.exitCode = 1;
  };
  process.once('uncaughtException', show);
  setImmediate(() => process.off('uncaughtException', show)).unref();
}

/** Ends the app for a construct that has no place in the tree, and so could carry no finding. */
export function refuse(message: string): never {
  const error = new UserError(message);
  const line = firstUserLine(trace().stack ?? '');
  showIfUncaught(error, `error  ${message}${line ? `\n       at ${line}` : ''}`);
  throw error;
}

/** The scope, if objects can be made in it. */
export function inChart<T extends IConstruct>(scope: T, id: string): T {
  if (scope?.node?.scopes.some(Chart.isChart)) return scope;
  return refuse(
    `"${id}" is in ${scope?.node?.path || 'no stage'} and in no Stack; give it a Stack as its scope, such as \`this\``,
  );
}

/** For `of`: the stage or stack that was found around a construct. `asked` is the class on which `of` was called. */
export function requireScope<T extends object>(
  construct: IConstruct,
  found: T | undefined,
  base: abstract new (...args: never[]) => T,
  asked: unknown,
  fix: string,
): T {
  const wanted = Object.prototype.isPrototypeOf.call(base, asked as object) ? (asked as typeof base) : base;
  if (found && (wanted === base || found instanceof wanted)) return found;
  throw new UserError(`${construct.node.path || 'the app'} is in no ${wanted.name}; ${fix}`);
}
