import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { listFolder } from '../../../src/base/files.ts';
import { recordFile } from '../../../src/runtime/processes/launch.ts';
import { PlaneFolder } from '../../../src/runtime/processes/plane-folder.ts';
import { makeHome } from '../../support/cli.ts';
import type { Place } from '../../support/day-two/place.ts';
import { folderOf, kill, processesIn } from '../plane/fixture.ts';

export async function localPlace(env: NodeJS.ProcessEnv = {}): Promise<Place> {
  const home = await makeHome(env);
  await home.must(['up']);
  const host = await home.clientOf('planeyard-local');
  const processesOf = async (plane: string, below = '') =>
    processesIn(home, join(await folderOf(home, host, plane), below));
  const withoutOperator: Place['withoutOperator'] = async (work) => {
    await kill((await home.processes()).filter(({ name }) => name === 'operator'));
    await work().finally(() => home.must(['list']));
  };
  return {
    home,
    host,
    context: 'planeyard-local',
    ownAddress: '127.0.0.1',
    withoutOperator,
    running: async (plane) =>
      (await processesOf(plane)).map(({ name, pid }) => ({ program: name, id: `${pid}` })),
    async livenessUrls() {
      const urls = (await PlaneFolder.all(home.path)).map(async (plane) =>
        (await plane.replicas()).map(
          (it) => recordFile(plane.runFolder(it)).peek()?.launch.livenessUrl ?? [],
        ),
      );
      return (await Promise.all(urls)).flat(2);
    },
    killOperator: () => withoutOperator(async () => {}),
    async etcdAddress(plane) {
      const [{ command }] = await processesOf(plane, 'data/etcd-0');
      return { host: '127.0.0.1', port: Number(/--listen-client-urls=\S+:(\d+)/.exec(command)![1]) };
    },
    etcdVolumes: async (plane) => listFolder(join(await folderOf(home, host, plane), 'data')),
    volumeOf: async (plane) => join(await folderOf(home, host, plane), 'data/etcd-0'),
    crashEtcd: async (plane) => kill(await processesOf(plane, 'data/etcd-0')),
    async loseVolume(plane, member) {
      const data = `data/etcd-${member}`;
      const processes = await processesOf(plane, data);
      const folder = join(await folderOf(home, host, plane), data);
      // Stopped, it can neither write into the folder nor exit before it is killed.
      for (const { pid } of processes) process.kill(pid, 'SIGSTOP');
      await rm(folder, { recursive: true }).finally(() => kill(processes));
    },
  };
}
