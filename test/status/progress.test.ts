import { diagnoseEvent } from '../../src/cluster/diagnose';
import { Progress } from '../../src/status/progress';

test('after a sync that ends unhealthy, the same reading says nothing new, and counts as no progress', () => {
  const manifests = [{ apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name: 'web' } }];
  const emit = jest.fn();
  const now = jest.spyOn(performance, 'now').mockReturnValue(0);
  const progress = new Progress({ name: 'shop', manifests } as never, { emit } as never);
  const objects = [
    { object: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' }, message: '0/1 pods available' },
  ];
  const unhealthy = { name: 'shop', state: 'unhealthy', message: 'synced, but Degraded', objects } as never;
  progress.note(
    { name: 'shop', state: 'syncing', message: 'running', wave: { phase: 'Sync', wave: 0 }, objects } as never,
    false,
  );
  progress.note(unhealthy, false);
  emit.mockClear();
  now.mockReturnValue(5000);
  progress.note(unhealthy, false);
  expect([emit.mock.calls, progress.idleMs]).toEqual([[], 5000]);
  now.mockRestore();
});

test.each([
  [20, undefined],
  [90, 'probe'],
])('a probe that has failed for %d s is a problem: %s', (seconds, reason) => {
  const event = { reason: 'Unhealthy', message: 'refused', count: 10, firstTimestamp: new Date(0).toISOString() };
  expect(diagnoseEvent(event as never, seconds * 1000)?.reason).toBe(reason);
});
