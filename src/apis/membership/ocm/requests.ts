import { isApiError } from '../../../kube/api-error.ts';
import { approve, SIGNING_REQUEST, type SigningRequest } from '../../../kube/signing-requests.ts';
import { readRequest } from '../../../pki/signing.ts';
import type { Side } from '../link.ts';

const PREFIX = 'system:open-cluster-management:';
const CLIENT_USAGES = ['digital signature', 'key encipherment', 'client auth'];

export function requestsOf(cluster: string): { labelSelector: string } {
  return { labelSelector: `open-cluster-management.io/cluster-name=${cluster}` };
}

/** Anyone can set the label, so the requester must be the one that we gave a token, asking for no more than an agent's identity. */
export function isAgentsRequest({ spec }: SigningRequest, cluster: string, requester: string): boolean {
  if (spec.username !== requester || spec.signerName !== 'kubernetes.io/kube-apiserver-client') return false;
  if (!spec.usages?.every((usage) => CLIENT_USAGES.includes(usage))) return false;
  const asked = readRequest(Buffer.from(spec.request, 'base64').toString());
  if (!asked || asked.hasExtensions) return false;
  const { CN: [name = '', ...otherNames] = [], O: groups = [], ...rest } = asked.subject;
  const agent = name.startsWith(`${PREFIX}${cluster}:`) ? name.slice(`${PREFIX}${cluster}:`.length) : '';
  return (
    /^[-\w]+$/.test(agent) &&
    otherNames.length === 0 &&
    Object.keys(rest).length === 0 &&
    groups.includes(PREFIX + cluster) &&
    groups.every((group) => [PREFIX + cluster, `${PREFIX}managed-clusters`].includes(group))
  );
}

/** A signer that runs takes well under a second. */
const SIGNING_PATIENCE_MS = 10_000;

/**
 * Approves each of the agent's requests, since one that restarts files a new one and ignores the old. Returns the name
 * of one that has long been approved, and is not signed.
 */
export async function approveRequests(
  hub: Side,
  cluster: string,
  requester: string,
  now = Date.now(),
): Promise<string | undefined> {
  hub.follow?.({ ...SIGNING_REQUEST, ...requestsOf(cluster) });
  const all = await hub.client.list<SigningRequest>(SIGNING_REQUEST, requestsOf(cluster));
  const open = all.filter((it) => !it.status?.certificate && isAgentsRequest(it, cluster, requester));
  for (const request of open.filter(({ status }) => !status?.conditions?.length))
    await approve(hub.client, request, 'PlaneyardJoin', 'Approved by planeyard, for its own agent.').catch(
      (error: unknown) => {
        if (!isApiError(error, 404, 409)) throw error;
      },
    );
  return open.find(
    ({ metadata, status }) =>
      status?.conditions?.map(({ type }) => type).join() === 'Approved' &&
      now - Date.parse(metadata.creationTimestamp ?? '') > SIGNING_PATIENCE_MS,
  )?.metadata.name;
}
