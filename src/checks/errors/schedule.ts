import { parseCron } from '../../k8s/cron';
import { errorCheck, show } from './walk/rule';

/** Refuses a schedule that Kubernetes' cron cannot read: six fields, `7` for Sunday, `L`, a `TZ=` prefix. */
export const schedule = errorCheck('schedule', {
  'CronJobSpec.schedule': (text: string) => {
    const parsed = parseCron(text);
    return 'problem' in parsed && `${show(text)} is not valid: ${parsed.problem}`;
  },
});
