import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdir, readFile, rename, rm, stat, symlink, truncate, writeFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { HostFolder } from '../../../src/operator/local-host/home.ts';
import { DEFAULT_VERSION } from '../../../src/plane/kubernetes/versions.ts';
import { type Home, makeHome, succeeded } from '../../support/cli.ts';
import { notesIn, putNote } from '../../support/plane-content.ts';
import { havePrograms, programPath } from '../../support/programs.ts';
import { contextsOf, filesUnder, kill } from './fixture.ts';

/** In place of micromamba, to spare the downloads. Its programs run the real ones. */
async function writeCondaTool(folder: string) {
  const [, etcd] = /etcd Version: (\S+)/.exec(String(execFileSync(programPath('etcd'), ['--version'])));
  const pkgs = [
    { name: 'etcd', version: etcd },
    { name: 'kubernetes-server', version: DEFAULT_VERSION },
  ];
  const programs = (['etcd', 'kube-apiserver', 'kube-controller-manager'] as const).map(
    (name) => `printf '#!/bin/sh\\nexec %s "$@"\\n' '${programPath(name)}' >"$2/bin/${name}"`,
  );
  const script = `#!/bin/sh
    [ "$1" = search ] && echo '${JSON.stringify({ result: { pkgs } })}' && exit
    until [ "$1" = --prefix ]; do shift; done
    sleep 2; mkdir -p "$2/bin"; ${programs.join('; ')}; chmod +x "$2"/bin/*`;
  await mkdir(folder);
  await writeFile(join(folder, 'micromamba'), script, { mode: 0o755 });
}

/** The command that ends a message. */
const commandIn = (message: string) => /with: planeyard (.*)\n$/.exec(message)[1].split(' ');

// One home goes through every accident in turn. The client is that of the start, so address and CA must stay too.
describe.skipIf(!havePrograms)('a home keeps its plane', () => {
  let home: Home;
  let plane;
  let folder: HostFolder;

  const at = (path: string) => ({ env: { PLANEYARD_HOME: path } });
  const pids = async () => (await home.processes()).map(({ pid }) => pid);
  const planesPids = async () =>
    (await home.processes()).flatMap(({ name, pid }) => (name === 'operator' ? [] : pid));
  async function expectPlane() {
    expect(await notesIn(plane)).toEqual({ note: 'kept' });
    expect(await contextsOf(home)).toEqual(['demo', 'planeyard-local']);
  }

  beforeAll(async () => {
    home = await makeHome({ PLANEYARD_BIN_DIR: undefined });
    folder = new HostFolder(home.path);
    await writeCondaTool(join(home.folder, 'bin'));
    home.env.PATH = join(home.folder, 'bin') + delimiter + home.env.PATH;
    home.env.PLANEYARD_CACHE = join(home.folder, 'cache');
    await home.must(['create', 'demo'], { env: { PLANEYARD_BACKUP_DIR: join(home.folder, 'backups') } });
    plane = await home.clientOf('demo');
    await putNote(plane, 'note', 'kept');
  });
  afterAll(() => home?.dispose());

  test('when a copy of it is told to delete the plane, and to purge', async () => {
    const copy = join(home.folder, 'copy');
    const [before, kubeconfig] = [await pids(), await readFile(home.kubeconfig, 'utf8')];
    // A file that is being replaced may go while it is copied.
    await vi.waitFor(() => execFileSync('cp', ['-aT', home.path, copy]), 30_000);
    const refused = { code: 1, stderr: expect.stringContaining(`is a copy of the home ${home.path},`) };
    for (const line of ['delete demo', 'up', 'up --take-over'])
      expect(await home.run(line.split(' '), at(copy))).toMatchObject(refused);
    await home.must(['down', '--purge'], at(copy));
    expect([existsSync(copy), await pids()]).toEqual([false, before]);
    expect(await readFile(home.kubeconfig, 'utf8')).toBe(kubeconfig);
    await expectPlane();
  });

  test('when another user would stop it', async () => {
    const before = await pids();
    const env = {
      NODE_OPTIONS: `--import=data:text/javascript,process.geteuid=()=>${process.geteuid() + 1}`,
    };
    const refused = { code: 1, stderr: expect.stringContaining(`The home ${home.path} belongs to`) };
    for (const command of ['list', 'down']) expect(await home.run([command], { env })).toMatchObject(refused);
    expect(await pids()).toEqual(before);
  });

  test('when it is named by a link, with nothing restarted', async () => {
    const [link, before] = [join(home.folder, 'link'), await pids()];
    await symlink(home.path, link);
    await home.must(['up'], at(link));
    await home.must(['ctx', 'demo'], at(link));
    expect(await pids()).toEqual(before);
    await expectPlane();
  });

  test("when the daemon's status and kubeconfig are damaged as it runs, with nothing restarted", async () => {
    const before = await planesPids();
    await Promise.all([truncate(folder.status.path), truncate(folder.kubeconfig, 500)]);
    expect(await home.must(['list'])).toContain('demo');
    expect(await planesPids()).toEqual(before);
    expect(folder.status.peek().setup.backupDir).toBe(join(home.folder, 'backups'));
  });

  test('through a power cut and a deleted cache, with one up', async () => {
    await kill(await home.processes());
    await rm(home.env.PLANEYARD_CACHE, { recursive: true });
    const unsynced = /\/files\/|status\.json$/;
    const rebuildable = /(ports|location|admin-kubeconfig|manager\/process)\.json$|host\/kubeconfig$/;
    for (const [index, file] of (await filesUnder(home.path)).entries()) {
      if (unsynced.test(file) || rebuildable.test(file))
        await truncate(file, index % 2 ? 0 : (await stat(file)).size >> 1);
    }
    await home.must(['up']);
    await expectPlane();
  });

  test('when it is moved as it runs', async () => {
    const [moved, before] = [join(home.folder, 'moved'), await pids()];
    // The daemon is then about to start these again, where the home was.
    await kill((await home.processes()).filter(({ name }) => name === 'kube-controller-manager'));
    await rename(home.path, moved);
    home.env.PLANEYARD_HOME = moved;
    await home.must(['up']);
    expect(existsSync(home.path)).toBe(false);
    await home.must(['ctx', 'demo']);
    expect((await pids()).filter((pid) => before.includes(pid))).toEqual([]);
    await expectPlane();
  });

  test('when a copy takes its place and has lost its state, by the commands that it names', async () => {
    const [original, copy] = [home.env.PLANEYARD_HOME, join(home.folder, 'copy')];
    for (const file of await filesUnder(original)) if (file.endsWith('process.json')) await truncate(file);
    await home.must(['down']);
    await expect(notesIn(plane)).rejects.toThrow();
    execFileSync('cp', ['-a', original, copy]);
    home.env.PLANEYARD_HOME = copy;
    folder = new HostFolder(copy);

    await truncate(folder.roots.path);
    const { stderr: noKeys } = await home.run(commandIn((await home.run(['list'])).stderr));
    expect(noKeys).toContain(`${folder.roots.path} is damaged`);
    await rm(folder.state.path);
    const { stderr: noState } = await home.run(['list']);
    expect(noState).toContain(`${folder.state.path} is gone`);
    expect(commandIn(noKeys)).toEqual(commandIn(noState));
    succeeded(await home.run(commandIn(noState)));
    await home.must(['ctx', 'demo']);
    await expectPlane();

    await home.must(['down', '--purge'], at(original));
    await expectPlane();
  });
});
