// `npm run soak`: seeded histories side by side on the real Argo CD. See CONTRIBUTING.md.
import { randomBytes } from 'node:crypto';
import { addOcImage, addWaitImages } from '../cluster/support/scenario';
import { loadRelease } from '../cluster/support/releases';
import { addJamPolicy } from './disturber';
import { seededHistory } from './history';
import { addSoakImages } from './program';
import { Trial, noCounts } from './trial';

const DAY = 24 * 3600_000;

function positive(flag: string, text: string) {
  if (!/^[1-9]\d*$/.test(text)) throw new Error(`--${flag} has "${text}"; give a whole number from 1 up.`);
  return Number(text);
}

const { SOAK_SEED, SOAK_SYNCS, SOAK_SECONDS, SOAK_PARALLEL, SOAK_HISTORY, SOAK_RELEASE } = process.env;
const seed = SOAK_SEED || randomBytes(4).toString('hex');
const wanted = positive('syncs', SOAK_SYNCS || '500');
const seconds = SOAK_SECONDS ? positive('seconds', SOAK_SECONDS) : Infinity;
const parallel = positive('parallel', SOAK_PARALLEL || '6');
const chosen = SOAK_HISTORY ? SOAK_HISTORY.split(',').map((each) => positive('history', each)) : undefined;

const print = (...lines) => process.stderr.write(`${lines.join('\n')}\n`);

test(
  `every commit that we pass syncs as plan says, and fails no request (seed ${seed})`,
  async () => {
    const release = loadRelease(SOAK_RELEASE);
    await Promise.all([addOcImage(), addWaitImages(), addSoakImages(), addJamPolicy()]);
    const started = Date.now();
    const trials: Trial[] = [];
    const failed = [];
    const syncs = () => trials.reduce((sum, trial) => sum + trial.syncs, 0);
    const isLate = () => Date.now() > started + seconds * 1000;
    const next = () => !isLate() && (chosen ? chosen[trials.length] : syncs() < wanted && trials.length + 1);
    print(`Seed ${seed}, ${parallel} histories at a time`);

    const work = async () => {
      for (let number; (number = next());) {
        const [trial, began] = [new Trial(release), Date.now()];
        trials.push(trial);
        const history = seededHistory(`${seed} ${number}`);
        // A hurried commit is judged with the next one, so a history cannot end on it.
        const faults = await trial.run((accepted) =>
          isLate() && accepted.at(-1)?.hurry === undefined ? undefined : history(accepted),
        );
        const took = `${trial.counts.commits} commits, ${trial.syncs} syncs, ${Math.round((Date.now() - began) / 1000)} s`;
        print(`${faults.length > 0 ? 'FAILED' : 'ok    '} history ${number}: ${took}; ${syncs()} syncs in all`);
        for (const excuse of trial.excuses) print(`  foretold: ${excuse}`);
        if (faults.length > 0 || chosen?.length === 1)
          print(...[...trial.log, ...faults.map((fault) => `FAULT: ${fault}`)].map((line) => `  ${line}`));
        if (faults.length === 0) continue;
        const replay = `npm run soak -- --seed ${seed} --history ${number}${SOAK_RELEASE ? ` --release ${SOAK_RELEASE}` : ''}`;
        print(`  To replay it alone: ${replay}`);
        failed.push(`${replay}: ${faults[0]}`);
        // A history that cannot start would never add up to the syncs that are wanted.
        if (trial.syncs === 0) return;
      }
    };
    await Promise.all(Array.from({ length: parallel }, work));

    const totals = Object.keys(noCounts()).map((name) => [
      name,
      trials.reduce((sum, { counts }) => sum + counts[name], 0),
    ]);
    const rows = [
      ['histories', trials.length],
      ['histories with a fault', failed.length],
      ...totals,
      ['seconds', Math.round((Date.now() - started) / 1000)],
    ];
    print('', `Seed ${seed}`, ...rows.map(([name, count]) => `${String(count).padStart(6)}  ${name}`), '');
    expect(failed).toEqual([]);
  },
  DAY,
);
