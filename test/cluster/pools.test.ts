import { afterAll, beforeAll, expect, it } from 'vitest';
import { CONTROL_PLANE } from '../../src/apis/control-plane/names.ts';
import { Hosted, untilNamespacesRest } from '../support/cluster.ts';
import { hookOf } from '../support/hooks.ts';
import { makeHelmImage } from '../support/images.ts';

let hosted: Hosted;

beforeAll(async () => {
  [hosted] = await Promise.all([Hosted.start(), makeHelmImage()]);
});
afterAll(() => hosted?.stop());

const callByName = {
  apiVersion: 'batch/v1',
  kind: 'Job',
  metadata: { name: 'call' },
  spec: {
    backoffLimit: 0,
    template: {
      spec: {
        restartPolicy: 'Never',
        containers: [
          {
            name: 'helm',
            image: 'docker.io/alpine/helm:3.19.0',
            command: [
              'helm',
              'list',
              '--kubeconfig=/plane/kubeconfig-incluster',
              '--kube-apiserver=https://{{.ControlPlaneName}}.{{.Namespace}}.svc',
            ],
            volumeMounts: [{ name: 'plane', mountPath: '/plane' }],
          },
        ],
        volumes: [{ name: 'plane', secret: { secretName: 'admin-kubeconfig' } }],
      },
    },
  },
};

it('a claimed plane answers to its name from the pods that it had, and leaves nothing', async () => {
  const { home, client } = hosted;
  await client.apply(hookOf('call', [callByName]));
  await untilNamespacesRest(client);
  const before = await hosted.census();
  await home.must(['pool', 'create', 'warm', '--size', '1']);
  const [{ metadata }] = await client.list(CONTROL_PLANE);
  const containers = async () =>
    (await hosted.pods(`${metadata.name}-system`)).map(
      ({ status }) => status.containerStatuses[0].containerID,
    );
  const started = await containers();

  const claiming = home.must(['create', 'mine', '--from-pool', 'warm', '-p', 'call', '--wait-for-hooks']);
  await hosted.kubectl('wait', '--for=create', 'namespace/mine-system', '--timeout=150s');
  await home.must(['pool', 'delete', 'warm']);
  await claiming;
  expect(await containers()).toEqual(started);
  expect(await hosted.kubectl('-n', 'mine-system', 'get', 'secrets,services', '-o=name')).toBe(
    'secret/admin-kubeconfig\nsecret/cm-kubeconfig\nsecret/k8s-certs\nservice/mine',
  );
  expect(await hosted.kubectl('--context=mine', 'get', 'namespace/default', '-o=name')).toBe(
    'namespace/default',
  );
  expect(await home.must(['logs', 'mine', '--tail', '1'])).not.toBe('');

  await home.must(['delete', 'mine']);
  expect(await hosted.census()).toEqual(before);
  await hosted.kubectl('delete', 'postcreatehooks', '--all');
});
