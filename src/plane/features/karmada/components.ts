import { httpsUrl } from '../../../base/address.ts';
import type { Part, Use } from '../../../engine/graph.ts';
import { addComponent, addService } from '../../../parts/components.ts';
import { addCredentials, type Credentials, type SecretContent } from '../../../parts/credentials.ts';
import type { PlaneGraph } from '../../../parts/environment.ts';
import type { Component, Flags } from '../../../runtime/component.ts';
import type { Endpoint, Running } from '../../../runtime/contract.ts';
import type { Plane } from '../../feature.ts';
import { clientIdentity } from '../../kubernetes/certificates.ts';
import type { LeafPolicy } from '../../spec.ts';
import {
  type KarmadaComponent,
  type KarmadaDefinition,
  karmadaProgram,
  type KarmadaSpec,
  KUBECONFIG_KEY,
  userOf,
} from './spec.ts';

/** What every step of the blueprint works with. */
export interface Hub extends Omit<Plane, 'spec'>, Pick<KarmadaDefinition, 'workload' | 'crdBundle'> {
  leaves: LeafPolicy;
  graph: PlaneGraph;
  spec: KarmadaSpec;
  karmadaVersion: Part<string>;
  /** What must be ready before a component's kubeconfig is written. */
  beforeConfigs: Part[];
  /** Its aggregated servers may run with the liveness probe of release 0.1.0, which cannot change without a restart. */
  keepsFirstProbe: boolean;
}

export function httpsPortOf({ spec }: Hub, component: KarmadaComponent): number {
  return spec.components[component]?.ports?.https ?? 8443;
}

export function replicasOf({ spec }: Hub, component: KarmadaComponent): number {
  return spec.components[component]?.replicas ?? 1;
}

export function addHttpsService(hub: Hub, component: KarmadaComponent): Part<Endpoint> {
  const workload = hub.workload(component);
  return addService(hub.graph, `${component}-address`, [hub.namespace], {
    name: workload.name,
    component: {
      ...workload,
      ports: { https: httpsPortOf(hub, component) },
      replicas: replicasOf(hub, component),
    },
    ports: [{ name: 'https', port: 443, target: 'https' }],
  });
}

/** The component's own identity in the hub, and any other leaves that only it uses. */
export function addConfig(
  hub: Hub,
  component: KarmadaComponent,
  more: { needs?: Part[]; leaves?: (use: Use) => SecretContent['leaves'] } = {},
): Part<Credentials> {
  const { roots, endpoint } = hub;
  return addCredentials(hub.graph, {
    name: `karmada-${component}-config`,
    secret: `${hub.workload(component).name}-config`,
    needs: [roots, endpoint, ...hub.beforeConfigs, ...(more.needs ?? [])],
    // Signing is done on one thread, and the store and the API server should not wait behind this.
    overlaps: hub.store.overlaps,
    content: (use) => ({
      leaves: more.leaves?.(use),
      kubeconfigs: {
        [KUBECONFIG_KEY]: {
          server: httpsUrl(use(endpoint).internal),
          identity: clientIdentity(use(roots), hub.leaves, userOf(component)),
          names: { cluster: 'karmada-apiserver', user: component, context: `${component}@karmada-apiserver` },
        },
      },
    }),
  });
}

export interface ProgramDefinition extends Pick<
  Component,
  'ports' | 'probe' | 'exclusive' | 'stopGraceSeconds'
> {
  config: Part<Credentials>;
  needs: Part[];
  overlaps?: Part[];
  flags(use: Use): Flags;
}

export function addProgram(
  hub: Hub,
  component: KarmadaComponent,
  definition: ProgramDefinition,
): Part<Running> {
  const { config, ports, probe, exclusive, stopGraceSeconds } = definition;
  const spec = hub.spec.components[component];
  return addComponent(hub.graph, {
    name: `karmada-${component}`,
    summary: `karmada-${component}`,
    needs: [hub.karmadaVersion, config, ...definition.needs],
    overlaps: definition.overlaps,
    settings: spec,
    inputs: hub.inputs,
    component: ({ use }) => ({
      ...hub.workload(component),
      program: karmadaProgram(component, hub.spec, use(hub.karmadaVersion)),
      flags: { kubeconfig: use(config).file(KUBECONFIG_KEY), ...definition.flags(use) },
      ports,
      probe,
      exclusive,
      stopGraceSeconds,
      replicas: replicasOf(hub, component),
      pod: spec?.pod,
    }),
  });
}
