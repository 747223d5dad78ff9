import { findNamed, firstIdOf } from '../../assembly/assembly';
import { readIndex, readStage, unlistedStacks } from '../../model/read-stage';
import { UserError } from '../../base/errors';
import { Repository } from '../../deploy/repository';
import { Session } from '../../deploy/session';
import { nameAllRunsAlike } from '../../hooks/each-run';
import { runInView, viewFor } from '../progress/run';
import type { RunOptions } from './options';
import { confirm } from './prompt';

/** Runs `deploy` or `destroy` with its output and questions, and then ends the process. */
export function run(
  command: 'deploy' | 'destroy',
  { stageName, stacks, options }: { stageName: string; stacks: string[]; options: RunOptions },
  work: (session: Session) => Promise<void>,
): Promise<never> {
  const { dist, dryRun, takeOver, timeout } = options;
  return runInView(command, { view: viewFor(options.format), timeout }, async (run) => {
    const warnings: string[] = [];
    const stage = readStage(dist, stageName, [], (message) => warnings.push(message));
    for (const { manifests } of stage.stacks) manifests.forEach(nameAllRunsAlike);
    // `destroy` also takes the name of a stack that has left dist/.
    if (command === 'deploy') for (const name of stacks) findNamed(stage.stacks, name, 'stack', `stage ${stage.name}`);
    const connection = await run.connect(options);
    const wanted = stage.cluster.context;
    if (wanted !== undefined && wanted !== connection.context) {
      throw new UserError(
        `stage ${stage.name} belongs to context "${wanted}", not "${connection.context}"; pass --context ${wanted}`,
      );
    }
    const where = `context ${connection.context}, ${connection.server}`;
    const session = new Session(connection, run.reporter, {
      stage,
      stageNames: readIndex(dist).map(firstIdOf),
      unlistedStacks: unlistedStacks(dist, stage),
      repository: Repository.of(stage, dist),
      stacks,
      dryRun,
      takeOver,
      hasTimeout: timeout !== undefined,
      async confirm(question, details) {
        if (!options.yes) await run.offTheClock(() => confirm(question, details, where));
      },
    });
    run.stop = () => {
      session.api.close();
      return { running: session.running };
    };
    for (const message of warnings) session.warn(message);
    if (!run.ended()) await work(session);
  });
}
