import { messageOf } from '../../base/errors.ts';
import { asText, Fact, factsOf } from '../../engine/facts.ts';
import { AGENT_GATES, type Gates, HUB_GATES, withDefaults } from '../../plane/features/ocm/feature-gates.ts';
import {
  DEFAULT_HUB_NAMESPACE,
  type HubSpec,
  WEBHOOKS,
  type WebhookSettings,
} from '../../plane/features/ocm/hub-spec.ts';
import { BOOTSTRAP_SECRET, DEFAULT_AGENT_NAMESPACE } from '../../plane/features/ocm/kinds.ts';
import { type Images, isTooOld, type OcmProgram, ocmProgram } from '../../plane/features/ocm/programs.ts';
import { listFlag } from '../../plane/features/ocm/serving.ts';
import type { PodSettings } from '../../runtime/component.ts';
import type { KlusterletSpec } from './agents/klusterlet-spec.ts';
import type { ClusterManager } from './cluster-manager-schema.ts';
import type { CommonSpec, FeatureGate } from './fields.ts';
import type { Klusterlet } from './klusterlet-schema.ts';
import { KLUSTERLET, kubeconfigOf } from './names.ts';

// From upstream's fields to the blueprints' specs.

export type OcmResource = ClusterManager | Klusterlet;

export function isKlusterlet(resource: OcmResource): resource is Klusterlet {
  return resource.kind === KLUSTERLET.kind;
}

/** The namespace of its programs, in the host. */
export function homeOf(resource: OcmResource): string {
  if (kubeconfigOf(resource)) return resource.metadata.name;
  return isKlusterlet(resource)
    ? (resource.spec?.namespace ?? DEFAULT_AGENT_NAMESPACE)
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

function askedGates(resource: OcmResource): Gates {
  return Object.fromEntries(
    gateLists(resource).flatMap(([, asked, known]) =>
      asked
        .filter(({ feature }) => Object.hasOwn(known, feature))
        .map(({ feature, mode }) => [feature, mode === 'Enable']),
    ),
  );
}

const IMAGE_FIELDS: Record<OcmProgram, string> = {
  registration: 'registrationImagePullSpec',
  work: 'workImagePullSpec',
  placement: 'placementImagePullSpec',
  addon: 'addOnManagerImagePullSpec',
  'registration-operator': 'imagePullSpec',
};

function imagesOf({ spec = {} }: OcmResource): Images {
  return Object.fromEntries(
    Object.entries(IMAGE_FIELDS).map(([program, field]) => [
      program,
      (spec as Record<string, unknown>)[field],
    ]),
  );
}

/** The schema refuses these, but not in a resource that upstream's operator stored. */
function unservedDrivers(resource: OcmResource): string[] {
  const asked = isKlusterlet(resource)
    ? {
        'registrationConfiguration.registrationDriver': [
          resource.spec?.registrationConfiguration?.registrationDriver?.authType,
        ],
      }
    : {
        'registrationConfiguration.registrationDrivers':
          resource.spec?.registrationConfiguration?.registrationDrivers?.map(({ authType }) => authType),
        'workConfiguration.workDriver': [resource.spec?.workConfiguration?.workDriver],
      };
  return Object.entries(asked).flatMap(([field, drivers = []]) =>
    drivers.flatMap((driver) =>
      driver && driver !== 'csr' && driver !== 'kube'
        ? [`spec.${field}: the ${driver} driver is not served; remove it`]
        : [],
    ),
  );
}

/** What CEL cannot check. */
export function problemsOf(resource: OcmResource): string[] {
  const problems = (Object.entries(IMAGE_FIELDS) as [OcmProgram, string][]).flatMap(([name, field]) => {
    try {
      const program = ocmProgram(name, imagesOf(resource));
      return isTooOld(program)
        ? [`spec.${field}: OCM v${program.version} is not served; use v1.3.0 or later`]
        : [];
    } catch (error) {
      return [`spec.${field}: ${messageOf(error)}`];
    }
  });
  const hub = isKlusterlet(resource) || problems.length > 0 ? undefined : hubSpecOf(resource);
  if (hub?.autoApproveUsers?.length && !hub.gates.ManagedClusterAutoApproval) {
    problems.push(
      'spec.registrationConfiguration.featureGates: nobody is approved unasked without ManagedClusterAutoApproval; enable it, or remove the users',
    );
  }
  return [...problems, ...unservedDrivers(resource)];
}

function podOf({ nodePlacement, resourceRequirement }: CommonSpec): PodSettings {
  const { nodeSelector = {}, tolerations = [] } = nodePlacement ?? {};
  return {
    nodeSelector: Object.keys(nodeSelector).length > 0 ? nodeSelector : undefined,
    tolerations: tolerations.length > 0 ? tolerations : undefined,
    resources: resourceRequirement?.type === 'BestEffort' ? {} : resourceRequirement?.resourceRequirements,
  };
}

export function hubSpecOf(manager: ClusterManager): HubSpec {
  const { spec = {} } = manager;
  const { hosted, detached = hosted, default: attached } = spec.deployOption ?? {};
  const { autoApproveUsers = [], registrationDrivers = [] } = spec.registrationConfiguration ?? {};
  const webhooks = WEBHOOKS.map((webhook): [string, WebhookSettings] => {
    const field = `${webhook}WebhookConfiguration` as const;
    const {
      address,
      port,
      bindConfiguration = attached?.[field]?.bindConfiguration,
    } = detached?.[field] ?? {};
    return [webhook, { address, port, bind: bindConfiguration }];
  });
  return {
    name: manager.metadata.name,
    hubNamespace: homeOf(manager),
    images: imagesOf(manager),
    gates: withDefaults(HUB_GATES, askedGates(manager)),
    autoApproveUsers: [
      ...autoApproveUsers,
      ...registrationDrivers.flatMap(({ csr }) => csr?.autoApprovedIdentities ?? []),
    ],
    webhooks: Object.fromEntries(webhooks),
    pod: podOf(spec),
  };
}

/** Go clients write 0 for a number that is not set. */
const given = (value: number | undefined): string | undefined => (value ? String(value) : undefined);

function annotationsFlag(annotations: Record<string, string> = {}): string | undefined {
  const pairs = Object.entries(annotations).map((pair) => pair.join('='));
  // The agent reads the flag as CSV only if it holds more than one equals sign.
  return pairs.join('').split('=').length === 2 ? pairs[0] : listFlag(pairs);
}

export function klusterletSpecOf(klusterlet: Klusterlet): KlusterletSpec {
  const { spec = {}, metadata } = klusterlet;
  const {
    registrationConfiguration: registration = {},
    workConfiguration: work = {},
    hubApiServerHostAlias: alias,
  } = spec;
  const { addOnKubeClientRegistrationDriver: addOns, clusterClaimConfiguration: claims } = registration;
  const hubs = registration.bootstrapKubeConfigs?.localSecretsConfig;
  const singleton = spec.deployOption?.mode?.startsWith('Singleton') ?? false;
  const agentId = metadata.uid ?? 'unknown';
  // One process has one client for both jobs.
  const rate = (field: 'kubeAPIQPS' | 'kubeAPIBurst', own: number | undefined): string | undefined =>
    given(singleton ? Math.max(registration[field] ?? 0, work[field] ?? 0) : own);
  return {
    name: metadata.name,
    agentId,
    clusterName: spec.clusterName ?? INHERITED_NAME.get(factsOf(klusterlet)) ?? agentId,
    home: homeOf(klusterlet),
    managedNamespace: spec.namespace ?? DEFAULT_AGENT_NAMESPACE,
    singleton,
    bootstrapSecrets: hubs?.kubeConfigSecrets.map(({ name }) => name) ?? [BOOTSTRAP_SECRET],
    images: imagesOf(klusterlet),
    gates: withDefaults(AGENT_GATES, { ...askedGates(klusterlet), MultipleHubs: hubs !== undefined }),
    flags: {
      registration: {
        'spoke-external-server-urls': { each: spec.externalServerURLs?.map(({ url }) => url) ?? [] },
        'client-cert-expiration-seconds': given(registration.clientCertExpirationSeconds),
        'cluster-annotations': annotationsFlag(registration.clusterAnnotations),
        'hub-connection-timeout-seconds': given(hubs?.hubConnectionTimeoutSeconds),
        'max-custom-cluster-claims': claims?.maxCustomClusterClaims?.toString(),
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
        'status-sync-interval': work.statusSyncInterval,
      },
    },
    pod: {
      ...podOf(spec),
      priorityClassName: spec.priorityClassName || undefined,
      hostAliases: alias && [{ ip: alias.ip, hostnames: [alias.hostname] }],
    },
  };
}

/** The name that upstream's agent made up for a Klusterlet that gives none. */
export const INHERITED_NAME = new Fact('ocm.clusterName', asText);
