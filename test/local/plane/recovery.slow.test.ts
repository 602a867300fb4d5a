import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { rename, rm, writeFile } from 'node:fs/promises';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import type { KubeClient } from '../../../src/kube/client.ts';
import { Prober } from '../../../src/runtime/probe.ts';
import { type Home, makeHome, succeeded } from '../../support/cli.ts';
import { havePrograms } from '../../support/programs.ts';
import {
  applyPlane,
  conditionOf,
  contextsOf,
  coreRef,
  folderOf,
  kill,
  kubectl,
  PATIENTLY,
  planeRef,
  processesIn,
  statusOf,
  untilReady,
} from './fixture.ts';

// One plane goes through every accident in turn, and must still have the Secret that it was given at the start.
describe.skipIf(!havePrograms)('a plane keeps its objects', () => {
  let home: Home;
  let host: KubeClient;
  let plane: KubeClient;
  let folder: string;
  let keepsake;

  const named = async (...names: string[]) =>
    (await home.processes()).filter(({ name }) => names.includes(name));
  const readKeepsake = () => plane.get(coreRef('Secret', 'keepsake'));
  const stall = () => expect.poll(() => conditionOf(host, 'demo', 'Stalled'), PATIENTLY);
  const touch = () =>
    host.patch(planeRef('demo'), { metadata: { annotations: { touched: `${Date.now()}` } } });

  beforeAll(async () => {
    home = await makeHome();
    await home.must(['up']);
    host = await home.clientOf('planeyard-local');
  });
  afterAll(() => home?.dispose());

  test('when the operator is killed during its creation', async () => {
    const creating = home.must(['create', 'demo']);
    await expect
      .poll(async () => (await statusOf(host, 'demo'))?.id, { ...PATIENTLY, interval: 5 })
      .toBeDefined();
    await kill(await named('operator'));
    folder = await folderOf(home, host, 'demo');
    await expect.poll(() => processesIn(home, folder), PATIENTLY).not.toEqual([]);
    await expect.poll(() => named('operator'), PATIENTLY).not.toEqual([]);
    await kill(await named('operator'));
    await creating;

    const names = (await processesIn(home, folder)).map(({ name }) => name);
    expect(names.toSorted()).toEqual(['etcd', 'kube-apiserver', 'kube-controller-manager']);
    plane = await home.clientOf('demo');
    keepsake = await plane.create({
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name: 'keepsake' },
      stringData: { a: 'b' },
    });
    expect(await readKeepsake()).toEqual(keepsake);
  });

  test('when every etcd and API server is killed', async () => {
    await kill(await named('etcd', 'kube-apiserver'));
    expect(await home.must(['list'])).toContain('demo');
    await expect.poll(readKeepsake, PATIENTLY).toEqual(keepsake);
    await untilReady(host, 'demo');
  });

  test('when its controller manager waits long for the API server, and is Ready only with its controllers', async () => {
    const own = async (name) => (await processesIn(home, folder)).filter((it) => it.name === name);
    const [etcd] = await own('etcd');
    process.kill(etcd.pid, 'SIGSTOP');
    try {
      await kill([...(await own('kube-apiserver')), ...(await own('kube-controller-manager'))]);
      await expect
        .poll(() => conditionOf(host, 'demo', 'Ready'), PATIENTLY)
        .toMatchObject({ status: 'False' });
      await expect.poll(() => own('kube-controller-manager'), PATIENTLY).not.toEqual([]);
      await delay(6200);
    } finally {
      process.kill(etcd.pid, 'SIGCONT');
    }
    const [waiting] = await own('kube-controller-manager');
    await untilReady(host, 'demo');

    const [{ pid, command }] = await own('kube-controller-manager');
    const prober = new Prober();
    const url = `https://127.0.0.1:${/--secure-port=(\d+)/.exec(command)[1]}/healthz?verbose`;
    // One that has given up and started again has all its time before it.
    const expected = pid === waiting?.pid ? /namespace-controller ok/ : undefined;
    expect(await prober.check(url, undefined, expected).finally(() => prober.close())).toBeUndefined();
  });

  test('when an extra argument is bad', async () => {
    const outcome = await applyPlane(home, 'demo', {
      components: { controllerManager: { extraArgs: { bogus: '1' } } },
    });
    const cause = expect.stringMatching(/kube-controller-manager: .*unknown flag: --bogus/);
    expect(outcome).toMatchObject({ code: 1, stderr: cause });
    expect(await conditionOf(host, 'demo', 'Ready')).toMatchObject({ status: 'False', message: cause });
    expect(await home.must(['describe', 'demo'])).toMatch(
      / kube-controller-manager +Stalled +with its new settings, it exited with code 1: /,
    );

    succeeded(await applyPlane(home, 'demo'));
    expect(await readKeepsake()).toEqual(keepsake);
  });

  test('when its root keys are deleted, and no new ones are made', async () => {
    const ref = coreRef('Secret', 'planeyard-roots', 'demo-system');
    const copy = await host.get(ref);
    await host.delete(ref);
    await stall().toMatchObject({ reason: 'RootsMissing' });
    expect(await host.get(ref)).toBeUndefined();
    expect(await readKeepsake()).toEqual(keepsake);

    await host.create({ ...copy, metadata: { ...copy.metadata, resourceVersion: undefined } });
    await untilReady(host, 'demo');
  });

  test('through down and up, on the same ports, with one of them taken and its data away at first', async () => {
    const [data, away] = [join(folder, 'data'), join(home.folder, 'away')];
    await home.must(['down']);
    expect(await home.processes()).toEqual([]);
    await rename(data, away);
    // As a power cut may leave it.
    await writeFile(join(home.path, 'host/status.json'), '');
    const squatter = createServer((socket) => socket.destroy());
    await once(squatter.listen(Number(new URL(plane.connection.server).port), '127.0.0.1'), 'listening');

    try {
      expect(await home.must(['list'])).toMatch(/demo .*False .*etcd: its data in .* is gone/);
      await stall().toMatchObject({ reason: 'DataMissing' });
      expect(existsSync(data)).toBe(false);

      await rename(away, data);
      await touch();
      await expect
        .poll(async () => (await conditionOf(host, 'demo', 'Stalled'))?.reason, PATIENTLY)
        .not.toBe('DataMissing');
      const cause = expect.stringMatching(/kube-apiserver: .*address already in use/);
      expect(await home.run(['up'])).toMatchObject({ code: 1, stderr: cause });
      expect(await conditionOf(host, 'demo', 'Ready')).toMatchObject({ status: 'False', message: cause });
    } finally {
      squatter.close();
    }
    await untilReady(host, 'demo');
    expect(await readKeepsake()).toEqual(keepsake);
  });

  test('when it is deleted with dataRetention: Retain, for the next plane of its name', async () => {
    succeeded(await applyPlane(home, 'demo', { dataRetention: 'Retain' }));
    await home.must(['delete', 'demo']);
    expect(await processesIn(home, folder)).toEqual([]);

    await home.must(['create', 'demo']);
    expect(await kubectl(home, 'demo', 'get', 'secret', 'keepsake', '-o', 'jsonpath={.metadata.uid}')).toBe(
      keepsake.metadata.uid,
    );
  });

  test('until it is deleted, which leaves no process, file, object or context', async () => {
    // Its processes must be found even without their records.
    await rm(join(folder, 'run'), { recursive: true });
    expect(await home.must(['delete', 'demo'])).toBe('demo is deleted.\n');
    expect(await processesIn(home, folder)).toEqual([]);
    expect(existsSync(folder)).toBe(false);
    expect(await host.get(coreRef('Namespace', 'demo-system'))).toBeUndefined();
    expect(await contextsOf(home)).toEqual(['planeyard-local']);
    expect(await home.must(['ctx', 'get'])).toBe('planeyard-local\n');
  });
});
