import { isSyncSupport } from '../../assembly/annotations';
import { mapsIn } from '../../base/data';
import { nearest } from '../../base/text';
import { hasKey, isFilledLater } from '../../k8s/config-data';
import { containersOf, expandedTexts } from '../../k8s/pods';
import type { Container } from '../../k8s/types';
import { StageModel } from '../../model/stage-model';
import type { BuiltInCheck } from '../check';

const EXPANSION = /\$\$|\$\(([A-Za-z_][\w.-]*)\)/g;
const SERVICE_LINK = /_SERVICE_(HOST|PORT)|_PORT_\d+_(TCP|UDP)|^KUBERNETES_PORT$/;

/** Finds a `$(NAME)` whose variable is set later, or not at all. Kubernetes leaves such a reference as it is. */
export const envReference: BuiltInCheck = {
  id: 'env-reference',
  severity: 'warning',
  workload(manifest, { spec }, { model, report }) {
    for (const container of containersOf(spec)) {
      const texts = expandedTexts(container, '$(');
      if (texts.length === 0 || isSyncSupport(manifest)) continue;
      const names = mapsIn(container.env).map(({ name }) => name);
      const positions = new Map(names.map((name, position) => [name, position] as const).reverse());
      const seen = new Set<string>();
      for (const { where, text, position } of texts) {
        for (const [, name] of text.matchAll(EXPANSION)) {
          if (!name || seen.has(name) || (positions.get(name) ?? Infinity) < position) continue;
          const defined = positions.has(name);
          // `$(date)` is for a shell.
          if (!defined && (name !== name.toUpperCase() || SERVICE_LINK.test(name))) continue;
          const imported = importsName(container, name, manifest.metadata.namespace, model);
          if (imported === 'yes' || (imported === 'maybe' && (!defined || positions.get(name) === position))) continue;
          seen.add(name);
          const lead = `${where} of container ${container.name} keeps $(${name}) as text`;
          if (defined && positions.get(name) !== position) {
            report(manifest, `${lead}, since ${name} is set after it; move ${name} up`);
            continue;
          }
          const meant = !defined && nearest(name, names.map(String));
          const fix = meant ? `write $(${meant})` : `set it in env, or write $$(${name}) to mean the text`;
          report(manifest, `${lead}, since Kubernetes knows only the variables of env and envFrom; ${fix}`);
        }
      }
    }
  },
};

function importsName(
  container: Container,
  name: string,
  namespace: string | undefined,
  model: StageModel,
): 'yes' | 'maybe' | 'no' {
  let answer: 'maybe' | 'no' = 'no';
  for (const { prefix, configMapRef, secretRef } of mapsIn(container.envFrom)) {
    if (!name.startsWith(prefix ?? '')) continue;
    const source = model.find(configMapRef ? 'ConfigMap' : 'Secret', namespace, (configMapRef ?? secretRef)?.name);
    if (!source || isFilledLater(source)) answer = 'maybe';
    else if (hasKey(source, name.slice(prefix?.length))) return 'yes';
  }
  return answer;
}
