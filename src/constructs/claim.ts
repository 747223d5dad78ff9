import type { Construct } from 'constructs';
import { checkProps } from '../core/known-props';
import type { Resource } from '../core/resource';
import type { AdoptableProps } from '../core/workload-props';
import type * as k8s from '../k8s/types';
import { Component } from './component';

/** How many nodes may mount a disk, and how. */
export type AccessMode = NonNullable<k8s.PersistentVolumeClaimSpec['accessModes']>[number];

/** What a disk is. */
export interface StorageProps {
  /** The disk's size, such as `'10Gi'`. */
  readonly size: string;
  /**
   * The StorageClass. `''` binds only to a volume that was made by hand.
   * @default the cluster's default class
   */
  readonly storageClassName?: string | null;
  /**
   * How many nodes may mount it, and how.
   * @default ['ReadWriteOnce']
   */
  readonly accessModes?: readonly AccessMode[] | null;
  /**
   * `Block` gives a raw device, for `container.volumeDevices`.
   * @default the cluster's, 'Filesystem'
   */
  readonly volumeMode?: k8s.PersistentVolumeClaimSpec['volumeMode'] | null;
}

/** The props of a `Claim`. */
export interface ClaimProps extends AdoptableProps, StorageProps {
  /**
   * The PersistentVolume to bind to.
   * @default any that fits
   */
  readonly volumeName?: string | null;
}

/** A PersistentVolumeClaim, for `mounts`. It survives a prune and the deletion of its Application. */
export class Claim extends Component {
  /** Lets `mounts` take the claim. */
  readonly kind = 'PersistentVolumeClaim';
  /** The claim's access modes. */
  readonly accessModes: readonly AccessMode[];
  /** The PersistentVolumeClaim, to patch. */
  readonly persistentVolumeClaim: Resource<k8s.PersistentVolumeClaim>;

  constructor(scope: Construct, id: string, props: ClaimProps) {
    super(scope, id, props);
    checkProps(this, 'Claim', props, new.target !== Claim);
    const spec = { ...claimSpec(props), volumeName: props.volumeName ?? undefined };
    this.accessModes = spec.accessModes!;
    this.persistentVolumeClaim = this.addResource<k8s.PersistentVolumeClaim>(this.kind, {
      apiVersion: 'v1',
      kind: this.kind,
      spec,
    });
  }
}

/** @internal */
export function claimSpec({
  size,
  storageClassName,
  accessModes,
  volumeMode,
}: StorageProps): k8s.PersistentVolumeClaimSpec {
  return {
    accessModes: [...(accessModes ?? ['ReadWriteOnce'])],
    storageClassName: storageClassName ?? undefined,
    volumeMode: volumeMode ?? undefined,
    resources: { requests: { storage: size } },
  };
}
