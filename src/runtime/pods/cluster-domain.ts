import { readFile } from 'node:fs/promises';
import type { KubeClient } from '../../kube/client.ts';
import { holds } from '../../kube/conditions.ts';
import type { KubeObject } from '../../kube/objects.ts';

export const USUAL_DOMAIN = 'cluster.local';

const NODES_ASKED = 5;

/** A kubelet has its pods search `<namespace>.svc.<domain>`, then `svc.<domain>`, and then what the node searches. */
export function domainSearchedIn(resolvConf: string): string | undefined {
  const searched = /^search[ \t]+(.*)/m.exec(resolvConf)?.[1]?.trim().split(/\s+/) ?? [];
  const services = searched.find((it, index) => it.startsWith('svc.') && searched[index - 1]?.endsWith(it));
  return services?.slice('svc.'.length).replace(/\.$/, '');
}

/** The DNS domain of the cluster in which this process runs as a pod. */
export async function domainOfThisPod(): Promise<string | undefined> {
  return domainSearchedIn(await readFile('/etc/resolv.conf', 'utf8').catch(() => ''));
}

/** No object holds a cluster's DNS domain, so one who is outside can only ask its kubelets, and may not be allowed to. */
export async function domainOfKubelets(client: KubeClient, timeoutMs: number): Promise<string | undefined> {
  const get = <T>(path: string, query = {}): Promise<T> =>
    client.request<T>({ path: `/api/v1/nodes${path}`, query, timeoutMs });
  try {
    const { items } = await get<{ items: KubeObject[] }>('', { limit: NODES_ASKED });
    const { kubeletconfig } = await Promise.any(
      items
        .filter((node) => holds(node, 'Ready'))
        .map(({ metadata }) =>
          get<{ kubeletconfig: { clusterDomain?: string } }>(`/${metadata.name}/proxy/configz`),
        ),
    );
    return kubeletconfig.clusterDomain?.replace(/\.$/, '') || undefined;
  } catch {
    return undefined;
  }
}
