import { Construct } from 'constructs';
import type { ObjectRef } from '../core/existing';

/** How cdk8s-plus names whom a role is bound to. */
export interface SubjectConfig {
  /** Empty, for the core group. */
  readonly apiGroup: string;
  /** Always `ServiceAccount`. */
  readonly kind: string;
  /** The account's name. */
  readonly name: string;
  /** The account's namespace. */
  readonly namespace: string | undefined;
}

/** The ServiceAccount of a workload's pods. Another workload's `serviceAccount` takes it, as does cdk8s-plus's `bind`. */
export class Account extends Construct implements ObjectRef {
  /** Always `ServiceAccount`. */
  readonly kind = 'ServiceAccount';
  /** The account's name. */
  readonly name: string;
  /** The account's namespace. */
  readonly namespace: string | undefined;

  /** @internal */
  constructor(workload: Construct, name: string, namespace: string | undefined) {
    super(workload, 'Account');
    this.name = name;
    this.namespace = namespace;
    this.node.defaultChild = workload.node.tryFindChild('ServiceAccount');
  }

  /** For cdk8s-plus. */
  toSubjectConfiguration(): SubjectConfig {
    return { apiGroup: '', kind: this.kind, name: this.name, namespace: this.namespace };
  }
}
