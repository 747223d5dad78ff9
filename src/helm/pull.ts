// Remote charts. Only `pin` downloads one.
import * as fs from 'node:fs';
import * as path from 'node:path';
import { chartNameOf } from '../assembly/archives';
import { UserError } from '../base/errors';
import { HelmError, inScratch, runHelm } from './run';

/** A remote chart's key in the pins; none for a chart on disk. */
export function chartKey(chart: string, repo: string | undefined): string | undefined {
  if (repo === undefined && !/^\w+:\/\//.test(chart)) return undefined;
  const key = repo === undefined ? chart : `${String(repo).replace(/\/+$/, '')}/${chart}`;
  if (/^\w+:\/\/[^/]*@/.test(key)) {
    throw new UserError(
      'the address holds a login, and pins/ is committed; give it to "helm registry login" or "helm repo add"',
    );
  }
  if (repo === undefined && !chart.startsWith('oci://')) {
    throw new UserError(`chart is a URL; give the chart's name, and its repository's URL as repo`);
  }
  if (repo !== undefined && (!/^(?:https?|oci):\/\/[^\s=]+$/.test(repo) || chart.includes('/'))) {
    throw new UserError(
      `repo takes a URL and chart a plain name, as in repo: 'https://charts.example.com', chart: 'web'`,
    );
  }
  if (!/^\w+:\/\/[^\s=]+\/\w[\w.-]*$/.test(key)) {
    throw new UserError(`"${chart}" must end in the chart's name; leave its version to "cdk8s-stages pin"`);
  }
  return key;
}

/** The archive that the server gives for a version. Helm brings the user's logins, proxy and certificates. */
export function pullChart(key: string, version: string): Buffer {
  return inScratch((folder) => {
    try {
      runHelm(['pull', ...sourceOf(key, folder), `--version=${version}`, `--destination=${folder}`]);
    } catch (error) {
      if (!(error instanceof HelmError)) throw error;
      throw new UserError(`chart ${key} ${version} cannot be downloaded: ${error.message}`);
    }
    const name = fs.readdirSync(folder).find((name) => name !== 'index')!;
    return fs.readFileSync(path.join(folder, name));
  });
}

function sourceOf(key: string, scratch: string): string[] {
  // Like Docker, take a registry on this machine to have no TLS.
  if (key.startsWith('oci://'))
    return /^oci:\/\/(?:localhost|127\.0\.0\.1)[:/]/.test(key) ? [key, '--plain-http'] : [key];
  const name = chartNameOf(key);
  const url = key.slice(0, -name.length - 1);
  const added = addedRepositories().find((repository) => repository.url.replace(/\/+$/, '') === url);
  if (!added) return [name, `--repo=${url}`];
  // `--repo` ignores the login that `helm repo add` has stored.
  const cache = `--repository-cache=${path.join(scratch, 'index')}`;
  runHelm(['repo', 'update', added.name, cache]);
  return [`${added.name}/${name}`, cache];
}

function addedRepositories(): { name: string; url: string }[] {
  try {
    return JSON.parse(runHelm(['repo', 'list', '--output=json']).stdout);
  } catch (error) {
    // Helm 3 fails if there are none.
    if (error instanceof HelmError) return [];
    throw error;
  }
}
