import { expect, test } from 'vitest';
import { configMap, hookOf, hostPlane, untilHook } from '../../support/hooks.ts';
import { applyPlane, coreRef, manifestOf, untilReady } from '../plane/fixture.ts';
import { put, type Shared } from './fixture.ts';

const bootstrapSecretRef = { namespace: 'default', name: 'x', inClusterKey: 'x' };

export function refusalCases(shared: Shared) {
  test.for<[string, object, RegExp]>([
    [
      'an open action',
      hookOf('x', [configMap('a'), configMap('b', { k: 'one\n  {{.A' })]),
      /spec\.templates\[1\]\.data\.k: .*\b2\b/,
    ],
    [
      'a template with no name',
      hookOf('x', [{ apiVersion: 'v1', kind: 'Secret' }]),
      /templates\[0\]\.metadata\.name: is required/,
    ],
    ['a hook that depends on itself', hookOf('x', [], { dependsOn: ['x'] }), /cannot depend on itself/],
    ['k3s', manifestOf('x', { type: 'k3s' }), /k3s is not served. Use vcluster.*k8s.*external/],
    ['an external plane with no Secret', manifestOf('x', { type: 'external' }), /spec\.bootstrapSecretRef/],
    ['a bootstrap Secret on k8s', manifestOf('x', { bootstrapSecretRef }), /only to type external/],
    ['a version on a host plane', hostPlane('x', [], { version: '1.34' }), /spec\.version.*does not run/],
    [
      'a token that is too short-lived',
      hostPlane('x', [], { tokenExpirationSeconds: 60 }),
      /tokenExpirationSeconds.*600/,
    ],
    [
      'variables with no hook',
      manifestOf('x', { postCreateHookVars: { a: 'b' } }),
      /postCreateHookVars.*globalVars/,
    ],
  ])('%s is refused at admission', async ([, object, cause]) => {
    await expect(shared.host.apply(object as never, { dryRun: true })).rejects.toThrow(cause);
  });

  const huge = '{{range 100000}}{{printf "%1000s" "x"}}{{end}}';
  test.for<[string, object, RegExp]>([
    [
      'missing',
      configMap('a', { k: '{{.Nope}}' }),
      /PostCreateHook missing, spec\.templates\[0\] \(ConfigMap a\).*Nope/,
    ],
    ['elsewhere', configMap('a', {}, 'kube-system'), /ConfigMap kube-system\/a is outside elsewhere-system/],
    ['misspelt', { ...configMap('a'), dta: {} }, /dta: field not declared/],
    ['huge', configMap('a', { k: huge }), /4 MiB/],
  ])('the broken hook "%s" names its cause, and works once it is fixed', async ([name, template, cause]) => {
    await put(shared, hookOf(name, [template]), hostPlane(name, [name]));
    await untilHook(shared.host, name, name, { state: 'Failed', message: expect.stringMatching(cause) });
    await put(shared, hookOf(name, [configMap('a')]));
    await untilReady(shared.host, name);
  });

  test('a cycle, and a dependency that the plane lacks, are named', async () => {
    await put(
      shared,
      hookOf('hen', [configMap('hen')], { dependsOn: ['egg'] }),
      hookOf('egg', [configMap('egg')]),
      hostPlane('cycle', ['hen', { hookName: 'egg', dependsOn: ['hen'] }]),
      hostPlane('lacking', ['hen']),
    );
    await untilHook(shared.host, 'cycle', 'egg', {
      state: 'Failed',
      message: expect.stringContaining('hen -> egg -> hen'),
    });
    await untilHook(shared.host, 'lacking', 'hen', {
      state: 'Failed',
      message: expect.stringContaining('depends on hook egg'),
    });
  });

  test('a vcluster says that it needs a cluster, and starts nothing', async () => {
    const { code, stderr } = await applyPlane(shared.home, 'virtual', {
      type: 'vcluster',
      backend: 'shared',
    });
    expect([code, stderr]).toEqual([1, expect.stringContaining('needs a cluster with nodes')]);
    expect(await shared.host.get(coreRef('Namespace', 'virtual-system'))).toBeUndefined();
  });
}
