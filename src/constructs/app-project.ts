import { Construct } from 'constructs';
import { fieldOfEach, mapsIn } from '../base/data';
import { EnvStage } from '../core/env-stage';
import { checkProps } from '../core/known-props';
import { recordOrigin } from '../core/origin';
import { problem } from '../core/problems';
import { PROJECT, type ProjectDeclaration, declaredProjects } from '../core/projects';
import { refuse } from '../core/refusal';
import { copy } from '../core/values';
import { parseCron } from '../k8s/cron';
import { isDnsLabel, slugOf } from '../k8s/names';
import { timeZoneNames } from '../k8s/schema';
import type * as k8s from '../k8s/types';

/** The props of an `AppProject`. */
export interface AppProjectProps {
  /**
   * The namespace that Argo CD itself runs in, where that is not the one of the stage's Applications.
   * @default that of the stage's Applications
   */
  readonly namespace?: string;
  /**
   * What Argo CD shows beside the name.
   * @default none
   */
  readonly description?: string;
  /**
   * Who may do what with the project's Applications in Argo CD.
   * @default none
   */
  readonly roles?: readonly k8s.ProjectRole[];
  /**
   * When the project's Applications may sync. A window that names no Application, namespace or cluster holds for all.
   * @default at any time
   */
  readonly syncWindows?: readonly k8s.SyncWindow[];
  /**
   * Namespaces to allow beside those that the stacks use, such as one whose last object is still to be pruned.
   * @default none
   */
  readonly destinations?: readonly k8s.ApplicationDestination[];
  /**
   * Cluster-wide kinds to allow beside those that the stacks hold, such as one whose last object is still to be pruned.
   * @default none
   */
  readonly clusterResourceWhitelist?: readonly { readonly group: string; readonly kind: string }[];
}

/**
 * An Argo CD project that allows only what its stacks need. The stage's app of apps syncs it. A stack of any stage on
 * the same Argo CD joins with `argoCd: { project: project.name }`. The app of apps itself cannot join, since it writes
 * to Argo CD's namespace: it goes in `default`, or in the stage's `argoCd.appOfAppsProject`. `deploy` ignores projects.
 *
 * A project is applied before the Applications, and pruned once none is in it. Argo CD refuses a stack that sees a commit
 * before its project is widened. So the stack's `source.name` holds a hash of the rules that it needs, which makes Argo CD
 * 2.14 or later try again. A stack of another stage also gets five retries, which outlast Argo CD's polling interval and
 * need Argo CD 3.2. A failing hook of that stack is repeated as often.
 */
export class AppProject extends Construct {
  /** The project's id. */
  readonly name: string;
  readonly #patches: ((project: k8s.AppProject) => void)[] = [];

  constructor(scope: Construct, id: string, props: AppProjectProps = {}) {
    const stage = EnvStage._find(scope);
    if (!stage) refuse(`the project ${id} must be in an EnvStage: new AppProject(stage, '${id}')`);
    // A team's project and its stack often have one name.
    const isTaken =
      declaredProjects(stage).some(({ name }) => name === id) || scope.node.tryFindChild(`appproject.${id}`);
    super(scope, isTaken ? `appproject.${id}~${scope.node.children.length}` : `appproject.${id}`);
    recordOrigin(this);
    checkProps(this, 'AppProject', props, new.target !== AppProject);
    this.name = id;

    const { description, roles, syncWindows, destinations, clusterResourceWhitelist } = props;
    const spec = copy(
      { description, roles, syncWindows, destinations, clusterResourceWhitelist },
      true,
    ) as k8s.AppProjectSpec;
    const notLists = Object.entries(spec).filter(([key, value]) => key !== 'description' && !Array.isArray(value));
    for (const [key] of notLists) problem(this, `${key} is no list; put it in [ ]`);
    for (const window of mapsIn(spec.syncWindows)) {
      if (!window.applications && !window.namespaces && !window.clusters) window.applications = ['*'];
    }
    // Only Argo CD's own API validates a project, and a sync goes past it.
    const faults = [
      isTaken ? `stage ${stage.name} has a project ${id} already; let all stacks join that one` : nameFault(id),
      ...mapsIn(spec.roles).flatMap((role) => roleFaults(role, id)),
      ...fieldOfEach(spec.roles, 'name').map(
        (name, at, all) => all.indexOf(name) < at && `there are two roles ${name}; merge them`,
      ),
      ...mapsIn(spec.syncWindows).flatMap(windowFaults),
    ];
    for (const fault of faults) if (fault) problem(this, fault);
    if (faults[0] || notLists.length > 0) return;
    const declaration = { source: this, name: id, namespace: props.namespace, spec, patches: this.#patches };
    stage.node.addMetadata(PROJECT, declaration satisfies ProjectDeclaration);
  }

  /** Edits the project in wire format, with the derived rules in it. */
  patch(edit: (project: k8s.AppProject) => void): this {
    this.#patches.push(edit);
    return this;
  }
}

type Fault = string | false;

function nameFault(name: string): Fault {
  if (!isDnsLabel(name)) {
    const example = slugOf(String(name)).slice(0, 30) || 'team-a';
    return `a project's name must be up to 63 lower-case letters, digits and dashes, like "${example}"`;
  }
  return name === 'default' && 'narrowing the project "default" would lock out the app of apps; give it another name';
}

const RESOURCES = ['applications', 'applicationsets', 'repositories', 'clusters', 'logs', 'exec', '*'];
const ACTION = /^(?:get|create|update|delete|sync|override|action|\*|(?:action|update|delete)\/.+)$/;

function roleFaults({ name, policies, groups }: k8s.ProjectRole, project: string): Fault[] {
  if (!/^[a-z\d](?:[\w-]*[a-z\d])?$/i.test(name ?? '')) {
    return [`the role name ${JSON.stringify(name)} must be letters, digits, dashes and underscores`];
  }
  const subject = `proj:${project}:${name}`;
  const fits = (policy: string): boolean => {
    const [type, who, , , what, effect, ...rest] = policy.split(',').map((part) => part.trim());
    const isOwn = who === subject && what?.startsWith(`${project}/`) === true;
    return type === 'p' && isOwn && (effect === 'allow' || effect === 'deny') && rest.length === 0;
  };
  const faultIn = (policy: string): Fault => {
    const [, , resource = '', action = ''] = policy.split(',').map((part) => part.trim());
    const lead = `role ${name} has the policy "${policy}"`;
    if (!fits(policy)) return `${lead}; write one like 'p, ${subject}, applications, sync, ${project}/*, allow'`;
    if (!RESOURCES.includes(resource))
      return `${lead}, whose resource is unknown; write one of ${RESOURCES.join(', ')}`;
    return (
      !ACTION.test(action) &&
      `${lead}, whose action is unknown; write get, create, update, delete, sync, override, action/… or *`
    );
  };
  const badGroup = [groups ?? []].flat().find((group) => !/^("?)[^"\n\r\t]+\1$/.test(group));
  return [
    ...[policies ?? []].flat().map(String).map(faultIn),
    badGroup !== undefined &&
      `role ${name} has the group ${JSON.stringify(badGroup)}; write a name with no quote or line break`,
  ];
}

/** A window that Argo CD cannot read stops every sync of the project. */
function windowFaults(window: k8s.SyncWindow, index: number): Fault[] {
  const { kind, schedule, duration, timeZone, applications, namespaces, clusters } = window;
  const at = `syncWindows[${index}]`;
  const cron = parseCron(String(schedule ?? ''));
  const isFiveFields = 'schedule' in cron && !schedule!.trim().startsWith('@');
  return [
    kind !== 'allow' && kind !== 'deny' && `${at} needs kind: 'allow' or 'deny'`,
    ![applications, namespaces, clusters].some((list) => list?.length) &&
      `${at} has only empty lists, so it holds for no Application; name some, or leave the lists out for all`,
    !isFiveFields && `${at} needs a schedule of five cron fields, like '0 22 * * 5'`,
    !/^(?:\d+(?:\.\d+)?[hms])+$/.test(duration ?? '') && `${at} needs a duration in h, m or s, like '48h'`,
    !!timeZone &&
      !timeZoneNames().has(timeZone) &&
      `${at} has no time zone "${timeZone}"; write one like 'Europe/Oslo'`,
  ];
}
