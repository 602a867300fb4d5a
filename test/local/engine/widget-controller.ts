import { pino } from 'pino';
import { z } from 'zod';
import { Controller } from '../../../src/engine/controller.ts';
import { Waiting } from '../../../src/engine/errors.ts';
import { ClusterTarget } from '../../../src/engine/targets/cluster-target.ts';
import { OwnedObjects } from '../../../src/engine/targets/owned-objects.ts';
import { HOST, kubeconfigTarget, PLANE, Targets } from '../../../src/engine/targets/targets.ts';
import { KubeClient } from '../../../src/kube/client.ts';
import type { Connection } from '../../../src/kube/connection.ts';
import { installCrd } from '../../../src/operator/crds.ts';
import { addObjects } from '../../../src/parts/objects.ts';
import { managedStatusFields } from '../../../src/apis/schema/status.ts';

export const WIDGET = { apiVersion: 'test.planeyard.dev/v1', kind: 'Widget' };
export const FINALIZER = 'test.planeyard.dev/finalizer';

const DEFINITION = {
  group: 'test.planeyard.dev',
  version: 'v1',
  kind: 'Widget',
  plural: 'widgets',
  scope: 'Cluster',
  description: 'ConfigMaps by name, on the host or in the cluster that a Secret leads to.',
  spec: z.object({
    maps: z.record(z.string(), z.record(z.string(), z.string())),
    secret: z.string().optional(),
    inPlane: z.boolean().optional(),
  }),
  status: z.object(managedStatusFields),
  columns: [],
};

function plan(graph, { spec }) {
  const target = spec.secret ? kubeconfigTarget('default', spec.secret, 'kubeconfig') : HOST;
  const maps = Object.entries(spec.maps).map(([name, data]) => ({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { namespace: 'default', name },
    data,
  }));
  addObjects(graph, { name: 'maps', summary: 'ConfigMaps', target, objects: () => maps });
  if (spec.inPlane) {
    graph.add({
      name: 'inside',
      summary: 'an object in a plane whose API has stopped answering',
      async converge({ own }) {
        await own({ target: PLANE, kind: 'Namespace', name: 'inside' });
        throw new Waiting('Down', 'the API is down');
      },
    });
  }
  return () => ({});
}

/** Returns once every Widget has had a reconcile, with the way to stop. */
export async function startWidgetController(connection: Connection): Promise<() => Promise<void>> {
  const stop = new AbortController();
  const { signal } = stop;
  const client = new KubeClient(connection);
  await installCrd(client, DEFINITION, signal);
  const objects = new OwnedObjects(client, signal);
  const open = (_, id: string, wake: () => void) => {
    const targets = new Targets(new ClusterTarget(HOST, objects, { id, wake }), { id, wake });
    return { targets, remove: (item) => targets.remove(item), close: () => targets.close() };
  };
  const reasons = { ready: 'Available', notReady: ({ reason }) => reason };
  const handler = { kind: WIDGET, finalizer: FINALIZER, reasons, open, plan };
  const controller = new Controller(handler, { client, signal, log: pino({ enabled: false }) });
  await controller.start();
  return async () => {
    stop.abort();
    await controller.stopped();
    client.close();
  };
}
