import type { Construct } from 'constructs';
import { UserError } from '../base/errors';
import { checkProps } from '../core/known-props';
import { warn } from '../core/problems';
import type { Resource } from '../core/resource';
import { namespaceOf } from '../core/stack';
import type { ComponentProps } from '../core/workload-props';
import { readManifests } from '../k8s/read/read';
import { moveObjects } from '../model/move';
import { ManifestSet } from './manifest-set';

/** Which manifests an `Include` reads, and where it puts them. */
export interface IncludeProps extends Pick<ComponentProps, 'dependsOn'> {
  /** A YAML or JSON file, a folder of them with its subfolders, or a kustomization; from the project's folder. */
  readonly path: string;
  /**
   * Moves every object that can have a namespace to this one. It makes no Namespace, and renames none.
   * @default an object keeps its own, and one that has none gets the stack's
   */
  readonly namespace?: string;
}

/** Existing manifests as part of a stack, with the values that kubectl would read. */
export class Include extends ManifestSet {
  /** All of the files' objects. */
  readonly resources: readonly Resource[];

  constructor(scope: Construct, id: string, props: IncludeProps) {
    const { path } = props;
    super(scope, id, path, props);
    checkProps(this, 'Include', props, new.target !== Include);
    this._load(props.namespace, () => {
      if (typeof path !== 'string' || path === '') throw new UserError('path is missing; give a file or a folder');
      const { objects, warnings } = readManifests(path);
      for (const warning of warnings) warn(this, 'duplicate-key', warning);
      if (objects.length === 0) throw new UserError(`${path} holds no object; see to the command that wrote it`);

      const manifests = objects.map(({ manifest }) => manifest);
      const namespace = props.namespace ?? namespaceOf(this);
      if (namespace) moveObjects(manifests, namespace, props.namespace === undefined ? 'without-namespace' : 'all');
      for (const manifest of manifests) this._add(manifest);
    });
    this.resources = this._list();
  }
}
