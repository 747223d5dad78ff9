import { App, EnvStage } from './index';
import { DemoWeb } from './stacks/demo-web';
import { Shop } from './stacks/shop';
import { Site } from './stacks/site';

const app = new App({ argoCd: { repoUrl: 'https://git.example.com/infra/gitops-demo.git' } });

const dev = new EnvStage(app, 'dev');
new DemoWeb(dev, { host: 'demo-web-dev.example.com', replicas: 1 });
new Shop(dev, {
  host: 'shop-dev.example.com',
  logLevel: 'debug',
  diskSize: '1Gi',
  workers: 1,
  quota: { cpu: 2, memory: '4Gi' },
});

const prod = new EnvStage(app, 'prod', { production: true });
new DemoWeb(prod, {
  host: 'demo-web.example.com',
  replicas: 2,
  spread: 'require-nodes',
  // With a node for each pod, there may be none to spare for a new one.
  strategy: { type: 'RollingUpdate', rollingUpdate: { maxSurge: 0, maxUnavailable: 1 } },
});
new Shop(prod, {
  host: 'shop.example.com',
  logLevel: 'info',
  diskSize: '50Gi',
  workers: 3,
  quota: { cpu: 8, memory: '16Gi' },
  autoscale: { min: 2, max: 8, cpuPercent: 70 },
});

const ocp = new EnvStage(app, 'ocp', { platform: 'openshift' });
new Site(ocp);
new Site(new EnvStage(app, 'ocp-prod', { platform: 'openshift', production: true, buildsFrom: ocp }));

app.synth();
