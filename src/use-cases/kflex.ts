import { ADMIN_SECRET } from '../apis/control-plane/layout.ts';
import type { Call } from './call.ts';
import { editorOf, type Host } from './host.ts';

export const KUBEFLEX_NAMESPACE = 'kubeflex-system';

export interface BootstrapRef {
  namespace: string;
  name: string;
  inClusterKey: string;
}

/** Where KubeFlex expects the kubeconfig of a cluster to adopt. */
export function bootstrapRefOf(plane: string, namespace = KUBEFLEX_NAMESPACE): BootstrapRef {
  return { namespace, name: `${plane}-bootstrap`, inClusterKey: ADMIN_SECRET.inClusterKey };
}

/** kflex's `create`, `adopt` and `delete` select the hosting context, and scripts count on it for their next kubectl. */
export async function moveToHost(call: Call, host: Host): Promise<void> {
  if (call.asKflex) await editorOf(call).select(host.context);
}
