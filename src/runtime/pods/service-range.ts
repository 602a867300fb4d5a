import { messageOf } from '../../base/errors.ts';
import type { KubeClient } from '../../kube/client.ts';
import type { KubeObject } from '../../kube/objects.ts';
import { SERVICE } from './kinds.ts';

const DEFAULT_RANGE = { apiVersion: 'networking.k8s.io/v1', kind: 'ServiceCIDR', name: 'kubernetes' };

/** The ranges from which a cluster gives Services their addresses, joined by commas. */
export async function serviceRangeOf(client: KubeClient): Promise<string> {
  const declared = await client.get<KubeObject & { spec: { cidrs: string[] } }>(DEFAULT_RANGE);
  if (declared) return declared.spec.cidrs.join(',');
  // Before Kubernetes 1.33, the range is told only to one who asks for an address outside it.
  const metadata = { namespace: 'default', name: 'planeyard-range' };
  let refusal = 'it was accepted';
  for (const clusterIP of ['192.0.2.1', '2001:db8::1']) {
    refusal = await client
      .create({ ...SERVICE, metadata, spec: { clusterIP, ports: [{ port: 443 }] } }, { dryRun: true })
      .then(() => refusal, messageOf);
    const range = /range of valid IPs is ([0-9a-f.:]+\/\d+)/.exec(refusal)?.[1];
    if (range) return range;
  }
  throw new Error(`the host's service range is unknown. On asking for an address outside it: ${refusal}`);
}
