import { CONTROL_PLANE } from '../apis/control-plane/names.ts';
import type { Resource } from './subject.ts';

// Where a ControlPlane and a Karmada say the same thing in different fields.

const KUBERNETES_COMPONENTS = ['karmadaAPIServer', 'kubeControllerManager'];

export function typeOf({ spec, kind }: Resource): string {
  return spec?.type ?? kind.toLowerCase();
}

export function versionsOf({ status }: Resource): Record<string, string | undefined> {
  const [kubernetes, karmada] = [status?.kubernetesVersion, status?.karmadaVersion].map((tag) =>
    tag?.replace(/^v/, ''),
  );
  return status?.versions ?? { ...(karmada && { karmada }), ...(kubernetes && { kubernetes }) };
}

/** Whether its components are on another cluster than the resource. */
export function runsElsewhere({ spec }: Resource): boolean {
  return Boolean(spec?.hostCluster?.secretRef?.name);
}

/** A merge patch of the spec that asks for this Kubernetes version. */
export function upgradePatch(kind: string, version: string): object {
  if (kind === CONTROL_PLANE.kind) return { version };
  const components = KUBERNETES_COMPONENTS.map((name) => [name, { imageTag: `v${version}` }] as const);
  return { components: Object.fromEntries(components) };
}

/** The fields in which a spec may name a version, and what stands in front of it there. */
export function versionFieldsOf(
  kind: string,
  { components }: { components?: unknown },
): { path: string; product: string; prefix: string }[] {
  if (kind === CONTROL_PLANE.kind) {
    return [
      { path: 'version', product: 'kubernetes', prefix: '' },
      { path: 'karmada.version', product: 'karmada', prefix: 'v' },
    ];
  }
  return Object.keys(components ?? {}).map((name) => ({
    path: `components.${name}.imageTag`,
    product: KUBERNETES_COMPONENTS.includes(name) ? 'kubernetes' : 'karmada',
    prefix: 'v',
  }));
}

/** Whether the settings at this path of a spec are those of the component that this part runs. */
export function isSettingsOf(part: string, path: string[]): boolean {
  const field = path.findLast((key) => key !== 'local')?.toLowerCase() ?? '';
  // `components.scheduler` is kube-scheduler's, and `karmada.components.scheduler` is karmada-scheduler's.
  const product = path[0] === 'components' ? 'kube' : path[0];
  const names = field === 'karmadaapiserver' ? ['kubeapiserver'] : [field, `${product}${field}`];
  return names.includes(part.replaceAll('-', ''));
}
