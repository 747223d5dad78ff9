import type { Stack } from '../../src';

export const image = 'registry.example.com/app:1.0.0';

/** The findings of a stack's app, or only those of one check. */
export const findingsOf = (stack: Stack, check?: string) =>
  stack.stage.app.render().findings.filter((finding) => !check || finding.check === check);

export const errorsOf = (stack: Stack) =>
  findingsOf(stack)
    .filter(({ severity }) => severity === 'error')
    .map(({ message }) => message);

/** Each object's wave, by `Kind name`. */
export const wavesOf = (stack: Stack) =>
  Object.fromEntries(
    stack
      .toJson()
      .map(({ kind, metadata }) => [
        `${kind} ${metadata.name}`,
        Number(metadata.annotations?.['argocd.argoproj.io/sync-wave'] ?? 0),
      ]),
  );
