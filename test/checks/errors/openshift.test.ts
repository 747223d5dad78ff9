import * as fs from 'node:fs';
import * as path from 'node:path';
import { SHARED, describeWithShared } from '../../support/optional';
import { type Case, describeCheck } from './cases';
import { errorsIn } from './verdict';

describeWithShared("the verdicts of OpenShift's API server", () => {
  const judge = () =>
    fs
      .readFileSync(path.join(SHARED, 'facts/openshift-builds/verdicts.jsonl'), 'utf8')
      .trim()
      .split('\n')
      .map((text, index) => {
        const { object, refused } = JSON.parse(text);
        object.metadata.namespace ??= 's-dry';
        const errors = errorsIn(object, { platform: 'openshift' }).map(({ message }) => message);
        return { line: index + 1, refused, errors };
      });

  test('each object that it refused has an error at a field that it named', () => {
    const refusals = judge().filter(({ refused }) => refused);
    expect(refusals.length).toBeGreaterThan(40);
    // One side may name a list item that the other counts.
    const plain = (text) => text.replace(/\[\w+\]/g, '[]');
    const isCaught = ({ refused, errors }) =>
      errors.some((error) => plain(refused).includes(plain(error).split(' ')[0]));
    expect(refusals.filter((verdict) => !isCaught(verdict))).toEqual([]);
  });

  test('no object that it accepted has an error', () => {
    const accepted = judge().filter(({ refused }) => !refused);
    expect(accepted.length).toBeGreaterThan(90);
    expect(accepted.filter(({ errors }) => errors.length > 0)).toEqual([]);
  });
});

const build = (edits, message?) => ['BuildConfig', edits, message] as Case;
const uri = (text, message?) => build({ 'spec.source.git.uri': text }, message);
const docker = (dockerStrategy, edits = {}) => ({ 'spec.strategy': { dockerStrategy }, ...edits });
const jenkins = (jenkinsPipelineStrategy, edits = {}) => ({ 'spec.strategy': { jenkinsPipelineStrategy }, ...edits });
const custom = { 'spec.strategy': { customStrategy: { from: { kind: 'DockerImage', name: 'builder:1' } } } };
const input = (more) => ({
  'spec.source.images': [{ from: { kind: 'DockerImage', name: 'a:1' }, as: ['a'], ...more }],
});
const copy = (sourcePath, destinationDir) => input({ paths: [{ sourcePath, destinationDir }] });
const secrets = (name, destinationDir?) => ({ 'spec.source.secrets': [{ secret: { name }, destinationDir }] });
const secret = { type: 'Secret', secret: { secretName: 'npm' } };
const volume = (more) =>
  docker({ volumes: [{ name: 'v', source: secret, mounts: [{ destinationPath: '/v' }], ...more }] });
const trigger = (policy) => ({ 'spec.triggers.1': policy });
const follow = (from) => trigger({ type: 'ImageChange', imageChange: { from: { kind: 'ImageStreamTag', ...from } } });
const FROM = 'spec.strategy.sourceStrategy.from';

describeCheck('build-config', [
  uri('ssh://git@git.example.com:team/app.git', 'has a port that is no number'),
  uri('https://git.example.com/100%.git', 'write "%25"'),
  uri('https://me:p w@git.example.com/a.git', 'percent-encode'),
  uri('https://git example.com/a.git', 'correct the host'),
  uri('https://git.example.com/a.git\n', 'line break'),
  uri('file://srv/a.git', 'has a host'),
  uri('git@git.example.com:team/app.git'),
  uri('git.example.com:team/100%.git'),
  uri('ssh://git@[::1]:22/a b.git'),
  build({ 'spec.source.git.httpProxy': '10.0.0.1:port' }, 'is no URL'),
  build({ 'spec.source.git.httpProxy': '10.0.0.1:3128' }),
  build({ 'spec.source.contextDir': 'a/../../b' }, 'leads out'),
  build({ 'spec.source.contextDir': '/a/../b' }),
  build({ 'spec.source.type': 'Binary' }, 'has git and binary'),
  build({ ...custom, 'spec.source.binary': {} }),
  build({ 'spec.source': { binary: { asFile: 'lib/a.jar' } } }, 'is no file name'),
  build({ 'spec.source': { binary: { asFile: '/a.jar' } } }),
  build({ 'spec.source.dockerfile': 'é'.repeat(30_001) }, 'takes 60002 bytes'),
  build({ 'spec.source.sourceSecret': {} }, 'sourceSecret.name is required'),
  build(secrets('My_Secret'), 'is not valid'),
  build(secrets('a', '../a'), 'leads out'),
  build(secrets('a', '/etc')),
  build(docker({}, secrets('a', '/etc')), 'must be relative'),
  build(input({ as: [] }), 'needs paths or as'),
  build(input({ as: ['a', 'a'] }), 'is there twice'),
  build(input({ from: { name: 'a:1' } }), 'from.kind is required'),
  build(input({ from: { kind: 'ImageStream', name: 'a' } }), 'write "ImageStreamTag" or'),
  build(copy('app', '.'), 'must start with "/"'),
  build(copy('/app', '/'), 'must be relative'),
  build(copy('/app/.', '.')),

  build({ 'spec.strategy': { type: 'Docker' } }),
  build({ 'spec.strategy.type': 'Docker' }, 'is not the strategy beside it'),
  build(docker({}, { 'spec.source': undefined }), 'needs git, binary, dockerfile or images'),
  build(docker({ dockerfilePath: 'a/../../Dockerfile' }), 'leads out of contextDir'),
  build(docker({ dockerfilePath: '..Dockerfile' })),
  build(docker({ imageOptimizationPolicy: '' }), 'write "None" or'),
  build(docker({ env: [{ name: '1A' }] }), 'is no variable name in a build'),
  build(docker({ buildArgs: [{ name: 'é' }] })),
  build(
    docker({ env: [{ name: 'A', valueFrom: { resourceFieldRef: { resource: 'limits.cpu' } } }] }),
    'not for a build',
  ),
  build(jenkins({}, { 'spec.source': {} }), 'is required without a jenkinsfile'),
  build(jenkins({ jenkinsfile: 'node {}', jenkinsfilePath: 'ci' }), 'keep one'),
  build(volume({})),
  build(volume({ name: 'My_Volume' }), 'is not valid'),
  build(volume({ mounts: [] }), 'add a mount'),
  build(volume({ mounts: [{ destinationPath: '/a:ro' }] }), 'has a ":"'),
  build(volume({ source: { ...secret, type: 'ConfigMap' } }), 'write "Secret"'),
  build(volume({ source: { type: 'Secret' } }), 'needs one of secret, configMap, csi'),
  build({ 'spec.postCommit': { script: 'make test', command: ['make'] } }, 'has script and command'),
  build({ 'spec.postCommit': { script: 'make $1', args: ['test'] } }),

  build({ [FROM]: { name: 'nginx' } }, 'write <stream>:<tag>'),
  build({ [FROM]: { kind: 'ImageStream', name: 'nginx' } }),
  build({ [FROM]: { name: 'nginx:1', namespace: 'Images' } }, 'is not valid'),
  build({ 'spec.output.to': { name: 'shop' } }),
  build({ 'spec.output.to': { name: 'shop:1' } }),
  build({ 'spec.output.to.name': 'shop:1:2' }, 'write <stream>:<tag>'),
  build({ 'spec.output.to.name': 'Shop:1' }, 'is not valid'),
  build({ 'spec.output.to': { kind: 'DockerImage', name: 'a/b', namespace: 'x' } }, 'does not go with a DockerImage'),
  build({ 'spec.output.imageLabels': [{ name: 'a' }, { name: 'a' }] }, 'is there twice'),

  build(trigger({ type: 'GitLab', github: { secret: 's' } }), 'gitlab is required'),
  build(trigger({ type: 'github', github: {} }), 'needs a secretReference or a secret'),
  build(trigger({ type: 'GitHub', github: { secret: 's', allowEnv: true } }), 'only for a Generic trigger'),
  build(trigger({ type: 'Generic', generic: { secret: 's', allowEnv: true }, github: {} })),
  build(follow({ kind: 'DockerImage', name: 'nginx:1' }), 'write "ImageStreamTag"'),
  build(follow({ name: 'nginx:1', namespace: 'shop' }), 'as an earlier trigger does'),
  build(follow({ name: 'nginx:1', namespace: 'images' })),
]);

const tag = (more) => ({ 'spec.tags.1': { name: 'b', ...more } });

describeCheck('image-stream', [
  ['ImageStream', tag({ from: { name: 'latest' } }), 'from.kind is required'],
  ['ImageStream', tag({ from: { kind: 'ImageStreamTag', name: 'a:b:c' } }), 'write <tag> or <stream>:<tag>'],
  ['ImageStream', tag({ from: { kind: 'ImageStreamImage', name: 'a@b@c' } }), 'write <stream>@<digest>'],
  ['ImageStream', tag({ from: { kind: 'ImageStreamTag', name: 'latest' } })],
  ['ImageStream', tag({ from: { kind: 'ImageStreamTag', name: 'a' }, importPolicy: { scheduled: true } }), 'only for'],
  ['ImageStream', { 'spec.tags.0.importPolicy.scheduled': true }],
  ['ImageStream', { 'spec.dockerImageRepository': 'example.com/a:1' }, 'write "example.com/a"'],
  ['ImageStream', { 'spec.dockerImageRepository': 'example.com:5000/a' }],
  ['ImageStream', { 'metadata.name': 'a'.repeat(251) }, 'together with its namespace'],
]);

const setTo = (value, name = 'X-A') => ({ name, action: { type: 'Set', set: { value } } });
const response = (...headers) => ({ 'spec.httpHeaders.actions.response': headers });

describeCheck('route', [
  ['Route', { 'spec.path': '/a b' }, 'has a "#" or a space'],
  ['Route', { 'spec.tls': {} }],
  ['Route', { 'spec.tls': { destinationCACertificate: 'PEM' } }, 'write "reencrypt"'],
  ['Route', { 'spec.tls.termination': 'EDGE' }, 'write "edge" or'],
  ['Route', { 'spec.tls.certificate': 'PEM', 'spec.tls.externalCertificate.name': 'a' }, 'keep one'],
  ['Route', { 'spec.tls': { termination: 'passthrough', externalCertificate: {} } }],
  ['Route', { 'spec.alternateBackends': Array(4).fill({ name: 'a' }) }, 'has more than 3'],
  ['Route', { 'spec.alternateBackends': [{ name: 'a', weight: 257 }] }, 'from 0 to 256'],
  ['Route', { ...response(setTo('1')), 'spec.tls.termination': 'Passthrough' }, 'httpHeaders does not go with'],
  ['Route', response(setTo('100%')), 'write "%%"'],
  ['Route', response(setTo('%[req.hdr(host)]')), '"%[res.hdr(name)]"'],
  ['Route', response(setTo('100%% %{+Q}[res.hdr(etag),lower] %[ssl_c_der,base64]'))],
  ['Route', response(setTo('a\n')), 'line break'],
  ['Route', response(setTo('1', 'Strict-Transport-Security')), 'cannot be changed'],
  ['Route', response(setTo('1', 'X A')), 'is no header name'],
  ['Route', response(setTo('1'), setTo('2')), 'is there twice'],
  ['Route', response(...Array.from({ length: 21 }, (_, index) => setTo('1', `X-${index}`))), 'has more than 20'],
  ['Route', response({ name: 'X-A', action: { type: 'Set' } }), 'set is required'],
  ['Route', response({ name: 'X-A', action: { type: 'Delete', set: { value: '1' } } }), 'does not go with'],
]);

describeCheck('host', [
  [
    'Route',
    {
      'metadata.annotations': { 'route.openshift.io/allow-non-dns-compliant-host': 'true' },
      'spec.host': `${'a'.repeat(64)}.example.com`,
    },
  ],
]);
describeCheck('label', [build({ 'spec.nodeSelector': { 'a b': 'c' } }, 'has a bad key')]);
describeCheck('name', [['Route', { 'metadata.finalizers': ['cleanup'] }, 'needs a domain']]);
