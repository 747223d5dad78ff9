import { parseCron } from '../../k8s/cron';
import { errorCheck, show } from './walk/rule';

/** A schedule that Kubernetes cannot read. */
export const schedule = errorCheck('schedule', {
  'CronJobSpec.schedule': (text: string) => {
    const parsed = parseCron(text);
    return 'problem' in parsed && `${show(text)} is not valid: ${parsed.problem}`;
  },
});
