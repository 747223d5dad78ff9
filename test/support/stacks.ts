import type { Stack } from '../../src';
import { lastingNameOf, partOf } from '../../src/assembly/annotations';

export const image = 'registry.example.com/app:1.0.0';

/** The findings of a stack's app, or only those of one check. */
export const findingsOf = (stack: Stack, check?: string) =>
  stack.stage.app.render().findings.filter((finding) => !check || finding.check === check);

export const errorsOf = (stack: Stack) =>
  findingsOf(stack)
    .filter(({ severity }) => severity === 'error')
    .map(({ message }) => message);

/** Each object's wave, by `Kind name`. Copies and gates, which test/order/rollout.test.ts is about, are left out. */
export const wavesOf = (stack: Stack) =>
  Object.fromEntries(
    stack
      .toJson()
      .filter((manifest) => !['copy', 'gate'].includes(partOf(manifest)))
      .map((manifest) => [
        `${manifest.kind} ${lastingNameOf(manifest)}`,
        Number(manifest.metadata.annotations?.['argocd.argoproj.io/sync-wave'] ?? 0),
      ]),
  );
