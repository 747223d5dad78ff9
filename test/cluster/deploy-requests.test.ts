// `deploy` keeps the order of a sync, and so fails no request.
import { setTimeout as sleep } from 'node:timers/promises';
import { Config, WebApp } from '../../src';
import { Site, task } from './deploy/site';
import { APP_IMAGE, INGRESS_CLASS, fetchHost, list, served } from './support';

test.concurrent(
  'a release, a failed migration and a rename fail no request, and leave one copy and one gate',
  async () => {
    const site = new Site();
    const host = `${site.stage}.test`;
    const define =
      (name, version, script = 'true') =>
      (shop) => {
        const envFrom = [new Config(shop, 'settings', { data: { START_DELAY: 3, VERSION: version } })];
        task(shop, 'migrate', script, { envFrom });
        new WebApp(shop, name, {
          image: APP_IMAGE,
          port: 8080,
          envFrom,
          expose: { host, ingressClassName: INGRESS_CLASS },
        });
      };
    await site.synth(define('web', 1)).deploy();
    await served(host);

    const statuses = new Set();
    let isOver = false;
    const asking = (async () => {
      for (; !isOver; await sleep(100)) statuses.add((await fetchHost(host)).status);
    })();
    try {
      // The old copy and the old gate go without --yes.
      await site.synth(define('web', 2)).deploy();
      await site
        .synth(define('www', 3, 'false'))
        .start('deploy', '--yes')
        .exits(1);
      await site.synth(define('www', 4)).deploy('--yes');
    } finally {
      isOver = true;
      await asking;
    }
    expect(statuses).toEqual(new Set([200]));
    const names = (await list('ConfigMap', site.namespace)).map(({ metadata }) => metadata.name);
    expect(names.filter((name) => /-(copy|passed)-\w{10}$/.test(name))).toHaveLength(2);
  },
);
