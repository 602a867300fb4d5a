import { expect, it, onTestFinished } from 'vitest';
import { succeeded } from '../support/cli.ts';
import { controlPlane, Hosted } from '../support/cluster.ts';
import { soakIdle, untilIdle } from '../support/idle.ts';

it('fails no request and loses no write as pods go idle and wake', { timeout: 7_200_000 }, async () => {
  const hosted = await Hosted.start();
  onTestFinished(() => hosted.stop());
  await soakIdle({ home: hosted.home, host: hosted.client, fallingAsleepMs: 4000 });
});

it('wakes with the API servers that can start', async () => {
  const hosted = await Hosted.start();
  onTestFinished(() => hosted.stop());
  const name = 'rationed';
  const rationed = { apiVersion: 'scheduling.k8s.io/v1', kind: 'PriorityClass', name };
  await hosted.client.apply({ ...rationed, name: undefined, metadata: { name }, value: 1 });
  onTestFinished(async () => {
    await hosted.client.delete(rationed);
  });
  const components = { apiServer: { replicas: 2, priorityClassName: name } };
  succeeded(await hosted.apply(controlPlane(name, { sleepAfter: '5s', components })));
  await hosted.home.must(['ctx', name]);
  await untilIdle(hosted.client, name);
  const scopeSelector = {
    matchExpressions: [{ scopeName: 'PriorityClass', operator: 'In', values: [name] }],
  };
  await hosted.client.apply({
    apiVersion: 'v1',
    kind: 'ResourceQuota',
    metadata: { namespace: `${name}-system`, name },
    spec: { hard: { pods: '1' }, scopeSelector },
  });

  expect(await hosted.kubectl('--context', name, 'create', 'configmap', 'woken')).toBe(
    'configmap/woken created',
  );
  const pods = await hosted.pods(`${name}-system`);
  expect(pods.filter(({ spec }) => spec.priorityClassName === name)).toHaveLength(1);
});
