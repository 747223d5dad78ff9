import { isDeepStrictEqual } from 'node:util';
import type { Construct } from 'constructs';
import { canonicalJson, isPlainMap } from '../base/data';
import { UserError } from '../base/errors';
import { EnvStage } from '../core/env-stage';
import { checkProps } from '../core/known-props';
import { warn } from '../core/problems';
import type { Resource } from '../core/resource';
import { namespaceOf } from '../core/stack';
import { explainEarlyEnd } from '../core/synthesize';
import { badValues, copy, resolved } from '../core/values';
import type { ComponentProps } from '../core/workload-props';
import type { Chart } from '../helm/chart';
import { type Notes, type Render, notesOn, renderForCluster } from '../helm/render';
import { HelmError } from '../helm/run';
import type { Release } from '../helm/template';
import { mergeValues, readValuesFile } from '../helm/values-files';
import { varyingFields } from '../helm/varying';
import { titleOf } from '../k8s/manifest';
import { isDnsLabel, slugOf } from '../k8s/names';
import type { Manifest } from '../k8s/types';
import { moveObjects } from '../model/move';
import { type ApisAround, apisAround, apisByConstruct, chartFor } from './chart-source';
import { ManifestSet, RenderError } from './manifest-set';

/** Which chart a `HelmChart` renders, and with what. */
export interface HelmChartProps extends Pick<ComponentProps, 'dependsOn'> {
  /**
   * A folder or an archive, from the project's folder; an address such as `oci://ghcr.io/org/charts/web`; or a name in
   * `repo`. The version of a remote chart is in the stage's pins. A registry on `localhost` is read without TLS. A
   * folder's `file://` subchart is read from its own folder, and needs `helm dependency update` only for a new version.
   */
  readonly chart: string;
  /**
   * The URL of the chart's repository.
   * @default `chart` says where it is
   */
  readonly repo?: string;
  /**
   * Values files, from the project's folder. They merge in order, as with Helm's `-f`: maps key by key, while a list
   * replaces an earlier one.
   * @default none
   */
  readonly valuesFiles?: readonly string[];
  /**
   * As in a values file, over those of `valuesFiles`. A null removes the chart's default. A whole number is printed in
   * full, where Helm would print 10000000 as `1e+07`.
   * @default the chart's own
   */
  readonly values?: Readonly<Record<string, unknown>>;
  /**
   * Most charts name their objects after it.
   * @default the id
   */
  readonly releaseName?: string;
  /**
   * The release's namespace. An object that the chart puts elsewhere stays there. It makes no Namespace.
   * @default the stack's
   */
  readonly namespace?: string;
}

type Renderer = (apis: ApisAround) => Render;

const LONGEST_RELEASE_NAME = 53;

/**
 * A Helm chart's objects as part of a stack. Helm renders them at the synth, with no cluster and no network, so values
 * are not validated against a schema that has a remote `$ref`. The chart sees the built-in kinds of the stage's version
 * and platform, and every built-in API group that Helm knows, even removed ones.
 */
export class HelmChart extends ManifestSet {
  #notes?: Notes;

  constructor(scope: Construct, id: string, props: HelmChartProps) {
    super(scope, id, `the chart ${props.chart}`, props);
    checkProps(this, 'HelmChart', { ...props, version: undefined }, new.target !== HelmChart);
    this._load(props.namespace, () => {
      const chart = chartFor(this, props.chart, props.repo);
      if ('version' in props) {
        throw new UserError(
          `a chart has no prop "version"; remove it, and set a remote chart's with "cdk8s-stages pin"`,
        );
      }
      const release = this.#release(id, props);
      const apis = apisAround(this);
      const renderWith: Renderer = ({ own, shared }) => renderForCluster(chart, { ...release, apis: own }, shared);
      try {
        this.#take(chart, renderWith, apis);
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
        if (!(error instanceof HelmError)) throw new RenderError(error.message);
        this.node.addValidation({ validate: () => this.#failedForLaterCrds(renderWith, apis) });
        throw new RenderError(`Helm cannot render ${props.chart}: ${error.message}`);
      }
    });
    const stage = EnvStage._find(this);
    if (stage && this._isBroken) explainEarlyEnd(stage);
  }

  /** All of the chart's objects. It is empty until a remote chart has its pin. */
  get resources(): readonly Resource[] {
    return this._list();
  }

  #release(id: string, props: HelmChartProps): Omit<Release, 'apis'> {
    const { releaseName: name = id, valuesFiles, values: given } = props;
    if (typeof name !== 'string' || name.length > LONGEST_RELEASE_NAME || !name.split('.').every(isDnsLabel)) {
      const example = slugOf(String(name)).slice(0, 30) || 'web';
      const rule = `up to ${LONGEST_RELEASE_NAME} lower-case letters, digits and dashes`;
      throw new UserError(`the release name "${name}" must be ${rule}; set releaseName: '${example}'`);
    }
    const own = resolved(copy(given ?? {}));
    if (!isPlainMap(own)) throw new UserError('values must be a map, as a values file is');
    const fault = badValues({ values: own }).find(({ check }) => check === 'value');
    if (fault) throw new UserError(fault.message);
    const files: unknown = valuesFiles ?? [];
    if (!Array.isArray(files) || files.some((file) => typeof file !== 'string' || file === '')) {
      throw new UserError("valuesFiles takes a list of paths, as in ['values.yaml', 'values-prod.yaml']");
    }
    const values = mergeValues([...files.map(readValuesFile), own]);
    const { platform = 'kubernetes', kubernetesVersion } = EnvStage._find(this) ?? {};
    const namespace = props.namespace ?? namespaceOf(this) ?? 'default';
    return { name, namespace, values, platform, kubernetesVersion };
  }

  #take(chart: Chart, renderWith: Renderer, apis: ApisAround): void {
    let current = renderWith(apis);
    this.#notes = notesOn(chart, current);
    this.#warnOf(this.#notes);
    placed(current).forEach((manifest, at) => this.#addChecked(manifest, current.varying.includes(at)));
    this.#record(current);

    // CRDs that come after this line count too. Validations run once the tree is whole.
    const validate = (): string[] => {
      const now = apisAround(this);
      if (isDeepStrictEqual(now, apis)) return [];
      const whole = renderWith(now);
      const faults = whole.id === current.id ? [] : this.#catchUp(current, whole);
      if (faults.length === 0) this.#record((current = whole));
      return faults;
    };
    this.node.addValidation({ validate });
  }

  #record({ apis, warnings }: Render): void {
    apisByConstruct.set(this, apis);
    for (const warning of warnings) warn(this, 'chart-warning', warning);
  }

  /** Adds the objects that later CRDs bring. Anything else would pull an object from under the code that has it. */
  #catchUp(before: Render, after: Render): string[] {
    const had = new Map(placed(before).map((manifest) => [canonicalJson(manifest), manifest]));
    const added = placed(after).filter((manifest) => !had.delete(canonicalJson(manifest)));
    const [changed] = [...had.values(), ...(this._isListed ? added : [])];
    if (changed) return [laterCrds(`${titleOf(changed)} depends on`, before.release.apis, after.release.apis)];
    for (const manifest of added) this.#addChecked(manifest, after.varying.length > 0);
    return [];
  }

  #failedForLaterCrds(renderWith: Renderer, early: ApisAround): string[] {
    const now = apisAround(this);
    if (isDeepStrictEqual(now, early)) return [];
    try {
      renderWith(now);
    } catch (error) {
      if (error instanceof UserError) return [];
      throw error;
    }
    return [laterCrds('the chart needs', [...early.own, ...early.shared], [...now.own, ...now.shared])];
  }

  #addChecked(manifest: Manifest, mayVary: boolean): void {
    const resource = this._add(manifest);
    if (!mayVary) return;
    // This runs after the patches, since a patch is one of the ways out.
    resource._finishes.push((final) => {
      const fields = varyingFields(final);
      if (fields.length === 0) return;
      const { lookup } = this.#notes!;
      const cause = lookup ? ` (${lookup} uses lookup to keep a live value, and a synth asks no cluster)` : '';
      const ways =
        final.kind === 'Secret'
          ? 'have the chart use a Secret that is made elsewhere (look for existingSecret or cert-manager in its values), or give it the value'
          : 'set it in values, or replace it with get(…).patch(…)';
      throw new UserError(
        `${titleOf(final)} gets another ${fields.join(', ')} at each render, so each synth would change it${cause}; ${ways}`,
      );
    });
  }

  #warnOf({ lookup, unknownValues }: Notes): void {
    for (const { key, meant } of unknownValues) {
      const fix = meant ? `did you mean "${meant}"?` : "see the chart's values.yaml for where it belongs";
      warn(this, 'chart-value', `the chart has no value "${key}", so it has no effect; ${fix}`);
    }
    if (!lookup) return;
    const fault = `${lookup} calls lookup, which finds nothing in a synth, so the chart always renders as for an empty cluster`;
    warn(this, 'chart-lookup', `${fault}; give it in values what it looks for, or suppress this if that is right`);
  }
}

/** The objects, in the namespaces in which `helm install` would put them. */
function placed({ objects, release }: Render): Manifest[] {
  const manifests = objects();
  moveObjects(manifests, release.namespace, 'without-namespace');
  return manifests;
}

function laterCrds(subject: string, early: readonly string[], late: readonly string[]): string {
  const differing = [...early, ...late].filter((api) => early.includes(api) !== late.includes(api));
  const groups = [...new Set(differing.map((api) => api.split('/')[0]))].join(', ');
  const otherwise = "or if their stage runs on another cluster, say so in that stage's `cluster`";
  return `${subject} CRDs that the app defines only after this chart (among ${groups}); define those first, ${otherwise}`;
}
