import * as path from 'node:path';
import { fieldOfEach, mapsIn } from '../../base/data';
import { containersOf } from '../../k8s/pods';
import type { Manifest, PodSpec } from '../../k8s/types';
import type { BuiltInCheck } from '../check';

/**
 * Finds one file mounted inside a folder that is a ConfigMap or Secret. The kubelet makes a folder for each mount
 * inside a volume that it writes, and no file can be mounted on a folder.
 */
export const nestedMount: BuiltInCheck = {
  id: 'nested-mount',
  severity: 'error',
  workload(manifest, { spec }, { report }) {
    for (const { name: container, volumeMounts } of containersOf(spec)) {
      const mounts = mapsIn(volumeMounts);
      if (!mounts.some(({ subPath }) => subPath)) continue;
      const written = mounts.filter(({ name }) => holdsKeys(spec, name));
      for (const file of written.filter(({ name, subPath }) => subPath && !isFolderIn(spec, name, subPath))) {
        const folder = written.find(
          ({ mountPath, subPath }) =>
            !subPath && path.posix.dirname(String(file.mountPath)) === path.posix.resolve(String(mountPath)),
        );
        if (!folder) continue;
        const problem = `container ${container} mounts the file ${file.mountPath} inside the volume on ${folder.mountPath}, so it cannot start`;
        report(manifest, `${problem}; put both in one projected volume, or mount each file by itself`);
      }
    }
  },
};

function sourcesOf({ volumes }: PodSpec, name: string): Manifest[] {
  const { configMap, secret, downwardAPI, projected } = mapsIn(volumes).find((volume) => volume.name === name) ?? {};
  return mapsIn<Manifest>([configMap, secret, downwardAPI, ...mapsIn(projected?.sources).flatMap(Object.values)]);
}

const holdsKeys = (spec: PodSpec, name: string): boolean => sourcesOf(spec, name).length > 0;

const isFolderIn = (spec: PodSpec, name: string, subPath: string): boolean =>
  sourcesOf(spec, name).some(({ items }) =>
    fieldOfEach(items, 'path').some((file) => String(file).startsWith(`${subPath}/`)),
  );
