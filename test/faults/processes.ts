import { readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { listFolder } from '../../src/base/files.ts';
import { lockHolder } from '../../src/base/lock.ts';
import { HostFolder, LOCAL_CONTEXT } from '../../src/operator/local-host/home.ts';
import { PlaneFolder } from '../../src/runtime/processes/plane-folder.ts';
import { ProcessLog } from '../../src/runtime/processes/process-log.ts';
import { makeHome } from '../support/cli.ts';
import { installPrograms } from '../support/install-programs.ts';
import { SmallDisk } from './disk.ts';
import { scan, type Site, type SiteOptions } from './site.ts';

/** A local host in a scratch home. */
export async function processSite({ smallDisk, entry }: SiteOptions): Promise<Site> {
  await installPrograms();
  const home = await makeHome({}, entry);
  const disk = smallDisk ? await SmallDisk.mount(home.path) : undefined;
  const dispose = async (): Promise<void> => {
    await disk?.free();
    await home.must(['down', '--purge']);
    await disk?.unmount();
    await home.dispose();
  };
  await home.must(['up']).catch((error: unknown) => dispose().then(() => Promise.reject(error)));
  const folder = new HostFolder(home.path);
  const planes = PlaneFolder.root(home.path);
  const hostId = (await folder.state.read())?.id ?? '';

  return {
    home,
    disk,
    host: await home.clientOf(LOCAL_CONTEXT),
    readyLagMs: 10_000,
    async running() {
      const daemon = await lockHolder(folder.lock);
      const components = scan(
        (program, command) => {
          if (command.includes(join(planes, hostId))) return `host-${program}`;
          return command.includes(`${planes}/`) ? program : undefined;
        },
        () => '127.0.0.1',
      );
      return daemon ? [{ ...daemon, name: 'operator' }, ...components] : components;
    },
    async folders() {
      const ids = (await listFolder(planes)).filter((id) => id !== hostId);
      const inner = ids
        .flatMap((id) => [`${id}/run`, `${id}/data`])
        .map(async (path) => (await listFolder(join(planes, path))).map((name) => `${path}/${name}`));
      return [...ids, ...(await Promise.all(inner)).flat()];
    },
    lendVolume: async () => ({}),
    takeVolumeBack: async () => {},
    loseVolume: (_, dataFolder) => rm(dataFolder.replace(/\/restore-\d+$/, ''), { recursive: true }),
    // Any command starts a daemon if there is none.
    reviveOperator: () => home.run(['list']).then(() => {}),
    operatorLog: () => readFile(new ProcessLog(folder.path).path, 'utf8'),
    dispose,
  };
}
