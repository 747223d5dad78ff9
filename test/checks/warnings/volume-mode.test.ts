import { Claim, StatefulApp, Worker } from '../../../src';
import { testStack } from '../../../src/testing';
import { findingsOf, image } from '../../support/stacks';

const device = { volumeDevices: [{ name: 'data', devicePath: '/dev/data' }] };
const USES = {
  claim: (stack, disk, props) => new Worker(stack, 'db', { ...props, volumes: { data: new Claim(stack, 'c', disk) } }),
  'claim template': (stack, disk, props) => new StatefulApp(stack, 'db', { ...props, storage: { data: disk } }),
  'ephemeral claim': (stack, { size, volumeMode }, props) => {
    const spec = { volumeMode, accessModes: ['ReadWriteOnce'], resources: { requests: { storage: size } } };
    new Worker(stack, 'db', { ...props, volumes: { data: { ephemeral: { volumeClaimTemplate: { spec } } } } });
  },
};

describe.each(Object.keys(USES))('a %s', (use) => {
  test.each([
    ['Block', { mounts: { '/data': 'data' } }, ['mounts the Block volume data on /data']],
    ['Block', { container: device }, []],
    [undefined, { mounts: { '/data': 'data' } }, []],
    [undefined, { container: device }, ['has the Filesystem volume data in volumeDevices']],
  ])('of mode %s, used as %j', (volumeMode, props, messages) => {
    const stack = testStack();
    USES[use](stack, { size: '1Gi', volumeMode }, { image, ...props });
    expect(findingsOf(stack, 'volume-mode').map(({ message }) => message)).toEqual(
      messages.map((message) => expect.stringContaining(message)),
    );
  });
});
