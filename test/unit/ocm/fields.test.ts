import { describe, expect, test } from 'vitest';
import { Graph } from '../../../src/engine/graph.ts';
import { clusterManagerDefinition } from '../../../src/apis/ocm/cluster-manager-schema.ts';
import { clusterManagerVerdicts, klusterletVerdicts } from '../../../src/apis/ocm/conditions.ts';
import { conventionsOf, readSurroundings, TLS_PROFILE } from '../../../src/apis/ocm/conventions.ts';
import { HOME, RELEASED_GENERATION } from '../../../src/apis/ocm/facts.ts';
import { gapsOf } from '../../../src/apis/ocm/gaps.ts';
import { addOcmResource } from '../../../src/apis/ocm/graphs.ts';
import { ocm } from '../../../src/apis/ocm/group.ts';
import { klusterletDefinition } from '../../../src/apis/ocm/klusterlet-schema.ts';
import { withFacts } from '../../../src/apis/ocm/takeover.ts';
import { homeOf } from '../../../src/apis/ocm/translate.ts';
import { podTemplateOf } from '../../../src/runtime/pods/pod-template.ts';
import { GAPS, WITHOUT_GAPS } from '../../support/ocm-specs.ts';
import { clusterManager, klusterlet } from '../../support/ocm.ts';

const SITE = { id: 'id', namespace: 'a', clusterDomain: 'cluster.local', assignsUserIds: false };
const file = (secret: string) => (key: string) => ({ ref: 'file', secret, key, content: key });

/** The pod of each component, by the name of its part. The parts that it needs give no more than their outputs' shape. */
async function templatesOf(manifest, services?) {
  const definition = manifest.kind === 'Klusterlet' ? klusterletDefinition : clusterManagerDefinition;
  const graph = new Graph();
  addOcmResource(graph, { ...manifest, spec: definition.spec.parse(manifest.spec) }, services);
  const outputOf = ({ name }) =>
    name === 'bootstrap-kubeconfig'
      ? ['one', 'two'].map((secret) => ({ files: [file(secret)('kubeconfig')] }))
      : { name, account: name, file: file(name), files: [file(name)('kubeconfig')] };
  const pods = {};
  for (const { name } of graph.tagged('component')) {
    const run = async (_, component) => (pods[name] = podTemplateOf(component, SITE, false));
    await graph.parts.get(name).converge({
      use: outputOf,
      recall: () => undefined,
      forget: async () => {},
      env: { runtime: { run } },
    });
  }
  return pods;
}

const podsOf = async (manifest) =>
  Object.fromEntries(
    Object.entries<any>(await templatesOf(manifest)).map(([name, { spec }]) => [name, spec]),
  );

const RELEASED = [
  'registration-webhook 18213b10078c63b7c04ff8701aaab8b2',
  'work-webhook b9bdcdd2686aaae50c6db511c95ff00e',
  'addon-webhook 669fb9e896dd61d5cb364712e9ff4d0e',
  'registration-controller 85571a0d4d471358eba2f8ea5015580c',
  'placement-controller 41dd748cc52670729fd62aa09777a74c',
  'addon-manager-controller 31c3c7648661c1778a0cc6c83f9853ba',
  'registration-agent d8aaf72d4b555b38856cbf7f8e53566d',
  'work-agent 972bb50f2296ec39a6fe2eafb028672b',
];

const flagsOf = (pod) => pod.containers[0].command;
const gates = (...features: string[]) => features.map((feature) => ({ feature, mode: 'Enable' }));

describe('a ClusterManager', () => {
  test('runs the controllers that its gates ask for, each with its own', async () => {
    const pods = await podsOf(
      clusterManager('a', {
        registrationConfiguration: {
          featureGates: gates('ManagedClusterAutoApproval', 'Typo'),
          autoApproveUsers: ['dan'],
          registrationDrivers: [{ csr: { autoApprovedIdentities: ['ann', 'b,c'] } }],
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
    expect(flagsOf(pods['registration-controller']).slice(-3, -1)).toEqual([
      '--feature-gates=ManagedClusterAutoApproval=true',
      '--auto-approved-csr-users=ann,"b,c"',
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
    expect(flagsOf(pods['work-webhook']).slice(-4, -1)).toEqual([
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
      clusterClaimConfiguration: { maxCustomClusterClaims: 5, reservedClusterClaimSuffixes: ['x', 'y'] },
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
    '--max-custom-cluster-claims=5',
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

describe('what is not honoured', () => {
  test.for(GAPS)('is named: %s', ([expected, manifest]) => {
    expect(gapsOf(manifest).map(({ weight, message }) => `${weight} ${message}`)).toEqual([
      expect.stringContaining(expected),
    ]);
  });

  test.for(WITHOUT_GAPS)("is nothing of what upstream's installers write: $kind", (manifest) => {
    expect(gapsOf(manifest)).toEqual([]);
  });

  test('does not reach an agent that would exit at it', async () => {
    const pods = await podsOf(
      klusterlet('a', {
        externalServerURLs: [{ url: '' }, { url: 'http://a.test' }],
        registrationConfiguration: { clientCertExpirationSeconds: 60, kubeAPIQPS: -1 },
      }),
    );
    expect(flagsOf(pods['registration-agent']).join()).not.toMatch(/external-server|expiration|qps/);
  });

  test('includes a new namespace for agents that have begun', () => {
    const moved = withFacts(klusterlet('a', { namespace: 'open-cluster-management-b' }), HOME.entry('first'));
    expect(gapsOf(moved)).toMatchObject([{ message: expect.stringContaining('the agents stay in first') }]);
    expect(homeOf(moved)).toBe('first');
  });
});

describe("upstream's conventions", () => {
  const [HUB, AGENT] = WITHOUT_GAPS.map((it) => ({
    ...it,
    metadata: { name: 'a', generation: 3, labels: { team: 'blue', app: 'x' } },
  }));
  const namesOf = (templates) =>
    Object.values<any>(templates).map(({ metadata, spec }) =>
      [metadata.labels.app, ...spec.containers.map(({ name }) => name)].join(' '),
    );
  const profile = (data: object) => ({ tlsProfile: { ...TLS_PROFILE, metadata: TLS_PROFILE, data } });

  test('name pods and containers, and bring the debug server', async () => {
    expect(namesOf({ ...(await templatesOf(HUB)), ...(await templatesOf(AGENT)) })).toEqual([
      'a-registration-webhook a-webhook',
      'a-work-webhook a-webhook',
      'a-addon-webhook a-addon-webhook',
      'clustermanager-registration-controller hub-registration-controller',
      'clustermanager-placement-controller placement-controller debug-server',
      'clustermanager-addon-manager-controller addon-manager-controller',
      'klusterlet-registration-agent registration-controller',
      'klusterlet-manifestwork-agent klusterlet-manifestwork-agent',
    ]);
  });

  test("follow its operator's flags and TLS profile", async () => {
    const args = ['hub', '--enable-sync-labels', '--deployment-replicas', '2'];
    const operator = { spec: { template: { spec: { containers: [{ args }] } } } };
    const { tlsProfile } = profile({
      minTLSVersion: 'TLSv1.3',
      cipherSuites: 'TLS_AES_128_GCM_SHA256, Typo',
    });
    const surroundings = await readSurroundings(
      HUB,
      async ({ kind }) => ({ Deployment: operator, ConfigMap: tlsProfile })[kind],
    );
    const conventions = conventionsOf(HUB, surroundings);
    const templates = await templatesOf(HUB, { conventions });
    const tls = ['--tls-min-version=VersionTLS13', '--tls-cipher-suites=TLS_AES_128_GCM_SHA256'];
    const { metadata, spec } = templates['registration-controller'];
    expect(conventions.pods.replicas).toBe(2);
    expect(metadata.labels).toMatchObject({
      team: 'blue',
      'open-cluster-management.io/created-by-clustermanager': 'a',
    });
    expect(flagsOf(spec)).toEqual(
      expect.arrayContaining([...tls, '--labels=team=blue', '--disable-leader-election=false']),
    );
    expect(flagsOf(templates['work-webhook'].spec)).toEqual(
      expect.arrayContaining([...tls, '--metrics-port=8080']),
    );
    for (const data of [{ minTLSVersion: '1.3' }, { cipherSuites: 'Typo' }])
      expect(() => conventionsOf(HUB, profile(data))).toThrow(`ocm-tls-profile: ${Object.keys(data)[0]}`);
  });

  test('leave the pods of the last release as they are, until the spec changes', async () => {
    const released = (manifest, facts = {}) => ({ ...manifest, status: { id: 'id', record: { facts } } });
    const revisions = async (manifest) =>
      Object.entries<any>(await templatesOf(manifest)).map(
        ([name, { metadata }]) => `${name} ${metadata.annotations['planeyard.dev/revision']}`,
      );
    const agent = { ...AGENT, spec: { ...AGENT.spec, externalServerURLs: [] } };
    // As this test's own stand-ins give them with the code of 0f07bcc.
    expect([...(await revisions(released(HUB))), ...(await revisions(released(agent)))]).toEqual(RELEASED);
    expect(await revisions(released(HUB, RELEASED_GENERATION.entry(2)))).toEqual(await revisions(HUB));
  });
});

describe("upstream's conditions", () => {
  const statusOf = (verdicts) => Object.fromEntries(verdicts.map(({ type, status }) => [type, status]));
  const serving = (availableReplicas: number) => ({ spec: { replicas: 3 }, status: { availableReplicas } });

  test('follow the pods that run while a takeover is refused', () => {
    const parts = [{ name: 'plan', state: 'Stalled', reason: 'CannotTakeOver', message: 'no' }];
    const workloads = { 'registration-controller': serving(3), 'placement-controller': serving(2) };
    expect(statusOf(clusterManagerVerdicts(clusterManager('a'), parts, workloads))).toMatchObject({
      HubRegistrationDegraded: 'False',
      HubPlacementDegraded: 'True',
    });
    expect(statusOf(klusterletVerdicts(klusterlet('a'), parts, { agent: serving(1) }))).toMatchObject({
      Available: 'True',
      WorkDesiredDegraded: 'True',
      HubConnectionDegraded: 'Unknown',
    });
  });

  test('miss no work agent before the cluster is accepted', () => {
    const parts = [
      { name: 'hub-kubeconfig', state: 'Waiting' },
      { name: 'work-agent', state: 'Blocked', needs: ['hub-kubeconfig'] },
    ];
    expect(statusOf(klusterletVerdicts(klusterlet('a'), parts, { 'work-agent': undefined }))).toMatchObject({
      WorkDesiredDegraded: 'False',
      Available: 'False',
    });
  });
});
