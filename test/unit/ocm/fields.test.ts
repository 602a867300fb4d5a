import { describe, expect, test } from 'vitest';
import { Graph } from '../../../src/engine/graph.ts';
import { createAuthority } from '../../../src/pki/certificates.ts';
import { clusterManagerDefinition } from '../../../src/apis/ocm/cluster-manager-schema.ts';
import { addOcmResource } from '../../../src/apis/ocm/graphs.ts';
import { ocm } from '../../../src/apis/ocm/group.ts';
import { klusterletDefinition } from '../../../src/apis/ocm/klusterlet-schema.ts';
import { podTemplateOf } from '../../../src/runtime/pods/pod-template.ts';
import { clusterManager, klusterlet } from '../../support/ocm.ts';

const SITE = { id: 'id', namespace: 'a', clusterDomain: 'cluster.local', assignsUserIds: false };
const { cert } = await createAuthority({ commonName: 'a', algorithm: 'ECDSA-P256' });
const file = (secret: string) => (key: string) => ({ ref: 'file', secret, key, content: cert });

/** The pod of each component, by the name of its part. The parts that it needs give no more than their outputs' shape. */
async function podsOf(manifest) {
  const definition = manifest.kind === 'Klusterlet' ? klusterletDefinition : clusterManagerDefinition;
  const graph = new Graph();
  addOcmResource(graph, { ...manifest, spec: definition.spec.parse(manifest.spec) });
  const outputOf = ({ name }) =>
    name === 'bootstrap-kubeconfig'
      ? ['one', 'two'].map((secret) => ({ files: [file(secret)('kubeconfig')] }))
      : { name, account: name, file: file(name), files: [file(name)('kubeconfig')] };
  const pods = {};
  for (const { name } of graph.tagged('component')) {
    const run = async (_, component) => (pods[name] = podTemplateOf(component, SITE, false).spec);
    await graph.parts.get(name).converge({
      use: outputOf,
      recall: () => undefined,
      forget: async () => {},
      env: { runtime: { run } },
    });
  }
  return pods;
}

const flagsOf = (pod) => pod.containers[0].command;
const gates = (...features: string[]) => features.map((feature) => ({ feature, mode: 'Enable' }));

describe('a ClusterManager', () => {
  test('runs the controllers that its gates ask for, each with its own', async () => {
    const pods = await podsOf(
      clusterManager('a', {
        registrationConfiguration: {
          featureGates: gates('ManagedClusterAutoApproval', 'Typo'),
          autoApproveUsers: ['ann', 'b,c'],
          registrationDrivers: [{ csr: { autoApprovedIdentities: ['dan'] } }],
        },
        workConfiguration: { featureGates: gates('ManifestWorkReplicaSet') },
        addOnManagerConfiguration: { featureGates: [{ feature: 'AddonManagement' }] },
      }),
    );
    expect(Object.keys(pods).filter((name) => name.endsWith('controller'))).toEqual([
      'registration-controller',
      'placement-controller',
      'work-controller',
    ]);
    expect(flagsOf(pods['registration-controller']).slice(-2)).toEqual([
      '--feature-gates=ManagedClusterAutoApproval=true',
      '--auto-approved-csr-users=ann,"b,c",dan',
    ]);
    expect(flagsOf(pods['work-webhook'])).toContain('--feature-gates=ManifestWorkReplicaSet=true');
  });

  test.for([
    ['Default', 'default'],
    ['Hosted', 'detached'],
    ['Detached', 'hosted'],
  ])('in the mode %s binds a webhook as `%s` says', async ([mode, field]) => {
    const workWebhookConfiguration = {
      bindConfiguration: { port: 1, healthProbePort: 2, hostNetwork: true },
    };
    const pods = await podsOf(
      clusterManager('a', { deployOption: { mode, [field]: { workWebhookConfiguration } } }),
    );
    expect(flagsOf(pods['work-webhook']).slice(-3)).toEqual([
      '--port=1',
      '--health-probe-port=2',
      '--metrics-port=8080',
    ]);
    expect([pods['work-webhook'].hostNetwork, pods['addon-webhook'].hostNetwork]).toEqual([true, undefined]);
  });
});

describe('a Klusterlet', () => {
  const spec = {
    externalServerURLs: [{ url: 'https://a.test' }, { url: 'https://b.test' }],
    registrationConfiguration: {
      featureGates: gates('ClusterProperty'),
      kubeAPIQPS: 7,
      clientCertExpirationSeconds: 3600,
      clusterAnnotations: { 'agent.open-cluster-management.io/a': 'b,c' },
      clusterClaimConfiguration: { maxCustomClusterClaims: 0, reservedClusterClaimSuffixes: ['x', 'y'] },
      addOnKubeClientRegistrationDriver: { authType: 'token', token: { expirationSeconds: 600 } },
      bootstrapKubeConfigs: {
        type: 'LocalSecrets',
        localSecretsConfig: { kubeConfigSecrets: [{ name: 'one' }, { name: 'two' }] },
      },
    },
    workConfiguration: {
      featureGates: gates('RawFeedbackJsonString'),
      kubeAPIQPS: 9,
      hubKubeAPIBurst: 3,
      statusSyncInterval: '1s',
    },
  };
  const REGISTRATION = [
    '--bootstrap-kubeconfigs=/etc/planeyard/one/kubeconfig',
    '--bootstrap-kubeconfigs=/etc/planeyard/two/kubeconfig',
    '--hub-connection-timeout-seconds=600',
    '--spoke-external-server-urls=https://a.test',
    '--spoke-external-server-urls=https://b.test',
    '--client-cert-expiration-seconds=3600',
    '--cluster-annotations=agent.open-cluster-management.io/a=b,c',
    '--max-custom-cluster-claims=0',
    '--reserved-cluster-claim-suffixes=x,y',
    '--addon-kubeclient-registration-auth=token',
    '--addon-token-expiration-seconds=600',
  ];
  const WORK = ['--kube-api-qps=9', '--hub-kube-api-burst=3', '--status-sync-interval=1s'];
  const holding = (...flags: string[]) => expect.arrayContaining(flags);

  test('gives each agent its settings', async () => {
    const pods = await podsOf(klusterlet('a', spec));
    expect(flagsOf(pods['registration-agent'])).toEqual(
      holding(...REGISTRATION, '--kube-api-qps=7', '--feature-gates=ClusterProperty=true,MultipleHubs=true'),
    );
    expect(flagsOf(pods['work-agent'])).toEqual(
      holding(...WORK, '--feature-gates=RawFeedbackJsonString=true'),
    );
  });

  test('gives a singleton those of both', async () => {
    const pods = await podsOf(klusterlet('a', { ...spec, deployOption: { mode: 'Singleton' } }));
    const all = '--feature-gates=ClusterProperty=true,MultipleHubs=true,RawFeedbackJsonString=true';
    expect(Object.values(pods).map(flagsOf)).toEqual([
      holding('/registration-operator', ...REGISTRATION, ...WORK, all),
    ]);
  });

  test('places its pods', async () => {
    const nodePlacement = { nodeSelector: { a: 'b' }, tolerations: [{ operator: 'Exists' }] };
    const pods = await podsOf(
      klusterlet('a', {
        nodePlacement,
        priorityClassName: 'high',
        resourceRequirement: { type: 'BestEffort' },
        hubApiServerHostAlias: { ip: '192.0.2.1', hostname: 'hub.test' },
      }),
    );
    expect(pods['work-agent']).toMatchObject({
      ...nodePlacement,
      priorityClassName: 'high',
      hostAliases: [{ ip: '192.0.2.1', hostnames: ['hub.test'] }],
    });
    expect(pods['work-agent'].containers[0].resources).toEqual({});
  });
});

test.for([
  [klusterlet('a', { workImagePullSpec: 'own.test/work:1' }), ['registration:v1.3.1', 'own.test/work:1']],
  [
    klusterlet('a', { deployOption: { mode: 'Singleton' }, imagePullSpec: '' }),
    ['registration-operator:v1.3.1'],
  ],
  [
    clusterManager('a', { placementImagePullSpec: 'quay.io/open-cluster-management/placement' }),
    ['registration:v1.3.1', 'placement:v1.3.1', 'addon-manager:v1.3.1', 'work:v1.3.1'],
  ],
] as const)('the images of %j', ([manifest, images]) => {
  expect(ocm.images(manifest).map((image) => image.replace('quay.io/open-cluster-management/', ''))).toEqual(
    images,
  );
});

test.for([
  klusterlet('a', { registrationConfiguration: { registrationDriver: { authType: 'grpc' } } }),
  clusterManager('a', {
    registrationConfiguration: { registrationDrivers: [{ authType: 'csr' }, { authType: 'grpc' }] },
  }),
  clusterManager('a', { workConfiguration: { workDriver: 'grpc' } }),
])("a driver that upstream's CRD let in is not swapped for ours: %j", async (manifest) => {
  expect(await ocm.validate(manifest)).toEqual([expect.stringContaining('the grpc driver is not served')]);
});
