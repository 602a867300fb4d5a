import { expect, test } from 'vitest';
import { KubeClient } from '../../../src/kube/client.ts';
import { connectionFromSecret, renderKubeconfig } from '../../../src/kube/kubeconfig.ts';
import { dataOfSecret, secretRef, textOfSecret } from '../../../src/kube/secrets.ts';
import { currentToken } from '../../../src/parts/account-token.ts';
import { configMap, hookOf, hostPlane } from '../../support/hooks.ts';
import { conditionOf, coreRef, manifestOf, planeRef, statusOf, untilReady } from '../plane/fixture.ts';
import { put, removePlane, type Shared, untilGone } from './fixture.ts';
import { eventually } from '../../support/eventually.ts';

const bindingRef = (name: string) => ({
  apiVersion: 'rbac.authorization.k8s.io/v1',
  kind: 'ClusterRoleBinding',
  name,
});
const claimsOf = (token = '') => JSON.parse(Buffer.from(token.split('.')[1], 'base64url').toString());

export function adoptedCases(shared: Shared) {
  async function accessOf(plane: string) {
    const { namespace, name, inClusterKey } = (await statusOf(shared.host, plane)).secretRef;
    return connectionFromSecret(
      textOfSecret(await shared.host.get(secretRef(namespace, name)))[inClusterKey],
      plane,
    );
  }

  async function adopt(plane: string, kubeconfig: string, spec = {}) {
    const metadata = { namespace: 'default', name: `${plane}-bootstrap` };
    await put(
      shared,
      manifestOf(plane, {
        type: 'external',
        backend: 'shared',
        bootstrapSecretRef: { ...metadata, inClusterKey: 'k' },
        ...spec,
      }),
      { apiVersion: 'v1', kind: 'Secret', metadata, data: dataOfSecret({ k: kubeconfig }) },
    );
    await untilGone(shared.host, secretRef(metadata.namespace, metadata.name));
    await untilReady(shared.host, plane);
  }

  test('an external cluster is adopted twice, probed, adopted anew, left as it was, and given up when gone', async () => {
    const { home, host } = shared;
    await home.must(['create', 'remote']);
    const [remote, kubeconfig] = [await home.clientOf('remote'), await home.must(['kubeconfig', 'remote'])];
    await put(shared, hookOf('there', [configMap('from-hook')], { target: 'Plane' }));
    await adopt('first', kubeconfig, { postCreateHook: 'there' });
    await adopt('second', kubeconfig);
    const [first, second] = await Promise.all([accessOf('first'), accessOf('second')]);
    expect(first).toMatchObject({ server: remote.connection.server, cert: undefined });
    expect(claimsOf(first.token).sub).toBe('system:serviceaccount:kube-system:kubeflex');
    expect(claimsOf(second.token).sub).not.toBe(claimsOf(first.token).sub);
    expect(await remote.get(coreRef('ConfigMap', 'from-hook', 'default'))).toBeDefined();

    await remote.delete(bindingRef('kubeflex-clusterrolebinding'));
    await eventually(() => conditionOf(host, 'first', 'Ready')).toMatchObject({
      status: 'False',
      message: expect.stringContaining('supply Secret default/first-bootstrap again'),
    });
    await untilGone(remote, coreRef('ServiceAccount', 'kubeflex', 'kube-system'));
    const elsewhere = renderKubeconfig({
      ...host.connection,
      names: { cluster: 'c', user: 'u', context: 'c' },
    });
    const metadata = { namespace: 'default', name: 'first-bootstrap' };
    await put(shared, { apiVersion: 'v1', kind: 'Secret', metadata, data: dataOfSecret({ k: elsewhere }) });
    await eventually(() => conditionOf(host, 'first', 'Stalled')).toMatchObject({ reason: 'OtherCluster' });
    await adopt('first', kubeconfig, { postCreateHook: 'there' });

    await Promise.all([removePlane(shared, 'first'), removePlane(shared, 'second')]);
    const ours = async (kind) =>
      (await remote.list(kind, { labelSelector: 'planeyard.dev/id' })).map(({ metadata }) => metadata.name);
    for (const kind of [bindingRef(''), coreRef('ServiceAccount', ''), coreRef('ConfigMap', '')])
      await eventually(() => ours(kind)).toEqual([]);

    await adopt('orphan', kubeconfig);
    await removePlane(shared, 'remote');
    await deletesOnceItsGraceIsOver('orphan');
  });

  async function deletesOnceItsGraceIsOver(plane: string) {
    const { host } = shared;
    await host.delete(planeRef(plane));
    await eventually(() => conditionOf(host, plane, 'Ready')).toMatchObject({
      message: expect.stringContaining('is left there if this lasts until'),
    });
    const stateRef = secretRef(`${plane}-system`, 'planeyard-state');
    const state = JSON.parse(textOfSecret(await host.get(stateRef))['state.json']);
    const since = Object.keys(state.facts).find((name) => name.startsWith('unreachableSince'));
    state.facts[since!] = '2000-01-01T00:00:00Z';
    await host.patch(stateRef, { data: dataOfSecret({ 'state.json': JSON.stringify(state) }) });
    await untilGone(host, planeRef(plane));
    const fieldSelector = `involvedObject.name=${plane},reason=LeftBehind`;
    await eventually(() => host.list(coreRef('Event', ''), { fieldSelector })).toMatchObject([
      { message: expect.stringContaining('ClusterRoleBinding kubeflex-clusterrolebinding') },
    ]);
  }

  test("a host plane's token is cluster-admin, follows its lifetime and is renewed when old", async ({
    onTestFinished,
  }) => {
    const { host } = shared;
    await put(shared, hostPlane('here', [], { backend: 'shared', tokenExpirationSeconds: 600 }));
    await untilReady(host, 'here');
    const access = await accessOf('here');
    const client = new KubeClient(access);
    onTestFinished(() => client.close());
    expect(await client.get(bindingRef('here-binding'))).toMatchObject({
      roleRef: { name: 'cluster-admin' },
    });

    const claims = claimsOf(access.token);
    const account = { namespace: 'here-system', ...claims['kubernetes.io'].serviceaccount };
    expect(await currentToken(host, account, 600, access.token)).toEqual({
      token: access.token,
      due: new Date((claims.iat + 400) * 1000),
    });
    const aged = { ...claims, iat: claims.iat - 401, exp: claims.exp - 401 };
    const old = `e30.${Buffer.from(JSON.stringify(aged)).toString('base64url')}.`;
    expect(claimsOf((await currentToken(host, account, 600, old)).token).exp).toBeGreaterThanOrEqual(
      claims.exp,
    );

    await host.patch(planeRef('here'), { spec: { tokenExpirationSeconds: 7200 } });
    await untilReady(host, 'here');
    const { iat, exp } = claimsOf((await accessOf('here')).token);
    expect(exp - iat).toBe(7200);
    await removePlane(shared, 'here');
    expect(await host.get(bindingRef('here-binding'))).toBeUndefined();
  });
}
