import type { ComponentSpec } from '../../../parts/settings.ts';
import type { PodSettings } from '../../../runtime/component.ts';
import type { Gates } from './feature-gates.ts';
import { type Images, type OcmProgram, ocmProgram } from './programs.ts';

export const DEFAULT_HUB_NAMESPACE = 'open-cluster-management-hub';

export const WEBHOOKS = ['registration', 'work', 'addon'] as const;
export type Webhook = (typeof WEBHOOKS)[number];

export interface WebhookSettings {
  /** Where the hub's API server reaches it, if not at its Service. */
  address?: string;
  /** At that address, or else of its Service. */
  port?: number;
  bind?: { port?: number; healthProbePort?: number; metricsPort?: number; hostNetwork?: boolean };
}

export interface HubSpec {
  /** What the names of its workloads and roles start with. */
  name: string;
  /** In the hub, for its components' accounts. */
  hubNamespace: string;
  images?: Images;
  /** All of them, with their defaults filled in. */
  gates: Gates;
  autoApproveUsers?: string[];
  webhooks?: Partial<Record<Webhook, WebhookSettings>>;
  /** For a component that has no settings of its own. */
  pod?: PodSettings;
  components?: Partial<Record<HubComponent, ComponentSpec>>;
}

export const CONTROLLERS = {
  'registration-controller': { program: 'registration', subcommand: 'controller' },
  'placement-controller': { program: 'placement', subcommand: 'controller' },
  'addon-manager-controller': { program: 'addon', subcommand: 'manager' },
  'work-controller': { program: 'work', subcommand: 'manager' },
} satisfies Record<string, { program: OcmProgram; subcommand: string }>;

export type HubController = keyof typeof CONTROLLERS;
export type HubComponent = HubController | `${Webhook}-webhook`;

export function controllersOf({ gates }: Pick<HubSpec, 'gates'>): HubController[] {
  const runsWork = gates.ManifestWorkReplicaSet || gates.CleanUpCompletedManifestWork;
  return [
    'registration-controller',
    'placement-controller',
    ...(gates.AddonManagement ? (['addon-manager-controller'] as const) : []),
    ...(runsWork ? (['work-controller'] as const) : []),
  ];
}

export function componentsOf(spec: Pick<HubSpec, 'gates'>): HubComponent[] {
  return [...controllersOf(spec), ...WEBHOOKS.map((webhook) => `${webhook}-webhook` as const)];
}

export function accountOf(component: HubComponent): string {
  return `${component}-sa`;
}

export function hubImages(images?: Images): string[] {
  return Object.values(CONTROLLERS).map(({ program }) => ocmProgram(program, images).image);
}
