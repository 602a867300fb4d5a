import { expect, test } from 'vitest';
import type { Notice } from '../../../src/engine/graph.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import { resizeClaims } from '../../../src/runtime/pods/claims.ts';
import { CLAIM } from '../../../src/runtime/pods/kinds.ts';

/** Against a real API server. The test binds and grows the volumes, as a cluster's driver would. */
export function claimCases(host: () => KubeClient) {
  async function boundClaim(name: string, allowVolumeExpansion: boolean) {
    const client = host();
    const storageClass = { apiVersion: 'storage.k8s.io/v1', kind: 'StorageClass', metadata: { name } };
    await client.create({ ...storageClass, provisioner: 'example.com/none', allowVolumeExpansion });
    const ref = { ...CLAIM, namespace: 'default', name };
    const resources = { requests: { storage: '8Gi' } };
    const spec = { accessModes: ['ReadWriteOnce'], storageClassName: name, resources };
    await client.create({ ...CLAIM, metadata: { namespace: 'default', name }, spec });
    const provide = (storage: string) =>
      client.patch(ref, { status: { phase: 'Bound', capacity: { storage } } }, { subresource: 'status' });
    await provide('8Gi');
    const ask = async (storage?: string) => {
      const notices: Notice[] = [];
      const volume = { claim: { resources: storage && { requests: { storage } } } };
      const scope = { notice: (notice: Notice) => notices.push(notice) };
      await resizeClaims(scope as never, client, { storage: { volume } } as never, [await client.get(ref)]);
      const { spec: now } = await client.get(ref);
      return { requested: now.resources.requests.storage, ...notices[0] };
    };
    return { ask, provide };
  }

  test('grow, say so until the volume has, and never shrink', async () => {
    const { ask, provide } = await boundClaim('elastic', true);
    await expect
      .poll(() => ask('16Gi'), { timeout: 60_000 })
      .toMatchObject({ requested: '16Gi', reason: 'Growing' });
    expect(await ask('16Gi')).toMatchObject({ type: 'StorageResize', reason: 'Growing' });
    await provide('16Gi');
    expect([await ask('16Gi'), await ask()]).toEqual([{ requested: '16Gi' }, { requested: '16Gi' }]);
    expect(await ask('12Gi')).toMatchObject({ requested: '16Gi', reason: 'CannotShrink' });
  });

  test('name a class that cannot expand', async () => {
    const { ask } = await boundClaim('rigid', false);
    expect(await ask('16Gi')).toMatchObject({
      requested: '8Gi',
      reason: 'CannotGrow',
      message: expect.stringMatching(/StorageClass rigid does not allow it.* ask for 8Gi again\.$/),
    });
    expect(await ask('8Gi')).toEqual({ requested: '8Gi' });
  });
}
