import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { fullVersion } from '../../src/plane/kubernetes/versions.ts';
import { Hosted } from '../support/cluster.ts';
import { fingerprintsIn, Plane } from '../support/day-two/place.ts';
import { podPlace } from '../support/day-two/pods.ts';
import { eventually } from '../support/eventually.ts';
import { makeImage } from '../support/images.ts';
import { deployWeb, expectNewPodsWork, podsIn, rotateWithNodes } from '../support/worker-checks.ts';
import { bootWorkers, ON_THIS_MACHINE, type Worker } from '../support/workers.ts';

const OLDER = `${process.env.RC_TOOLS}-1.33/bin`;

describe('day two, with pods running on two workers', { timeout: 900_000 }, () => {
  const version = fullVersion('1.33');
  let hosted: Hosted;
  let workers: Worker[];
  let plane: Plane;
  let running: unknown;

  const containers = async () =>
    (await podsIn(await plane.client(), 'default', 'app=web')).map(({ metadata, status }) => {
      const [{ containerID, restartCount, state }] = status.containerStatuses;
      return { uid: metadata.uid, containerID, restartCount, state };
    });

  /** The new pods come first: only a kubelet that is in touch would report a restart. */
  async function expectUndisturbed() {
    await expectNewPodsWork(await plane.client(), workers);
    expect(await containers()).toEqual(running);
    for (const { metadata } of await podsIn(await plane.client(), 'default', 'app=web'))
      await eventually(() => hosted.kubectl('--context=lasting', 'logs', metadata.name)).toBe(metadata.name);
    await plane.until('AddonsReady', { status: 'True' });
  }

  beforeAll(async () => {
    for (const name of ['kube-apiserver', 'kube-controller-manager', 'kube-scheduler'])
      await makeImage(`registry.k8s.io/${name}:v${version}`, `/usr/local/bin/${name}=${OLDER}/${name}`);
    [hosted, workers] = await Promise.all([
      Hosted.start(),
      bootWorkers(['north', 'south'], { version, programs: OLDER }),
    ]);
    await Promise.all(workers.map((worker) => worker.importAddons(fullVersion('1.34'))));
    plane = await Plane.create(podPlace(hosted), 'lasting', {
      version: '1.33',
      nodes: { workers: ON_THIS_MACHINE },
    });
    const command = await plane.must('token');
    await Promise.all(workers.map((worker) => worker.run(command)));
    await deployWeb(await plane.client(), 2);
    running = await containers();
    await expectUndisturbed();
  }, 600_000);
  afterAll(async () => {
    await Promise.all((workers ?? []).map((worker) => worker.down()));
    await hosted?.stop();
  });

  test('the leaves are renewed', async () => {
    const served = async () => (await plane.secret('k8s-certs'))['apiserver.crt'];
    const before = await served();
    await plane.must('rotate');
    expect(await served()).not.toBe(before);
    await expectUndisturbed();
  });

  test('the plane goes from 1.33 to 1.34, and kube-proxy with it', async () => {
    await plane.must('upgrade', '--version', '1.34');
    await expectUndisturbed();
    const proxies = await podsIn(await plane.client(), 'kube-system', 'k8s-app=kube-proxy');
    expect(proxies.map(({ spec }) => spec.containers[0].image)).toEqual(
      Array(2).fill('registry.k8s.io/kube-proxy:v1.34.3'),
    );
    expect((await plane.status()).nodes.versions).toEqual({ [version]: 2 });
  });

  test('the plane is restored from a backup', async () => {
    const file = join(hosted.home.folder, 'lasting.backup');
    await plane.must('backup', '--to', file);
    await hosted.kubectl('--context=lasting', 'create', 'configmap', 'later');
    await plane.must('restore', '--from', file, '--yes');
    expect(await hosted.kubectl('--context=lasting', 'get', 'configmap', 'later', '--ignore-not-found')).toBe(
      '',
    );
    await expectUndisturbed();
  });

  test('the CA is rotated', async () => {
    const trusted = async (worker: Worker) =>
      fingerprintsIn(await worker.run('cat /etc/kubernetes/pki/ca.crt'));
    const [old] = await trusted(workers[0]);
    const command = await rotateWithNodes(plane, workers);
    await expectUndisturbed();

    // A second run takes the old CA off the node.
    await workers[0].run(command);
    expect(await trusted(workers[0])).toEqual([expect.not.stringContaining(old)]);
    await expectUndisturbed();
  });

  test('a new node joins by a new token', async () => {
    const [late] = await bootWorkers(['late']);
    workers.push(late);
    await late.run(await plane.must('token'));
    await expectUndisturbed();
  });
});
