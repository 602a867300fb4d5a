import { httpsUrl } from '../../../base/address.ts';
import { messageOf } from '../../../base/errors.ts';
import { Stalled, Waiting } from '../../../engine/errors.ts';
import { asFlag, Fact } from '../../../engine/facts.ts';
import type { Part } from '../../../engine/graph.ts';
import { KubeClient } from '../../../kube/client.ts';
import { TENANT_LIMITS } from '../../../kube/limits.ts';
import { connectionFromSecret } from '../../../kube/kubeconfig.ts';
import { addComponent, addService } from '../../../parts/components.ts';
import { addCredentials, type Credentials } from '../../../parts/credentials.ts';
import type { PlaneGraph } from '../../../parts/environment.ts';
import type { Flags } from '../../../runtime/component.ts';
import type { Endpoint, Exposure, Running } from '../../../runtime/contract.ts';
import type { Contribution, Entrance, Feature, Plane, PlaneType } from '../../feature.ts';
import { clientIdentity } from '../../kubernetes/certificates.ts';
import { etcdProgram } from '../../kubernetes/programs.ts';
import { clusterInfoJob } from '../cluster-info-job.ts';
import { defaultAccount } from '../k8s.ts';
import { CONFIGURED_FILES, MAPPINGS_ADDRESS, SYNCER_SECRET, syncerConfig } from './config.ts';
import {
  accountsOf,
  allowPodEndpoints,
  removeSyncedFrom,
  stopSyncedPods,
  syncedItems,
  SYNCER_ACCOUNT,
} from './host-objects.ts';
import {
  DNS_IMAGE,
  HOSTS_IMAGE,
  RELEASE,
  SYNCER,
  SYNCER_PORT,
  VCLUSTER_CONTROLLERS,
  vclusterImages,
  type VclusterSettings,
  type VclusterSpec,
} from './spec.ts';

const COMPONENT = {
  name: RELEASE,
  selector: { app: 'vcluster', release: RELEASE },
  ports: { https: SYNCER_PORT },
  replicas: 1,
};

/** Gives full host names and a CoreDNS with resources, as vcluster's chart does. An earlier plane keeps its configuration. */
const CHART_DEFAULTS = new Fact('vcluster.chartDefaults', asFlag);

export const vclusterType: PlaneType<VclusterSettings> = {
  name: 'vcluster',
  define(settings, { name, components }) {
    const spec: VclusterSpec = { ...settings, publicName: name, syncer: components.syncer };
    const syncer: Feature = {
      images: vclusterImages(spec),
      open: removeSyncedFrom,
      addRequirement: addNodesCheck,
      addEntrance: (graph, { exposure }, namespace) => addEntrance(graph, spec, exposure, namespace),
      prepare: addServiceRange,
      install: (graph, plane) => ({ vcluster: addSyncer(graph, spec, plane) }),
      stop: stopSyncedPods,
    };
    const context = 'my-vcluster';
    return {
      features: [syncer, defaultAccount, clusterInfoJob],
      controllers: VCLUSTER_CONTROLLERS,
      admin: {
        secret: `vc-${RELEASE}`,
        key: 'config',
        inClusterKey: 'config-incluster',
        names: { cluster: context, user: context, context },
      },
      apiService: 'kube-apiserver',
      // Tenants' pods share the namespace and keep their labels, but the syncer renames a label `release`.
      selector: { release: RELEASE },
      facts: CHART_DEFAULTS.entry(true),
    };
  },
};

function addNodesCheck(graph: PlaneGraph): Part {
  return graph.add({
    name: 'hosting-cluster',
    summary: 'a host with nodes',
    converge({ env }) {
      if (env.runtime.cluster) return;
      throw new Stalled(
        'NeedsCluster',
        'a vcluster runs its pods in its host, so it needs a cluster with nodes. Create it on one (see planeyard init), or use type k8s here.',
      );
    },
  });
}

/** A tenant's Service has the same address as its copy in the host, so both API servers need one range. */
function addServiceRange(graph: PlaneGraph): Contribution {
  const range = graph.add({
    name: 'service-range',
    summary: "the host's range of Service addresses",
    converge: ({ env }) => env.runtime.cluster?.serviceRange(),
  });
  return { needs: [range], flags: (use) => ({ 'service-cluster-ip-range': use(range) }) };
}

/** Only the syncer can serve logs, exec and port-forward, so users come in through it. */
function addEntrance(
  graph: PlaneGraph,
  { publicName }: VclusterSpec,
  exposure: Exposure = {},
  namespace: Part,
): Entrance {
  const https = { name: 'https', port: 443, target: 'https' };
  return {
    inside: addService(graph, 'syncer-address', [namespace], {
      name: RELEASE,
      component: COMPONENT,
      ports: [https],
    }),
    outside: addService(graph, 'public-address', [namespace], {
      name: `${RELEASE}-nodeport`,
      component: COMPONENT,
      ports: [https],
      exposure,
      publicName,
    }),
  };
}

/** vcluster in its split layout: the syncer is one more client of an ordinary API server. */
function addSyncer(graph: PlaneGraph, spec: VclusterSpec, base: Plane): Part<Running> {
  const { api, apiServer, entrance } = base;
  const credentials = addSyncerCredentials(graph, base);
  const access = graph.add({
    name: 'syncer-account',
    summary: `ServiceAccount ${SYNCER_ACCOUNT}, with rights in this namespace only`,
    needs: [base.namespace],
    dryRun: true,
    async converge(context) {
      const { namespace, targets, runtime } = context.env;
      await Promise.all(syncedItems(namespace).map((item) => context.own(item)));
      for (const object of accountsOf(namespace)) await targets.host.apply(context, object);
      if (await runtime.cluster?.isOpenShift()) await allowPodEndpoints(context);
      const pulled = (image: string): string => runtime.cluster?.image(image) ?? image;
      const asChart = CHART_DEFAULTS.get(context);
      const { dnsImage = DNS_IMAGE, hostsImage = HOSTS_IMAGE } = spec;
      const rewritesHosts = spec.rewriteHosts ?? asChart ?? spec.hostsImage !== undefined;
      return {
        serviceRange: (await runtime.cluster?.serviceRange()) ?? '',
        dnsImage: pulled(dnsImage),
        sizesDns: asChart,
        hostsImage: rewritesHosts ? pulled(hostsImage) : undefined,
      };
    },
  });
  const config = addCredentials(graph, {
    name: 'syncer-config',
    secret: `vc-config-${RELEASE}`,
    needs: [access, entrance.inside, entrance.outside],
    content(use) {
      const [inside, outside] = [use(entrance.inside), use(entrance.outside)];
      const names = [...inside.names, ...outside.names, ...(base.spec.certSANs ?? [])];
      return {
        texts: { 'config.yaml': syncerConfig({ ...use(access), names, server: httpsUrl(outside.external) }) },
      };
    },
  });

  const syncer = addComponent(graph, {
    name: 'syncer',
    summary: `vcluster ${SYNCER.version}, with a throwaway etcd for its name mappings`,
    needs: [credentials, config],
    overlaps: [apiServer],
    settings: spec.syncer,
    inputs: base.inputs,
    component: ({ use }) => ({
      ...COMPONENT,
      program: SYNCER,
      subcommand: ['start'],
      flags: { config: use(config).file('config.yaml') },
      probe: { scheme: 'https', port: 'https', path: '/readyz' },
      requests: { cpu: '20m', memory: '128Mi' },
      stopGraceSeconds: 2,
      env: { VCLUSTER_NAME: RELEASE },
      files: CONFIGURED_FILES.map((key) => use(credentials).file(key)),
      // Its keys have a fixed prefix, so two syncers cannot share a store. It rebuilds them at each start.
      sidecars: [{ program: etcdProgram(), flags: mappingsFlags(use(credentials)) }],
      inCluster: { account: SYNCER_ACCOUNT, asStatefulSet: true },
      pod: spec.syncer?.pod,
    }),
  });

  addSyncCheck(graph, { api, syncer, credentials, entrance: entrance.inside });
  return syncer;
}

function addSyncerCredentials(
  graph: PlaneGraph,
  { roots, endpoint, spec: { leaves } }: Plane,
): Part<Credentials> {
  return addCredentials(graph, {
    name: 'syncer-certificates',
    secret: SYNCER_SECRET,
    needs: [roots, endpoint],
    content: (use) => ({
      // It signs its own serving certificate.
      texts: Object.fromEntries(
        ['ca.crt', 'ca.key', 'front-proxy-ca.crt', 'etcd-ca.crt'].map((key) => [key, use(roots).text(key)]),
      ),
      leaves: {
        mappings: {
          authority: use(roots).authority('etcd-ca'),
          ...leaves,
          commonName: 'syncer-mappings',
          usages: ['server', 'client'],
          names: ['127.0.0.1'],
        },
      },
      kubeconfigs: {
        'admin.conf': {
          server: httpsUrl(use(endpoint).internal),
          identity: clientIdentity(use(roots), leaves, 'vcluster-syncer', ['system:masters']),
          names: { cluster: 'plane', user: 'syncer', context: 'syncer' },
        },
      },
    }),
  });
}

function mappingsFlags(files: Credentials): Flags {
  const peer = 'https://127.0.0.1:2380';
  const tls = (side: string): Flags => ({
    [`${side}client-cert-auth`]: 'true',
    [`${side}trusted-ca-file`]: files.file('etcd-ca.crt'),
    [`${side}cert-file`]: files.file('mappings.crt'),
    [`${side}key-file`]: files.file('mappings.key'),
  });
  return {
    'data-dir': { ref: 'dataFolder' },
    logger: 'zap',
    'listen-client-urls': `https://${MAPPINGS_ADDRESS}`,
    'advertise-client-urls': `https://${MAPPINGS_ADDRESS}`,
    'heartbeat-interval': '20',
    'election-timeout': '100',
    'auto-compaction-retention': '1h',
    'enable-grpc-gateway': 'false',
    'listen-peer-urls': peer,
    'initial-advertise-peer-urls': peer,
    'initial-cluster': `default=${peer}`,
    ...tls(''),
    ...tls('peer-'),
  };
}

interface Checked extends Pick<Plane, 'api'> {
  syncer: Part;
  credentials: Part<Credentials>;
  entrance: Part<Endpoint>;
}

const DNS_SERVICE = { apiVersion: 'v1', kind: 'Service', namespace: 'kube-system', name: 'kube-dns' };

/** The syncer passes its probe before its controllers start, and syncs no pod until it has made this Service. */
function addSyncCheck(graph: PlaneGraph, { api, syncer, credentials, entrance }: Checked): Part {
  return graph.add({
    name: 'syncing',
    summary: 'an answer through the syncer, which has made the DNS Service',
    needs: [api, syncer, credentials, entrance],
    async converge({ use, env, signal }) {
      if (!(await use(api).plane.watch(DNS_SERVICE)))
        throw new Waiting('Starting', 'the syncer has not made Service kube-system/kube-dns yet');
      const { address, dial } = await env.runtime.route(use(entrance));
      const own = connectionFromSecret(use(credentials).text('admin.conf'), "the syncer's kubeconfig");
      const client = new KubeClient(
        { ...own, server: httpsUrl(address), dial, tlsServerName: 'kubernetes' },
        { limits: TENANT_LIMITS },
      );
      try {
        await client.request({ path: '/api/v1/namespaces/kube-system', timeoutMs: 10_000, signal });
      } catch (error) {
        throw new Error(`the syncer does not answer: ${messageOf(error)}`, { cause: error });
      } finally {
        client.close();
      }
    },
  });
}
