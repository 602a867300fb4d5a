import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { identify, isRunning } from '../../../src/base/process-identity.ts';
import { type Home, makeHome } from '../../support/cli.ts';
import { havePrograms } from '../../support/programs.ts';
import { applyPlane, contextsOf, coreRef } from './fixture.ts';

const NAMES = ['ks-lc2', 'etcd', 'postgres', 'a', 'z'.repeat(56)];
const CONFIG_MAP = { apiVersion: 'v1', kind: 'ConfigMap' };

describe.skipIf(!havePrograms)('many planes and homes', () => {
  let home: Home;
  let other: Home;

  beforeAll(async () => {
    home = await makeHome();
    other = await makeHome({ KUBECONFIG: home.kubeconfig });
  });
  afterAll(async () => {
    await other?.dispose();
    await home?.dispose();
  });

  test('looking and being refused start no host', async () => {
    expect(await home.must(['list', '-o', 'json'])).toBe('[]\n');
    expect(await home.must(['down'])).toContain('There is no local host');
    expect(await applyPlane(home, 'Upper')).toMatchObject({ code: 1 });
    expect(existsSync(home.path)).toBe(false);
  });

  test('five planes made at once share one new host, and each is its own', { timeout: 300_000 }, async () => {
    await Promise.all(NAMES.map((name) => home.must(['create', name])));
    const log = await home.must(['logs', 'planeyard-local']);
    expect(log.match(/local host starting/g)).toHaveLength(1);
    for (const name of NAMES) {
      const plane = await home.clientOf(name);
      await plane.create({ ...CONFIG_MAP, metadata: { name, labels: { made: 'here' } } });
      expect(await plane.list(CONFIG_MAP, { labelSelector: 'made=here' })).toMatchObject([
        { metadata: { name } },
      ]);
    }
  });

  test('a second home runs beside the first, and keeps off its contexts', async () => {
    const refused = await other.run(['create', 'etcd']);
    expect(refused).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('already has a context "etcd"'),
    });
    expect(await other.must(['list', '-o', 'json'])).toBe('[]\n');
    expect(await contextsOf(home)).toEqual([...NAMES, 'planeyard-local', 'planeyard-local-2'].toSorted());
  });

  test('down --purge leaves no process, file or context, and spares the other home', async () => {
    const processes = (await home.processes()).flatMap(({ pid }) => identify(pid) ?? []);
    expect(processes).toHaveLength(1 + 3 * (1 + NAMES.length));
    await home.must(['down', '--purge']);
    expect(processes.filter(isRunning)).toEqual([]);
    expect(existsSync(home.path)).toBe(false);
    expect(await contextsOf(home)).toEqual(['planeyard-local-2']);
    expect(await readFile(home.kubeconfig, 'utf8')).not.toContain(home.path);
    expect(
      await (await other.clientOf('planeyard-local-2')).get(coreRef('Namespace', 'default')),
    ).toBeDefined();
  });
});
