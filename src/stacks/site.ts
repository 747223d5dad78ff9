import { CronTask, type EnvStage, S2IBuild, Stack, Task, WebApp, existingSecret } from '../index';

/** Built from source on OpenShift or promoted from a stage that did that, then migrated, then rolled out. */
export class Site extends Stack {
  constructor(stage: EnvStage) {
    super(stage, 'site');
    const { image } = new S2IBuild(this, 'site', {
      builder: 'registry.access.redhat.com/rhscl/nginx-114-rhel7',
      source: { url: 'https://git.example.com/team/site.git', ref: 'dev_1.0' },
    });
    const env = { DATABASE_URL: existingSecret('db').key('url') };
    const migrate = new Task(this, 'migrate', { image, env, command: ['./migrate'] });
    new WebApp(this, 'web', { image, env, port: 8080, expose: {}, dependsOn: [migrate] });
    new CronTask(this, 'report', {
      image,
      env,
      schedule: '0 2 * * *',
      timeZone: 'Asia/Shanghai',
      command: ['./report'],
    });
  }
}
