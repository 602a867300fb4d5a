import type { IncomingMessage, ServerResponse } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { CustomObjectsApi, KubeConfig } from '@kubernetes/client-node';
import { createPlane, type Plane } from 'planeyard';
import { beforeAll, expect, test } from 'vitest';

// The code under test: an admission webhook.
async function handler(incoming: IncomingMessage, outgoing: ServerResponse) {
  const { apiVersion, kind, request } = (await json(incoming)) as Record<string, any>;
  const response = { uid: request.uid, allowed: request.name !== 'coffee', status: { message: 'tea only' } };
  outgoing.end(JSON.stringify({ apiVersion, kind, response }));
}

let plane: Plane;

// The first run on a machine downloads etcd and Kubernetes.
beforeAll(async () => {
  plane = await createPlane({
    manifests: [join(import.meta.dirname, 'reminders.yaml')],
    webhooks: { handler },
  });
  return plane.dispose;
}, 600_000);

function create(name: string, spec: object, kubeconfig = plane.kubeconfig) {
  const config = new KubeConfig();
  config.loadFromString(kubeconfig);
  return config.makeApiClient(CustomObjectsApi).createNamespacedCustomObject({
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

test('the webhook refuses coffee', async () => {
  await expect(create('coffee', {})).rejects.toThrow('tea only');
});

test('a viewer may not add one', async () => {
  const { kubeconfig } = await plane.user({ name: 'viewer', clusterRoles: ['view'] });
  await expect(create('lunch', {}, kubeconfig)).rejects.toThrow('forbidden');
});
