import { expect, vi } from 'vitest';
import type { KubeClient } from '../../src/kube/client.ts';
import { PATIENCE } from './cluster.ts';
import type { Plane } from './day-two/place.ts';
import { TOOLS_IMAGE, type Worker } from './workers.ts';

export const podsIn = (client: KubeClient, namespace: string, labelSelector?: string) =>
  client.list<any>({ apiVersion: 'v1', kind: 'Pod' }, { namespace, labelSelector });

/** Deployment and Service `web`: a page that holds its pod's name, served on each of that many nodes. */
export async function deployWeb(client: KubeClient, replicas: number) {
  const labels = { app: 'web' };
  const metadata = { namespace: 'default', name: 'web' };
  const script = 'hostname | tee /tmp/index.html; exec httpd -f -p 8080 -h /tmp';
  const apart = [{ topologyKey: 'kubernetes.io/hostname', labelSelector: { matchLabels: labels } }];
  const spec = {
    terminationGracePeriodSeconds: 0,
    affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: apart } },
    containers: [{ name: 'web', image: TOOLS_IMAGE, command: ['sh', '-c', script] }],
  };
  await client.create({
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata,
    spec: { replicas, selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
  });
  const ports = [{ port: 80, targetPort: 8080 }];
  await client.create({ apiVersion: 'v1', kind: 'Service', metadata, spec: { selector: labels, ports } });
  return vi.waitFor(async () => {
    const pods = await podsIn(client, 'default', 'app=web');
    expect(pods.map(({ status }) => status.phase)).toEqual(Array(replicas).fill('Running'));
    return pods;
  }, PATIENCE);
}

/**
 * A new pod on each node finds Service `web` by name, and asks the API who it is, by address and by name.
 * A node that is cut off goes on showing Ready, so this is what shows that it works.
 */
export async function expectNewPodsWork(client: KubeClient, workers: Worker[]) {
  const account = '/var/run/secrets/kubernetes.io/serviceaccount';
  const whoami = "auth whoami -o 'jsonpath={.status.userInfo.username}'";
  const byName = `--server https://kubernetes.default.svc --certificate-authority ${account}/ca.crt --token $(cat ${account}/token)`;
  const once = `timeout 3 wget -qO- web && timeout 5 kubectl ${whoami} && echo && timeout 5 kubectl ${byName} ${whoami}`;
  const script = `until (${once}) >/dev/termination-log 2>&1; do cat /dev/termination-log; sleep 1; done`;
  const user = 'system:serviceaccount:default:default';
  await Promise.all(
    workers.map(async ({ name: nodeName }) => {
      const containers = [{ name: 'probe', image: TOOLS_IMAGE, command: ['sh', '-c', script] }];
      const { metadata } = await client.create<any>({
        apiVersion: 'v1',
        kind: 'Pod',
        metadata: { namespace: 'default', generateName: 'probe-' },
        spec: { nodeName, restartPolicy: 'Never', containers },
      });
      const ref = { apiVersion: 'v1', kind: 'Pod', namespace: 'default', name: metadata.name };
      await vi.waitFor(async () => {
        const state = (await client.get<any>(ref)).status.containerStatuses?.[0].state;
        expect(state, `${metadata.name} on ${nodeName}`).toMatchObject({
          terminated: { message: expect.stringMatching(`^web-\\S+\n${user}\n${user}$`) },
        });
      }, PATIENCE);
      await client.delete(ref);
    }),
  );
}

/** As a user would: `rotate --ca` stops with the nodes' names and a command, which is run on each. Returns that command. */
export async function rotateWithNodes(plane: Plane, workers: Worker[]) {
  const { code, stderr } = await plane.run('rotate', '--ca', '--timeout', '280s');
  const names = workers.map(({ name }) => name).join(', ');
  expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining(`would cut off ${names}.`) });
  const [, command] = /on each other: (.*"\$script")/.exec(stderr)!;
  for (const [index, worker] of workers.entries()) {
    const left = workers
      .slice(index)
      .map(({ name }) => name)
      .join(', ');
    await plane.until('RotatingCA', {
      reason: 'WaitingForNodes',
      message: expect.stringContaining(`cut off ${left}.`),
    });
    await worker.run(command);
  }
  await plane.must('rotate', '--ca', '--timeout', '500s');
  return command;
}
