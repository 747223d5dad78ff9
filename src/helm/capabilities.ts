// What a chart sees as `.Capabilities.APIVersions`. Helm compares plain strings, so each API is listed with and without its kind.
import type { Platform } from '../assembly/assembly';
import { mapsIn } from '../base/data';
import { typeOf } from '../k8s/manifest';
import { knownKinds } from '../k8s/schema';
import type { Manifest } from '../k8s/types';
import { removedIn, servedSince } from '../k8s/versions';
import { CRD } from '../kinds/extensions';

/** Charts tell OpenShift by these, and we have no schema of them. */
const OPENSHIFT = [
  { apiVersion: 'security.openshift.io/v1', kind: 'SecurityContextConstraints' },
  { apiVersion: 'config.openshift.io/v1', kind: 'ClusterVersion' },
  { apiVersion: 'apps.openshift.io/v1', kind: 'DeploymentConfig' },
];

/** The APIs that a cluster of this platform and release has with no CRD installed. */
export function builtInApis(platform: Platform, minor: number): string[] {
  return [...knownKinds(), ...OPENSHIFT]
    .filter(({ apiVersion, kind }) => {
      if (apiVersion.includes('.openshift.io/')) return platform === 'openshift';
      if (apiVersion.startsWith('argoproj.io/')) return false;
      return (servedSince(apiVersion, kind) ?? 0) <= minor && minor < (removedIn(apiVersion, kind) ?? Infinity);
    })
    .flatMap(({ apiVersion, kind }) => [apiVersion, `${apiVersion}/${kind}`]);
}

/** The APIs that the CRDs among these objects serve. */
export function definedApis(manifests: readonly Manifest[]): string[] {
  return manifests
    .filter((manifest) => typeOf(manifest) === CRD)
    .flatMap(({ spec }) =>
      mapsIn<Manifest>(spec?.versions)
        .filter(({ served }) => served)
        .flatMap(({ name }) => [`${spec.group}/${name}`, `${spec.group}/${name}/${spec.names?.kind}`]),
    );
}

/**
 * A stage's APIs, and those of other stages for the kinds that it does not define. So a new version of an operator in
 * one stage changes nothing in a stage that installs the operator itself.
 */
export function withSharedApis(own: readonly string[], shared: readonly string[]): string[] {
  const withoutVersion = (api: string): string => api.replace(/\/[^/]+/, '');
  const defined = new Set(own.map(withoutVersion));
  const added = shared.filter((api) => api.split('/').length === 3 && !defined.has(withoutVersion(api)));
  return [...own, ...added.flatMap((api) => [api.slice(0, api.lastIndexOf('/')), api])];
}
