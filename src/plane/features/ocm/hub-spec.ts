import type { ComponentSpec } from '../../../parts/settings.ts';
import type { Component, PodSettings } from '../../../runtime/component.ts';
import type { Gates } from './feature-gates.ts';
import { type Images, type OcmProgram, ocmProgram } from './programs.ts';
import type { TlsProfile, UpstreamPods } from './serving.ts';

export const DEFAULT_HUB_NAMESPACE = 'open-cluster-management-hub';

export const WEBHOOKS = ['registration', 'work', 'addon'] as const;
export type Webhook = (typeof WEBHOOKS)[number];

export interface WebhookSettings {
  /** Where the hub's API server reaches it, if not at its Service. */
  address?: string;
  /** At that address, or else of its Service. */
  port?: number;
  /** A port of 0 or less is off. */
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
  /** For what the registration controller makes for each cluster. */
  clusterLabels?: Record<string, string>;
  tls?: TlsProfile;
  upstreamPods?: UpstreamPods;
  /** Another operator's programs may still serve the hub. */
  takingOver?: boolean;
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

/** What upstream's operator calls a component's pods and its container. */
function upstreamNamesOf(hub: string, component: HubComponent): { app: string; container: string } {
  const own = `${hub}-${component}`;
  switch (component) {
    case 'registration-controller':
      return { app: `clustermanager-${component}`, container: `hub-${component}` };
    case 'placement-controller':
    case 'addon-manager-controller':
      return { app: `clustermanager-${component}`, container: component };
    case 'registration-webhook':
    case 'work-webhook':
      return { app: own, container: `${hub}-webhook` };
    default:
      return { app: own, container: own };
  }
}

export function namesOf(
  { name: hub, upstreamPods }: HubSpec,
  component: HubComponent,
): Pick<Component, 'name' | 'selector' | 'labels' | 'containerName'> {
  const name = `${hub}-${component}`;
  if (!upstreamPods) return { name, selector: { app: name } };
  const { app, container } = upstreamNamesOf(hub, component);
  return {
    name,
    selector: upstreamPods.selectors?.[name] ?? { app },
    labels: { app: name },
    containerName: container,
  };
}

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
