import { mapsIn } from '../../base/data';
import { nearest } from '../../base/text';
import type {
  Container,
  Manifest,
  PodSpec,
  ProjectedVolumeSource,
  StatefulSetSpec,
  Volume,
  VolumeMount,
} from '../../k8s/types';
import { absolutePath, between, dnsLabel, noBackstep, relativePath } from './walk/formats';
import {
  type PathSegment,
  type Problem,
  REQUIRED,
  type RuleContext,
  eachContainer,
  errorCheck,
  exactlyOne,
  keepOne,
  on,
  onFields,
  show,
  unique,
} from './walk/rule';

function oneSource(source: Record<string, unknown>): Problem {
  return keepOne(Object.keys(source).filter((field) => field !== 'name' && source[field] != null));
}

function filePath(path: string): Problem {
  return relativePath(path) || (path.startsWith('..') && `${show(path)} starts with ".."; rename it`);
}

function mountsHaveVolumes(spec: PodSpec, claims: readonly string[], at: RuleContext, ...toPod: PathSegment[]): void {
  const exists = (name: string): boolean =>
    claims.includes(name) || Boolean(spec.volumes?.some((volume) => volume.name === name));
  eachContainer(spec, (container, path) => {
    for (const field of ['volumeMounts', 'volumeDevices'] as const) {
      container[field]?.forEach(({ name }, mount) => {
        if (exists(name)) return;
        const names = [...claims, ...(spec.volumes ?? []).map((volume) => volume.name)];
        // A volume's bad name has a finding already.
        if (names.some(dnsLabel)) return;
        const meant = nearest(name, names);
        const fix = meant ? `did you mean ${show(meant)}?` : 'add it to volumes';
        at.report(`${show(name)} is not a volume of the pod; ${fix}`, ...toPod, ...path, field, mount, 'name');
      });
    }
  });
}

function mount({ subPath, subPathExpr, readOnly, recursiveReadOnly, mountPropagation }: VolumeMount): Problem {
  if (subPath && subPathExpr) return 'has subPath and subPathExpr; keep one';
  if (!recursiveReadOnly || recursiveReadOnly === 'Disabled') return undefined;
  if (!readOnly) return 'has recursiveReadOnly without readOnly; set readOnly: true';
  return mountPropagation && mountPropagation !== 'None' && 'has recursiveReadOnly and mountPropagation; keep one';
}

function containerMounts({ volumeMounts, volumeDevices, securityContext }: Container, at: RuleContext): void {
  volumeMounts?.forEach(({ name, mountPath, mountPropagation }, index) => {
    if (mountPropagation === 'Bidirectional' && !securityContext?.privileged) {
      at.report('"Bidirectional" needs a privileged container', 'volumeMounts', index, 'mountPropagation');
    }
    if (volumeDevices?.some((device) => device.name === name || device.devicePath === mountPath)) {
      at.report('is among the volumeDevices too; keep one', 'volumeMounts', index);
    }
  });
}

function projectedPaths({ sources }: ProjectedVolumeSource): Problem {
  const paths = (sources ?? [])
    .flatMap(
      ({ configMap, secret, downwardAPI }): { path: string }[] => (configMap ?? secret ?? downwardAPI)?.items ?? [],
    )
    .map(({ path }) => path);
  const twice = paths.find((path, index) => paths.indexOf(path) < index);
  return twice && `puts two files at ${show(twice)}; move one`;
}

function devicesAreClaims({ containers, volumes }: PodSpec, at: RuleContext): void {
  containers.forEach(({ volumeDevices }, container) =>
    volumeDevices?.forEach(({ name }, index) => {
      const volume: Volume | undefined = volumes?.find((volume) => volume.name === name);
      if (!volume || volume.persistentVolumeClaim || volume.ephemeral) return;
      at.report('needs a claim as its volume; use volumeMounts', 'containers', container, 'volumeDevices', index);
    }),
  );
}

/** In a pod, refuses a mount without its volume; a repeated name or path; two sources; a path with `..`. */
export const volume = errorCheck('volume', {
  ...on(['Volume', 'VolumeProjection'], oneSource),
  'PodSpec.volumes': unique('name'),
  'Container.volumeMounts': unique('mountPath'),
  'Container.volumeDevices': unique('devicePath'),
  ...on(['KeyToPath.path', 'DownwardAPIVolumeFile.path', 'ServiceAccountTokenProjection.path'], filePath),
  ...onFields('VolumeMount', ['subPath', 'subPathExpr'], relativePath),
  ...on(['HostPathVolumeSource.path', 'VolumeDevice.devicePath'], noBackstep),
  'NFSVolumeSource.path': absolutePath,
  'ServiceAccountTokenProjection.expirationSeconds': between(600, 2 ** 32),
  DownwardAPIVolumeFile: exactlyOne('fieldRef', 'resourceFieldRef'),
  ProjectedVolumeSource: projectedPaths,
  VolumeMount: mount,
  Container: containerMounts,
  PodSpec: (spec: PodSpec, at) => {
    // A custom kind may have claim templates too.
    const claims = mapsIn<Manifest>(at.manifest.spec?.volumeClaimTemplates).map(({ metadata }) => metadata?.name ?? '');
    if (at.type !== 'StatefulSet.apps') mountsHaveVolumes(spec, claims, at);
    devicesAreClaims(spec, at);
  },
  StatefulSetSpec: ({ template, volumeClaimTemplates }: StatefulSetSpec, at) => {
    const claims = (volumeClaimTemplates ?? []).map(({ metadata }) => metadata?.name ?? '');
    claims.forEach((name, index) =>
      at.report(name ? dnsLabel(name) : REQUIRED, 'volumeClaimTemplates', index, 'metadata', 'name'),
    );
    mountsHaveVolumes(template.spec, claims, at, 'template', 'spec');
  },
});
