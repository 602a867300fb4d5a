import { expect, test } from 'vitest';
import { GAPS, WITHOUT_GAPS } from '../../support/ocm-specs.ts';
import { clusterManager, klusterlet } from '../../support/ocm.ts';
import { manifestOf } from '../plane/fixture.ts';
import type { Clusters } from './fixture.ts';

const hub = (spec: object) => clusterManager('bad', spec);
const agent = (spec: object) => klusterlet('bad', spec);

export function refusalCases(clusters: Clusters) {
  test.for([
    ['spec.deployOption.detached', hub({ deployOption: { mode: 'Hosted', hosted: {}, detached: {} } })],
    ['spec.deployOption.deletionGracePeriod', agent({ deployOption: { deletionGracePeriod: '1m' } })],
    [
      'spec.deployOption.deletionGracePeriod',
      agent({ deployOption: { mode: 'Hosted', deletionGracePeriod: '1 m' } }),
    ],
    ['spec.namespace', agent({ namespace: 'kube-system' })],
    ['spec.clusterName', agent({ clusterName: 'a:b' })],
    ['spec.deployOption.replicas', hub({ deployOption: { replicas: 0 } })],
    ['metadata.name', clusterManager('a'.repeat(39))],
    ['spec.ocm: Invalid', manifestOf('bad', { ocm: {} })],
    ['spec.ocm.version', manifestOf('bad', { type: 'ocm', ocm: { version: 'v1.2.0' } })],
    ['spec.ocm.featureGates', manifestOf('bad', { type: 'ocm', ocm: { featureGates: { Typo: true } } })],
  ] as const)('%s', async ([text, object]) => {
    await expect(clusters.host.apply(object, { dryRun: true, strict: true })).rejects.toThrow(text);
  });

  test("nothing that upstream's CRDs let in", async () => {
    for (const [, manifest] of [...GAPS, ...WITHOUT_GAPS.map((it) => ['', it] as const)])
      await clusters.host.apply(manifest, { dryRun: true, strict: true });
  });
}
