import { templateText } from './literals';
import { Expression } from './print';

export interface StageNames {
  readonly name: string;
  readonly namespace: string;
  /** The names of its objects. */
  readonly objects: ReadonlySet<string>;
}

const STAGE = 'stage.name';
const NAMESPACE = 'this.namespace';

/**
 * Code for texts that follow from the stage's name or namespace, and so need no prop. Only whole values, names of
 * objects and hosts of Services count: that an image's tag or a public host holds the stage's name may be chance.
 * `field` is the texts' key. Before `super()` there is no `this` to ask for the namespace.
 */
export function stageExpression(
  texts: readonly string[],
  stages: readonly StageNames[],
  field: string,
  hasThis: boolean,
): Expression | undefined {
  if (new Set(texts).size < 2) return undefined;
  const byStage = [STAGE, stages.map(({ name }) => name)] as const;
  const byNamespace = [NAMESPACE, stages.map(({ namespace }) => namespace)] as const;
  const isHost = texts.every((text, at) => text.includes(`.${stages[at]!.namespace}.svc`));
  const isName = texts.every((text, at) => stages[at]!.objects.has(text)) || (!hasThis && field === 'namespace');
  const namespaceFirst = isHost || field === 'namespace' || field === 'name';
  const sources = !hasThis ? [byStage] : namespaceFirst ? [byNamespace, byStage] : [byStage, byNamespace];
  for (const [code, words] of sources)
    if (texts.every((text, at) => text === words[at])) return new Expression(() => code);
  if ((!isHost && !isName) || texts.some((text) => text.includes('\n'))) return undefined;

  for (const [code, words] of sources) {
    const templates = texts.map((text, at) => {
      const word = words[at]!.replace(/\W/g, '\\$&');
      const parts = text.split(new RegExp(isHost ? `(?<=\\.)${word}(?=\\.svc)` : `(?<![a-z0-9])${word}(?![a-z0-9])`));
      return `\`${parts.map(templateText).join(`\${${code}}`)}\``;
    });
    if (new Set(templates).size === 1) return new Expression(() => templates[0]!);
  }
  return undefined;
}
