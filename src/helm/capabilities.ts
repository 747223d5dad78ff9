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
