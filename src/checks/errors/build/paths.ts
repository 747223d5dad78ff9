import { posix } from 'node:path';
import { type Problem, show } from '../walk/rule';

/** The server cleans a folder's path first, and then refuses even a name such as `..data`. */
export function staysInside(folder: string): Problem {
  return (
    posix.normalize(folder).startsWith('..') && `${show(folder)} leads out of its base folder; write one within it`
  );
}

export function notAbsolute(path: string): Problem {
  return path.startsWith('/') && `${show(path)} must be relative; remove the first "/"`;
}

/** The path of a Dockerfile or Jenkinsfile. */
export function fileInSource(path: string): Problem {
  const leaves = /^\.\.(?:\/|$)/.test(posix.normalize(path));
  return notAbsolute(path) || (leaves && `${show(path)} leads out of contextDir; write a path within it`);
}

export function fileName(name: string): Problem {
  const cleaned = posix.normalize(name).replace(/^\/|\/$/g, '');
  return /^\.?$|^\.\.|[/\\]/.test(cleaned) && `${show(name)} is no file name; write one without a folder`;
}
