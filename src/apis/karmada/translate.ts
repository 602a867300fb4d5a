import { withRegistry } from '../../artifacts/image-reference.ts';
import { parseQuota } from '../../etcd/quota.ts';
import { type ComponentSpec, componentSpecOf } from '../../parts/settings.ts';
import {
  type KarmadaComponentSpec,
  type KarmadaSpec,
  kubeControllersOf,
} from '../../plane/features/karmada/spec.ts';
import { etcdProgram } from '../../plane/kubernetes/programs.ts';
import { DEFAULT_VERSION } from '../../plane/kubernetes/versions.ts';
import { DEFAULT_LEAF_POLICY, type PlaneSpec } from '../../plane/spec.ts';
import type { EtcdSpec } from '../../plane/stores/etcd.ts';
import type { PodSettings, Storage } from '../../runtime/component.ts';
import { imageProblems } from '../oldest-versions.ts';
import { podFields } from '../schema/components.ts';
import { lifetimeOf } from '../schema/day-two.ts';
import { type CommonSettings, DEFAULT_PRIORITY_CLASS } from './component-schema.ts';
import type { Karmada, KarmadaResourceSpec } from './karmada-schema.ts';

// From karmada-operator's API to a plane's terms.

const DAY_MS = 24 * 3600_000;
const UPSTREAM_ETCD = { repository: 'registry.k8s.io/etcd', tag: '3.6.6-0' };

/** `v1.35.2` gives `1.35.2`, and `latest` nothing. */
export function versionIn(tag: string | undefined): string | undefined {
  return /^v?(\d+\.\d+\.\d+(-(alpha|beta|rc)\.\d+)?)/.exec(tag ?? '')?.[1];
}

function componentOf(settings: CommonSettings = {}, more: PodSettings = {}): ComponentSpec {
  const { podDisruptionBudgetConfig, priorityClassName, resources } = settings;
  return {
    ...componentSpecOf(settings),
    pod: {
      ...Object.fromEntries(Object.entries(settings).filter(([field]) => field in podFields)),
      // Go clients write an unset one as `{}`.
      resources: resources && Object.keys(resources).length > 0 ? resources : undefined,
      imagePullPolicy: settings.imagePullPolicy || undefined,
      disruptionBudget: podDisruptionBudgetConfig,
      priorityClassName: priorityClassName === DEFAULT_PRIORITY_CLASS ? undefined : priorityClassName,
      ...more,
      defaults: { priorityClassName: DEFAULT_PRIORITY_CLASS, ...more.defaults },
    },
  };
}

function sidecarOf(sidecar: Record<string, unknown>, registry: string | undefined): Record<string, unknown> {
  const { image, securityContext } = sidecar as { image?: unknown; securityContext?: { runAsUser?: number } };
  return {
    ...sidecar,
    ...(typeof image === 'string' && { image: withRegistry(image, registry) }),
    // Our pods say `runAsNonRoot`, which karmada-operator's do not.
    ...(securityContext?.runAsUser === 0 && { securityContext: { runAsNonRoot: false, ...securityContext } }),
  };
}

export function kubernetesSpecOf(
  { components, privateRegistry, customCertificate, certificates }: KarmadaResourceSpec,
  current = DEFAULT_VERSION,
): Pick<
  PlaneSpec,
  | 'version'
  | 'revertsPatches'
  | 'leaves'
  | 'certSANs'
  | 'serviceRange'
  | 'exposure'
  | 'apiServer'
  | 'controllerManager'
  | 'controllers'
> {
  const { karmadaAPIServer: api = {}, kubeControllerManager: manager = {} } = components ?? {};
  const version = versionIn(api.imageTag);
  /** Undefined where the version alone says it all, as it does for a process. */
  const imageOf = (program: string, { imageRepository, imageTag }: CommonSettings): string | undefined => {
    const [stockRepository, stockTag] = [`registry.k8s.io/${program}`, `v${version ?? current}`];
    const image = withRegistry(
      `${imageRepository || stockRepository}:${imageTag || stockTag}`,
      privateRegistry?.registry,
    );
    return image === `${stockRepository}:${stockTag}` ? undefined : image;
  };
  const apiServer = componentOf(api, {
    image: imageOf('kube-apiserver', api),
    sidecars: api.sidecarContainers?.map((sidecar) => sidecarOf(sidecar, privateRegistry?.registry)),
    volumes: api.extraVolumes,
    volumeMounts: api.extraVolumeMounts,
  });
  const days = customCertificate?.leafCertValidityDays;
  return {
    version,
    revertsPatches: true,
    leaves: {
      ...DEFAULT_LEAF_POLICY,
      ...(days && { lifetimeMs: days * DAY_MS }),
      ...lifetimeOf(certificates),
    },
    certSANs: api.certSANs,
    serviceRange: api.serviceSubnet || undefined,
    exposure: {
      type: api.serviceType ?? 'ClusterIP',
      annotations: api.serviceAnnotations,
      loadBalancerClass: api.loadBalancerClass,
    },
    apiServer,
    controllerManager: componentOf(manager, { image: imageOf('kube-controller-manager', manager) }),
    controllers: kubeControllersOf(manager.controllers),
  };
}

export function etcdSpecOf({ components, privateRegistry }: KarmadaResourceSpec): EtcdSpec {
  const local = components?.etcd?.local ?? {};
  const { imageRepository, imageTag, volumeData: { emptyDir, hostPath, volumeClaim } = {} } = local;
  const named =
    imageRepository || imageTag
      ? `${imageRepository || UPSTREAM_ETCD.repository}:${imageTag || UPSTREAM_ETCD.tag}`
      : undefined;
  const image = privateRegistry
    ? withRegistry(named ?? etcdProgram().image, privateRegistry.registry)
    : named;
  const { namespace: _, ...metadata } = volumeClaim?.metadata ?? {};
  const volume: Storage['volume'] =
    (emptyDir && { emptyDir }) ??
    (hostPath && { hostPath }) ??
    (volumeClaim && { claim: volumeClaim.spec, metadata });
  return {
    ...componentOf(local, { image }),
    quota: local.quota === undefined ? undefined : parseQuota(local.quota),
    volume,
    serverNames: local.serverCertSANs,
    peerNames: local.peerCertSANs,
  };
}

const PROGRAMS = {
  karmadaAPIServer: 'kube-apiserver',
  karmadaControllerManager: 'karmada-controller-manager',
  karmadaAggregatedAPIServer: 'karmada-aggregated-apiserver',
  karmadaScheduler: 'karmada-scheduler',
  karmadaWebhook: 'karmada-webhook',
  karmadaMetricsAdapter: 'karmada-metrics-adapter',
  karmadaDescheduler: 'karmada-descheduler',
  karmadaSearch: 'karmada-search',
};

/** These are refused in a new instance and in an edit. One that has them already runs on as it can. */
export function outdatedImages({ spec }: Karmada): string[] {
  return Object.entries(PROGRAMS).flatMap(([field, program]) => {
    const { imageRepository, imageTag = '' } = spec?.components?.[field as keyof typeof PROGRAMS] ?? {};
    return imageProblems(`spec.components.${field}.imageTag`, `${imageRepository || program}:${imageTag}`);
  });
}

export function karmadaSpecOf({
  components,
  featureGates,
  privateRegistry,
  failover,
  estimators,
}: KarmadaResourceSpec): KarmadaSpec {
  const {
    karmadaControllerManager: manager,
    karmadaAggregatedAPIServer: aggregated,
    karmadaScheduler,
    karmadaWebhook,
  } = components ?? {};
  const { karmadaMetricsAdapter, karmadaDescheduler, karmadaSearch } = components ?? {};
  const own = (settings: CommonSettings = {}, more?: PodSettings): KarmadaComponentSpec => ({
    ...componentOf(settings, more),
    imageRepository: settings.imageRepository || undefined,
    imageTag: settings.imageTag || undefined,
  });
  const gated = (settings: CommonSettings = {}): KarmadaComponentSpec => ({
    ...own(settings),
    featureGates: { ...featureGates, ...settings.featureGates },
  });
  const controllers = manager?.controllers?.length
    ? { controllers: manager.controllers.join(',') }
    : undefined;
  return {
    version: [manager, aggregated, karmadaScheduler, karmadaWebhook]
      .map((settings) => versionIn(settings?.imageTag))
      .find(Boolean),
    registry: privateRegistry?.registry,
    failover,
    estimators,
    components: {
      'aggregated-apiserver': { ...gated(aggregated), certSANs: aggregated?.certSANs },
      'controller-manager': { ...gated(manager), extraArgs: { ...controllers, ...manager?.extraArgs } },
      scheduler: gated(karmadaScheduler),
      webhook: gated(karmadaWebhook),
      'metrics-adapter': own(karmadaMetricsAdapter, {
        defaults: karmadaMetricsAdapter?.replicas === undefined ? { replicas: 2 } : {},
      }),
      descheduler: karmadaDescheduler && gated(karmadaDescheduler),
      search: karmadaSearch && own(karmadaSearch),
    },
  };
}
