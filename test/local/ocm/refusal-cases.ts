import { expect, test } from 'vitest';
import { clusterManager, klusterlet } from '../../support/ocm.ts';
import { manifestOf } from '../plane/fixture.ts';
import type { Clusters } from './fixture.ts';

const hub = (spec: object) => clusterManager('bad', spec);
const agent = (spec: object) => klusterlet('bad', spec);
const registration = (registrationConfiguration: object) => ({ registrationConfiguration });

export function refusalCases(clusters: Clusters) {
  test.for([
    ['spec.deployOption.mode', agent({ deployOption: { mode: 'hosted' } })],
    ['spec.deployOption.hosted', hub({ deployOption: { hosted: {} } })],
    ['spec.deployOption.default', hub({ deployOption: { mode: 'Hosted', default: {} } })],
    ['spec.deployOption.detached', hub({ deployOption: { mode: 'Hosted', hosted: {}, detached: {} } })],
    ['spec.deployOption.deletionGracePeriod', agent({ deployOption: { deletionGracePeriod: '1m' } })],
    [
      'spec.deployOption.deletionGracePeriod',
      agent({ deployOption: { mode: 'Hosted', deletionGracePeriod: '1 m' } }),
    ],
    ['registrationDrivers[0].authType', hub(registration({ registrationDrivers: [{ authType: 'grpc' }] }))],
    ['registrationDriver.authType', agent(registration({ registrationDriver: { authType: 'awsirsa' } }))],
    [
      'featureGates[0].feature',
      hub(registration({ featureGates: [{ feature: 'ClusterImporter', mode: 'Enable' }] })),
    ],
    ['without ManagedClusterAutoApproval', hub(registration({ autoApproveUsers: ['ann'] }))],
    ['spec.workConfiguration.workDriver', hub({ workConfiguration: { workDriver: 'mqtt' } })],
    ['spec.serverConfiguration', hub({ serverConfiguration: {} })],
    ['spec.workImagePullSpec: OCM v1.1.3', hub({ workImagePullSpec: 'example.test/work:v1.1.3' })],
    [
      'spec.resourceRequirement.resourceRequirements',
      hub({ resourceRequirement: { type: 'ResourceRequirement' } }),
    ],
    ['spec.namespace', agent({ namespace: 'kube-system' })],
    ['spec.clusterName', agent({ clusterName: 'a:b' })],
    ['spec.externalServerURLs[0].url', agent({ externalServerURLs: [{ url: 'http://a.test' }] })],
    ['clusterAnnotations', agent(registration({ clusterAnnotations: { other: 'a' } }))],
    [
      'MultipleHubs goes with',
      agent(registration({ featureGates: [{ feature: 'MultipleHubs', mode: 'Enable' }] })),
    ],
    ['metadata.name', clusterManager('a.b')],
    ['spec.ocm: Invalid', manifestOf('bad', { ocm: {} })],
    ['spec.ocm.version', manifestOf('bad', { type: 'ocm', ocm: { version: 'v1.2.0' } })],
    ['spec.ocm.featureGates', manifestOf('bad', { type: 'ocm', ocm: { featureGates: { Typo: true } } })],
  ] as const)('%s', async ([text, object]) => {
    await expect(clusters.host.apply(object, { dryRun: true, strict: true })).rejects.toThrow(text);
  });
}
