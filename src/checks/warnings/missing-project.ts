// The part of `missing-reference` that looks at an Application's project.
import { nearest } from '../../base/text';
import { nameOf, typeOf } from '../../k8s/manifest';
import type { Manifest } from '../../k8s/types';
import { isAppProject } from '../../model/projects';
import type { AppScope } from '../check';
import { typoBetween } from '../typos';

/** Most projects are defined outside the app, so only a near miss of one that it defines is reported. */
export function reportMistypedProjects({ models, report }: AppScope): void {
  const stages = models.map(({ stage }) => stage);
  const projects = models.flatMap(({ stage, manifests }) => [
    ...(stage.projects ?? []),
    ...manifests.filter(isAppProject),
  ]);
  if (projects.length === 0) return;
  const defined = [...new Set(projects.map(nameOf))];
  const joined = new Set(
    stages
      .flatMap(({ bootstrap, stacks }) => [bootstrap, ...stacks.flatMap((own) => [own.application, ...own.manifests])])
      .map(projectOf),
  );
  const unused = defined.filter((name) => !joined.has(name));

  const vet = (application: Manifest | undefined, existing?: ReadonlySet<string>): void => {
    const name = projectOf(application);
    if (!name || name === 'default' || defined.includes(name) || existing?.has(`AppProject/${name}`)) return;
    // Beside a project that is in use, a similar name is more likely another team's.
    const meant =
      nearest(name, unused, name.length > 5 ? 2 : 1) ??
      defined.find((other) => ['case', 'swapped', 'doubled'].includes(typoBetween(name, other) ?? ''));
    if (!meant) return;
    const declare = existing ? ` If it exists already, add 'AppProject/${name}' to the stack's \`existing\`` : '';
    report(application!, `its project "${name}" is not defined in this app; did you mean "${meant}"?${declare}`);
  };
  for (const { bootstrap, stacks } of stages) {
    for (const { application, manifests, existing } of stacks) {
      for (const manifest of [application, ...manifests]) vet(manifest, existing);
    }
    // The app of apps inherits the stage's project, which is then reported at the stacks.
    if (!stacks.some(({ application }) => projectOf(application) === projectOf(bootstrap))) vet(bootstrap);
  }
}

function projectOf(manifest: Manifest | undefined): string | undefined {
  if (!manifest || !/^Application(?:Set)?\.argoproj\.io$/.test(typeOf(manifest))) return undefined;
  const project: unknown = (manifest.spec?.template ?? manifest).spec?.project;
  return typeof project === 'string' ? project : undefined;
}
