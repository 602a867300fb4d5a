import { clusterManager, klusterlet } from './ocm.ts';

// Specs that OCM's own CRDs accept.

const hub = (spec: object) => clusterManager('a', spec);
const agent = (spec: object) => klusterlet('a.b', spec);
const registration = (registrationConfiguration: object) => ({ registrationConfiguration });
const on = (feature: string) => [{ feature, mode: 'Enable' }];

/** With the oddities that its installers write. */
export const WITHOUT_GAPS: any[] = [
  hub({
    ...registration({ autoApproveUsers: ['ann'], registrationDrivers: [{ authType: 'csr' }] }),
    placementConfiguration: { featureGates: on('PlacementDebugServer') },
    resourceRequirement: { type: 'Default', resourceRequirements: { limits: { cpu: '1' } } },
    serverConfiguration: {},
  }),
  agent({
    externalServerURLs: [{ url: '' }],
    imagePullSpec: 'example.test/unused:v0.1.0',
    resourceRequirement: { type: 'ResourceRequirement' },
    nodePlacement: { tolerations: [{ key: 'a', operator: '' }] },
    ...registration({ bootstrapKubeConfigs: {}, registrationDriver: {}, kubeAPIQPS: 0 }),
  }),
];

/** Each with the weight and the field of the one setting that is not honoured. */
export const GAPS: [string, any][] = [
  [
    'lost spec.registrationConfiguration.registrationDrivers',
    hub(registration({ registrationDrivers: [{ authType: 'grpc', grpc: {} }] })),
  ],
  [
    'lost spec.registrationConfiguration.featureGates',
    hub(registration({ featureGates: on('ClusterImporter') })),
  ],
  [
    'lost spec.workConfiguration.workDriver',
    hub({ workConfiguration: { workDriver: 'mqtt', featureGates: on('CloudEventsDrivers') } }),
  ],
  ['harmless spec.workConfiguration.workDriver', hub({ workConfiguration: { workDriver: 'grpc' } })],
  ['harmless spec.serverConfiguration', hub({ serverConfiguration: { imagePullSpec: 'a' } })],
  [
    'harmless spec.deployOption.hosted',
    hub({ deployOption: { hosted: { workWebhookConfiguration: { address: 'a' } } } }),
  ],
  [
    'fatal spec.deployOption.default.workWebhookConfiguration',
    hub({ deployOption: { default: { workWebhookConfiguration: { bindConfiguration: { port: 0 } } } } }),
  ],
  ['fatal spec.workImagePullSpec: OCM v1.1.3', hub({ workImagePullSpec: 'example.test/work:v1.1.3' })],
  [
    'fatal spec.registrationConfiguration.registrationDriver',
    agent(registration({ registrationDriver: { authType: 'awsirsa' } })),
  ],
  [
    'fatal spec.registrationConfiguration.bootstrapKubeConfigs',
    agent(registration({ featureGates: on('MultipleHubs') })),
  ],
  ['harmless spec.deployOption.mode', agent({ deployOption: { mode: 'hosted' } })],
  ['harmless spec.externalServerURLs[0].url', agent({ externalServerURLs: [{ url: 'http://a.test' }] })],
  [
    'harmless spec.externalServerURLs[0].caBundle',
    agent({ externalServerURLs: [{ url: 'https://a.test', caBundle: 'YQ==' }] }),
  ],
  [
    'harmless spec.registrationConfiguration.clientCertExpirationSeconds',
    agent(registration({ clientCertExpirationSeconds: 60 })),
  ],
  [
    'harmless spec.registrationConfiguration.clusterAnnotations',
    agent(registration({ clusterAnnotations: { other: 'a' } })),
  ],
  [
    'harmless spec.registrationConfiguration.clusterLabels',
    agent(registration({ clusterLabels: { a: 'b' } })),
  ],
];
