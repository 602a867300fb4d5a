import { messageOf } from '../../base/errors.ts';
import type { KubeClient } from '../../kube/client.ts';
import type { KubeObject } from '../../kube/objects.ts';
import { SERVICE } from './kinds.ts';

// The second is for 1.31 and 1.32, where the allocator that has this kind names no range in its refusal.
const API_VERSIONS = ['networking.k8s.io/v1', 'networking.k8s.io/v1beta1'];

/** The ranges from which a cluster gives Services their addresses, joined by commas. */
export async function serviceRangeOf(client: KubeClient): Promise<string> {
  for (const apiVersion of API_VERSIONS) {
    const ref = { apiVersion, kind: 'ServiceCIDR', name: 'kubernetes' };
    const declared = await client.get<KubeObject & { spec: { cidrs: string[] } }>(ref);
    if (declared) return declared.spec.cidrs.join(',');
  }
  // The earlier allocator tells its range only to one who asks for an address outside it.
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
