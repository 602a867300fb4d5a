import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { readSettings } from '../../../src/base/settings.ts';
import { clone } from '../../../src/use-cases/backups/clone.ts';
import { Call } from '../../../src/use-cases/call.ts';
import { create } from '../../../src/use-cases/create.ts';
import { issueKubeconfig } from '../../../src/use-cases/credentials.ts';
import { deleteResources } from '../../../src/use-cases/delete.ts';
import { list } from '../../../src/use-cases/list.ts';
import { restart, sleep } from '../../../src/use-cases/operations.ts';
import { bundlePath, type Home, makeHome, succeeded } from '../../support/cli.ts';
import { havePrograms } from '../../support/programs.ts';
import { applyPlane, folderOf, PATIENTLY, processesIn } from '../plane/fixture.ts';

describe.skipIf(!havePrograms)('use cases on a local host', () => {
  let home: Home;
  beforeAll(async () => void (home = await makeHome()));
  afterAll(() => home?.dispose());

  async function withPlane(name: string, spec: object, check: () => Promise<void>) {
    succeeded(await applyPlane(home, name, spec));
    await check().finally(() => home.must(['delete', name]));
  }

  async function whoAmI(kubeconfig: string) {
    const file = join(home.folder, 'printed');
    await writeFile(file, kubeconfig);
    return succeeded(await home.kubectl(['auth', 'whoami'], { env: { KUBECONFIG: file } }));
  }

  test('a caller with no terminal gets data, progress and warnings, and nothing is printed', async () => {
    const [notes, parts] = [[] as string[], new Set<string>()];
    const call = new Call({
      settings: readSettings(home.env),
      entry: await bundlePath(),
      onNote: (text) => notes.push(text),
      onProgress: (subject, states) => states?.forEach(({ name }) => parts.add(`${subject}: ${name}`)),
    });
    const writes = [process.stdout, process.stderr].map((stream) => vi.spyOn(stream, 'write'));
    await call.run(async () => {
      const { plane } = await create(call, 'quiet', {});
      expect(await issueKubeconfig(call, 'quiet', {})).toContain(plane.status?.url);

      const { settled } = await restart(call, 'quiet', { component: 'controller-manager', wait: true });
      expect(Object.keys(settled?.spec?.restart ?? {})).toEqual(['kube-controller-manager']);
      expect((await clone(call, 'quiet', 'copy', {})).plane.spec).not.toHaveProperty('restart');

      await sleep(call, 'quiet', { wait: true });
      await issueKubeconfig(call, 'quiet', {});
      await expect(restart(call, 'quiet', {})).rejects.toThrow('quiet is asleep. Wake it first');
      await deleteResources(call, ['quiet', 'copy'], { wait: true });
      expect((await list(call)).planes).toEqual([]);
    });
    expect(writes.flatMap(({ mock }) => mock.calls)).toEqual([]);
    expect(parts).toContain('quiet: kube-apiserver');
    expect(notes).toContain('quiet is asleep. Wake it with: planeyard wake quiet');
  });

  test('after an edit that cannot start, describe shows the old flags and credentials are still given', () => {
    const withFlags = (extraArgs: object) => ({ components: { apiServer: { extraArgs } } });
    return withPlane('edited', withFlags({ v: '1' }), async () => {
      const edit = await applyPlane(home, 'edited', withFlags({ v: '1', 'no-such-flag': 'x' }));
      expect(edit).toMatchObject({ code: 1, stderr: expect.stringContaining('no-such-flag') });

      const shown = await home.must(['describe', 'edited']);
      expect(shown).toMatch(/^ +! --no-such-flag=x is in the spec, and not in force\n +\* --v=1$/m);
      const warning = expect.stringMatching(/warning: edited is not Ready: .*no-such-flag/);
      const admin = await home.run(['kubeconfig', 'edited']);
      expect(admin).toMatchObject({ code: 0, stderr: warning });
      expect(await whoAmI(admin.stdout)).toContain('system:masters');
      expect(await whoAmI(await home.must(['kubeconfig', 'edited', '--user', 'ann']))).toContain('ann');
      expect(await home.run(['ctx', 'edited'])).toMatchObject({ code: 0, stderr: warning });
    });
  });

  test('a plane that has never been Ready gives its kubeconfig and its log', async () => {
    const spec = { components: { apiServer: { extraArgs: { 'no-such-flag': 'x' } } } };
    succeeded(await applyPlane(home, 'never', spec, '--no-wait'));
    expect(await home.run(['kubeconfig', 'never'])).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('client-key-data'),
      stderr: expect.stringContaining('warning: never is not Ready'),
    });
    await vi.waitFor(
      async () => expect(await home.must(['logs', 'never'])).toContain('no-such-flag'),
      PATIENTLY,
    );
    await home.must(['delete', 'never']);
  });

  test('restart replaces the one component that is named, or all', () =>
    withPlane('again', {}, async () => {
      const folder = await folderOf(home, await home.clientOf('planeyard-local'), 'again');
      const replacedBy = async (...args: string[]) => {
        const before = (await processesIn(home, folder)).map(({ pid }) => pid);
        const printed = await home.must(['restart', 'again', ...args]);
        const fresh = (await processesIn(home, folder)).filter(({ pid }) => !before.includes(pid));
        return [printed, ...fresh.map(({ name }) => name).sort()];
      };
      const one = ['again has restarted kube-apiserver, and is ready.\n', 'kube-apiserver'];
      expect(await replacedBy('apiserver')).toEqual(one);
      expect(await replacedBy()).toEqual([
        'again has restarted every component, and is ready.\n',
        'etcd',
        'kube-apiserver',
        'kube-controller-manager',
      ]);
      expect(await replacedBy('kube-apiserver')).toEqual(one);
      expect(await home.run(['restart', 'again', 'kubelet'])).toMatchObject({
        code: 1,
        stderr: expect.stringContaining('no component "kubelet". It has etcd, kube-apiserver'),
      });
    }));

  test('restart refuses a plane that planeyard does not run', async () => {
    succeeded(await applyPlane(home, 'itself', { type: 'host' }, '--no-wait'));
    const { code, stderr } = await home.run(['restart', 'itself']);
    await home.must(['delete', 'itself']);
    expect([code, stderr]).toEqual([1, expect.stringContaining('does not run, so it cannot be restarted')]);
  });
});
