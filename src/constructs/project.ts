import type { Construct } from 'constructs';
import { argoCdNamespace } from '../argocd/application';
import type { Removable } from '../core/container-props';
import { checkProps } from '../core/known-props';
import { problem } from '../core/problems';
import type { Resource } from '../core/resource';
import { Stack } from '../core/stack';
import { copy } from '../core/values';
import type { AdoptableProps } from '../core/workload-props';
import { RBAC } from '../k8s/manifest';
import { fitName } from '../k8s/names';
import type * as k8s from '../k8s/types';
import { MANAGED_BY_LABEL } from '../model/applications';
import { Component } from './component';

/** The props of a `Project`. */
export interface ProjectProps extends AdoptableProps {
  /**
   * The name that OpenShift's console shows.
   * @default the namespace's name
   */
  readonly displayName?: string | null;
  /**
   * What the project is for.
   * @default none
   */
  readonly description?: string | null;
  /**
   * A ResourceQuota's `hard` map, such as `{ 'requests.cpu': 4, pods: 20 }`.
   * @default no quota
   */
  readonly quota?: Removable<Record<string, k8s.Quantity>> | null;
  /**
   * A LimitRange: the defaults and bounds of each container, or a list of items in wire format.
   * @default none
   */
  readonly limits?: Partial<k8s.LimitRangeItem> | readonly k8s.LimitRangeItem[] | null;
  /**
   * Who gets the `admin` role: users by name, or any subjects, such as `{ kind: 'Group', name: 'shop-team' }`.
   * @default nobody
   */
  readonly admins?: readonly (string | k8s.Subject)[] | null;
  /**
   * The Pod Security level that the namespace enforces.
   * @default the cluster's
   */
  readonly podSecurity?: 'privileged' | 'baseline' | 'restricted' | null;
}

/**
 * The stack's Namespace, which on OpenShift is its project. It survives a prune. The construct's name is that of the
 * quota and the limit range; the Namespace's is the `namespace` prop, or else the stack's.
 */
export class Project extends Component {
  /** The Namespace, to patch. */
  readonly namespace: Resource<k8s.Namespace>;
  /** The ResourceQuota of `quota`. */
  readonly resourceQuota?: Resource<k8s.ResourceQuota>;
  /** The LimitRange of `limits`. */
  readonly limitRange?: Resource<k8s.LimitRange>;
  /** The RoleBinding of `admins`. */
  readonly roleBinding?: Resource<k8s.RoleBinding>;

  constructor(scope: Construct, id: string, props: ProjectProps = {}) {
    super(scope, id, props);
    checkProps(this, 'Project', props, new.target !== Project);
    const { displayName, description, quota, limits, admins, podSecurity } = props;
    const namespace = this._namespace;
    if (!namespace) problem(this, "a Project is its Chart's namespace, and this Chart has none; give it one");

    const stack = Stack._find(this);
    const openShift = stack?.stage.platform === 'openshift';
    const repository = openShift && !props.adopt ? stack.stage.app._props.argoCd : undefined;
    this.namespace = this._mainResource<k8s.Namespace>('Namespace', {
      apiVersion: 'v1',
      kind: 'Namespace',
      metadata: {
        name: namespace,
        labels: copy(
          {
            'pod-security.kubernetes.io/enforce': podSecurity,
            // `enforce` refuses only pods. `warn` also tells whoever applies their Deployment.
            'pod-security.kubernetes.io/warn': podSecurity,
            [MANAGED_BY_LABEL]: repository && argoCdNamespace(repository, stack!._argoCd, 'openshift'),
          },
          true,
        ),
        annotations: openShift
          ? { 'openshift.io/display-name': displayName, 'openshift.io/description': description }
          : { 'kubernetes.io/description': description ?? displayName },
      },
    });

    if (quota) {
      const spec = { hard: copy(quota, true) as Record<string, k8s.Quantity> };
      this.resourceQuota = this.addResource<k8s.ResourceQuota>('ResourceQuota', {
        apiVersion: 'v1',
        kind: 'ResourceQuota',
        spec,
      });
    }
    if (limits) {
      const spec = { limits: [limits].flat().map((item) => copy({ type: 'Container', ...item }, true)) };
      this.limitRange = this.addResource<k8s.LimitRange>('LimitRange', { apiVersion: 'v1', kind: 'LimitRange', spec });
    }
    if (admins?.length) {
      this.roleBinding = this.addResource<k8s.RoleBinding>('RoleBinding', {
        apiVersion: `${RBAC}/v1`,
        kind: 'RoleBinding',
        metadata: { name: fitName(`${this.name}-admins`) },
        roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: 'admin' },
        subjects: admins.map((admin) => subjectOf(admin, namespace)),
      });
    }
  }
}

/** With the fields that the server would add, since Argo CD compares the list whole. */
function subjectOf(admin: string | k8s.Subject, namespace: string | undefined): k8s.Subject {
  const subject = typeof admin === 'string' ? { kind: 'User', name: admin } : admin;
  if (subject.kind !== 'ServiceAccount') return { apiGroup: RBAC, ...subject };
  return { kind: subject.kind, name: subject.name, namespace: subject.namespace ?? namespace };
}
