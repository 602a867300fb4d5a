import { readdir, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { CURRENT_ETCD } from '../../../src/artifacts/source-settings.ts';
import { etcdProgram } from '../../../src/plane/kubernetes/programs.ts';
import { makeHome } from '../../support/cli.ts';
import { havePrograms, programPath } from '../../support/programs.ts';
import { cacheCondaEtcd, etcdRelease, scratchFolder, serveReleases } from './fixtures.ts';

/** The one real etcd that tests have, under another version's name. It leaves a mark when it serves. */
const posingAs = (version: string, marks: string) =>
  `#!/bin/sh\n[ "$1" != --version ] || exec echo ${version}\n: >'${marks}/${version}'\nexec '${programPath('etcd')}' "$@"\n`;

test.skipIf(!havePrograms)(
  'a new order reaches a running host, and restarts none of its programs',
  async () => {
    const { version } = etcdProgram();
    const [cache, binDir] = [await scratchFolder(), await scratchFolder()];
    for (const name of ['kube-apiserver', 'kube-controller-manager'] as const)
      await symlink(programPath(name), join(binDir, name));
    await cacheCondaEtcd(cache, '3.4.16', posingAs('3.4.16', cache));
    const releases = await serveReleases({ [version]: etcdRelease(version, () => posingAs(version, cache)) });
    const home = await makeHome({ PLANEYARD_CACHE: cache, PLANEYARD_BIN_DIR: binDir });
    onTestFinished(() => home.dispose());
    const stores = async () => (await home.processes()).filter(({ name }) => name === 'etcd');

    await home.must(['up']);
    const before = await stores();
    expect(before).toHaveLength(1);
    const env = { ...Object.fromEntries([CURRENT_ETCD.split('=')]), PLANEYARD_ETCD_RELEASES: releases.url };
    await home.must(['up'], { env });

    // From a shell that has neither setting.
    const unset = { env: { PLANEYARD_ETCD_RELEASES: undefined } };
    expect(await home.must(['doctor'], unset)).toContain(`will be downloaded from release ${releases.url}`);
    await home.must(['create', 'later'], { env: { PLANEYARD_ETCD_RELEASES: releases.url } });
    expect(await readdir(cache)).toContain(version);
    expect(releases.requests).toHaveLength(2);
    expect(await stores()).toContainEqual(before[0]);
  },
);
