// Copy this folder to a project that has planeyard, vitest and @kubernetes/client-node, and run: npx vitest run
import { join } from 'node:path';
import { CustomObjectsApi, KubeConfig } from '@kubernetes/client-node';
import { createPlane } from 'planeyard';
import { beforeAll, expect, test } from 'vitest';

let api: CustomObjectsApi;

// The first run on a machine downloads etcd and Kubernetes.
beforeAll(async () => {
  const plane = await createPlane({ manifests: [join(import.meta.dirname, 'reminders.yaml')] });
  const config = new KubeConfig();
  config.loadFromString(plane.kubeconfig);
  api = config.makeApiClient(CustomObjectsApi);
  return plane.dispose;
}, 600_000);

function create(name: string, spec: object) {
  return api.createNamespacedCustomObject({
    group: 'example.com',
    version: 'v1',
    plural: 'reminders',
    namespace: 'default',
    body: { apiVersion: 'example.com/v1', kind: 'Reminder', metadata: { name }, spec },
  });
}

test('a reminder gets the default interval', async () => {
  expect(await create('tea', {})).toMatchObject({ spec: { minutes: 5 } });
});

test('an interval of 0 is refused', async () => {
  await expect(create('never', { minutes: 0 })).rejects.toThrow('greater than or equal to 1');
});
