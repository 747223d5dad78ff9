// Where a HelmChart's chart and its list of APIs come from.
import * as fs from 'node:fs';
import * as path from 'node:path';
import { ApiObject } from 'cdk8s';
import type { IConstruct } from 'constructs';
import { archiveFile } from '../assembly/archives';
import { unlessAbsent } from '../assembly/journal';
import { cached, getKey } from '../base/data';
import { UserError, messageOf } from '../base/errors';
import { draftOf, useChart } from '../core/app-pins';
import { Stack } from '../core/stack';
import { definedApis } from '../helm/capabilities';
import { type Chart, archivedChart, localChart } from '../helm/chart';
import { chartKey } from '../helm/pull';
import { typeOf } from '../k8s/manifest';
import { withFileErrors } from '../k8s/read/file';
import { CRD } from '../kinds/extensions';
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
  const command = `npx cdk8s-stages pin ${stage.name}`;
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
  const fix = `run "${command} ${key}=${pin.version}" to download it`;
  const archive = cached(charts, file, () => {
    const bytes = withFileErrors(shown, () => unlessAbsent(() => fs.readFileSync(draftOf(stage.app, file) ?? file)));
    if (!bytes) throw new PinError(`the chart's archive ${shown} is missing; ${fix}, and commit it`);
    return archivedChart(bytes);
  });
  if (archive.digest !== pin.digest) {
    throw new PinError(`${shown} has changed since it was pinned; restore it from git, or ${fix} again`);
  }
  return archive;
}

/** The APIs that a construct's CRDs add. A chart gives its own, which saves copying CRDs of many megabytes. */
export const apisByConstruct = new WeakMap<IConstruct, readonly string[]>();

/** The APIs that the App's `crds` and those of the construct's stage add so far, apart from its own. */
export function apisAround(construct: IConstruct): string[] {
  const within = (scope: IConstruct): readonly string[] => {
    if (scope === construct) return [];
    if (ApiObject.isApiObject(scope) && typeOf(scope as ApiObject) === CRD) {
      return cached(apisByConstruct, scope, () => apisOfCrd(scope as ApiObject));
    }
    return apisByConstruct.get(scope) ?? scope.node.children.flatMap(within);
  };
  const stage = Stack._find(construct)?.stage;
  const given = stage?.app._crds.flatMap(({ crd }) => crd ?? []) ?? [];
  return [...definedApis(given), ...within(stage ?? construct.node.root)];
}

function apisOfCrd(crd: ApiObject): string[] {
  try {
    return definedApis([crd.toJson()]);
  } catch {
    // The synth reports a patch that throws, at the CRD.
    return [];
  }
}
