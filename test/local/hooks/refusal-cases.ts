import { expect, test } from 'vitest';
import { eventually } from '../../support/eventually.ts';
import { configMap, hookOf, hostPlane, untilHook } from '../../support/hooks.ts';
import {
  applyPlane,
  conditionOf,
  coreRef,
  manifestOf,
  planeRef,
  statusOf,
  untilReady,
} from '../plane/fixture.ts';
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
    [
      'a plane with countless hooks',
      hostPlane(
        'x',
        Array.from({ length: 1001 }, (_, n) => `h${n}`),
      ),
      /more than 1,000 hooks/,
    ],
    ['a version on a host plane', hostPlane('x', [], { version: '1.34' }), /spec\.version.*does not run/],
    ['a digit first on a plane from a pool', manifestOf('1x', { pool: 'p' }), /must start with a letter/],
  ])('%s is refused at admission', async ([, object, cause]) => {
    await expect(shared.host.apply(object as never, { dryRun: true })).rejects.toThrow(cause);
  });

  test.for<[string, object]>([
    ['k3s', { type: 'k3s' }],
    ['a token on k8s', { tokenExpirationSeconds: 60 }],
    ['any name of a hook', { postCreateHook: 'A B', postCreateHooks: [{ hookName: 'x'.repeat(300) }] }],
  ])('%s is accepted, as KubeFlex accepts it', async ([, spec]) => {
    expect(await shared.host.apply(manifestOf('x', spec), { dryRun: true })).toMatchObject({ spec });
  });

  test('settings that have no effect are named, and the plane is Ready', async () => {
    const spec = { bootstrapSecretRef, tokenExpirationSeconds: 60, postCreateHookVars: { a: 'b' } };
    await put(shared, hostPlane('9idle', [''], spec));
    await untilReady(shared.host, '9idle');
    expect((await conditionOf(shared.host, '9idle', 'Unsupported'))?.message).toMatch(
      /bootstrapSecretRef has no effect.*postCreateHookVars has no effect.*tokens last 600 seconds/,
    );
  });

  test('a plane whose name starts with a digit runs', async () => {
    const { home, host } = shared;
    await home.must(['create', '007', '--backend', 'shared']);
    const { store } = await statusOf(host, '007');
    await host.patch(planeRef('007'), { status: null }, { subresource: 'status' });
    await untilReady(host, '007');
    expect((await statusOf(host, '007')).store).toEqual(store);
    await home.must(['delete', '007']);
  });

  test('an external plane with no Secret says what it needs', async () => {
    await put(shared, manifestOf('nowhere', { type: 'external' }));
    await eventually(() => conditionOf(shared.host, 'nowhere', 'Stalled')).toMatchObject({
      message: expect.stringContaining('spec.bootstrapSecretRef is needed'),
    });
  });

  test('an unset variable and an unknown field are applied as KubeFlex does, with a warning', async () => {
    const { home, host } = shared;
    const data = { optional: '{{if .Maybe}}yes{{else}}no{{end}}', unset: '{{.Nope}}' };
    const hook = (more = {}) => hookOf('lax', [{ ...configMap('a', { ...data, ...more }), dta: {} }]);
    const made = () => host.get(coreRef('ConfigMap', 'a', 'lax-system'));
    await put(shared, hook(), hostPlane('lax', ['lax']));
    await untilReady(host, 'lax');
    expect(await made()).toMatchObject({ data: { optional: 'no', unset: '<no value>' } });
    expect((await conditionOf(host, 'lax', 'HookWarning'))?.message).toMatch(
      /ConfigMap lax-system\/a in spite of \.dta.*variable Nope is not set/,
    );
    await put(shared, hook({ more: 'x' }));
    await home.must(['retry', 'lax', 'lax']);
    expect(await made()).toMatchObject({ data: { more: 'x' } });
  });

  const huge = '{{range 100000}}{{printf "%1000s" "x"}}{{end}}';
  test.for<[string, object, RegExp]>([
    [
      'failing',
      configMap('a', { k: '{{len 1}}' }),
      /PostCreateHook failing, spec\.templates\[0\] \(ConfigMap a\).*no length/,
    ],
    ['elsewhere', configMap('a', {}, 'kube-system'), /ConfigMap kube-system\/a is outside elsewhere-system/],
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
