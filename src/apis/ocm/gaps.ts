import { messageOf } from '../../base/errors.ts';
import { WEBHOOKS } from '../../plane/features/ocm/hub-spec.ts';
import { DEFAULT_AGENT_NAMESPACE } from '../../plane/features/ocm/kinds.ts';
import { isTooOld, type OcmProgram, ocmProgram } from '../../plane/features/ocm/programs.ts';
import type { ClusterManager } from './cluster-manager-schema.ts';
import { conventionsOf } from './conventions.ts';
import type { Klusterlet } from './klusterlet-schema.ts';
import { DETACHED_MODES, kubeconfigOf } from './names.ts';
import {
  askedGates,
  homeOf,
  IMAGE_FIELDS,
  imagesOf,
  isAgentAnnotation,
  isKlusterlet,
  isServerUrl,
  type OcmResource,
  severalHubsOf,
  SHORTEST_CERTIFICATE_SECONDS,
  webhookSettingsOf,
} from './translate.ts';

/** A setting that upstream's CRD accepts, and that we do not honour. */
export interface Gap {
  /**
   * `harmless` does nothing useful with upstream's operator either. `lost` does, so that pods of theirs must not be
   * replaced. With `fatal`, we cannot run the programs at all.
   */
  weight: 'harmless' | 'lost' | 'fatal';
  message: string;
}

/** The reason of the conditions that name gaps. */
export const NOT_SERVED = 'NotServed';

type Check = [applies: unknown, weight: Gap['weight'], field: string, problem: string];

export function gapsOf(resource: OcmResource): Gap[] {
  const checks = [
    ...imageChecks(resource),
    ...(isKlusterlet(resource) ? agentChecks(resource) : hubChecks(resource)),
  ];
  return checks.flatMap(([applies, weight, field, problem]) =>
    applies ? [{ weight, message: `spec.${field}: ${problem}.` }] : [],
  );
}

function imageChecks(resource: OcmResource): Check[] {
  // Upstream's chart names all three images of a Klusterlet, and the mode picks.
  const singleton = resource.spec?.deployOption?.mode?.startsWith('Singleton') ?? false;
  const used = (Object.keys(IMAGE_FIELDS) as OcmProgram[]).filter(
    (name) => (name === 'registration-operator') === singleton,
  );
  return used.map((name): Check => {
    try {
      const program = ocmProgram(name, imagesOf(resource));
      const problem = `OCM v${program.version} is not served; use v1.3.0 or later`;
      return [isTooOld(program), 'fatal', IMAGE_FIELDS[name], problem];
    } catch (error) {
      return [true, 'fatal', IMAGE_FIELDS[name], messageOf(error).replace(/\.$/, '')];
    }
  });
}

function hubChecks(manager: ClusterManager): Check[] {
  const { deployOption, registrationConfiguration, workConfiguration, serverConfiguration } =
    manager.spec ?? {};
  const { registrationDrivers = [], importerConfiguration } = registrationConfiguration ?? {};
  const { workDriver = 'kube' } = workConfiguration ?? {};
  const gates = askedGates(manager);
  const [used, unused] = kubeconfigOf(manager)
    ? (['hosted', 'default'] as const)
    : (['default', 'hosted'] as const);
  return [
    ...registrationDrivers.map(({ authType = 'csr' }): Check => [
      authType !== 'csr',
      'lost',
      'registrationConfiguration.registrationDrivers',
      `the ${authType} driver is not served, so clusters can register only with csr`,
    ]),
    [hasContent(serverConfiguration), 'harmless', 'serverConfiguration', 'the gRPC server is not served'],
    [
      workDriver !== 'kube',
      gates.CloudEventsDrivers ? 'lost' : 'harmless',
      'workConfiguration.workDriver',
      `the ${workDriver} driver is not served, so works are stored in the hub, as with kube`,
    ],
    [
      gates.ClusterImporter,
      'lost',
      'registrationConfiguration.featureGates',
      'ClusterImporter is not served, and stays off',
    ],
    [
      hasContent(importerConfiguration),
      'harmless',
      'registrationConfiguration.importerConfiguration',
      'the cluster importer is not served',
    ],
    [
      hasContent(deployOption?.[unused]),
      'harmless',
      `deployOption.${unused}`,
      `it has no effect in this mode; use ${used}`,
    ],
    ...WEBHOOKS.map((webhook): Check => {
      const { port = 1, bind: { port: own = 1 } = {} } = webhookSettingsOf(manager, webhook);
      const field = `deployOption.${used}.${webhook}WebhookConfiguration`;
      return [Math.min(port, own) < 1, 'fatal', field, 'a webhook needs a port from 1 to 65535'];
    }),
  ];
}

function agentChecks(klusterlet: Klusterlet): Check[] {
  const { spec = {} } = klusterlet;
  const { registrationConfiguration: registration = {}, externalServerURLs = [] } = spec;
  const { authType = 'csr' } = registration.registrationDriver ?? {};
  const { clientCertExpirationSeconds: seconds = 0, bootstrapKubeConfigs } = registration;
  const { mode = '' } = spec.deployOption ?? {};
  const hubs = severalHubsOf(klusterlet, conventionsOf(klusterlet));
  const foreignKeys = Object.keys(registration.clusterAnnotations ?? {}).filter(
    (key) => !isAgentAnnotation(key),
  );
  const home = homeOf(klusterlet);
  return [
    [
      authType !== 'csr',
      'fatal',
      'registrationConfiguration.registrationDriver',
      `the ${authType} driver is not served; use csr`,
    ],
    [
      hubs && hubs.secrets.length < 2,
      'fatal',
      'registrationConfiguration.bootstrapKubeConfigs',
      'with MultipleHubs, the agent needs the type LocalSecrets and two Secrets or more',
    ],
    [
      !hubs && bootstrapKubeConfigs?.localSecretsConfig,
      'harmless',
      'registrationConfiguration.bootstrapKubeConfigs',
      'it has no effect without the type LocalSecrets and the gate MultipleHubs',
    ],
    [
      !['', 'Default', 'Singleton', ...DETACHED_MODES].includes(mode),
      'harmless',
      'deployOption.mode',
      `${JSON.stringify(mode)} is unknown, and is taken for Default`,
    ],
    [
      !kubeconfigOf(klusterlet) && home !== (spec.namespace ?? DEFAULT_AGENT_NAMESPACE),
      'lost',
      'namespace',
      `the agents stay in ${home}, with their certificate; to move them, create the Klusterlet anew`,
    ],
    ...externalServerURLs.flatMap(({ url, caBundle }, index): Check[] => [
      [
        url && !isServerUrl(url),
        'harmless',
        `externalServerURLs[${index}].url`,
        'it is left out, since the agent takes only https',
      ],
      [
        caBundle,
        'harmless',
        `externalServerURLs[${index}].caBundle`,
        "OCM's agent always reports the CA that it uses itself",
      ],
    ]),
    [
      seconds > 0 && seconds < SHORTEST_CERTIFICATE_SECONDS,
      'harmless',
      'registrationConfiguration.clientCertExpirationSeconds',
      `it is left out, since the agent takes no less than ${SHORTEST_CERTIFICATE_SECONDS}`,
    ],
    [
      foreignKeys.length > 0,
      'harmless',
      'registrationConfiguration.clusterAnnotations',
      `the agent passes on only keys that start with agent.open-cluster-management.io, so not ${foreignKeys.join(', ')}`,
    ],
    [
      hasContent(registration.clusterLabels),
      'harmless',
      'registrationConfiguration.clusterLabels',
      "OCM's agent has no flag for it, so label the ManagedCluster on the hub",
    ],
  ];
}

/** Go clients write an empty object for a section that is not set. */
function hasContent(value: unknown): boolean {
  return typeof value === 'object' && value !== null
    ? Object.values(value).some(hasContent)
    : value !== undefined;
}
