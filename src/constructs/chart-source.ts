// Where a HelmChart's chart and its list of APIs come from.
import * as fs from 'node:fs';
import * as path from 'node:path';
import { ApiObject } from 'cdk8s';
import type { IConstruct } from 'constructs';
import { archiveFile } from '../assembly/archives';
import type { StageEntry } from '../assembly/assembly';
import { unlessAbsent } from '../assembly/journal';
import { cached, getKey } from '../base/data';
import { UserError, messageOf } from '../base/errors';
import { useChart } from '../core/app-pins';
import { EnvStage } from '../core/env-stage';
import { Stack } from '../core/stack';
import { definedApis } from '../helm/capabilities';
import { type Chart, archivedChart } from '../helm/chart';
import { localChart } from '../helm/local-chart';
import { chartKey } from '../helm/pull';
import { typeOf } from '../k8s/manifest';
import { withFileErrors } from '../k8s/read/file';
import { CRD } from '../kinds/extensions';
import { sameCluster } from '../model/cluster';
import { PinError } from './manifest-set';

/** For each App: its stages mostly share their charts. */
const loaded = new WeakMap<IConstruct, Map<string, Chart>>();

export function chartFor(construct: IConstruct, chart: string, repo: string | undefined): Chart {
  if (typeof chart !== 'string' || chart === '') {
    throw new UserError("chart is missing; give a folder, an archive, an address like 'oci://…', or a name with repo");
  }
  const charts = cached(loaded, construct.node.root, () => new Map());
  const key = chartKey(chart, repo);
  if (key === undefined) return cached(charts, chart, () => localChart(chart));

  const stack = Stack._find(construct);
  if (!stack) throw new UserError("a remote chart's version comes from its stage's pins; put it in a Stack");
  const { stage } = stack;
  useChart(stage, key, stack.name);
  const command = `npx cdk8s-stages pin ${stage._pinsName}`;
  let pins;
  try {
    pins = stage.app._pinsOf(stage.name);
  } catch (error) {
    throw new PinError(messageOf(error));
  }
  const pin = getKey(pins.charts, key);
  if (!pin) throw new PinError(`the chart has no pin; run "${command} ${key}=VERSION"`);

  const file = archiveFile(stage.app._pinsDir, key, pin);
  const shown = path.relative('.', file);
  const fix = `run "${command} ${key}=${pin.version}" to take it from git's history or download it`;
  const archive = cached(charts, file, () => {
    const bytes = withFileErrors(shown, () => unlessAbsent(() => fs.readFileSync(file)));
    if (!bytes) throw new PinError(`the chart's archive ${shown} is missing; ${fix}, and commit it`);
    return archivedChart(bytes);
  });
  if (archive.digest !== pin.digest) {
    throw new PinError(`${shown} has changed since it was pinned; ${fix}`);
  }
  return archive;
}

/** The APIs that a construct's CRDs add. A chart gives its own, which saves copying CRDs of many megabytes. */
export const apisByConstruct = new WeakMap<IConstruct, readonly string[]>();

/** The APIs that CRDs add so far, apart from the construct's own. */
export interface ApisAround {
  /** Those of the App's `crds` and of the construct's stage. */
  readonly own: readonly string[];
  /** Those of the other stages that may run on its cluster. */
  readonly shared: readonly string[];
}

export function apisAround(construct: IConstruct): ApisAround {
  const within = (scope: IConstruct): readonly string[] => {
    if (scope === construct) return [];
    if (ApiObject.isApiObject(scope) && typeOf(scope as ApiObject) === CRD) {
      return cached(apisByConstruct, scope, () => apisOfCrd(scope as ApiObject));
    }
    return apisByConstruct.get(scope) ?? scope.node.children.flatMap(within);
  };
  const stage = Stack._find(construct)?.stage;
  const given = stage?.app._crds.flatMap(({ crd }) => crd ?? []) ?? [];
  return {
    own: [...definedApis(given), ...within(stage ?? construct.node.root)],
    shared: stage ? neighboursOf(stage, stage.app).flatMap(within) : [],
  };
}

/** The other stages under `scope` that may run on the stage's cluster. */
function neighboursOf(stage: EnvStage, scope: IConstruct): EnvStage[] {
  if (!EnvStage._is(scope)) return scope.node.children.flatMap((child) => neighboursOf(stage, child));
  const entry = ({ platform, cluster }: EnvStage): StageEntry => ({ platform, cluster }) as StageEntry;
  return scope !== stage && sameCluster(entry(scope), entry(stage)) !== 'no' ? [scope] : [];
}

function apisOfCrd(crd: ApiObject): string[] {
  try {
    return definedApis([crd.toJson()]);
  } catch {
    // The synth reports a patch that throws, at the CRD.
    return [];
  }
}
