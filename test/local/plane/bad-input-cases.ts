import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { test } from 'vitest';
import { ROOT } from '../../support/bundle.ts';
import type { Home } from '../../support/cli.ts';
import { idleDeployment } from '../../support/hooks.ts';
import { applyPlane, conditionOf, coreRef, manifestOf, PATIENTLY, planeRef } from './fixture.ts';

const BAD_NAMES = ['Upper', 'a_b', 'kube', '../up', 'a-', 'a.b', 'a'.repeat(57)];

export function badInputCases(shared: { home: Home }) {
  const hostClient = () => shared.home.clientOf('planeyard-local');

  test.for(BAD_NAMES)('the CLI and the API refuse the name %s, with the rule', async (name, { expect }) => {
    const { code, stdout, stderr } = await shared.home.run(['create', name]);
    expect({ code, stdout }).toEqual({ code: 1, stdout: '' });
    expect(stderr).toMatch(/metadata\.name must (be 1 to 56 lower-case|not be one of kube)/);
    await expect((await hostClient()).create(manifestOf(name))).rejects.toThrow(
      /metadata\.name.*(must|may not)/,
    );
  });

  test('the CLI and the API refuse a version that is not supported', async ({ expect }) => {
    const rule = /must be a Kubernetes version from/;
    const outcome = await shared.home.run(['create', 'future', '--version', '9.9.9']);
    expect(outcome).toMatchObject({ code: 1, stderr: expect.stringMatching(rule) });
    await expect((await hostClient()).create(manifestOf('future', { version: '9.9.9' }))).rejects.toThrow(
      rule,
    );
  });

  test('a version that no source has makes no plane', async ({ expect }) => {
    const outcome = await shared.home.run(['create', 'lost', '--version', '1.34.99'], { env: { PATH: '' } });
    expect(outcome).toMatchObject({ code: 1, stderr: expect.stringMatching(/error: .*1\.34\.99/) });
    expect(await (await hostClient()).get(planeRef('lost'))).toBeUndefined();
  });

  test('a misspelt field is named by its path, and nothing that came with it is applied', async ({
    expect,
  }) => {
    const innocent = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'innocent' } };
    const misspelt = manifestOf('typo', { components: { apiServer: { extraArg: {} } } });
    const input = JSON.stringify({ apiVersion: 'v1', kind: 'List', items: [innocent, misspelt] });
    const outcome = await shared.home.run(['apply', '-f', '-'], { input });
    expect(outcome).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('unknown field spec.components.apiServer.extraArg'),
    });
    expect(await (await hostClient()).get(coreRef('ConfigMap', 'innocent'))).toBeUndefined();
  });

  test('a dry run shows the parts and changes nothing', async ({ expect }) => {
    const host = await hostClient();
    const shown = await shared.home.must(['apply', '--dry-run', '-f', join(ROOT, 'examples/plane.yaml')]);
    expect(shown).toMatch(/^controlplane\/example created \(dry run\)\n.*\n +kube-scheduler /s);
    expect(await host.get(planeRef('example'))).toBeUndefined();
    const edit = await applyPlane(shared.home, 'demo', { workloads: true }, '--dry-run');
    expect(edit.stdout).toContain('controlplane/demo configured (dry run)');
    expect((await host.get(planeRef('demo'))).metadata.generation).toBe(1);
  });

  test("another tool's context is never overwritten", async ({ expect }) => {
    const file = join(shared.home.folder, 'foreign');
    const text = 'apiVersion: v1\nkind: Config\ncontexts:\n- name: work\n  context: {cluster: c, user: u}\n';
    await writeFile(file, text);
    const outcome = await shared.home.run(['create', 'work'], {
      env: { KUBECONFIG: `${shared.home.kubeconfig}:${file}` },
    });
    expect(outcome).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('already has a context "work"'),
    });
    expect(await readFile(file, 'utf8')).toBe(text);
    expect(await (await hostClient()).get(planeRef('work'))).toBeUndefined();
  });

  test('a plane that KubeFlex made is never started empty', async ({ expect }) => {
    const host = await hostClient();
    // The missing pool keeps the operator from taking the plane on before its namespace is there.
    const plane = await host.apply(manifestOf('old', { pool: 'missing' }));
    const ownerReferences = [{ ...planeRef('old'), uid: plane.metadata.uid, controller: true }];
    await host.create({
      apiVersion: 'v1',
      kind: 'Namespace',
      metadata: { name: 'old-system', ownerReferences },
    });
    await host.create(idleDeployment('old-system'));
    await host.patch(planeRef('old'), { metadata: { annotations: { touched: 'once' } } });
    await expect
      .poll(() => conditionOf(host, 'old', 'Ready'), PATIENTLY)
      .toMatchObject({
        status: 'False',
        message: expect.stringContaining('Secret old-system/admin-kubeconfig'),
      });
    const secrets = await host.list({ apiVersion: 'v1', kind: 'Secret' }, { namespace: 'old-system' });
    expect(secrets.map(({ metadata }) => metadata.name)).toEqual(['planeyard-state']);
    await shared.home.must(['delete', 'old']);
  });
}
