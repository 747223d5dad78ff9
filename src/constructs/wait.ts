import type { Construct } from 'constructs';
import { canonicalJson } from '../base/data';
import { checkProps } from '../core/known-props';
import { problem } from '../core/problems';
import type { Resource } from '../core/resource';
import type { ComponentProps } from '../core/workload-props';
import { withoutCredentials } from '../hooks/credentials';
import { type WaitOptions, type WaitTarget, type WaitedObject, waitObjects } from '../hooks/wait';
import { typeOf } from '../k8s/manifest';
import type * as k8s from '../k8s/types';
import { isClusterScoped } from '../kinds';
import { pluralOf } from '../model/webhooks';
import { Component } from './component';
import { NO_STAGE, REFUSED, addRights, isStreamTag, shown, timeoutOf } from './hook';

/** An object on the cluster. */
export interface WaitResource {
  /** The object's API group and version, as in `apps/v1`. */
  readonly apiVersion: string;
  /** The object's kind. */
  readonly kind: string;
  /** The object's name. */
  readonly name: string;
  /**
   * The object's namespace, where the hook's Role goes too.
   * @default the stack's
   */
  readonly namespace?: string;
  /**
   * Whether objects of the kind have no namespace. The hook then gets a ClusterRole.
   * @default known for common kinds, and from the stage's CRDs and the App's `kinds`; otherwise false
   */
  readonly clusterScoped?: boolean;
  /**
   * What a Role calls the kind.
   * @default what the stage's CRD says; otherwise the kind's English plural, in lower case
   */
  readonly plural?: string;
}

/** It takes exactly one of `http`, `tcp`, `imageStreamTag` and `resource`. */
export interface WaitProps extends ComponentProps {
  /**
   * A URL whose GET must succeed. As with a readiness probe, the certificate is not checked.
   * @default none
   */
  readonly http?: string | null;
  /**
   * A `host:port` that must accept a connection.
   * @default none
   */
  readonly tcp?: string | null;
  /**
   * A `name:tag` of the stack's namespace that must have its current image. A failed import fails the wait.
   * @default none
   */
  readonly imageStreamTag?: string | null;
  /**
   * An object that must have `condition`, or `value` at `jsonPath`.
   * @default none
   */
  readonly resource?: WaitResource | null;
  /**
   * A condition that `resource` must have for its newest spec, such as `'Ready'` or `'Degraded=False'`.
   * @default none
   */
  readonly condition?: string | null;
  /**
   * A field of `resource` in kubectl's syntax, such as `'{.status.phase}'`.
   * @default none
   */
  readonly jsonPath?: string | null;
  /**
   * What `jsonPath` must give.
   * @default none
   */
  readonly value?: string | number | boolean | null;
  /**
   * Seconds after which the sync fails.
   * @default 600
   */
  readonly timeoutSeconds?: number | null;
}

/** A target, or the message that says why the props give none. */
type Reading = WaitTarget | string;

const TARGETS = ['http', 'tcp', 'imageStreamTag', 'resource'] as const;
const RESOURCE_PROPS = ['condition', 'jsonPath', 'value'] as const;

/** A hook that holds back what depends on it until a URL, a port, an image or an object is ready. */
export class Wait extends Component {
  /** The Job that waits, to patch. */
  readonly hook: Resource<k8s.Job>;

  constructor(scope: Construct, id: string, props: WaitProps) {
    super(scope, id, props);
    checkProps(this, 'Wait', props, new.target !== Wait);
    const stage = this._requireStack('a Wait')?.stage;
    const namespace = this._namespace ?? 'default';
    const target = targetOf(props, namespace);
    if (typeof target === 'string') problem(this, target);
    else if (target.type === 'image' && stage?.platform === 'kubernetes') {
      problem(this, `only OpenShift has ImageStreamTags; give stage ${stage.name} platform: 'openshift'`);
    }
    const options: WaitOptions = {
      name: this.name,
      namespace,
      target: typeof target === 'string' ? { type: 'tcp', host: REFUSED, port: 1 } : target,
      timeoutSeconds: timeoutOf(this, props.timeoutSeconds, 600),
      settings: stage?._hookSettings ?? NO_STAGE,
    };
    const { hook, rights } = waitObjects(options);
    this.hook = this.addResource<k8s.Job>('Job', hook);
    const resources = [this.hook, ...addRights(this, rights)];
    if (!('object' in options.target)) return;

    // The stage's CRDs and the App's `kinds` are known only when the stage is rendered.
    const { target: known } = options as { target: { object: WaitedObject } };
    resources.forEach((resource, at) =>
      resource._finishes.push((manifest, { kinds }) => {
        const type = typeOf(known.object);
        const clusterScoped = props.resource!.clusterScoped ?? kinds.of(type).scope === 'cluster';
        const plural = known.object.plural ?? pluralOf(type, kinds);
        const object = { ...known.object, plural, ...(clusterScoped && { namespace: undefined }) };
        const right = waitObjects({ ...options, target: { ...options.target, object } as WaitTarget });
        applyDifference([hook, ...rights][at], [right.hook, ...right.rights][at], manifest);
      }),
    );
  }
}

/** Makes in `target` the changes that lead from `before` to `after`, and keeps the rest of its patches. */
function applyDifference(before: unknown, after: unknown, target: Record<string, unknown>): void {
  const [was, now] = [before, after] as Record<string, unknown>[];
  for (const key of Object.keys({ ...was, ...now })) {
    if (canonicalJson(was![key]) === canonicalJson(now![key])) continue;
    if (typeof now![key] === 'object' && target[key])
      applyDifference(was![key], now![key], target[key] as Record<string, unknown>);
    else if (now![key] === undefined) delete target[key];
    else target[key] = now![key];
  }
}

function targetOf(props: WaitProps, namespace: string): Reading {
  const given = TARGETS.filter((key) => props[key] != null);
  if (given.length === 0) return `a Wait needs one of ${TARGETS.join(', ')}`;
  if (given.length > 1) return `a Wait takes one target, and has ${given.join(' and ')}; make a Wait for each`;
  if (props.resource != null) return resourceTarget(props, props.resource, namespace);
  const stray = RESOURCE_PROPS.find((key) => props[key] != null);
  if (stray) return `${stray} is about a resource, and means nothing beside ${given[0]}; remove it`;
  if (props.http != null) return httpTarget(props.http);
  if (props.tcp != null) return tcpTarget(props.tcp);
  const { imageStreamTag } = props;
  if (isStreamTag(imageStreamTag)) return { type: 'image', imageStreamTag };
  return `imageStreamTag is ${shown(imageStreamTag)}; write name:tag, like 'nginx:1.24'`;
}

function httpTarget(url: string): Reading {
  const open = withoutCredentials(String(url));
  if (open !== String(url)) return `http holds a user or password, and dist/ is committed; write ${shown(open)}`;
  if (!/^https?:\/\/[^/]/i.test(url) || !URL.canParse(url)) {
    return `http is ${shown(url)}; write a whole URL, like 'http://api:8080/ready'`;
  }
  // curl refuses these, and wget would send them as they are.
  return { type: 'http', url: url.replace(/[\s\p{Cc}]/gu, encodeURIComponent) };
}

function tcpTarget(address: string): Reading {
  const [, name, ipv6, port] = /^(?:(\w[\w.-]*)|\[([\da-f:.]+)\]):(\d+)$/i.exec(address) ?? [];
  const host = name ?? ipv6;
  if (host && Number(port) >= 1 && Number(port) <= 65535) return { type: 'tcp', host, port: Number(port) };
  return `tcp is ${withoutCredentials(shown(address))}; write host:port, like 'db:5432'`;
}

function resourceTarget({ condition, jsonPath, value }: WaitProps, resource: WaitResource, home: string): Reading {
  const { apiVersion, kind, name, plural } = resource;
  if (![apiVersion, kind, name].every((field) => typeof field === 'string' && /^\w/.test(field))) {
    return "resource needs an apiVersion, a kind and a name, like { apiVersion: 'apps/v1', kind: 'Deployment', name: 'db' }";
  }
  const clusterScoped = resource.clusterScoped ?? isClusterScoped(typeOf(resource));
  if (clusterScoped && resource.namespace !== undefined) return `a ${kind} has no namespace; remove resource.namespace`;
  const object = {
    apiVersion,
    kind,
    name,
    plural,
    namespace: clusterScoped ? undefined : (resource.namespace ?? home),
  };

  if (condition != null && jsonPath == null && value == null) {
    if (/^[\w./-]+(?:=(?:true|false|unknown))?$/i.test(condition)) return { type: 'condition', object, condition };
    return `condition is ${shown(condition)}; write a type, like 'Ready', or a type and status, like 'Degraded=False'`;
  }
  if (condition != null || jsonPath == null || value == null) {
    return 'resource needs either a condition, or both a jsonPath and a value';
  }
  // Without braces, kubectl would print the path itself.
  const braced = /^\{.+\}$/s.test(jsonPath) ? jsonPath : /^\$?\.[^{}]+$/.test(jsonPath) && `{${jsonPath}}`;
  if (!braced) return `jsonPath is ${shown(jsonPath)}; write it as for kubectl, like '{.status.phase}'`;
  return { type: 'value', object, jsonPath: braced, value: String(value) };
}
