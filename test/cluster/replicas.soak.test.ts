import { setTimeout as delay } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import type { KubeClient } from '../../src/kube/client.ts';
import { succeeded } from '../support/cli.ts';
import { controlPlane, Hosted, killContainer, PATIENCE, planeRef } from '../support/cluster.ts';

const CONFIG_MAP = { apiVersion: 'v1', kind: 'ConfigMap' };

let hosted: Hosted;
let plane: KubeClient;

describe('a plane with three members and three API servers', () => {
  beforeAll(async () => {
    hosted = await Hosted.start();
    succeeded(
      await hosted.apply(
        controlPlane('ha', { components: { etcd: { replicas: 3 }, apiServer: { replicas: 3 } } }),
      ),
    );
    await hosted.home.must(['ctx', 'ha']);
    plane = await hosted.home.clientOf('ha');
  });
  afterAll(() => hosted?.stop());

  it('has a disruption budget for each replicated component', async () => {
    const columns = 'custom-columns=:metadata.name,:spec.maxUnavailable,:status.expectedPods';
    const budgets = async () =>
      (await hosted.kubectl('-n', 'ha-system', 'get', 'pdb', '--no-headers', '-o', columns)).replace(
        / +/g,
        ' ',
      );
    await expect.poll(budgets, PATIENCE).toBe('etcd 1 3\nkube-apiserver 1 3');
  });

  it('loses no acknowledged write when each of their pods is killed in turn', async () => {
    const acknowledged: string[] = [];
    const stop = new AbortController();
    const writer = (async () => {
      for (let count = 0; !stop.signal.aborted; count++) {
        const name = `write-${count}`;
        const writing = plane.create(
          { ...CONFIG_MAP, metadata: { name, namespace: 'default' } },
          { timeoutMs: 2000 },
        );
        await writing.then(
          () => acknowledged.push(name),
          () => {},
        );
        await delay(40);
      }
    })();

    const victims = await hosted.pods('ha-system', 'app in (etcd, kube-apiserver)');
    expect(victims).toHaveLength(6);
    for (const victim of victims) {
      await killContainer(victim);
      await hosted.kubectl('-n', 'ha-system', 'delete', 'pod', victim.metadata.name, '--wait=false');
      const atKill = acknowledged.length;
      await hosted.untilReady(planeRef('ha'), { status: 'False' });
      await expect.poll(() => acknowledged.length, PATIENCE).toBeGreaterThan(atKill + 5);
      await hosted.untilReady(planeRef('ha'), { status: 'True' });
    }
    stop.abort();
    await writer;

    const stored = new Set(
      (await plane.list(CONFIG_MAP, { namespace: 'default' })).map(({ metadata }) => metadata.name),
    );
    expect(acknowledged.filter((name) => !stored.has(name))).toEqual([]);
  });

  it('refuses a change of what is fixed at creation', async () => {
    for (const [spec, field] of [
      [
        { components: { etcd: { replicas: 3, storage: { size: '1Gi' } } } },
        'spec.components.etcd.storage.size',
      ],
      [
        { components: { etcd: { replicas: 3 } }, certificates: { keyAlgorithm: 'RSA-2048' } },
        'spec.certificates.keyAlgorithm',
      ],
    ] as const) {
      const { code, stderr } = await hosted.apply(controlPlane('ha', spec));
      expect(code).toBe(1);
      expect(stderr).toMatch(new RegExp(`${field}: .*cannot (be changed|shrink)`));
    }
  });
});
