import * as fs from 'node:fs';
import { UserError } from '../base/errors';
import { nameOf } from '../k8s/manifest';
import { readManifests } from '../k8s/read/read';
import { isApplication } from '../kinds/argo';
import { convertApplications } from './applications/convert-applications';
import { compareStage } from './compare';
import type { Conversion, ConvertRequest } from './conversion';
import { prepareStage } from './input';
import { StackModel } from './model';
import { printProgram } from './program';
import { hookNotes, largeObjectNotes, mergeNotes, resourceAndPatchNotes, suppressionsFor } from './report';
import type { Sdk } from './toolchain';
import { Workbench } from './workbench';

const ANY_REPOSITORY = { repoUrl: 'https://git.example.com/gitops.git' };
const SYNC_POLICY =
  'a stack syncs automatically, with prune, unless its stage says otherwise; to keep the policy of an Application, convert that';

/** Makes Stack classes of existing manifests, runs them, compares what they make with the input, and only then writes. */
export async function convert(request: ConvertRequest, sdk?: Sdk): Promise<Conversion> {
  const { stack: name, out, keep = [] } = request;
  if (fs.statSync(out, { throwIfNoEntry: false })?.isFile())
    throw new UserError(`${out} is a file; give --out a folder`);
  const readings = request.stages.map(({ path }) => readManifests(path));
  const bench = new Workbench(request, sdk);
  const follows = readings.map(({ objects }) =>
    objects.some(({ manifest }) => isApplication(manifest) && !keep.includes(nameOf(manifest))),
  );
  if (follows.every(Boolean)) return convertApplications(request, readings, bench);
  if (follows.some(Boolean)) {
    const [one, other] = [true, false].map((has) => request.stages[follows.indexOf(has)]!.path);
    throw new UserError(`${one} has Argo CD Applications, and ${other} has none; convert them one at a time`);
  }
  if (name === undefined) throw new UserError('the input has no Application to name the stack after; add --name');

  const inputs = request.stages.map((stage, at) => prepareStage(stage.name, name, readings[at]!, stage.namespace));
  const model = new StackModel(name, inputs, bench.isEsModule);
  bench.requireRoom([model]);
  const stages = inputs.map(({ name, openshift }) => ({ name, props: openshift ? { platform: 'openshift' } : {} }));
  // Some checks run only on a stack that has an Application, which it will have in the user's app.
  // Only that app knows which stages share a cluster, so what they have in common is for its synth to judge.
  const apart = stages.map(({ name, props }) => ({ name, props: { ...props, cluster: { context: name } } }));
  const draft = bench.render(printProgram([model], { stages: apart, app: { argoCd: ANY_REPOSITORY } }));
  const ofInput = draft.findings.filter(({ check }) => check !== 'application');
  const { suppressions, notes: suppressed } = suppressionsFor(ofInput, name);

  const options = { stages, app: { name: request.appName }, suppressions: [suppressions] };
  const { objects, notes, ...result } = await bench.finish(printProgram([model], options));
  return {
    ...result,
    notes: mergeNotes([
      ...inputs.flatMap((input) => input.notes),
      ...resourceAndPatchNotes(model),
      ...notes,
      ...largeObjectNotes(inputs, objects),
      ...hookNotes(inputs),
      ...suppressed,
      { level: 'note', text: SYNC_POLICY },
    ]),
    stages: inputs.map(({ name, manifests }) => {
      const made = objects.flatMap(({ stage, manifest }) => (stage === name ? [manifest] : []));
      return { name, count: manifests.length, differences: compareStage(manifests, made) };
    }),
  };
}
