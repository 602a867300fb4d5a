import { once } from 'node:events';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { CONTROL_PLANE } from '../../src/apis/control-plane/names.ts';
import { type Home, makeHome, succeeded } from '../support/cli.ts';
import { eventually } from '../support/eventually.ts';
import { havePrograms } from '../support/programs.ts';

// What needs no kubelet. test/cluster/workers.test.ts has the rest.

describe.skipIf(!havePrograms)('a local plane with workers', () => {
  let home: Home;

  const apply = (name: string, spec: object) =>
    home.run(['apply', '-f', '-'], {
      input: JSON.stringify({ ...CONTROL_PLANE, metadata: { name }, spec: { type: 'k8s', ...spec } }),
    });
  const kubectl = async (line: string) =>
    succeeded(await home.kubectl(['--context=yard', ...line.split(' ')]));

  beforeAll(async () => {
    home = await makeHome();
    await home.must(['create', 'yard', '--workers', '--nodes', '1']);
  });
  afterAll(() => home?.dispose());

  test('says that nodes cannot reach its loopback address', async () => {
    expect(await home.run(['token', 'yard'])).toMatchObject({
      code: 0,
      stderr: expect.stringContaining('listenAddress'),
    });
  });

  test('keeps pods and claims off its simulated nodes, unless they ask for them', async () => {
    expect(await kubectl('get node simulated-1 -o jsonpath={.spec.taints[*].key}')).toContain(
      'planeyard.dev/simulated',
    );
    expect(await kubectl('get storageclass')).not.toContain('(default)');
  });

  test('does not get a revoked token back from a backup', async () => {
    const { id } = JSON.parse(await home.must(['token', 'yard', '-o', 'json']));
    const file = join(home.folder, 'yard.backup');
    await home.must(['backup', 'yard', '--to', file]);
    await home.must(['token', 'yard', '--revoke', id]);
    await home.must(['restore', 'yard', '--from', file, '--yes']);
    expect(await home.must(['token', 'yard', '--list', '-o', 'json'])).not.toContain(id);
  });

  test('has no clone without workers', async () => {
    expect(await apply('bare', { restore: { cloneOf: 'yard' } })).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('its clone needs spec.nodes.workers'),
    });
  });

  test('refuses an upgrade that would leave a kubelet too far behind', async () => {
    const status = { nodeInfo: { kubeletVersion: 'v1.31.0' } };
    await (
      await home.clientOf('yard')
    ).create({ apiVersion: 'v1', kind: 'Node', metadata: { name: 'old' }, status });
    await eventually(() => home.must(['describe', 'yard'])).toContain('1 on 1.31.0');
    expect(await home.run(['upgrade', 'yard', '--version', '1.35'])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('needs kubelets of 1.32 or later'),
    });
  });

  test('waits for a rotation whose last node goes only as the command begins', async () => {
    expect(await home.run(['rotate', 'yard', '--ca'])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('would cut off old.'),
    });
    const { child, outcome } = home.start(['rotate', 'yard', '--ca']);
    await once(child.stderr!, 'data');
    await kubectl('delete node old');
    succeeded(await outcome);
  });
});
