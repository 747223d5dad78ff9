// What other tests count on when they name images on the node that they share.
import { APP_IMAGE, CLUSTER, TOOLS_IMAGE, addImages, command, unique } from './support';

const localCluster = command('local-cluster');
const digestOf = async (name) => (await localCluster(['digest', CLUSTER, name])).trim();
const newName = () => `example.test/${unique('image')}:1`;

test('several tests can add one name at once', async () => {
  const name = newName();
  await Promise.all(Array.from({ length: 16 }, () => addImages([name])));
  expect(await digestOf(name)).toBe(await digestOf(APP_IMAGE));
});

test('a name that is added again is never missing, so no pod tries to pull it', async () => {
  const name = newName();
  await addImages([name]);
  let adding = true;
  const seen = new Set();
  const look = async () => {
    while (adding) seen.add(await digestOf(name));
  };
  const add = async () => {
    try {
      for (let i = 0; i < 10; i++) await addImages([name]);
    } finally {
      adding = false;
    }
  };
  await Promise.all([look(), look(), look(), add()]);
  expect([...seen]).toEqual([await digestOf(APP_IMAGE)]);
});

test('a name can move to another image, but not to one that is missing', async () => {
  const name = newName();
  await addImages([name]);
  await addImages([name], TOOLS_IMAGE);
  await expect(addImages([name], 'example.test/missing:1')).rejects.toThrow('there is no image example.test/missing:1');
  expect(await digestOf(name)).toBe(await digestOf(TOOLS_IMAGE));
  expect(await digestOf(name)).not.toBe(await digestOf(APP_IMAGE));
});
