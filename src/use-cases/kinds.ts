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

const KUBERNETES_WORKLOAD = /^(kube-|etcd$)/;

/** The component whose settings are at this path of the spec. It is the one that is named most like its field. */
export function componentAt({ kind }: Resource, path: string[], components: string[]): string | undefined {
  const squashed = (name: string): string => name.toLowerCase().replaceAll('-', '');
  const field = squashed(path.findLast((key) => key !== 'local') ?? '');
  // A Karmada's workloads start with its own name, where its fields start with "karmada".
  const wanted = kind === CONTROL_PLANE.kind ? field : field.replace(/^karmada/, '');
  return components
    .filter(
      (name) => kind !== CONTROL_PLANE.kind || KUBERNETES_WORKLOAD.test(name) === (path[0] === 'components'),
    )
    .filter((name) => squashed(name).includes(wanted))
    .sort(
      (a, b) =>
        Number(squashed(b).endsWith(wanted)) - Number(squashed(a).endsWith(wanted)) || a.length - b.length,
    )[0];
}
