import { rename } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { CONTROL_PLANE } from '../../src/apis/control-plane/names.ts';
import { toYaml } from '../../src/base/yaml.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import { conditionOf } from '../../src/kube/conditions.ts';
import { LOCAL_CONTEXT } from '../../src/operator/local-host/home.ts';
import { type Home, makeHome, succeeded } from '../support/cli.ts';
import { phaseOf, untilIdle, untilPlane } from '../support/idle.ts';

let home: Home;
let host: KubeClient;

const kubectl = async (plane: string, ...args: string[]) =>
  succeeded(await home.kubectl(['--context', plane, ...args]));
const edit = (name: string, spec: object) => host.patch({ ...CONTROL_PLANE, name }, { spec });
const untilReason = (name: string, reason: string) =>
  untilPlane(host, name, (it) => conditionOf(it, 'Idle')?.reason === reason);
const expectMarker = async (plane = 'nap') =>
  expect(await kubectl(plane, 'get', 'cm/marker')).toContain('marker');

beforeAll(async () => {
  home = await makeHome();
  await home.must(['create', 'nap']);
  await kubectl('nap', 'create', 'configmap', 'marker');
  host = await home.clientOf(LOCAL_CONTEXT);
});
afterAll(() => home?.dispose());

describe('an idle plane', () => {
  it('keeps its address when sleepAfter is set and removed', async () => {
    for (const sleepAfter of ['1s', null, '1s']) {
      await edit('nap', { sleepAfter });
      await (sleepAfter
        ? untilIdle(host, 'nap')
        : untilPlane(host, 'nap', (it) => !conditionOf(it, 'Idle') && !phaseOf(it)));
      await expectMarker();
      if (sleepAfter) await untilIdle(host, 'nap');
    }
  });

  it('refuses audit flags of the user, and shows what an edit would restart', async () => {
    const components = (extraArgs: object) => ({ apiServer: { extraArgs } });
    await expect(edit('nap', { components: components({ 'audit-log-path': '-' }) })).rejects.toThrow(
      'cannot have --audit-log-path too',
    );
    const spec = { type: 'k8s', sleepAfter: '1s', components: components({ v: '1' }) };
    const input = toYaml({ ...CONTROL_PLANE, metadata: { name: 'nap' }, spec });
    expect(await home.must(['apply', '--dry-run', '-f', '-'], { input })).toMatch(/restarts +kube-apiserver/);
  });

  it("wakes for a service account's token", async () => {
    const token = (await kubectl('nap', 'create', 'token', 'default')).trim();
    const { status } = await untilIdle(host, 'nap');
    const flags = ['--kubeconfig=/dev/null', '--server', status.url, '--insecure-skip-tls-verify'];
    expect(succeeded(await home.kubectl([...flags, '--token', token, 'auth', 'whoami']))).toContain(
      'default:default',
    );
  });

  it('runs only its store for scheduled backups, a backup to a file and a clone', async () => {
    await edit('nap', { backup: { schedule: '* * * * *' } });
    await untilPlane(host, 'nap', (it) => it.status.backup?.nextTime);
    const before = await untilIdle(host, 'nap');
    await home.must(['backup', 'nap', '--to', join(home.folder, 'nap.backup')]);
    await home.must(['clone', 'nap', 'twin']);
    await expectMarker('twin');
    await home.must(['delete', 'twin']);
    await untilPlane(
      host,
      'nap',
      (it) => it.status.backup.lastSuccess?.time > (before.status.backup.lastSuccess?.time ?? ''),
    );
    expect(conditionOf(await untilIdle(host, 'nap'), 'Idle')).toEqual(conditionOf(before, 'Idle'));
    await edit('nap', { backup: null });
  });

  it.each([
    ['wake'],
    ['backup'],
    ['restart'],
    ['rotate', '--ca'],
    ['restore', '--from', 'latest', '--yes'],
    ['move', '--to', 'shared'],
    ['move', '--to', 'dedicated'],
  ])('is woken by %s, and goes idle again', async (command, ...flags) => {
    await untilPlane(host, 'nap', (it) => it.status.observedGeneration === it.metadata.generation);
    await untilIdle(host, 'nap');
    await home.must([command, 'nap', ...flags]);
    await untilIdle(host, 'nap');
    await expectMarker();
  });

  it('is woken after spec.sleep by the command alone', async () => {
    await home.must(['sleep', 'nap']);
    expect((await home.kubectl(['--context', 'nap', 'get', 'cm'])).stderr).toContain('spec.sleep is true');
    await home.must(['wake', 'nap']);
    await expectMarker();
  });

  it.each(['Closing', 'Idle', 'Waking'])('outlasts a kill of the operator while %s', async (phase) => {
    await untilIdle(host, 'nap');
    const { pid } = (await home.processes()).find(({ name }) => name === 'operator')!;
    const killed = untilPlane(host, 'nap', (it) => phaseOf(it) === phase).then(() =>
      process.kill(pid, 'SIGKILL'),
    );
    await Promise.all([killed, home.kubectl(['--context', 'nap', 'get', 'cm'])]);
    await home.must(['up']);
    await untilIdle(host, 'nap');
    await expectMarker();
  });

  it('stays idle through down and up', async () => {
    const before = await untilIdle(host, 'nap');
    await home.must(['down']);
    await home.must(['up']);
    expect(conditionOf(await untilIdle(host, 'nap'), 'Idle')).toEqual(conditionOf(before, 'Idle'));
    await expectMarker();
  });

  it('names the cause when it cannot wake, and wakes once that is mended', async () => {
    const data = join(home.path, 'planes', (await untilIdle(host, 'nap')).status.id, 'data');
    await rename(data, `${data}-away`);
    const { stderr } = await home.kubectl(['--context', 'nap', 'get', 'cm']);
    expect(stderr).toMatch(/nap cannot wake: etcd: its data in .* is gone/);
    await untilPlane(host, 'nap', (it) => conditionOf(it, 'Ready')?.status === 'False');
    await rename(`${data}-away`, data);
    await untilIdle(host, 'nap');
    await expectMarker();
  });

  it('stays awake while it has a node', async () => {
    const input = toYaml({ apiVersion: 'v1', kind: 'Node', metadata: { name: 'worker' } });
    succeeded(await home.kubectl(['--context', 'nap', 'create', '-f', '-'], { input }));
    await untilReason('nap', 'HasWorkers');
    expect(await home.must(['list'])).toContain('It stays awake, since it has nodes');
    await kubectl('nap', 'delete', 'node/worker');
    await untilIdle(host, 'nap');
  });

  it.skipIf(!process.env.PLANEYARD_BIN_DIR).each(['karmada', 'ocm'])(
    'of type %s wakes whole, and stays awake with a member, as the member does',
    { timeout: 300_000 },
    async (type) => {
      await home.must(['create', type, '--type', type, '--sleep-after', '2s']);
      await untilIdle(host, type);
      await home.must(['join', 'nap', '--to', type]);
      await Promise.all([untilReason(type, 'HasMembers'), untilReason('nap', 'IsMember')]);
      await home.must(['unjoin', 'nap', '--from', type]);
      await Promise.all([untilIdle(host, type), untilIdle(host, 'nap')]);
      await home.must(['delete', type]);
    },
  );

  it('can come from a pool', async () => {
    await home.must(['pool', 'create', 'warm', '--size', '1']);
    await home.must(['create', 'taken', '--from-pool', 'warm', '--sleep-after', '1s']);
    await untilIdle(host, 'taken');
    await kubectl('taken', 'create', 'configmap', 'marker');
  });

  it('gives its port up when it is deleted', async () => {
    const { status } = await untilIdle(host, 'nap');
    await home.must(['delete', 'nap']);
    await expect(fetch(status.url)).rejects.toMatchObject({ cause: { code: 'ECONNREFUSED' } });
  });
});
