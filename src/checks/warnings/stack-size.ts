import { MARKER } from '../../assembly/files';
import { titleOf } from '../../k8s/manifest';
import { sizeBound } from '../../k8s/size';
import { toYaml } from '../../k8s/yaml-writer';
import type { BuiltInCheck } from '../check';

const SETTING = 'reposerver.max.combined.directory.manifests.size';
/** That setting's default. */
const MOST_BYTES = 10_000_000;

/** Finds a stack of more than 10 MB, which Argo CD refuses by default. */
export const stackSize: BuiltInCheck = {
  id: 'stack-size',
  severity: 'warning',
  stack({ stack: { application, manifests }, report }) {
    // Nearly all stacks end here, unprinted.
    if (!application || manifests.reduce((sum, manifest) => sum + sizeBound(manifest), 0) < MOST_BYTES) return;
    const sizes = manifests.map((manifest) => Buffer.byteLength(`${MARKER}\n${toYaml(manifest)}`));
    const total = sizes.reduce((sum, size) => sum + size);
    if (total <= MOST_BYTES) return;
    const largest = manifests[sizes.indexOf(sizes.reduce((most, size) => Math.max(most, size)))]!;
    report(
      application,
      `its folder has ${(Math.ceil(total / 1e5) / 10).toFixed(1)} MB, and by default Argo CD reads none over 10 MB ` +
        `(the largest object is ${titleOf(largest)}); split the stack, or raise ${SETTING} and suppress this`,
    );
  },
};
