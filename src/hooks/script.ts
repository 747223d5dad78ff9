import { readFileSync } from 'node:fs';
import * as path from 'node:path';
import { escapeExpansion } from '../k8s/pods';

export type ScriptName =
  | 'build'
  | 'promote'
  | 'promote-registry'
  | 'wait-condition'
  | 'wait-crds'
  | 'wait-stack'
  | 'wait-http'
  | 'wait-image'
  | 'wait-tcp'
  | 'wait-value';

const INCLUDE = /^\. "\$\{0%\/\*\}\/(.+)"$/;
const commands = new Map<ScriptName, readonly string[]>();

/** The container `command` that runs a script of scripts/, with the files that it sources written in. */
export function commandFor(name: ScriptName): string[] {
  let command = commands.get(name);
  if (!command) {
    const lines = linesOf(`${name}.sh`);
    const shell = lines[0] === '#!/bin/bash' ? 'bash' : 'sh';
    // Without its comments, so that rewording one changes nobody's dist/ and reruns nobody's hooks.
    const code = lines.filter((line) => !/^\s*(#|$)/.test(line)).join('\n');
    command = [shell, '-c', escapeExpansion(`${code}\n`), name];
    commands.set(name, command);
  }
  return [...command];
}

function linesOf(file: string): string[] {
  return readFileSync(path.join(__dirname, 'scripts', file), 'utf8')
    .split(/\r?\n/)
    .flatMap((line) => {
      const included = INCLUDE.exec(line)?.[1];
      return included ? linesOf(included) : line;
    });
}
