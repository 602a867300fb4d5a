import { asFlag, Fact } from '../../engine/facts.ts';
import type { ComponentSpec } from '../../parts/settings.ts';
import type {
  KarmadaComponent,
  KarmadaComponentSpec,
  KarmadaSpec,
} from '../../plane/features/karmada/spec.ts';
import type { PlaneSpec } from '../../plane/spec.ts';

// What karmada-operator's users select and scrape, where a hub of our own kind has it otherwise.

/** Set when an instance on pods is made or taken over. One from an earlier release lacks it, and keeps its pods. */
export const UPSTREAM_PODS = new Fact('karmada.upstreamPods', asFlag);

const onMasters = { tolerations: [{ key: 'node-role.kubernetes.io/master', operator: 'Exists' }] };
const controller = { alwaysElects: true, pod: onMasters };
const server = { ports: { https: 443 } };

const DEFAULTS: Record<KarmadaComponent, KarmadaComponentSpec> = {
  'aggregated-apiserver': server,
  'metrics-adapter': { ...server, pod: onMasters },
  search: server,
  'controller-manager': controller,
  scheduler: controller,
  descheduler: controller,
  webhook: { ports: { health: 8000 }, pod: onMasters },
};

function over<Spec extends ComponentSpec>(defaults: Spec, own: Spec | undefined): Spec {
  const tolerations = own?.pod?.tolerations?.length ? own.pod.tolerations : defaults.pod?.tolerations;
  return { ...defaults, ...own, pod: { ...defaults.pod, ...own?.pod, tolerations } };
}

export function withUpstreamPods<Kubernetes extends Pick<PlaneSpec, 'apiServer' | 'controllerManager'>>({
  kubernetes,
  karmada,
}: {
  kubernetes: Kubernetes;
  karmada: KarmadaSpec;
}): { kubernetes: Kubernetes; karmada: KarmadaSpec } {
  const components = Object.entries(karmada.components).map(
    ([name, own]) => [name, own && over(DEFAULTS[name as KarmadaComponent], own)] as const,
  );
  return {
    kubernetes: {
      ...kubernetes,
      apiServer: over<ComponentSpec>({ pod: { portNames: { https: 'http' } } }, kubernetes.apiServer),
      controllerManager: over<ComponentSpec>({ alwaysElects: true }, kubernetes.controllerManager),
    },
    karmada: { ...karmada, components: Object.fromEntries(components) },
  };
}
