import { isPlumbing } from '../../assembly/annotations';
import { mapsIn } from '../../k8s/data';
import { nearest } from '../../k8s/names';
import { containersOf } from '../../k8s/pods';
import type { Container } from '../../k8s/types';
import type { BuiltInCheck } from '../check';
import { hasKey, isFilledLater } from './missing-key';
import { StageIndex } from './stage-index';

const EXPANSION = /\$\$|\$\(([A-Za-z_][\w.-]*)\)/g;
const SERVICE_LINK = /_SERVICE_(HOST|PORT)|_PORT_\d+_(TCP|UDP)|^KUBERNETES_PORT$/;

/** Kubernetes leaves a `$(NAME)` as it is unless NAME is set, and in `env` set above it. */
export const envReference: BuiltInCheck = {
  id: 'env-reference',
  severity: 'warning',
  workload(manifest, { spec }, { stage, report }) {
    for (const container of containersOf(spec)) {
      const texts = expandedTexts(container, '$(');
      if (texts.length === 0 || isPlumbing(manifest)) continue;
      const names = mapsIn(container.env).map(({ name }) => name);
      const positions = new Map(names.map((name, position) => [name, position] as const).reverse());
      const seen = new Set<string>();
      for (const { where, text, position } of texts) {
        for (const [, name] of text.matchAll(EXPANSION)) {
          if (!name || seen.has(name) || (positions.get(name) ?? Infinity) < position) continue;
          const defined = positions.has(name);
          // `$(date)` is for a shell.
          if (!defined && (name !== name.toUpperCase() || SERVICE_LINK.test(name))) continue;
          const imported = importsName(container, name, manifest.metadata.namespace, StageIndex.of(stage));
          if (imported === 'yes' || (imported === 'maybe' && (!defined || positions.get(name) === position))) continue;
          seen.add(name);
          const lead = `${where} of container ${container.name} keeps $(${name}) as text`;
          if (defined && positions.get(name) !== position) {
            report(manifest, `${lead}, since ${name} is set after it; move ${name} up`);
          } else {
            const meant = defined
              ? undefined
              : nearest(
                  name,
                  names.filter((other) => typeof other === 'string'),
                );
            const fix = meant ? `write $(${meant})` : `set it in env, or write $$(${name}) to mean the text`;
            report(manifest, `${lead}, since Kubernetes knows only the variables of env and envFrom; ${fix}`);
          }
        }
      }
    }
  },
};

export interface ExpandedText {
  readonly where: string;
  readonly text: string;
  /** How many variables of `env` it can see. */
  readonly position: number;
}

/** The texts of a container that Kubernetes expands, and that hold `mark`. */
export function expandedTexts(container: Container, mark: string): ExpandedText[] {
  const texts: ExpandedText[] = [];
  mapsIn(container.env).forEach(({ name, value: text }, position) => {
    if (typeof text === 'string' && text.includes(mark)) texts.push({ where: `variable ${name}`, text, position });
  });
  for (const where of ['command', 'args'] as const) {
    for (const text of Array.isArray(container[where]) ? container[where] : []) {
      if (typeof text === 'string' && text.includes(mark)) texts.push({ where, text, position: Infinity });
    }
  }
  return texts;
}

function importsName(
  container: Container,
  name: string,
  namespace: string | undefined,
  index: StageIndex,
): 'yes' | 'maybe' | 'no' {
  let answer: 'maybe' | 'no' = 'no';
  for (const { prefix, configMapRef, secretRef } of mapsIn(container.envFrom)) {
    if (!name.startsWith(prefix ?? '')) continue;
    const source = index.find(
      configMapRef ? 'ConfigMap' : 'Secret',
      namespace,
      (configMapRef ?? secretRef)?.name ?? '',
    );
    if (!source || isFilledLater(source)) answer = 'maybe';
    else if (hasKey(source, name.slice(prefix?.length))) return 'yes';
  }
  return answer;
}
