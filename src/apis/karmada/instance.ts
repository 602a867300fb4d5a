import { httpsUrl } from '../../base/address.ts';
import type { Part, Use } from '../../engine/graph.ts';
import type { StatusFields } from '../../engine/handler.ts';
import type { ObjectTarget } from '../../engine/targets/target.ts';
import { dataOfSecret } from '../../kube/secrets.ts';
import { certificateStatus } from '../../parts/certificate-status.ts';
import { addCredentials, type Credentials, type SecretContent } from '../../parts/credentials.ts';
import type { PlaneGraph } from '../../parts/environment.ts';
import type { Roots } from '../../parts/roots.ts';
import { addKubernetes, kubernetesImages } from '../../plane/assemble.ts';
import { addKarmada } from '../../plane/features/karmada/feature.ts';
import {
  KARMADA_ADMIN,
  KARMADA_NAMESPACE,
  type KarmadaFoundation,
  karmadaImages,
  KUBECONFIG_KEY,
  ON_REQUEST,
  storeClients,
} from '../../plane/features/karmada/spec.ts';
import { addKubernetesRoots, clientIdentity } from '../../plane/kubernetes/certificates.ts';
import { etcdProgram } from '../../plane/kubernetes/programs.ts';
import { VERSION_FACT } from '../../plane/kubernetes/versions.ts';
import { addBackups } from '../../plane/operations/backups/parts.ts';
import type { BackupServices } from '../../plane/operations/backups/spec.ts';
import { addRotation } from '../../plane/operations/rotation.ts';
import { addSleep } from '../../plane/operations/sleep.ts';
import type { LeafPolicy } from '../../plane/spec.ts';
import { addEtcd } from '../../plane/stores/etcd.ts';
import { addExternalStore } from '../../plane/stores/external-store.ts';
import { API_SERVER_CLIENT } from '../../plane/stores/store.ts';
import { rotationOf } from '../schema/day-two.ts';
import { whyNotBackedUp } from './backups.ts';
import type { Karmada, KarmadaResourceSpec } from './karmada-schema.ts';
import { karmadaLayout } from './layout.ts';
import { addLeftoverSweep, inheritedRoots, usersSecretRef } from './takeover.ts';
import { etcdSpecOf, karmadaSpecOf, kubernetesSpecOf } from './translate.ts';

/** What only a running operator has. A dry run never calls these. */
export interface InstanceServices {
  crdBundle: KarmadaFoundation['crdBundle'];
  /** The cluster that holds the resource. */
  home: () => ObjectTarget;
  backups?: BackupServices;
}

export function isRemote({ spec }: Karmada): boolean {
  return Boolean(spec?.hostCluster?.secretRef?.name);
}

/** With no spec, all that an instance may need. */
export function imagesOfKarmada(
  spec: KarmadaResourceSpec = { components: { etcd: {}, karmadaDescheduler: {}, karmadaSearch: {} } },
): string[] {
  const kubernetes = kubernetesSpecOf(spec);
  const sidecars =
    kubernetes.apiServer?.pod?.sidecars?.flatMap(({ image }) => (typeof image === 'string' ? [image] : [])) ??
    [];
  const etcd = spec.components?.etcd.external ? [] : [etcdSpecOf(spec).pod?.image ?? etcdProgram().image];
  return [...etcd, ...kubernetesImages(kubernetes), ...sidecars, ...karmadaImages(karmadaSpecOf(spec))];
}

/** The parts of a Karmada resource. */
export function addInstance(graph: PlaneGraph, karmada: Karmada, services: InstanceServices): StatusFields {
  const { name, namespace: namespaceName = '' } = karmada.metadata;
  const resourceSpec = karmada.spec ?? {};
  const layout = karmadaLayout(name);
  const kubernetes = kubernetesSpecOf(resourceSpec, karmada.status?.record?.facts?.[VERSION_FACT]);
  const spec = karmadaSpecOf(resourceSpec);
  const { leaves } = kubernetes;

  addSleep(graph, resourceSpec.sleep);
  const namespace = addNamespace(graph, karmada);
  const roots = addKubernetesRoots(graph, {
    secret: layout.secrets.roots,
    needs: [namespace],
    algorithm: leaves.algorithm,
    generations: resourceSpec.certificates,
    seed: (context) => inheritedRoots(context, karmada),
  });
  const external = resourceSpec.components?.etcd.external;
  const etcd = external
    ? undefined
    : addEtcd(graph, {
        spec: etcdSpecOf(resourceSpec),
        workload: layout.workload('etcd'),
        services: layout.etcdServices,
        secret: layout.secrets.etcd,
        clients: { [API_SERVER_CLIENT]: 'kube-apiserver', ...storeClients(spec) },
        keepsAuthorityKey: true,
        leaves,
        namespace,
        roots,
      });
  const bare =
    etcd ??
    addExternalStore(graph, {
      servers: external?.endpoints ?? [],
      source: usersSecretRef(karmada, external?.secretRef ?? {}),
      secret: `${layout.secrets.etcd}-copy`,
      namespace,
    });
  const backups = whyNotBackedUp(resourceSpec) ? undefined : services.backups;
  const { store, status: backupStatus } = addBackups(
    graph,
    {
      resource: karmada,
      namespace: namespaceName,
      type: 'karmada',
      version: kubernetes.version,
      services: backups,
    },
    { store: bare, roots },
  );

  const parts = addKubernetes(graph, kubernetes, layout, {
    namespace,
    roots,
    store,
    moreCertificates: {
      needs: etcd ? [etcd.credentials] : [],
      content: (use) =>
        upstreamEntries(use, { roots, etcd: etcd?.credentials, leaves, namespace: namespaceName }),
    },
  });
  const controllerManager = addKarmada(graph, spec, {
    ...parts,
    store,
    leaves,
    workload: layout.component,
    crdBundle: services.crdBundle,
  });

  const unused = ON_REQUEST.filter((component) => !spec.components[component]);
  addLeftoverSweep(
    graph,
    karmada,
    unused.map((component) => layout.component(component).name),
    namespace,
  );

  const admin = addCredentials(graph, {
    name: 'admin-kubeconfig',
    secret: layout.adminSecret,
    needs: [roots, parts.endpoint],
    content: (use) => ({
      kubeconfigs: {
        [KUBECONFIG_KEY]: {
          server: httpsUrl(use(parts.endpoint).external),
          identity: clientIdentity(use(roots), leaves, KARMADA_ADMIN, ['system:masters']),
          names: {
            cluster: 'karmada-apiserver',
            user: 'karmada-admin',
            context: 'karmada-admin@karmada-apiserver',
          },
        },
      },
    }),
  });
  const published = isRemote(karmada) ? addCopyAtHome(graph, admin, namespaceName, services) : admin;
  addRotation(graph, {
    roots,
    algorithm: leaves.algorithm,
    ...rotationOf(resourceSpec.certificates),
    // etcd reads its CAs only when it starts, and one with an emptyDir is never restarted.
    keeps: store.ephemeral ? ['etcd-ca'] : [],
  });

  return (result) => {
    const address = result.outputOf(parts.endpoint)?.external;
    const asTag = (version?: string): string | undefined => version?.replace(/^(?=\d)/, 'v');
    return {
      secretRef: result.outputOf<unknown>(published) && {
        namespace: namespaceName,
        name: layout.adminSecret,
      },
      apiServerService: address && { name: layout.apiService.name },
      url: address && httpsUrl(address),
      ...certificateStatus(graph, result),
      ...backupStatus(result),
      karmadaVersion: asTag(result.outputOf(controllerManager)?.version),
      kubernetesVersion: asTag(result.outputOf(parts.api)?.version),
    };
  };
}

/** The resource's own namespace, which a remote host may lack. It is the user's either way, and never removed. */
function addNamespace(graph: PlaneGraph, karmada: Karmada): Part {
  const ref = { apiVersion: 'v1', kind: 'Namespace', name: karmada.metadata.namespace ?? '' };
  return graph.add({
    name: 'namespace',
    summary: `Namespace ${ref.name}${isRemote(karmada) ? ', on the remote host' : ''}`,
    async converge({ env }) {
      if (isRemote(karmada)) await env.targets.host.provide(ref);
    },
  });
}

function addCopyAtHome(
  graph: PlaneGraph,
  admin: Part<Credentials>,
  namespace: string,
  services: InstanceServices,
): Part {
  return graph.add({
    name: 'admin-kubeconfig-copy',
    summary: 'the admin kubeconfig, beside the resource',
    needs: [admin],
    converge(context) {
      const credentials = context.use(admin);
      const data = dataOfSecret({ [KUBECONFIG_KEY]: credentials.text(KUBECONFIG_KEY) });
      return services.home().apply(context, {
        apiVersion: 'v1',
        kind: 'Secret',
        metadata: { namespace, name: credentials.secret },
        data,
      });
    },
  });
}

/** Keys that no component of ours mounts, but that add-ons and scripts read from karmada-operator's Secret. */
function upstreamEntries(
  use: Use,
  inputs: { roots: Part<Roots>; etcd?: Part<Credentials>; leaves: LeafPolicy; namespace: string },
): SecretContent {
  const roots = use(inputs.roots);
  const etcd = inputs.etcd && use(inputs.etcd);
  const etcdKeys = ['etcd-ca', 'etcd-server', 'etcd-client'].flatMap((stem) => [
    `${stem}.crt`,
    `${stem}.key`,
  ]);
  const names = [KARMADA_NAMESPACE, inputs.namespace].flatMap((space) => [
    `*.${space}.svc`,
    `*.${space}.svc.cluster.local`,
  ]);
  return {
    texts: {
      'front-proxy-ca.key': roots.text('front-proxy-ca.key'),
      ...(etcd && Object.fromEntries(etcdKeys.map((key) => [key, etcd.text(key)]))),
    },
    leaves: {
      karmada: {
        ...clientIdentity(roots, inputs.leaves, KARMADA_ADMIN, ['system:masters']),
        usages: ['server', 'client'],
        names: ['localhost', '127.0.0.1', ...names],
      },
    },
  };
}
