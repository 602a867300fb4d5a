import type { KubeObject } from '../kube/objects.ts';

/** A resource as a command names it, for a message that ends with the command that mends it. */
export function commandNameOf({ kind, metadata: { name, namespace = 'default' } }: KubeObject): string {
  if (kind === 'ControlPlane') return name;
  return `${kind.toLowerCase()}/${name}${namespace === 'default' ? '' : ` -n ${namespace}`}`;
}
