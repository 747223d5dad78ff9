import * as fs from 'node:fs';
import * as path from 'node:path';
import { isChartVersion } from '../../assembly/pins';
import { UserError } from '../../base/errors';
import { type Chart, dependenciesOf } from '../../helm/chart';
import { localChart } from '../../helm/local-chart';
import { HelmError, runHelm } from '../../helm/run';
import { shellWord } from '../../k8s/read/parse';

const LOCK_FILES = ['Chart.lock', 'requirements.lock'];

/** Argo CD fetches a chart's subcharts at each render. A synth fetches nothing, so they must lie in its charts/ folder. */
export class Subcharts {
  /** The files and folders that Helm has added to the user's charts. */
  readonly #added: string[] = [];

  get files(): string[] {
    return this.#added.filter((file) => path.basename(file) !== 'charts');
  }

  /** The chart in a folder, after `helm dependency build` if it has none of its subcharts. */
  chartIn(dir: string): Chart {
    const chart = localChart(dir);
    const names = [...chart.files().keys()];
    const dependencies = dependenciesOf(chart.files());
    if (dependencies.length === 0 || names.some((name) => name.startsWith('charts/'))) return chart;

    const command = `helm dependency build ${shellWord(dir)}`;
    const open = dependencies.find(
      ({ repository, version }) => !/^file:/.test(`${repository}`) && !isChartVersion(version),
    );
    if (open && !LOCK_FILES.some((name) => names.includes(name))) {
      throw new UserError(`no lock says which version of ${open.name} runs; run "${command}", and see that it is that`);
    }
    const before = new Set(outputsIn(dir));
    try {
      runHelm(['dependency', 'build', path.resolve(dir)]);
    } catch (error) {
      throw error instanceof HelmError ? new UserError(`"${command}" failed: ${error.message}`) : error;
    } finally {
      this.#added.push(...outputsIn(dir).filter((file) => !before.has(file)));
    }
    return localChart(dir);
  }

  undo(): void {
    for (const file of this.#added) fs.rmSync(file, { recursive: true, force: true });
  }
}

function outputsIn(dir: string): string[] {
  const folder = path.join(dir, 'charts');
  const archives = fs.existsSync(folder) ? fs.readdirSync(folder).map((name) => path.join(folder, name)) : [];
  return [...LOCK_FILES.map((name) => path.join(dir, name)), folder, ...archives].filter(fs.existsSync);
}
