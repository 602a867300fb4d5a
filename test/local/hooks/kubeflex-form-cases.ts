import { expect, test } from 'vitest';
import { isReady } from '../../../src/engine/managed.ts';
import { KubeClient } from '../../../src/kube/client.ts';
import { eventually } from '../../support/eventually.ts';
import { configMap, hookOf, hostPlane, untilHook } from '../../support/hooks.ts';
import { conditionOf, coreRef, kill, manifestOf, planeRef, untilReady } from '../plane/fixture.ts';
import { put, type Shared } from './fixture.ts';

const LABEL = 'kflex.kubestellar.io/cptype';
const STASHES = ['planeyard.dev/status-stash', 'planeyard.dev/spec-stash'];

// KubeFlex's Go types, which KubeStellar decodes strictly.
const SPEC =
  /^(type|backend|bootstrapSecretRef|tokenExpirationSeconds|globalVars|waitForPostCreateHooks|postCreateHook(s|Vars)?)$/;
const STATUS = /^(conditions|observedGeneration|secretRef|postCreateHooks|postCreateHookCompleted)$/;
const CONDITION = /^(type|status|reason|message|lastTransitionTime|lastUpdateTime)$/;

function strangersIn({ spec, status }: any): string[] {
  const beyond = (known: RegExp, fields: object) => Object.keys(fields).filter((key) => !known.test(key));
  return [
    ...beyond(SPEC, spec),
    ...beyond(STATUS, status),
    ...status.conditions.flatMap((condition) => beyond(CONDITION, condition)),
  ];
}

/** As any other tool sees it. */
async function stored({ host }: Shared, name: string): Promise<any> {
  const client = new KubeClient(host.connection);
  return client.get(planeRef(name)).finally(() => client.close());
}

const described = async ({ home }: Shared, name: string) =>
  JSON.parse(await home.must(['describe', name, '-o', 'json']));

export function kubeflexFormCases(shared: Shared) {
  test("a hook's label leaves only KubeFlex's fields, commands work on, and its removal brings the rest back", async () => {
    const { home, host } = shared;
    await put(
      shared,
      hookOf('its', [configMap('its')], {}, { labels: { [LABEL]: 'its' } }),
      manifestOf('stellar', { postCreateHook: 'its', backend: 'shared' }),
    );
    await untilReady(host, 'stellar');
    const first = await stored(shared, 'stellar');
    expect(strangersIn(first)).toEqual([]);
    expect(first.status).toMatchObject({ secretRef: { key: 'kubeconfig' }, postCreateHooks: { its: true } });
    const whole = await host.get<any>(planeRef('stellar'));
    expect(await home.must(['describe', 'stellar'])).toContain(whole.status.id);
    expect(await home.must(['list', '-o', 'json'])).toContain(whole.status.url);

    await host.delete(coreRef('ConfigMap', 'its', 'stellar-system'));
    await home.must(['retry', 'stellar', 'its']);
    expect(await host.get(coreRef('ConfigMap', 'its', 'stellar-system'))).toBeDefined();
    await home.must(['sleep', 'stellar']);
    expect(await conditionOf(host, 'stellar', 'Ready')).toMatchObject({ reason: 'Asleep' });
    await home.must(['wake', 'stellar']);
    const woken = await stored(shared, 'stellar');
    expect(strangersIn(woken)).toEqual([]);
    expect(woken).toMatchObject({ metadata: { generation: 1 }, status: { observedGeneration: 1 } });
    expect(woken.status.conditions[0]).toMatchObject({ type: 'Ready', status: 'True', reason: 'Available' });
    // The CRD's rules hold for what is stashed too.
    await expect(host.patch(planeRef('stellar'), { spec: { ttl: 'soon' } })).rejects.toThrow(/spec\.ttl/);

    await host.patch(planeRef('stellar'), { metadata: { labels: { [LABEL]: null } } });
    await eventually(() => stored(shared, 'stellar')).toSatisfy(
      (plane: any) => isReady(plane) && !STASHES.some((key) => plane.metadata.annotations?.[key]),
    );
    expect(await stored(shared, 'stellar')).toMatchObject({
      spec: { hookRetries: { its: expect.any(String) } },
      status: { id: whole.status.id, url: whole.status.url, hooks: [{ name: 'its', done: true }] },
    });
  });

  test("what a command wrote before the annotation is moved, and the user's own fields are named", async () => {
    const { home, host } = shared;
    await put(shared, hookOf('early', [configMap('early')]), hostPlane('early', ['early'], { ttl: '9h' }));
    await untilReady(host, 'early');
    await home.must(['retry', 'early', 'early']);
    const annotations = { 'planeyard.dev/status': 'kubeflex' };
    await host.patch(planeRef('early'), { metadata: { annotations } });
    await eventually(async () => strangersIn(await stored(shared, 'early'))).toEqual(['ttl']);
    await eventually(() => conditionOf(host, 'early', 'ExtraFields')).toMatchObject({
      message: expect.stringContaining('has spec.ttl, which'),
    });
    expect((await host.get<any>(planeRef('early'))).spec.hookRetries).toHaveProperty('early');

    await host.patch(planeRef('early'), {
      metadata: { annotations: { [STASHES[1]]: '{"formatVersion":2}' } },
    });
    await eventually(() => conditionOf(host, 'early', 'Stalled')).toMatchObject({ reason: 'StashDamaged' });
  });
}

/** It restarts the operator, so nothing may run beside it. */
export function kubeflexFormRestartCase(shared: Shared) {
  test("a plane in KubeFlex's form is not written to by a restart, and outlives the loss of its stash", async () => {
    const { home, host } = shared;
    const plane = hostPlane('quiet', ['quiet']);
    await put(shared, hookOf('quiet', [configMap('quiet')]), {
      ...plane,
      metadata: { ...plane.metadata, labels: { [LABEL]: 'wds' } },
    });
    const { status } = await untilHook(host, 'quiet', 'quiet', { state: 'Ready', done: true });
    await untilReady(host, 'quiet');
    const [before, shown] = [await stored(shared, 'quiet'), await described(shared, 'quiet')];
    await kill((await home.processes()).filter(({ name }) => name === 'operator'));
    // It returns once every resource has had a reconcile. `up` would then wait for the planes that other cases have broken.
    await home.must(['list']);
    expect(await home.processes()).toContainEqual(expect.objectContaining({ name: 'operator' }));
    expect(await stored(shared, 'quiet')).toEqual(before);
    expect(await described(shared, 'quiet')).toEqual(shown);

    await host.patch(planeRef('quiet'), { metadata: { annotations: { [STASHES[0]]: null } } });
    await untilHook(host, 'quiet', 'quiet', { state: 'Ready', done: true });
    expect((await host.get<any>(planeRef('quiet'))).status.id).toBe(status.id);
  });
}
