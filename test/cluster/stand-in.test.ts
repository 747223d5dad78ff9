import * as fs from 'node:fs';
import * as path from 'node:path';
import { describeWithShared } from '../support/optional';
import {
  apply,
  create,
  deleteAfterAll,
  describeNamespace,
  fetchService,
  get,
  kubeconfigOf,
  kubectl,
  list,
  namespace,
  oc,
  ordinaryUser,
  REGISTRY,
  request,
  steer,
  unique,
  until,
} from './support';
import { comparable, recorded, RECORDINGS, transcript } from './support/recordings';
import {
  config,
  FIRST,
  from,
  HELD,
  imports,
  NGINX,
  project,
  route,
  SECOND,
  stream,
  tag,
} from './support/recorded-project';

describeWithShared('the OpenShift stand-in answers as the real server did', () => {
  const readBuilds = (file) => fs.readFileSync(path.join(RECORDINGS, '../openshift-builds', file), 'utf8');

  test.concurrent('each BuildConfig that it accepts is stored in the same form', async () => {
    const url = `/apis/build.openshift.io/v1/namespaces/${await namespace('stored')}/buildconfigs?dryRun=All`;
    const lines = readBuilds('verdicts.jsonl')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    const accepted = lines.filter(({ object, stored }) => stored && object.kind === 'BuildConfig');
    const answers = [];
    for (const { object } of accepted) answers.push((await request('POST', url, object)).body);
    expect(answers.map((answer) => answer.spec ?? answer)).toEqual(accepted.map(({ stored }) => stored));
  });

  test.concurrent('a tag by digest needs a right at the source, and an image that is there', async () => {
    const ns = await namespace('tagging');
    const user = await ordinaryUser([ns]);
    for (const [name, as] of [
      ['no-source-right', [`--kubeconfig=${user.kubeconfig}`]],
      ['unknown-digest', []],
    ]) {
      const {
        request: { body },
        response,
      } = JSON.parse(readBuilds(`1-istag-create-${name}.json`));
      const { stderr } = await oc.try(['tag', `site-a/${body.tag.from.name}`, `${ns}/${body.metadata.name}`, ...as]);
      expect(stderr).toContain(response.body.details.causes[0].message);
    }
  });

  test.concurrent('a tag goes through every state of its import', async () => {
    const { ns, becomes } = await project();
    const change = async (version, pending, settled) => {
      await steer(ns, HELD);
      await oc(['apply', '-n', ns, '-f', '-'], { input: stream('nginx', `${NGINX}:${version}`) });
      if (pending) await becomes(`imagestream-${pending}`);
      await steer(ns, { imports });
      await becomes(`imagestream-${settled}`);
    };
    await change('1', '1-created', '2-imported');
    const { image, ...expected } = recorded('imagestreamtag', ns);
    expect(comparable(await get('ImageStreamTag', 'nginx:latest', ns))).toMatchObject({
      ...expected,
      image: { dockerImageReference: image.dockerImageReference, metadata: { name: FIRST } },
    });
    await change('2', '3-from-changed-pending', '4-from-changed-done');
    await change('unknown', undefined, '5-from-changed-failed');
    await change('1', '6-corrected-pending', '7-corrected-done');
    await change('alias', undefined, '8-from-changed-same-digest');
    const template = `go-template-file=${RECORDINGS}/import-state.tmpl`;
    expect(await oc(['get', 'is/nginx', '-n', ns, '-o', template])).toContain(`done ${FIRST}`);
  });

  test.concurrent('failures, digests, references and pushes are recorded', async () => {
    const { ns, becomes } = await project(
      stream('broken', `${NGINX}:unknown`),
      stream('down', '127.0.0.1:5002/demo/nginx:1'),
      stream('pinned', `${NGINX}@${SECOND}`),
      stream('ref', `${NGINX}:1`, { reference: true }),
      stream('shop'),
    );
    for (const state of [
      'failed-unknown-tag',
      'failed-registry-down',
      'imported-by-digest',
      'reference-true',
      'output-empty',
    ]) {
      await becomes(`imagestream-${state}`);
    }
    expect(await get('ImageStreamTag', 'ref:latest', ns)).toBeUndefined();
    expect(await create(recorded('imagestreammapping-request', ns), ns)).toEqual(
      recorded('imagestreammapping-response', ns),
    );
    await becomes('imagestream-output-pushed');
  });

  test.concurrent('only import-image retries a failed import', async () => {
    const broken = stream('broken', `${NGINX}:unknown`);
    const { ns, becomes } = await project(broken);
    await becomes('imagestream-failed-unknown-tag');
    const failed = await oc.try(['import-image', 'broken:latest', '-n', ns]);
    const { status, output } = transcript('import-image-failed', '$ oc import-image broken:latest');
    expect(failed.status).toBe(status);
    expect(failed.stderr.trim().split('\n')).toEqual(output.split('\n').filter((line) => line.startsWith('error')));

    await steer(ns, {});
    await apply(broken, ns);
    await becomes('imagestream-failed-unknown-tag');
    await oc(['import-image', 'broken:latest', '-n', ns]);
    expect((await get('ImageStream', 'broken', ns)).status.tags).toEqual([
      { tag: 'latest', items: [expect.objectContaining({ generation: 3 })] },
    ]);
  });

  test.concurrent.each([
    ['oc apply', oc, [], 'unchanged'],
    ['kubectl apply', kubectl, [], 'unchanged'],
    ['kubectl apply --server-side', kubectl, ['--server-side'], 'serverside-applied'],
  ])('%s a second time changes nothing', async (_, client, flags, word) => {
    const { ns, becomes } = await project();
    const input = [stream('nginx', `${NGINX}:1`), config('shop'), route('shop')];
    const args = [...flags, '-n', ns, '-f', '-'];
    await client(['apply', '--dry-run=server', ...args], { input });
    expect(await list('ImageStream', ns)).toEqual([]);
    await client(['apply', ...args], { input });
    await becomes('imagestream-2-imported');
    expect(await kubectl(['diff', ...args], { input })).toBe('');
    expect((await client(['apply', ...args], { input })).match(/\S+$/gm)).toEqual([word, word, word]);
    await becomes('imagestream-2-imported');
    await becomes('buildconfig-defaulted');
  });

  test.concurrent('start-build fails until the builder image and account are there', async () => {
    const { ns, says, becomes, instantiate, start } = await project();
    await steer(ns, { imports: [imports[1], ...HELD.imports], builderAccountSeconds: 600 });
    const streams = [stream('nginx', `${NGINX}:1`), stream('broken', `${NGINX}:unknown`), stream('shop')];
    await apply(
      [...streams, config('shop'), config('broken', from('broken:latest')), config('nostream', from('absent:latest'))],
      ns,
    );
    await says(['start-build', 'shop'], 'start-build', '# Before the import');
    expect((await instantiate('shop')).body).toEqual(recorded('status-start-build-before-import', ns));
    await says(['start-build', 'broken'], 'start-build', '# The import failed');
    await says(['start-build', 'nostream'], 'start-build', '# No such stream');
    await says(['start-build', 'absent'], 'start-build', '# No such BuildConfig');
    await steer(ns, { imports, builderAccountSeconds: 600 });
    await becomes('imagestream-2-imported');
    await says(['start-build', 'shop'], 'start-build', '# The builder ServiceAccount is missing');
    await becomes('buildconfig-defaulted');

    // While a change of the builder is pending, the old one is used.
    await steer(ns, HELD);
    await apply(stream('nginx', `${NGINX}:2`), ns);
    expect(comparable(await start('shop'))).toEqual(recorded('build-new', ns));
  });

  test.concurrent('builds complete, fail, queue and are cancelled', async () => {
    const { ns, becomes, start, says } = await project(
      ...[stream('nginx', `${NGINX}:1`), stream('shop'), config('ok'), config('bad')],
      config('noout', { output: { to: tag('absent:latest') } }),
      config('slow', { runPolicy: 'SerialLatestOnly' }),
    );
    await becomes('imagestream-2-imported');
    const log = ['placeholder build: step 1', 'placeholder build: error'];
    await steer(ns, {
      builds: [
        { match: 'bad', result: 'Failed', log },
        { match: 'slow', result: 'hang' },
      ],
    });
    for (const name of ['ok', 'bad', 'noout', 'noout', 'slow']) await start(name);
    await oc(['cancel-build', 'noout-2', '-n', ns]);
    for (const state of ['complete', 'failed', 'output-stream-missing', 'cancelled', 'running'])
      await becomes(`build-${state}`);
    await says(['logs', '-f', 'build/noout-2'], 'start-build-follow', '$ oc logs -f build/noout-2');
    expect(await oc.try(['start-build', 'bad', '--follow', '-n', ns])).toMatchObject({
      status: 0,
      stdout: expect.stringContaining(log[1]),
    });
    expect((await oc.try(['start-build', 'bad', '--wait', '-n', ns])).stderr).toContain('bad-3 status is "Failed"');

    await start('slow');
    await start('slow');
    await until('slow-2 to be cancelled', async () => (await get('Build', 'slow-2', ns)).status.cancelled);
    const table = [
      'get',
      'builds',
      '-l',
      'buildconfig=slow',
      '-o',
      'custom-columns=NAME:.metadata.name,PHASE:.status.phase',
    ];
    await says(table, 'start-build-follow', '# SerialLatestOnly, three starts');
  });

  test.concurrent('both triggers start one build, and only a new builder starts another', async () => {
    const triggers = [{ type: 'ConfigChange' }, { type: 'ImageChange' }];
    const { ns, becomes, phase } = await project(
      stream('shop'),
      config('with3', { ...from('with3:latest'), triggers }),
    );
    await steer(ns, { imports, builds: [{ result: 'hang' }] });
    await create(stream('with3', `${NGINX}:1`), ns);
    await phase('with3-1', 'Running');
    await apply(stream('with3', `${NGINX}:2`), ns);
    await becomes('build-from-image-change');
    await becomes('buildconfig-with-triggers');
  });

  test.concurrent('a Route gets its defaults, and its host cannot be changed by a project admin', async () => {
    const { ns, says } = await project();
    expect(comparable(await create(route('shop'), ns))).toEqual(recorded('route-defaulted', ns));
    await until(
      'admission',
      async () => (await get('Route', 'shop', ns)).status.ingress[0].conditions[0].status === 'True',
    );
    const { kubeconfig } = await ordinaryUser([ns]);
    for (const [file, host] of [
      ['own', 'own.example.test'],
      ['own2', 'other.example.test'],
    ]) {
      const line = `$ oc --as alice -n studio apply -f ${file}.yaml`;
      await says(['apply', '-f', '-'], 'route-host-rights', line, { kubeconfig, input: route('own', { host }) });
    }
  });

  test.concurrent('mistakes are refused in the same words', async () => {
    const { ns, says } = await project();
    const passthrough = (tls) => ({ tls: { termination: 'passthrough', ...tls } });
    for (const [name, input] of Object.entries({
      'Route: passthrough with a path': route('a', { ...passthrough({}), path: '/x' }),
      'Route: passthrough with insecure Allow': route('a', passthrough({ insecureEdgeTerminationPolicy: 'Allow' })),
      'Route: passthrough with a certificate': route('a', passthrough({ certificate: 'x' })),
      'Route: edge with a destination CA': route('a', { tls: { termination: 'edge', destinationCACertificate: 'x' } }),
      'Route: termination Edge (capital)': route('a', { tls: { termination: 'Edge' } }),
      'Route: path without a slash': route('a', { path: 'api' }),
      'BuildConfig: builder without a tag': config('a', from('nginx')),
      'BuildConfig: output without a tag': config('a', { output: { to: tag('shop') } }),
      'BuildConfig: no source': config('a', { source: undefined }),
      'BuildConfig: no strategy': config('a', { strategy: undefined }),
      'BuildConfig: runPolicy serial (lower case)': config('a', { runPolicy: 'serial' }),
      'BuildConfig: trigger type Nonsense': config('a', { triggers: [{ type: 'Nonsense' }] }),
      'ImageStream: capital in the name': stream('Nginx'),
      'ImageStream: from is a URL': stream('a', `http://${NGINX}:1`),
      'ImageStream: referencePolicy local (lower case)': stream('a', `${NGINX}:1`, {
        referencePolicy: { type: 'local' },
      }),
    })) {
      await says(['create', '--dry-run=server', '-f', '-'], 'validation', `# ${name}`, { input });
    }
    const unknown = await kubectl.try(['create', '-n', ns, '-f', '-'], {
      input: config('a', { runPolicyy: 'Serial' }),
    });
    expect(unknown.stderr.trim()).toBe(
      transcript('validation', '# BuildConfig: unknown field (kubectl create)').output,
    );
  });

  test.concurrent('a project can be requested once, and only its members see it', async () => {
    const name = unique('studio');
    deleteAfterAll(`/api/v1/namespaces/${name}`);
    const input = {
      apiVersion: 'project.openshift.io/v1',
      kind: 'ProjectRequest',
      metadata: { name, labels: { a: 'b' } },
      displayName: 'Studio',
      description: 'An example',
    };
    const asRecorded = (value) => JSON.parse(JSON.stringify(value).replaceAll(name, 'studio'));
    const made = await oc.json(['create', '-f', '-'], { input, kubeconfig: kubeconfigOf('alice') });
    expect(asRecorded(comparable(made))).toEqual(recorded('projectrequest-response', ''));
    const again = await request('POST', '/apis/project.openshift.io/v1/projectrequests', input);
    expect(asRecorded(again.body)).toEqual(recorded('status-projectrequest-again', ''));
    await until('the builder account', () => get('RoleBinding', 'system:image-pullers', name));

    for (const [user, words] of [
      ['bob', 'new-project studio --skip-config-write'],
      ['bob', 'get project studio'],
      ['alice', 'get project absent'],
      ['alice', 'get namespace studio -o name'],
      ['alice', 'new-project openshift-x --skip-config-write'],
      ['alice', '-n studio create quota q --hard pods=1'],
      ['system:serviceaccount:studio:default', 'new-project robot --skip-config-write'],
    ]) {
      const { status, stdout, stderr } = await oc.try(words.replace('studio', name).split(' '), {
        kubeconfig: kubeconfigOf(user),
      });
      expect(asRecorded({ status, output: (stdout + stderr).trim() })).toEqual(
        transcript('projects', `$ oc --as ${user} ${words}`),
      );
    }
    const contents = await oc(['-n', name, 'get', 'rolebindings,sa', '-o', 'name']);
    expect(contents.trim()).toBe(transcript('projects', '$ oc -n studio get rolebindings,sa -o name').output);
  });
});

describe('what the stand-in does beyond the recordings', () => {
  test.concurrent('a pull needs the push and a login, and an image trigger rolls the image out', async () => {
    const triggers = JSON.stringify([
      { from: tag('shop:latest'), fieldPath: 'spec.template.spec.containers[?(@.name=="web")].image' },
    ]);
    const labels = { app: 'web' };
    const { ns, start } = await project(stream('nginx', `${NGINX}:1`), stream('shop'), config('shop'));
    const container = { name: 'web', image: `${REGISTRY}/${ns}/shop:latest`, imagePullPolicy: 'IfNotPresent' };
    await apply(
      [
        {
          apiVersion: 'apps/v1',
          kind: 'Deployment',
          metadata: { name: 'web', annotations: { 'image.openshift.io/triggers': triggers } },
          spec: {
            selector: { matchLabels: labels },
            template: { metadata: { labels }, spec: { containers: [container] } },
          },
        },
        {
          apiVersion: 'v1',
          kind: 'Service',
          metadata: { name: 'web' },
          spec: { selector: labels, ports: [{ port: 80, targetPort: 8080 }] },
        },
      ],
      ns,
    );
    await until('a failed pull', async () => /ErrImagePull|ImagePullBackOff/.test(await describeNamespace(ns)));
    await start('shop');
    const page = await until('the page', () => fetchService('web', ns), { explain: () => describeNamespace(ns) });
    expect(JSON.parse(page)).toMatchObject({ build: 'shop-1', ref: 'dev_1.0', builder: `${NGINX}@${FIRST}` });
    expect((await get('Deployment', 'web', ns)).spec.template.spec.containers[0].image).toMatch(/shop@sha256:/);

    // A pod that lists a Secret gets none of its account's.
    const containers = [{ ...container, imagePullPolicy: 'Always' }];
    const spec = { containers, imagePullSecrets: [{ name: 'regcred' }] };
    await apply({ apiVersion: 'v1', kind: 'Pod', metadata: { name: 'listed' }, spec }, ns);
    await until(
      'a refused pull',
      async () => /Pod listed: Failed to pull.*(401|authoriz)/.test(await describeNamespace(ns)),
      {
        explain: () => describeNamespace(ns),
      },
    );
    const logins = async () => (await get('ServiceAccount', 'default', ns)).imagePullSecrets;
    const [login] = await logins();
    await oc(['patch', 'sa', 'default', '-n', ns, '--type=merge', '-p', '{"imagePullSecrets": [{"name": "regcred"}]}']);
    await until('the login to come back', async () => (await logins()).length === 2);
    expect(await logins()).toEqual([{ name: 'regcred' }, login]);
  });

  test.concurrent('a log drops once, an outage passes, and a deadline ends a build', async () => {
    const { ns, start, phase, instantiate } = await project(
      ...[stream('nginx', `${NGINX}:1`), stream('shop'), config('shop')],
      config('late', { completionDeadlineSeconds: 1 }),
    );
    await steer(ns, { builds: [{ result: 'hang', log: ['a', 'b', 'c'], dropLogAfter: 1 }] });
    await start('shop');
    await start('late');
    await phase('late-1', 'Failed');
    expect(await oc(['logs', '-f', 'build/shop-1', '-n', ns])).toBe('a\n');
    await steer(ns, { builds: [{ result: 'no-push' }], outages: [{ match: 'instantiate', times: 1, after: true }] });
    expect(await oc(['logs', '-f', 'build/shop-1', '-n', ns])).toBe('a\nb\nc\n');
    expect((await instantiate('shop')).status).toBe(503);
    expect((await instantiate('shop')).body.metadata.name).toBe('shop-3');
    await phase('shop-3', 'Complete');
    expect(await list('ImageStreamTag', ns)).toMatchObject([{ metadata: { name: 'nginx:latest' } }]);
  });

  test.concurrent('a misspelt steering is refused', async () => {
    await expect(steer('none', { builds: [{ secs: 1 }] } as object)).rejects.toThrow('unknown field "secs"');
  });
});
