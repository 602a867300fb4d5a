import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { parseKubeconfig } from '../../src/kube/kubeconfig-format.ts';
import { succeeded } from '../support/cli.ts';
import { Hosted, planeRef } from '../support/cluster.ts';
import { eventually } from '../support/eventually.ts';
import { type Kflex, linkAsKflex, runnerOf } from '../support/kflex.ts';

// No package source has kflex, so this may skip even in CI.
const program = join(process.env.PLANEYARD_BIN_DIR ?? '/nowhere', 'kflex');
if (!existsSync(program)) process.stderr.write('\nSKIPPING tests that need kflex in PLANEYARD_BIN_DIR\n\n');

describe.skipIf(!existsSync(program))("KubeFlex's own CLI", () => {
  let hosted: Hosted;
  let real: Kflex;
  let linked: Kflex;
  const config = async () => parseKubeconfig(await readFile(hosted.home.kubeconfig, 'utf8'), 'kubeconfig');
  const entries = async () => {
    const { contexts, clusters, users } = await config();
    return [...contexts, ...clusters, ...users].map(({ name }) => name).toSorted();
  };
  const namespaces = async () => succeeded(await hosted.home.kubectl(['get', 'namespaces', '-o', 'name']));
  /** Without kflex's banner, in one order, and with no ages. */
  const tableOf = (text: string) =>
    text
      .split('\n')
      .filter((line) => !/^(WARNING:|See) /.test(line))
      .map((line) => line.replace(/ [\dhm]+s *$/, ''))
      .toSorted();

  beforeAll(async () => {
    hosted = await Hosted.start();
    const { home } = hosted;
    // It reads $KUBECONFIG in some places and -k in others, whose default is under $HOME.
    real = runnerOf(home, program, ['-k', home.kubeconfig, '--chatty-status=false'], { HOME: home.folder });
    linked = await linkAsKflex(home);
    home.env.PLANEYARD_HOST = undefined;
  });
  afterAll(() => {
    if (hosted) hosted.home.env.PLANEYARD_HOST = hosted.context;
    return hosted?.stop();
  });

  it('creates, lists, switches to and deletes a k8s plane, in a kubeconfig that it shares with ours', async () => {
    const before = await entries();
    await real.must(['create', 'cp1', '--type', 'k8s']);
    await hosted.untilReady(planeRef('cp1'), { status: 'True', reason: 'Available' });
    expect((await config())['current-context']).toBe('cp1');
    expect(await namespaces()).not.toContain('cp1-system');
    expect(tableOf(await linked.must(['ctx', 'list']))).toEqual(tableOf(await real.must(['ctx', 'list'])));

    await real.must(['ctx']);
    expect(await namespaces()).toContain('cp1-system');
    const listed = await real.must(['list']);
    expect(listed).toMatch(/^cp1 +True +True +k8s /m);
    expect(tableOf(await linked.must(['list']))).toEqual(tableOf(listed));

    // Ours finds the host by kflex's record, and refreshes kflex's context; kflex then goes on with ours.
    await hosted.home.must(['ctx', 'cp1']);
    await real.must(['ctx', 'rename', 'cp1', 'dev', '--switch']);
    await hosted.home.must(['ctx', 'rename', 'dev', 'cp1']);
    await hosted.home.must(['ctx']);
    await real.must(['ctx', 'cp1']);
    expect(await namespaces()).not.toContain('cp1-system');

    await real.must(['delete', 'cp1']);
    await eventually(() => hosted.get(planeRef('cp1'))).toBeUndefined();
    expect(await entries()).toEqual(before);
    expect((await config())['current-context']).toBe(hosted.context);
  });

  it('follows the host that we record, and we remove the context that it fetches', async () => {
    const before = await entries();
    await hosted.home.must(['config', 'set-hosting', hosted.context]);
    await linked.must(['create', 'cp2', '--chatty-status=false']);
    expect(await real.must(['config', 'diagnose'])).toContain('"status": "ok"');
    await real.must(['ctx', '--overwrite-existing-context', 'cp2']);
    expect(JSON.stringify(await config())).not.toContain('formatVersion');
    expect(await namespaces()).not.toContain('cp2-system');

    await hosted.home.must(['delete', 'cp2']);
    expect(await entries()).toEqual(before);
    expect((await config())['current-context']).toBe(hosted.context);
  });
});
