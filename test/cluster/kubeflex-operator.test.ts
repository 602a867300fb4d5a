import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { holds } from '../../src/kube/conditions.ts';
import { Informer } from '../../src/kube/informer.ts';
import { ADMIN_KUBECONFIG, controlPlane, Hosted, PATIENCE, planeRef } from '../support/cluster.ts';
import { lift } from '../support/conditions.ts';
import { configMap } from '../support/hooks.ts';
import { makeImage } from '../support/images.ts';
import { sql, startKubeflexDatabase } from '../support/kubeflex-database.ts';
import { objectsOf, oldClients, publishIngress, withoutOwnRecords } from '../support/kubeflex-plane.ts';
import { UPSTREAM } from '../support/programs.ts';

const program = (name: string) => join(process.env.PLANEYARD_BIN_DIR ?? '', name);
const NEEDED = ['kubeflex-manager', 'kine', '1.29/kube-apiserver', '1.29/kube-controller-manager'];
const haveKubeflex = NEEDED.every((name) => existsSync(program(name))) && existsSync(UPSTREAM);
if (!haveKubeflex)
  process.stderr.write(
    `\nSKIPPING the migration from the real KubeFlex, which needs ${NEEDED.join(', ')} in PLANEYARD_BIN_DIR\n\n`,
  );

const NAME = 'made-by-kflex';
const OBJECTS = 5000;
const WIDGET = { apiVersion: 'example.test/v1', kind: 'Widget' };
const WIDGETS = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: 'widgets.example.test' },
  spec: {
    group: 'example.test',
    scope: 'Namespaced',
    names: { kind: 'Widget', plural: 'widgets' },
    versions: [
      {
        name: 'v1',
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
      },
    ],
  },
};

function objectAt(index: number) {
  const metadata = { namespace: 'default', name: `o${['-', '.', ''][index % 3]}${index}` };
  const text = String(index).repeat(250);
  if (index % 5 === 0) return { apiVersion: 'v1', kind: 'Secret', metadata, stringData: { text } };
  return index % 5 === 1
    ? { ...WIDGET, metadata, spec: { text } }
    : configMap(metadata.name, { text }, 'default');
}

// KubeFlex assumes cluster.local.
beforeAll(() => lift('domain'));

describe.skipIf(!haveKubeflex)("a plane of the real KubeFlex's", () => {
  let hosted: Hosted;
  let stopDatabase: () => Promise<void>;

  beforeAll(async () => {
    hosted = await Hosted.start();
    await hosted.stopOperator();
    await makeImage('docker.io/rancher/kine:v0.11.4', `/bin/kine=${program('kine')}`);
    for (const name of ['kube-apiserver', 'kube-controller-manager'])
      await makeImage(`registry.k8s.io/${name}:v1.29.9`, `/usr/local/bin/${name}=${program(`1.29/${name}`)}`);
    stopDatabase = await startKubeflexDatabase(hosted);
    await hosted.kubectl('replace', '-f', join(UPSTREAM, 'kubeflex/schemas'));
  });
  afterAll(async () => {
    await hosted.stopOperator();
    await hosted.startOperator();
    await Promise.all([stopDatabase?.(), hosted.stop()]);
  });

  it('is migrated with every object, and its clients go on', { timeout: 600_000 }, async () => {
    const manager = spawn(
      program('kubeflex-manager'),
      ['--metrics-bind-address=0', '--health-probe-bind-address=0'],
      {
        env: { KUBECONFIG: ADMIN_KUBECONFIG },
        stdio: 'ignore',
      },
    );
    const ended = once(manager, 'exit');
    try {
      await hosted.client.create(controlPlane(NAME, { backend: 'shared' }));
      await expect.poll(async () => holds(await hosted.get(planeRef(NAME)), 'Ready'), PATIENCE).toBe(true);
      expect(await hosted.home.must(['migrate', '--dry-run'])).toContain(
        `"planeyard migrate ${NAME}" moves its`,
      );
    } finally {
      manager.kill('SIGKILL');
      await ended;
    }

    await publishIngress(hosted.client, `${NAME}-system`, NAME);
    const old = await oldClients(hosted, NAME);
    await old.admin.apply(WIDGETS);
    await vi.waitFor(() => old.admin.apply(objectAt(1)), PATIENCE);
    const queue = [...Array(OBJECTS).keys()];
    const write = async () => {
      for (let index; (index = queue.pop()) !== undefined;) await old.admin.apply(objectAt(index));
    };
    await Promise.all(Array.from({ length: 8 }, write));
    await old.admin.create(configMap('deleted', {}, 'default'));
    await old.admin.delete({ apiVersion: 'v1', kind: 'ConfigMap', namespace: 'default', name: 'deleted' });
    expect(await sql('made_by_kflex', "SELECT 'a' < 'B' AS natural")).toEqual([{ natural: true }]);
    const before = await objectsOf(old.admin);
    expect(Object.keys(before).length).toBeGreaterThan(OBJECTS);

    await hosted.startOperator();
    await hosted.untilReady(planeRef(NAME), { status: 'True' });
    const over = new AbortController();
    const watcher = new Informer(old.admin, WIDGET, { onError: () => {} });
    await watcher.start(over.signal);
    const written: string[] = [];
    let [lastWrite, longestGap] = [performance.now(), 0];
    const writing = (async () => {
      for (let index = 0; !over.signal.aborted; index++) {
        const object = configMap(`during-${index}`, {}, 'kube-public');
        if (await old.admin.create(object, { timeoutMs: 2000 }).catch(() => undefined)) {
          written.push(object.metadata.name);
          longestGap = Math.max(longestGap, performance.now() - lastWrite);
          lastWrite = performance.now();
        }
        await delay(200);
      }
    })();

    try {
      const said = await hosted.home.must(['migrate', NAME]);
      await vi.waitFor(
        () => old.admin.apply({ ...WIDGET, metadata: { namespace: 'default', name: 'later' } }),
        PATIENCE,
      );
      await expect.poll(() => watcher.get('default/later'), PATIENCE).toBeDefined();
      const count = written.length;
      await expect.poll(() => written.length, PATIENCE).toBeGreaterThan(count);
      process.stderr.write(
        `${said}The longest gap between two writes was ${(longestGap / 1000).toFixed(1)} s.\n`,
      );
    } finally {
      over.abort();
      await writing;
    }
    const after = await objectsOf(old.admin);
    expect(after).toMatchObject(withoutOwnRecords(before));
    const names = Object.values(after).map(({ metadata }) => metadata.name);
    expect(names).toEqual(expect.arrayContaining(written));
    expect(names).not.toContain('deleted');
    expect(await old.tokenUser()).toBe('system:serviceaccount:default:old');
    expect((await hosted.get(planeRef(NAME))).status.url).toBe(old.url);

    await hosted.home.must(['migrate', NAME, '--undo', '--yes']);
    expect(await vi.waitFor(() => objectsOf(old.admin), PATIENCE)).toMatchObject(withoutOwnRecords(before));
    old.close();
  });
});
