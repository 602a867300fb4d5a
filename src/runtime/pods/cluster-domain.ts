import { readFile } from 'node:fs/promises';
import type { KubeClient } from '../../kube/client.ts';

export const USUAL_DOMAIN = 'cluster.local';

const KUBELET_TIMEOUT_MS = 5000;
const KUBELETS_ASKED = 3;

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
export async function domainOfKubelets(client: KubeClient, nodes: string[]): Promise<string | undefined> {
  const answers = nodes.slice(0, KUBELETS_ASKED).map((node) =>
    client.request<{ kubeletconfig: { clusterDomain?: string } }>({
      path: `/api/v1/nodes/${node}/proxy/configz`,
      timeoutMs: KUBELET_TIMEOUT_MS,
    }),
  );
  const answer = await Promise.any(answers).catch(() => undefined);
  return answer?.kubeletconfig?.clusterDomain?.replace(/\.$/, '') || undefined;
}
