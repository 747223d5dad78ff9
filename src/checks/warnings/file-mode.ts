import { mapsIn } from '../../base/data';
import type { BuiltInCheck } from '../check';

/** Usual modes as `chmod` writes them, which are also legal, and absurd, as decimal numbers. */
const OCTAL_BY_MISTAKE = new Set<unknown>([400, 404, 440, 444, 500, 505, 510]);

interface Files {
  readonly defaultMode?: number;
  readonly items?: readonly { readonly mode?: number }[];
}

/** Finds a mode such as `440`, which is decimal and means 0670. */
export const fileMode: BuiltInCheck = {
  id: 'file-mode',
  severity: 'warning',
  workload(manifest, { spec }, { report }) {
    for (const { name, configMap, secret, downwardAPI, projected } of mapsIn(spec.volumes)) {
      const nested = mapsIn(projected?.sources).flatMap(Object.values);
      const mode = mapsIn<Files>([configMap, secret, downwardAPI, projected, ...nested])
        .flatMap(({ defaultMode, items }) => [defaultMode, ...mapsIn(items).map((item) => item.mode)])
        .find((candidate) => OCTAL_BY_MISTAKE.has(candidate));
      if (mode === undefined) continue;
      report(
        manifest,
        `volume ${name} has the decimal mode ${mode}, which means 0${mode.toString(8)}; write 0o${mode} (in YAML, 0${mode})`,
      );
    }
  },
};
