import { Project } from '../support/project';

/** `data` takes the image in two fields, `notes` only its tag, and `later` does no more than wait for `tools`. */
const project = new Project({
  'pins/dev.json': '{"images": {"r/db": "2", "r/web": "2"}}',
  'pins/prod.json': '{"images": {"r/db": "1", "r/web": "1"}}',
  'main.js': `
    const { App, Config, EnvStage, Resource, Stack, Worker } = require('cdk8s-stages');
    const app = new App();
    for (const stage of ['dev', 'prod'].map((name) => new EnvStage(app, name))) {
      const [tools, image] = [new Stack(stage, 'tools'), stage.image('r/db')];
      new Worker(tools, 'backup', { image });
      const [repository, tag] = image.split(':');
      const spec = { image: { repository, tag } };
      new Resource(new Stack(stage, 'data'), 'db', { apiVersion: 'db.example.org/v1', kind: 'Database', spec });
      new Config(new Stack(stage, 'notes'), 'versions', { data: { DB: 'v' + tag } });
      new Worker(new Stack(stage, 'later', { dependsOn: [tools] }), 'web', { image: stage.image('r/web') });
    }
    app.synth();`,
  'verify.js': `
    const load = (file) => require(require('node:path').join(require.resolve('cdk8s-stages'), '..', file));
    const { promote, describeFor } = load('project/promote');
    const stacks = ({ stacks }) => (console.log(stacks.join()), process.exit());
    const request = { from: 'dev', to: ['prod'], only: ['r/db'], verify: { stacks } };
    describeFor(request).then((apps) => promote(apps, request));`,
});

test('--stack names each stack that changes with a pin, however its code takes the image apart', () => {
  expect(project.cli('promote', 'dev', 'prod', '--stack', 'tools')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('would also change data, notes; pass --stack tools data notes,'),
  });
});

test('--verify looks at those stacks', () => {
  expect(project.cli('synth').status).toBe(0);
  expect(project.run(process.execPath, ['verify.js'])).toMatchObject({ stdout: 'tools,data,notes\n' });
});
