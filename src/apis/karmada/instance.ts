import { factsOf } from '../../engine/facts.ts';
import type { Part, Use } from '../../engine/graph.ts';
import type { StatusFields } from '../../engine/handler.ts';
import type { ObjectTarget } from '../../engine/targets/target.ts';
import { dataOfSecret } from '../../kube/secrets.ts';
import type { Credentials, SecretContent } from '../../parts/credentials.ts';
import type { PlaneGraph } from '../../parts/environment.ts';
import type { Roots } from '../../parts/roots.ts';
import { addPlane, imagesOf } from '../../plane/assemble.ts';
import { KUBERNETES_VERSION } from '../../plane/facts.ts';
import type { Feature } from '../../plane/feature.ts';
import { karmadaFeature } from '../../plane/features/karmada/feature.ts';
import {
  KARMADA_ADMIN,
  KARMADA_NAMESPACE,
  type KarmadaDefinition,
  KUBECONFIG_KEY,
  ON_REQUEST,
} from '../../plane/features/karmada/spec.ts';
import { clientIdentity } from '../../plane/kubernetes/certificates.ts';
import type { BackupServices } from '../../plane/operations/backups/spec.ts';
import { type Preparation, preparationOf } from '../../plane/prepared/prepared-store.ts';
import type { LeafPolicy, PlaneSpec } from '../../plane/spec.ts';
import { HOST_DOMAIN } from '../../runtime/facts.ts';
import { sourcesIn } from '../schema/component-checks.ts';
import { rotationOf } from '../schema/day-two.ts';
import { whyNotBackedUp } from './backups.ts';
import { honoured, namingIgnored } from './honoured.ts';
import { componentsOfKarmada, type Karmada } from './karmada-schema.ts';
import { karmadaLayout } from './layout.ts';
import { KARMADA } from './names.ts';
import {
  addLeftoverSweep,
  addTakeoverEnd,
  addUpstreamLeaf,
  inheritedRoots,
  TAKING_OVER,
  usersSecretRef,
} from './takeover.ts';
import { etcdSpecOf, karmadaSpecOf, kubernetesSpecOf, outdatedImages } from './translate.ts';
import { withUpstreamFiles } from './upstream-files.ts';
import { UPSTREAM_PODS, withUpstreamPods } from './upstream-pods.ts';

/** What only a running operator has. A dry run never calls these. */
export interface InstanceServices {
  crdBundle: KarmadaDefinition['crdBundle'];
  /** The cluster that holds the resource. */
  home: () => ObjectTarget;
  backups?: BackupServices;
  cache?: Preparation['cache'];
  rotationHolds?: PlaneSpec['rotation']['clients'];
}

function needsHost(): never {
  throw new Error('This part cannot be converged without a host.');
}

const NO_HOST: InstanceServices = { home: needsHost, crdBundle: needsHost };

export function isRemote({ spec }: Karmada): boolean {
  return Boolean(spec?.hostCluster?.secretRef?.name);
}

function planeSpecOf(karmada: Karmada, services: InstanceServices): PlaneSpec {
  const { name, namespace = '' } = karmada.metadata;
  const facts = factsOf(karmada);
  const { spec: usable, unsupported } = honoured(karmada);
  const spec = withUpstreamFiles({ ...karmada, spec: usable });
  const asked = {
    kubernetes: kubernetesSpecOf(spec, KUBERNETES_VERSION.get(facts)),
    karmada: karmadaSpecOf(spec),
  };
  const programs = UPSTREAM_PODS.get(facts) ? withUpstreamPods(asked) : asked;
  const layout = karmadaLayout(name);
  const external = spec.components?.etcd?.external;
  const hub = {
    ...programs.karmada,
    workload: layout.component,
    crdBundle: services.crdBundle,
    takingOver: TAKING_OVER.get(facts),
  };
  return {
    ...programs.kubernetes,
    layout,
    writesPlainSecrets: hub.takingOver,
    addNamespace: (graph) => addNamespace(graph, karmada),
    seed: (context) => inheritedRoots(context, karmada),
    rotation: { ...rotationOf(spec.certificates), clients: services.rotationHolds },
    sleep: spec.sleep,
    restart: spec.restart,
    sources: sourcesIn(componentsOfKarmada(spec)),
    usersNamespace: namespace,
    preparation: preparationOf(facts, { cache: services.cache, namespace }),
    store: external
      ? { kind: 'external', servers: external.endpoints, source: usersSecretRef(karmada, external.secretRef) }
      : { kind: 'own', spec: etcdSpecOf(spec), keepsAuthorityKey: true },
    backups: {
      resource: karmada,
      type: 'karmada',
      services: whyNotBackedUp(spec) ? undefined : services.backups,
    },
    features: [
      karmadaFeature(hub),
      asUpstreamHasIt(karmada, hub, services, HOST_DOMAIN.get(facts)),
      namingIgnored(karmada, [...unsupported, ...outdatedImages(karmada).map((problem) => `${problem}.`)]),
    ],
  };
}

/** With no resource, all that an instance may need. */
export function imagesOfKarmada(karmada?: Karmada): string[] {
  const spec = { components: { etcd: {}, karmadaDescheduler: {}, karmadaSearch: {} } };
  return imagesOf(planeSpecOf(karmada ?? { ...KARMADA, metadata: { name: '' }, spec }, NO_HOST));
}

/** The parts of a Karmada resource. */
export function addInstance(graph: PlaneGraph, karmada: Karmada, services = NO_HOST): StatusFields {
  const spec = planeSpecOf(karmada, services);
  const plane = addPlane(graph, spec);
  const asTag = (version?: string): string | undefined => version?.replace(/^(?=\d)/, 'v');
  return (result) => {
    const { common, service, hasKubeconfig, versions } = plane.status(result);
    const isPublished = isRemote(karmada) ? result.outputOf({ name: COPY_PART }) : hasKubeconfig;
    return {
      ...common,
      secretRef: isPublished
        ? { namespace: karmada.metadata.namespace, name: spec.layout.admin.secret }
        : undefined,
      apiServerService: service && { name: service },
      karmadaVersion: asTag(versions.karmada),
      kubernetesVersion: asTag(versions.kubernetes),
    };
  };
}

/** What karmada-operator's users and scripts find in an instance, besides Karmada itself. */
function asUpstreamHasIt(
  karmada: Karmada,
  hub: KarmadaDefinition,
  services: InstanceServices,
  domain: string | undefined,
): Feature {
  const { namespace = '' } = karmada.metadata;
  return {
    prepare(graph, { roots, store, spec, namespace: place }) {
      const etcd = spec.store.kind === 'own' ? store.credentials : undefined;
      const theirs = hub.takingOver && addUpstreamLeaf(graph, spec.layout.secrets.certificates, place);
      return {
        needs: [etcd ?? [], theirs ?? []].flat(),
        certificates(use) {
          const ours = upstreamEntries(use, { roots, etcd, leaves: spec.leaves, namespace, domain });
          const kept = theirs && use(theirs);
          return kept?.['karmada.key'] ? { texts: { ...ours.texts, ...kept } } : ours;
        },
      };
    },
    install(graph, plane) {
      const unused = ON_REQUEST.filter((component) => !hub.components[component]);
      addLeftoverSweep(
        graph,
        karmada,
        unused.map((component) => hub.workload(component).name),
        plane.namespace,
      );
      if (hub.takingOver) addTakeoverEnd(graph);
      if (isRemote(karmada)) addCopyAtHome(graph, plane.adminKubeconfig, namespace, services);
    },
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

const COPY_PART = 'admin-kubeconfig-copy';

function addCopyAtHome(
  graph: PlaneGraph,
  admin: Part<Credentials>,
  namespace: string,
  services: InstanceServices,
): Part {
  return graph.add({
    name: COPY_PART,
    summary: "the admin kubeconfig, in the Karmada object's namespace",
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
  inputs: {
    roots: Part<Roots>;
    etcd?: Part<Credentials>;
    leaves: LeafPolicy;
    namespace: string;
    domain?: string;
  },
): SecretContent {
  const roots = use(inputs.roots);
  const etcd = inputs.etcd && use(inputs.etcd);
  const etcdKeys = ['etcd-ca', 'etcd-server', 'etcd-client'].flatMap((stem) => [
    `${stem}.crt`,
    `${stem}.key`,
  ]);
  const names = [KARMADA_NAMESPACE, inputs.namespace].flatMap((space) => [
    `*.${space}.svc`,
    `*.${space}.svc.${inputs.domain ?? 'cluster.local'}`,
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
