import { APP_IMAGE, INGRESS_CLASS, served } from '../support';
import { Scenario, addWaitImages } from '../support/scenario';

test('an isolated shop of two stacks syncs and serves, with no policy written by hand', async () => {
  await addWaitImages();
  const shop = new Scenario(
    'kubernetes',
    ({ Stack, StatefulApp, Task, Wait, WebApp }, stage, { image, ingressClassName }) => {
      // Each starts only once it has reached its server, by name.
      const reach = 'until [ -z "$SERVER" ] || wget -qO /dev/null "$SERVER"; do sleep 1; done';
      const pod = (then) => ({
        image,
        isolate: true,
        command: ['sh', '-c', `${reach}; echo ok >/tmp/index.html; ${then}`],
      });
      const server = {
        ...pod('exec httpd -f -p 8080 -h /tmp'),
        port: 8080,
        readinessProbe: { path: '/', periodSeconds: 1 },
        terminationGracePeriodSeconds: 0,
      };
      const [back, front] = [new Stack(stage, 'back'), new Stack(stage, 'front')];
      const db = new StatefulApp(back, 'db', server);
      const migrate = new Task(back, 'migrate', pod('true')).use(db, { env: 'SERVER' });
      const api = new WebApp(back, 'api', { ...server, dependsOn: [migrate] }).use(db, { env: 'SERVER' });
      const dependsOn = [new Wait(front, 'api-is-up', { http: api.url })];
      new WebApp(front, 'web', { ...server, dependsOn, expose: { host: `${stage.name}.test`, ingressClassName } }).use(
        api,
        { env: 'SERVER' },
      );
    },
  );
  const commit = await shop.commit({ image: APP_IMAGE, ingressClassName: INGRESS_CLASS });
  await shop.install();
  for (const stack of ['back', 'front']) await shop.succeeds(stack, commit);
  expect(String(await served(`${shop.stage}.test`))).toContain('ok');
});
