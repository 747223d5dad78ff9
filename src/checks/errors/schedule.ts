import { parseCron } from '../../k8s/cron';
import { type RuleCheck, show } from './walk/rule';

/** A schedule that Kubernetes cannot read. */
export const schedule: RuleCheck = {
  id: 'schedule',
  rules: {
    'CronJobSpec.schedule': (text: string) => {
      const parsed = parseCron(text);
      return 'problem' in parsed && `${show(text)} is not valid: ${parsed.problem}`;
    },
  },
};
