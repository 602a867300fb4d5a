import { factsOf } from '../../engine/facts.ts';
import {
  AGENT_GATES,
  type Gates,
  HUB_GATES,
  UNSERVED_GATES,
  withDefaults,
} from '../../plane/features/ocm/feature-gates.ts';
import {
  DEFAULT_HUB_NAMESPACE,
  type HubSpec,
  type Webhook,
  WEBHOOKS,
  type WebhookSettings,
} from '../../plane/features/ocm/hub-spec.ts';
import { BOOTSTRAP_SECRET, DEFAULT_AGENT_NAMESPACE } from '../../plane/features/ocm/kinds.ts';
import type { Images, OcmProgram } from '../../plane/features/ocm/programs.ts';
import { listFlag, type TlsProfile, type UpstreamPods } from '../../plane/features/ocm/serving.ts';
import { INHERITED } from '../../plane/features/ocm/shared-objects.ts';
import type { PodSettings } from '../../runtime/component.ts';
import type { KlusterletSpec } from './agents/klusterlet-spec.ts';
import type { ClusterManager } from './cluster-manager-schema.ts';
import { HOME, INHERITED_NAME } from './facts.ts';
import type { CommonSpec, FeatureGate } from './fields.ts';
import type { Klusterlet } from './klusterlet-schema.ts';
import { KLUSTERLET, kubeconfigOf } from './names.ts';

// From upstream's fields to the blueprints' specs.

export type OcmResource = ClusterManager | Klusterlet;

/** What upstream's operator adds to a spec. Without them, the pods are those of a release that did not follow it. */
export interface Conventions {
  /** For all that is made. */
  labels: Record<string, string>;
  /** Those of them that are the resource's own. */
  syncedLabels: Record<string, string>;
  tls?: TlsProfile;
  /** Unset for processes. */
  pods?: UpstreamPods;
}

export function isKlusterlet(resource: OcmResource): resource is Klusterlet {
  return resource.kind === KLUSTERLET.kind;
}

/** The namespace of its programs, in the host. */
export function homeOf(resource: OcmResource): string {
  if (kubeconfigOf(resource)) return resource.metadata.name;
  return isKlusterlet(resource)
    ? (HOME.get(factsOf(resource)) ?? resource.spec?.namespace ?? DEFAULT_AGENT_NAMESPACE)
    : DEFAULT_HUB_NAMESPACE;
}

/** Each list of gates in the resource, by its field, with the gates that its program knows. */
function gateLists(resource: OcmResource): [field: string, asked: FeatureGate[], known: Gates][] {
  const known = isKlusterlet(resource)
    ? AGENT_GATES
    : {
        registration: HUB_GATES.registration,
        work: HUB_GATES.work,
        addOnManager: HUB_GATES.addon,
        placement: HUB_GATES.placement,
      };
  const spec = (resource.spec ?? {}) as Record<string, { featureGates?: FeatureGate[] } | undefined>;
  return Object.entries<Gates>(known).map(([program, gates]) => {
    const field = `${program}Configuration`;
    return [field, spec[field]?.featureGates ?? [], gates];
  });
}

export function unknownGates(resource: OcmResource): string[] {
  return gateLists(resource).flatMap(([field, asked, known]) =>
    asked
      .filter(({ feature }) => !Object.hasOwn(known, feature))
      .map(({ feature }) => `${feature} in spec.${field}`),
  );
}

export function askedGates(resource: OcmResource): Gates {
  return Object.fromEntries(
    gateLists(resource).flatMap(([, asked, known]) =>
      asked
        .filter(({ feature }) => Object.hasOwn(known, feature))
        .map(({ feature, mode }) => [feature, mode === 'Enable']),
    ),
  );
}

export const IMAGE_FIELDS: Record<OcmProgram, string> = {
  registration: 'registrationImagePullSpec',
  work: 'workImagePullSpec',
  placement: 'placementImagePullSpec',
  addon: 'addOnManagerImagePullSpec',
  'registration-operator': 'imagePullSpec',
};

export function imagesOf({ spec = {} }: OcmResource): Images {
  return Object.fromEntries(
    Object.entries(IMAGE_FIELDS).map(([program, field]) => [
      program,
      (spec as Record<string, unknown>)[field],
    ]),
  );
}

function podOf({ nodePlacement, resourceRequirement }: CommonSpec, conventions?: Conventions): PodSettings {
  const { nodeSelector = {}, tolerations = [] } = nodePlacement ?? {};
  const { type = 'Default', resourceRequirements } = resourceRequirement ?? {};
  const resources = {
    Default: conventions ? undefined : resourceRequirements,
    BestEffort: {},
    ResourceRequirement: resourceRequirements ?? (conventions && {}),
  };
  return {
    nodeSelector: Object.keys(nodeSelector).length > 0 ? nodeSelector : undefined,
    tolerations: tolerations.length > 0 ? tolerations : undefined,
    resources: resources[type],
    labels: conventions?.pods && conventions.labels,
  };
}

export function webhookSettingsOf(manager: ClusterManager, webhook: Webhook): WebhookSettings {
  const { hosted, detached = hosted, default: attached } = manager.spec?.deployOption ?? {};
  const field = `${webhook}WebhookConfiguration` as const;
  if (!kubeconfigOf(manager)) return { bind: attached?.[field]?.bindConfiguration };
  const { address, port, bindConfiguration: bind } = detached?.[field] ?? {};
  return { address, port, bind };
}

export function hubSpecOf(manager: ClusterManager, conventions?: Conventions): HubSpec {
  const { spec = {} } = manager;
  const { autoApproveUsers = [], registrationDrivers = [] } = spec.registrationConfiguration ?? {};
  const identities = registrationDrivers.flatMap(({ csr }) => csr?.autoApprovedIdentities ?? []);
  const off = conventions ? UNSERVED_GATES : ['PlacementDebugServer'];
  return {
    name: manager.metadata.name,
    hubNamespace: homeOf(manager),
    images: imagesOf(manager),
    gates: withDefaults(HUB_GATES, {
      ...askedGates(manager),
      ...Object.fromEntries(off.map((gate) => [gate, false])),
    }),
    // To add them up would approve users that upstream does not.
    autoApproveUsers:
      conventions && identities.length > 0 ? identities : [...autoApproveUsers, ...identities],
    clusterLabels: conventions?.syncedLabels,
    webhooks: Object.fromEntries(WEBHOOKS.map((webhook) => [webhook, webhookSettingsOf(manager, webhook)])),
    tls: conventions?.tls,
    upstreamPods: conventions?.pods,
    pod: podOf(spec, conventions),
  };
}

export const SHORTEST_CERTIFICATE_SECONDS = 3600;

/** The agent exits at any other. */
export const isServerUrl = (url: string): boolean => /^https:\/\/\S+$/.test(url);

export const isAgentAnnotation = (key: string): boolean => key.startsWith('agent.open-cluster-management.io');

/** The Secrets for several hubs, if they are in use. */
export function severalHubsOf(
  klusterlet: Klusterlet,
  conventions?: Conventions,
): { secrets: string[]; timeout?: number } | undefined {
  const { type, localSecretsConfig: hubs } =
    klusterlet.spec?.registrationConfiguration?.bootstrapKubeConfigs ?? {};
  const listed = conventions && type !== 'LocalSecrets' ? undefined : hubs;
  // Without the gate, an agent of upstream's has never used them.
  const implied = listed !== undefined && !INHERITED.get(factsOf(klusterlet));
  const inUse = conventions ? (askedGates(klusterlet).MultipleHubs ?? implied) : listed;
  const secrets = listed?.kubeConfigSecrets.map(({ name }) => name) ?? [];
  return inUse ? { secrets, timeout: listed?.hubConnectionTimeoutSeconds } : undefined;
}

const DEFAULT_RATES = { kubeAPIQPS: 50, kubeAPIBurst: 100 };

/** Go clients write 0 for a number that is not set. */
const given = (value = 0, least = 1): string | undefined => (value >= least ? String(value) : undefined);

function annotationsFlag(annotations: [string, string][]): string | undefined {
  const pairs = annotations.map((pair) => pair.join('='));
  // The agent reads the flag as CSV only if it holds more than one equals sign.
  return pairs.join('').split('=').length === 2 ? pairs[0] : listFlag(pairs);
}

export function klusterletSpecOf(klusterlet: Klusterlet, conventions?: Conventions): KlusterletSpec {
  const { spec = {}, metadata } = klusterlet;
  const {
    registrationConfiguration: registration = {},
    workConfiguration: work = {},
    hubApiServerHostAlias: alias,
  } = spec;
  const { addOnKubeClientRegistrationDriver: addOns, clusterClaimConfiguration: claims } = registration;
  const hubs = severalHubsOf(klusterlet, conventions);
  const singleton = ['Singleton', 'SingletonHosted'].includes(spec.deployOption?.mode ?? '');
  const { labels, pods } = conventions ?? {};
  const agentId = metadata.uid ?? 'unknown';
  // One process has one client for both jobs.
  const rate = (field: 'kubeAPIQPS' | 'kubeAPIBurst', own: number | undefined): string | undefined => {
    // Upstream's CRD fills in the default wherever there is a section.
    const asked = [spec.registrationConfiguration, spec.workConfiguration].map(
      (section) => section?.[field] ?? (section && conventions ? DEFAULT_RATES[field] : 0),
    );
    return given(singleton ? Math.max(...asked) : own);
  };
  return {
    name: metadata.name,
    agentId,
    clusterName: spec.clusterName ?? INHERITED_NAME.get(factsOf(klusterlet)) ?? agentId,
    home: homeOf(klusterlet),
    managedNamespace: kubeconfigOf(klusterlet)
      ? (spec.namespace ?? DEFAULT_AGENT_NAMESPACE)
      : homeOf(klusterlet),
    singleton,
    bootstrapSecrets: hubs?.secrets ?? [BOOTSTRAP_SECRET],
    images: imagesOf(klusterlet),
    gates: withDefaults(AGENT_GATES, { ...askedGates(klusterlet), MultipleHubs: hubs !== undefined }),
    flags: {
      registration: {
        'spoke-external-server-urls': {
          each: spec.externalServerURLs?.map(({ url }) => url).filter(isServerUrl) ?? [],
        },
        'client-cert-expiration-seconds': given(
          registration.clientCertExpirationSeconds,
          SHORTEST_CERTIFICATE_SECONDS,
        ),
        'cluster-annotations': annotationsFlag(
          Object.entries(registration.clusterAnnotations ?? {}).filter(
            ([key]) => !conventions || isAgentAnnotation(key),
          ),
        ),
        'hub-connection-timeout-seconds': given(hubs?.timeout),
        'max-custom-cluster-claims':
          conventions && claims?.maxCustomClusterClaims === 0
            ? undefined
            : claims?.maxCustomClusterClaims?.toString(),
        'reserved-cluster-claim-suffixes': listFlag(claims?.reservedClusterClaimSuffixes),
        'addon-kubeclient-registration-auth': addOns?.authType,
        'addon-token-expiration-seconds': given(addOns?.token?.expirationSeconds),
        'kube-api-qps': rate('kubeAPIQPS', registration.kubeAPIQPS),
        'kube-api-burst': rate('kubeAPIBurst', registration.kubeAPIBurst),
      },
      work: {
        'kube-api-qps': rate('kubeAPIQPS', work.kubeAPIQPS),
        'kube-api-burst': rate('kubeAPIBurst', work.kubeAPIBurst),
        'hub-kube-api-qps': given(work.hubKubeAPIQPS),
        'hub-kube-api-burst': given(work.hubKubeAPIBurst),
        'appliedmanifestwork-eviction-grace-period': work.appliedManifestWorkEvictionGracePeriod,
        'status-sync-interval': work.statusSyncInterval ?? (pods?.replicas === 1 ? '60s' : undefined),
      },
    },
    upstreamPods: pods,
    // On OpenShift, the two annotations keep the agents on the processors that are set aside for management.
    marks: conventions && { labels, annotations: { 'workload.openshift.io/allowed': 'management' } },
    pod: {
      ...podOf(spec, conventions),
      annotations: pods && {
        'target.workload.openshift.io/management': '{"effect": "PreferredDuringScheduling"}',
      },
      priorityClassName: spec.priorityClassName || undefined,
      hostAliases: alias && [{ ip: alias.ip, hostnames: [alias.hostname] }],
    },
  };
}
