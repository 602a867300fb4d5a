import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import type { KubeClient } from '../../../src/kube/client.ts';
import { conditionOf } from '../../../src/kube/conditions.ts';
import { refOf } from '../../../src/kube/objects.ts';
import { CRD_FILES } from '../../../src/plane/features/ocm/crd-files.ts';
import { imagesOfRelease } from '../../../src/plane/features/ocm/programs.ts';
import { ROOT } from '../../support/bundle.ts';
import {
  CLUSTERADM,
  documentsIn,
  lacksInstallers,
  OPERATOR_NAMESPACE,
  renderChart,
  startOcmOperator,
} from '../../support/ocm-operator.ts';
import { lacksOcm } from '../../support/ocm-programs.ts';
import { clusterManager, klusterlet, secretOf, standInCrd } from '../../support/ocm.ts';
import { havePrograms, UPSTREAM } from '../../support/programs.ts';
import { type BareHost, startBareHost } from '../operator/bare-host.ts';
import { differencesBetween } from './differences.ts';
import { kubeconfigOf } from './fixture.ts';

// OCM's operator and ours each get an API server, and the same resources and edits. No pod runs.

/** The differences that may remain, by their row in docs/ocm.md. */
const REASONS: Record<string, RegExp[]> = {
  Spreading: [/ \.affinity: set -> none$/],
  'Memory request': [/requests\.memory: 16Mi -> 32Mi$/],
  Files: [
    /\.--(certdir|config|hub-kubeconfig-dir|hub-kubeconfig-secret|bootstrap-kubeconfig-secret|listen|namespace): none -> /,
    /\.--(kubeconfig|spoke-kubeconfig|bootstrap-kubeconfigs?|workload-source-config): \/\S+ -> \/(etc\/planeyard|tmp\/data)/,
    /\.--terminate-on-files: \S+ -> none$/,
  ],
  'Leader election': [/\.--leader-election-retry-period: none -> 5s$/],
  Rights: [
    /^Role(Binding)? \S+:(election|secrets): only ours$/,
    /^ClusterRole(Binding)? \S+:management:\S+:addon-management: only theirs$/,
    /-clusterprofile:controller: only ours$/,
    /^ServiceAccount \S+-registration-sa: only theirs$/,
  ],
  Secrets: [/^Secret \S+(-health|-crds|-state|\/agent-signer): only ours$/],
  Labels: [
    / \.labels\.(team|open-cluster-management\.io\/created-by-\w+): none -> /,
    /^Service .* \.labels\.app: none -> /,
    /^(CustomResourceDefinition |Secret \S+-addon\/).* \.labels\./,
    /^Namespace .* \.labels\.operator\.open-cluster-management\.io\/klusterlet: /,
  ],
  'Pull Secret': [/-agent \.imagePullSecrets\.0\.name: none -> /],
  'Webhook rules': [/\.apiVersions\.0: \* -> v1$/],
  'Detached webhooks': [
    /^Service hub\/cluster-manager-\w+-webhook/,
    /\.webhooks\.0\.route(: none -> https:\/\/management-control-plane:|\.\w+: \S+ -> none$)/,
    /^Secret hub\/addon-webhook-sa-kubeconfig: only ours$/,
    /^Deployment hub\/.*(addon-webhook|debug-server)\.--kubeconfig: none -> /,
  ],
};

/** Only where the condition Unsupported says so. */
const UNSERVED = [
  /grpc-server\S*: only theirs$/,
  /\.--(enabled-registration-drivers|grpc-\S+|hub-cluster-arn|aws-resource-tags): \S+ -> none$/,
  /\.--(work-driver|work-driver-config|cloudevents-client-id): \S+ -> none$/,
  /\.--(agent-image|bootstrap-serviceaccount|import-renderers): \S* -> none$/,
  /\.--feature-gates: ClusterImporter=true -> none$/,
];

const { registration, work, placement, addon, 'registration-operator': single } = imagesOfRelease();
const IMAGES = { registrationImagePullSpec: registration, workImagePullSpec: work };
const HUB_IMAGES = { ...IMAGES, placementImagePullSpec: placement, addOnManagerImagePullSpec: addon };
const AGENT = { ...IMAGES, imagePullSpec: single, clusterName: 'testcluster' };
const AGENTS = 'open-cluster-management-agent';
const ARN = 'arn:aws:eks:us-west-2:123456789012:cluster/hub';

const on = (...features: string[]) => features.map((feature) => ({ feature, mode: 'Enable' }));
const off = (feature: string) => [{ feature, mode: 'Disable' }];
const sample = (name: string) =>
  documentsIn(
    readFileSync(join(UPSTREAM, `ocm/samples/operator_open-cluster-management_${name}.cr.yaml`), 'utf8'),
  )[0].spec;
const specIn = (documents: any[]) =>
  documents.find(({ kind }) => /^(ClusterManager|Klusterlet)$/.test(kind)).spec;
const namespace = (name: string) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });

const PLACED = {
  nodePlacement: {
    nodeSelector: { 'node-role.kubernetes.io/infra': '' },
    tolerations: [{ key: 'node-role.kubernetes.io/infra', operator: 'Exists', effect: 'NoSchedule' }],
  },
};
const RESOURCES = [
  { type: 'BestEffort' },
  { type: 'ResourceRequirement', resourceRequirements: { limits: { memory: '1Gi' } } },
  { type: 'Default', resourceRequirements: { limits: { memory: '1Gi' } } },
].map((resourceRequirement) => ({ resourceRequirement }));
const registering = (registrationConfiguration: object) => ({ registrationConfiguration });
const working = (workConfiguration: object) => ({ workConfiguration });

/** What upstream's integration tests change, and then what they leave out. */
const HUB_EDITS = [
  working({ featureGates: on('NilExecutorValidating', 'ManifestWorkReplicaSet') }),
  working({ featureGates: off('ManifestWorkReplicaSet') }),
  working({ featureGates: on('ManifestWorkReplicaSet', 'CloudEventsDrivers'), workDriver: 'grpc' }),
  working({ featureGates: on('ManifestWorkReplicaSet', 'CloudEventsDrivers'), workDriver: 'kube' }),
  { addOnManagerConfiguration: { featureGates: off('AddonManagement') } },
  { placementConfiguration: { featureGates: on('PlacementDebugServer') } },
  { placementConfiguration: { featureGates: off('PlacementDebugServer') } },
  { registrationImagePullSpec: 'testimage:latest' },
  PLACED,
  registering({ featureGates: on('ManagedClusterAutoApproval'), autoApproveUsers: ['user1', 'user2'] }),
  registering({
    autoApproveUsers: ['user1'],
    registrationDrivers: [{ authType: 'csr', csr: { autoApprovedIdentities: ['user3', 'user4'] } }],
  }),
  registering({ featureGates: [...off('DefaultClusterSet'), ...on('Foo')] }),
  registering({ featureGates: on('ClusterImporter'), importerConfiguration: { renderers: ['render-auto'] } }),
  registering({
    registrationDrivers: [{ authType: 'awsirsa', awsirsa: { hubClusterArn: ARN, tags: ['a=b'] } }],
  }),
  registering({ registrationDrivers: [{ authType: 'csr' }, { authType: 'grpc' }] }),
  ...RESOURCES,
  registering({ featureGates: on('ClusterProfile') }),
];

const AGENT_EDITS = [
  { externalServerURLs: [{ url: 'https://localhost' }, { url: 'https://other', caBundle: 'YQ==' }] },
  { externalServerURLs: [] },
  PLACED,
  { priorityClassName: 'test-priority-class' },
  { hubApiServerHostAlias: { ip: '127.0.0.1', hostname: 'open-cluster-management.io' } },
  registering({
    clusterClaimConfiguration: { maxCustomClusterClaims: 2, reservedClusterClaimSuffixes: ['a', 'b'] },
  }),
  registering({ clusterClaimConfiguration: { maxCustomClusterClaims: 0 }, clusterLabels: { a: 'b' } }),
  registering({ clientCertExpirationSeconds: 3600, kubeAPIQPS: 7, kubeAPIBurst: 200 }),
  registering({ clusterAnnotations: { foo: 'bar', 'agent.open-cluster-management.io/foo': 'bar' } }),
  registering({
    addOnKubeClientRegistrationDriver: { authType: 'token', token: { expirationSeconds: 600 } },
  }),
  {
    ...registering({ featureGates: off('ClusterClaim') }),
    ...working({ featureGates: on('ExecutorValidatingCaches') }),
  },
  { ...registering({ featureGates: on('Foo'), kubeAPIQPS: 7 }), ...working({ featureGates: on('Bar') }) },
  working({ statusSyncInterval: '20s', appliedManifestWorkEvictionGracePeriod: '5m', hubKubeAPIQPS: 9 }),
  registering({
    featureGates: on('MultipleHubs'),
    bootstrapKubeConfigs: {
      type: 'LocalSecrets',
      localSecretsConfig: { kubeConfigSecrets: [{ name: 'one' }, { name: 'two' }] },
    },
  }),
  ...RESOURCES,
];

/** As upstream's own tests do, since its operator registers the webhooks only then. */
async function markReady(client: KubeClient) {
  for (const deployment of await client.list<any>({ apiVersion: 'apps/v1', kind: 'Deployment' })) {
    const {
      metadata,
      spec: { replicas },
      status,
    } = deployment;
    if (status.observedGeneration === metadata.generation) continue;
    const ready = {
      observedGeneration: metadata.generation,
      replicas,
      readyReplicas: replicas,
      availableReplicas: replicas,
    };
    await client.patch(refOf(deployment), { status: ready }, { subresource: 'status' });
  }
}

/** Both operators of one kind. Ours reads their flags from a Deployment with no replicas. */
async function startPair(kind: 'hub' | 'klusterlet', ...flags: string[]) {
  const hosts: BareHost[] = [await startBareHost(), await startBareHost()];
  const [theirs, ours] = hosts;
  let stopTheirs: (() => Promise<void>) | undefined;
  onTestFinished(async () => {
    await stopTheirs?.();
    await operator.stop();
    for (const host of hosts) await host.stop();
  });
  const operator = await ours.startOperator(['--controllers', 'ocm']);
  const both = async (object: any) => {
    for (const { client } of hosts)
      await client.apply(typeof object === 'function' ? object(client) : object, {
        force: true,
        strict: true,
      });
  };
  const chart = renderChart(kind === 'hub' ? 'cluster-manager' : 'klusterlet');
  await theirs.client.apply(chart.find((it) => it.kind === 'CustomResourceDefinition'));
  await both(namespace(OPERATOR_NAMESPACE));
  const deployment = chart.find((it) => it.kind === 'Deployment');
  deployment.spec.replicas = 0;
  deployment.spec.template.spec.containers[0].args.push(...flags);
  await both(deployment);
  await operator.logged('serving');
  const restart = async () => {
    await stopTheirs?.();
    stopTheirs = await startOcmOperator(kind, theirs.home, ...flags);
  };
  await restart();

  async function compare(manifest: any) {
    await both(manifest);
    await vi.waitFor(
      async () => {
        await markReady(theirs.client);
        const stored = await Promise.all(hosts.map(({ client }) => client.get<any>(refOf(manifest))));
        for (const { metadata, status } of stored)
          expect(status?.observedGeneration).toBe(metadata.generation);
        const [before, after] = stored;
        for (const it of stored) expect(conditionOf(it, 'Applied')).toMatchObject({ status: 'True' });
        for (const type of ['ValidFeatureGates', 'ReadyToApply'])
          expect(conditionOf(after, type)?.reason).toBe(conditionOf(before, type)?.reason);
        const allowed = [
          ...Object.values(REASONS).flat(),
          ...(conditionOf(after, 'Unsupported') ? UNSERVED : []),
        ];
        const differences = await differencesBetween(theirs.client, ours.client, after.status);
        const rest = differences.filter((line) => !allowed.some((reason) => reason.test(line)));
        expect(rest, JSON.stringify(manifest.spec)).toEqual([]);
      },
      { timeout: 150_000, interval: 1000 },
    );
  }

  /** The resource that the real command would apply. */
  function clusteradm(...args: string[]) {
    const file = join(theirs.home.folder, 'applied.yaml');
    writeFileSync(file, '');
    const env = { KUBECONFIG: theirs.home.kubeconfig, HOME: theirs.home.folder };
    execFileSync(CLUSTERADM, [...args, '--dry-run', `--output-file=${file}`], { env, stdio: 'pipe' });
    // It writes them with nothing in between.
    return specIn(documentsIn(readFileSync(file, 'utf8').replaceAll(/^apiVersion:/gm, '---\n$&')));
  }

  /** What a member has once it has joined. */
  async function supplyAgent(home: string) {
    await both(namespace(home));
    for (const name of ['bootstrap-hub-kubeconfig', 'external-managed-kubeconfig', 'one', 'two'])
      await both((client) => secretOf(home, name, { kubeconfig: kubeconfigOf(client) }));
    await joinAs(home, AGENT.clusterName);
  }
  const joinAs = (home: string, name: string) =>
    both((client) => {
      const { cert, key } = client.connection;
      const texts = {
        kubeconfig: kubeconfigOf(client),
        'tls.crt': cert,
        'tls.key': key,
        'cluster-name': name,
      };
      return secretOf(home, 'hub-kubeconfig-secret', texts);
    });
  return { theirs, both, compare, restart, clusteradm, supplyAgent, joinAs };
}

const NODES = ['a', 'b'].map((name) => ({
  apiVersion: 'v1',
  kind: 'Node',
  metadata: { name, labels: { 'node-role.kubernetes.io/master': '' } },
}));
const PULL_SECRET = {
  ...secretOf(OPERATOR_NAMESPACE, 'open-cluster-management-image-pull-credentials', {
    '.dockerconfigjson': '{}',
  }),
  type: 'kubernetes.io/dockerconfigjson',
};
const TLS_PROFILE = {
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { namespace: OPERATOR_NAMESPACE, name: 'ocm-tls-profile' },
  data: { minTLSVersion: 'TLSv1.3', cipherSuites: 'TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256, Unknown' },
};
const labelled = (manifest: any) => ({
  ...manifest,
  metadata: {
    ...manifest.metadata,
    labels: { team: 'blue', app: 'own', 'open-cluster-management.io/a': 'b' },
  },
});

describe.skipIf(!havePrograms || lacksOcm() || lacksInstallers())(
  "beside OCM's operator",
  { timeout: 900_000 },
  () => {
    test('each difference has its row in the docs', () => {
      const docs = readFileSync(join(ROOT, 'docs/ocm.md'), 'utf8');
      for (const row of Object.keys(REASONS)) expect(docs).toMatch(new RegExp(`^\\| ${row} +\\|`, 'm'));
    });

    test('a Default hub', async () => {
      const { both, compare, restart, clusteradm } = await startPair('hub', '--enable-sync-labels');
      const hub = (spec: object) => clusterManager('cluster-manager', { ...HUB_IMAGES, ...spec });
      const bindConfiguration = { port: 19443, healthProbePort: 0, metricsPort: 0, hostNetwork: true };
      const approving = [
        '--feature-gates=ManagedClusterAutoApproval=true',
        '--auto-approved-csr-identities=ann',
      ];
      for (const spec of [
        specIn(renderChart('cluster-manager')),
        specIn(renderChart('cluster-manager', 'createBootstrapSA=true', 'createBootstrapToken=true')),
        clusteradm('init', '--force'),
        clusteradm('init', '--force', '--use-bootstrap-token', '--registration-drivers=csr', ...approving),
        sample('clustermanagers'),
        { deployOption: { mode: 'Default', default: { workWebhookConfiguration: { bindConfiguration } } } },
        ...HUB_EDITS,
      ])
        await compare(hub(spec));
      for (const object of [...NODES, PULL_SECRET, TLS_PROFILE]) await both(object);
      await restart();
      await compare(
        labelled(
          hub({ ...HUB_EDITS.at(-1), placementConfiguration: { featureGates: on('PlacementDebugServer') } }),
        ),
      );
    });

    test('a Hosted hub', async () => {
      const { both, compare } = await startPair('hub');
      await both(namespace('hub'));
      await both((client) =>
        secretOf('hub', 'external-hub-kubeconfig', { kubeconfig: kubeconfigOf(client) }),
      );
      const spec = sample('clustermanagers_hosted');
      // As in upstream's tests, the host stands for the hub too.
      for (const edit of [{}, ...HUB_EDITS.slice(0, 9)])
        await compare(labelled(clusterManager('hub', { ...spec, ...edit })));
    });

    test('a Default and a Singleton member', async () => {
      const { theirs, both, compare, restart, clusteradm, supplyAgent, joinAs } = await startPair(
        'klusterlet',
        '--enable-sync-labels',
      );
      await supplyAgent(AGENTS);
      const agent = (spec: object) => labelled(klusterlet('klusterlet', { ...AGENT, ...spec }));
      // `clusteradm join` asks whether its hub is one.
      await both(standInCrd(CRD_FILES.hub.files[0]));
      const { connection, token } = theirs.server;
      const ca = join(theirs.home.folder, 'ca.crt');
      writeFileSync(ca, connection.ca);
      const hub = [`--hub-token=${token}`, `--hub-apiserver=${connection.server}`, `--ca-file=${ca}`];
      const joining = (...flags: string[]) =>
        clusteradm('join', '--cluster-name=testcluster', ...hub, ...flags);
      for (const spec of [
        joining(),
        joining('--klusterlet-annotation=a=b', '--addon-kubeclient-registration-auth=token'),
        ...AGENT_EDITS,
        joining('--singleton'),
        ...AGENT_EDITS.map((edit) => ({ ...edit, deployOption: { mode: 'Singleton' } })),
      ])
        await compare(agent(spec));
      await joinAs(AGENTS, 'cluster1');
      for (const spec of [specIn(renderChart('klusterlet')), sample('klusterlets')])
        await compare(agent(spec));
      const addOns = {
        metadata: { name: 'add-ons', labels: { 'addon.open-cluster-management.io/namespace': 'true' } },
      };
      for (const object of [...NODES, PULL_SECRET, TLS_PROFILE, { ...namespace(''), ...addOns }])
        await both(object);
      await restart();
      await compare(agent({ clusterName: 'cluster1' }));
    });

    test('a Hosted and a SingletonHosted member', async () => {
      const { compare, supplyAgent } = await startPair('klusterlet', '--deployment-replicas=2');
      await supplyAgent('edge');
      for (const mode of ['Hosted', 'SingletonHosted'])
        for (const edit of [{}, ...AGENT_EDITS.slice(0, 3)])
          await compare(klusterlet('edge', { ...AGENT, ...edit, deployOption: { mode } }));
    });
  },
);
