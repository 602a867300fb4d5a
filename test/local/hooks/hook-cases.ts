import { join } from 'node:path';
import { expect, test } from 'vitest';
import { conditionOf } from '../../../src/kube/conditions.ts';
import { refOf } from '../../../src/kube/objects.ts';
import { clusterRole } from '../../../src/kube/rbac.ts';
import { ROOT } from '../../support/bundle.ts';
import { configMap, documents, hookOf, hostPlane, untilHook } from '../../support/hooks.ts';
import { coreRef, manifestOf, planeRef, untilReady } from '../plane/fixture.ts';
import { put, removePlane, type Shared, untilGone } from './fixture.ts';
import { eventually } from '../../support/eventually.ts';

const AWKWARD = 'a "quote", a \\ backslash,\n a \'newline\' and {{.Namespace}}\n"}, "kind": "Secret';

export function hookCases(shared: Shared) {
  const dataOf = async (plane: string, name: string) =>
    (await shared.host.get<any>(coreRef('ConfigMap', name, `${plane}-system`)))?.data;

  test('a CRD and an object of it are installed inside a plane, and follow its variables', async () => {
    const { home, host } = shared;
    await home.must(['apply', '-f', join(ROOT, 'examples/hooks/inside.yaml')]);
    await home.must(['create', 'inner', '-p', 'greetings', '-e', `Greeting=${AWKWARD}`]);
    const plane = await home.clientOf('inner');
    const greeting = {
      apiVersion: 'example.com/v1',
      kind: 'Greeting',
      namespace: 'greetings',
      name: 'first',
    };
    const text = async () => (await plane.get<any>(greeting))?.spec.text;
    expect(await text()).toBe(`${AWKWARD} from inner`);
    expect(await host.discovery.serves(greeting)).toBe(false);

    await host.patch(planeRef('inner'), { spec: { postCreateHookVars: { Greeting: 'bye' } } });
    await eventually(text).toBe('bye from inner');
    await leavesRetainedDataAlone();
  });

  async function leavesRetainedDataAlone() {
    const { home, host } = shared;
    await put(shared, hookOf('seed', [configMap('seeded', { v: 'first' })], { target: 'Plane' }));
    const kept = { postCreateHook: 'seed', dataRetention: 'Retain' };
    await host.patch(planeRef('inner'), { spec: { ...kept, postCreateHookVars: null } });
    await untilHook(host, 'inner', 'seed', { done: true });
    const seeded = coreRef('ConfigMap', 'seeded', 'default');
    const plane = await home.clientOf('inner');
    await plane.patch(seeded, { data: { v: 'edited' } });
    await removePlane(shared, 'inner');
    await put(shared, manifestOf('inner', kept));
    await untilHook(host, 'inner', 'seed', { state: 'Ready' });
    expect(await plane.get(seeded)).toMatchObject({ data: { v: 'edited' } });
  }

  test("variables have KubeFlex's precedence, and labels and status follow", async () => {
    const names = ['A', 'B', 'C', 'Namespace', 'ControlPlaneName', 'HookName', 'Empty'];
    const data = { ...Object.fromEntries(names.map((name) => [name, `{{.${name}}}`])), '{{.A}}-key': 'x' };
    const defaultVars = ['A', 'B', 'C'].map((name) => ({ name, value: 'default' }));
    const labels = { 'kflex.kubestellar.io/cptype': 'its' };
    await put(
      shared,
      hookOf('vars-first', [configMap('{{.HookName}}', data)], { defaultVars }, { labels }),
      hookOf('vars-second', [configMap('{{.HookName}}', data)], { defaultVars }),
      hostPlane(
        'vars',
        [
          { hookName: 'vars-second', vars: { C: AWKWARD, HookName: 'x' } },
          { hookName: 'vars-first', vars: { C: 'skipped' } },
        ],
        {
          postCreateHook: 'vars-first',
          postCreateHookVars: { C: 'legacy' },
          globalVars: { B: 'global', C: 'global', ControlPlaneName: 'shadowed', Empty: '' },
          waitForPostCreateHooks: true,
        },
      ),
    );
    await untilReady(shared.host, 'vars');
    const common = {
      A: 'default',
      B: 'global',
      Namespace: 'vars-system',
      ControlPlaneName: 'vars',
      Empty: '',
      'default-key': 'x',
    };
    expect(await dataOf('vars', 'vars-first')).toEqual({ ...common, C: 'legacy', HookName: 'vars-first' });
    expect(await dataOf('vars', 'vars-second')).toEqual({ ...common, C: AWKWARD, HookName: 'vars-second' });
    expect(await shared.host.get(planeRef('vars'))).toMatchObject({
      metadata: { labels },
      status: { postCreateHooks: { 'vars-first': true, 'vars-second': true }, postCreateHookCompleted: true },
    });
  });

  test('a hook is applied once, until a retry, and leaves its objects when it is taken off', async () => {
    const { home, host } = shared;
    await put(
      shared,
      hookOf('once', [configMap('kept', { v: '1' }), configMap('dropped', { v: '1' })]),
      hookOf('later', [configMap('later')]),
      hostPlane('once', ['once']),
    );
    await untilHook(host, 'once', 'once', { state: 'Ready', done: true });
    await put(shared, hookOf('once', [configMap('kept', { v: '2' })]), hostPlane('once', ['once', 'later']));
    await untilHook(host, 'once', 'later', { state: 'Ready' });
    expect(await dataOf('once', 'kept')).toEqual({ v: '1' });

    expect((await home.run(['retry', 'once'])).stderr).toContain('No hook of once has failed');
    await home.must(['retry', 'once', 'once']);
    expect(await dataOf('once', 'kept')).toEqual({ v: '2' });

    await put(shared, hostPlane('once', ['later']));
    const { status } = await untilHook(host, 'once', 'later', { state: 'Ready' });
    expect(status.postCreateHooks).toEqual({ once: true, later: true });
    expect(await dataOf('once', 'kept')).toEqual({ v: '2' });
    expect(await dataOf('once', 'dropped')).toEqual({ v: '1' });
  });

  test('with reapply, changes arrive, deleted objects return and dropped ones go', async () => {
    const { host } = shared;
    const hook = (...templates: object[]) => hookOf('again', templates, { reapply: true });
    const role = clusterRole('again', []);
    const namespace = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'may-hold-data' } };
    await put(
      shared,
      hook(configMap('a', { old: '1' }), configMap('b'), role, namespace),
      hostPlane('again', ['again']),
    );
    await untilHook(host, 'again', 'again', { state: 'Ready' });
    expect(await host.get(refOf(role))).toBeDefined();

    await put(shared, hook(configMap('a', { new: '2' })));
    await untilGone(host, coreRef('ConfigMap', 'b', 'again-system'));
    await untilGone(host, refOf(role));
    expect(await dataOf('again', 'a')).toEqual({ new: '2' });
    expect(await host.get(refOf(namespace))).toMatchObject({ status: { phase: 'Active' } });

    await host.delete(coreRef('ConfigMap', 'a', 'again-system'));
    await eventually(() => dataOf('again', 'a')).toEqual({ new: '2' });
    await put(shared, hostPlane('again', []));
    await untilGone(host, coreRef('ConfigMap', 'a', 'again-system'));
  });

  test("a cluster-scoped object goes with its last plane, and one that was the user's stays", async () => {
    const { host } = shared;
    const priority = {
      apiVersion: 'scheduling.k8s.io/v1',
      kind: 'PriorityClass',
      metadata: { name: 'common' },
      value: 1,
    };
    const users = clusterRole('users-own', []);
    const labelled = {
      ...users,
      metadata: { ...users.metadata, labels: { added: 'yes' } },
      rules: undefined,
    };
    const planes = ['share-a', 'share-b', 'share-c'];
    await put(shared, users, hookOf('share', [priority, labelled, clusterRole('{{.ControlPlaneName}}', [])]));
    await put(shared, ...planes.map((name) => hostPlane(name, ['share'])));
    await Promise.all(planes.map((name) => untilReady(host, name)));

    await removePlane(shared, 'share-c');
    expect(await host.get(refOf(clusterRole('share-c', [])))).toBeUndefined();
    expect(await host.get(refOf(priority))).toMatchObject({
      metadata: { labels: { 'app.kubernetes.io/managed-by': 'Helm' } },
    });
    await Promise.all([removePlane(shared, 'share-a'), removePlane(shared, 'share-b')]);
    expect(await host.get(refOf(priority))).toBeUndefined();
    expect((await host.get(refOf(users)))?.metadata.labels).toEqual({ added: 'yes' });
  });

  test('an object in a cluster that two planes lead to stays with the one that made it', async () => {
    await put(shared, hookOf('both', [configMap('of-both', { v: '1' })], { target: 'Plane' }));
    for (const name of ['maker', 'guest']) {
      await put(shared, hostPlane(name, ['both']));
      await untilReady(shared.host, name);
    }
    await removePlane(shared, 'guest');
    expect(await shared.host.get(coreRef('ConfigMap', 'of-both', 'default'))).toBeDefined();
  });

  test('a plane waits for an unknown hook, as do the hooks that depend on it', async () => {
    const { host } = shared;
    await put(
      shared,
      hookOf('follower', [configMap('follower')], { dependsOn: ['late'] }),
      hostPlane('patient', ['follower', 'late']),
    );
    const plane = await untilHook(host, 'patient', 'late', {
      state: 'Pending',
      message: expect.stringContaining('no PostCreateHook late'),
    });
    expect(conditionOf(plane, 'Ready')).toMatchObject({
      status: 'False',
      reason: 'WaitingForPostCreateHooks',
      message: expect.stringContaining('no PostCreateHook late'),
    });
    expect(await dataOf('patient', 'follower')).toBeUndefined();
    expect(await host.get(coreRef('ConfigMap', 'follower', 'patient-system'))).toBeUndefined();

    await put(shared, hookOf('late', [configMap('late')]));
    await untilReady(host, 'patient');
    expect(await host.get(coreRef('ConfigMap', 'follower', 'patient-system'))).toBeDefined();
  });

  test('a Job on the local host is reported, since no node would run it', async () => {
    await shared.home.must(['apply', '-f', join(ROOT, 'examples/hooks/pi.yaml')]);
    await put(shared, hostPlane('nodeless', ['hello']));
    const plane = await untilHook(shared.host, 'nodeless', 'hello', { state: 'Applied', done: true });
    expect(conditionOf(plane, 'Unsupported')?.message).toContain('The pods of hook hello do not run');
    await put(shared, hostPlane('nodeless-waiting', ['hello'], { waitForPostCreateHooks: true }));
    await untilHook(shared.host, 'nodeless-waiting', 'hello', {
      state: 'Failed',
      message: expect.stringContaining('no nodes'),
    });
  });

  test('a dry run shows the rendered objects, and makes nothing', async () => {
    const input = documents(
      hookOf('shown', [configMap('for-{{.ControlPlaneName}}', { said: '{{.Word | printf "%q"}}' })]),
      hostPlane('dry', [{ hookName: 'shown', vars: { Word: 'hi' } }, 'absent']),
    );
    const output = await shared.home.must(['apply', '-f', '-', '--dry-run'], { input });
    expect(output).toMatch(/# Hook shown, in namespace dry-system[^]*name: for-dry[^]*said: '"hi"'/);
    expect(output).toContain('There is no PostCreateHook absent');
    expect(await shared.host.get(planeRef('dry'))).toBeUndefined();
  });
}
