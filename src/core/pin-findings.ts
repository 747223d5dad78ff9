import type { App } from './app';
import { EnvStage } from './env-stage';
import type { Finding } from './findings/findings';
import { pathOf } from './origin';

/**
 * The findings to print. While one stage is being pinned, other stages' warnings are left out, and so is all of a stage
 * that still lacks pins. Their other errors stay, since the new pin may be the cause.
 */
export function concerningPin(app: App, findings: readonly Finding[]): { shown: Finding[]; unpinned: string[] } {
  const { pinned } = app._request ?? {};
  const stages = pinned === undefined ? [] : app.node.findAll().filter(EnvStage._is);
  const otherStageOf = ({ path }: Finding): string | undefined =>
    stages.find((stage) => stage.name !== pinned && `${path}/`.startsWith(`${pathOf(stage)}/`))?.name;
  const unpinned = new Set(findings.flatMap((finding) => (finding.check === 'pin' && otherStageOf(finding)) || []));
  const shown = findings.filter((finding) => {
    const stage = otherStageOf(finding);
    return stage === undefined || (finding.severity === 'error' && !unpinned.has(stage));
  });
  return { shown, unpinned: [...unpinned] };
}
