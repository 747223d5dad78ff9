// The programs through which the stand-in puts images on the node.
import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { clusterDir } from './cluster.mjs';

export const run = promisify(execFile);
export const tool = (name) => fileURLToPath(new URL(`../${name}`, import.meta.url));
export const localCluster = (action, ...args) => run(tool('local-cluster'), [action, clusterDir, ...args]);
