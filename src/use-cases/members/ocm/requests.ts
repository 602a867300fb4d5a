import { isApiError } from '../../../kube/api-error.ts';
import type { KubeClient } from '../../../kube/client.ts';
import { Informer } from '../../../kube/informer.ts';
import { approve, SIGNING_REQUEST, type SigningRequest } from '../../../kube/signing-requests.ts';
import { readRequest } from '../../../pki/signing.ts';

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

export interface Approving {
  cluster: string;
  requester: string;
  signal: AbortSignal;
  /** The agent has asked since this began. */
  onRequest(): void;
  /** An approved request has stayed without a certificate. It is called with no name once none is left. */
  onUnsigned?(request?: string): void;
  onError(error: unknown): void;
  /** How long a request may stay so. */
  patienceMs?: number;
}

/** A signer that runs takes well under a second. */
const SIGNING_PATIENCE_MS = 10_000;

function awaitsSigner({ status }: SigningRequest): boolean {
  return !status?.certificate && status?.conditions?.map(({ type }) => type).join() === 'Approved';
}

/** Approves each of the agent's requests until the signal: one that restarts files a new one, and ignores the old. */
export async function approveRequests(client: KubeClient, approving: Approving): Promise<void> {
  const { cluster, requester, signal, patienceMs = SIGNING_PATIENCE_MS } = approving;
  const informer = new Informer<SigningRequest>(client, SIGNING_REQUEST, requestsOf(cluster));
  const consider = (request: SigningRequest | undefined): void => {
    if (!request || request.status?.conditions?.length || !isAgentsRequest(request, cluster, requester))
      return;
    approving.onRequest();
    // A later version gives an event of its own.
    approve(client, request, 'PlaneyardJoin', 'Approved by planeyard join.', signal).catch(
      (error: unknown) => isApiError(error, 404, 409) || signal.aborted || approving.onError(error),
    );
  };
  let patience: NodeJS.Timeout | undefined;
  const unsigned = (): string | undefined =>
    informer.list().find((it) => awaitsSigner(it) && isAgentsRequest(it, cluster, requester))?.metadata.name;
  const followSigner = (): void => {
    if (unsigned()) {
      patience ??= setTimeout(() => signal.aborted || approving.onUnsigned?.(unsigned()), patienceMs).unref();
    } else if (patience) {
      clearTimeout(patience);
      patience = undefined;
      approving.onUnsigned?.();
    }
  };
  await informer.start(signal);
  informer.onChange(({ current }) => {
    consider(current);
    followSigner();
  });
  for (const request of informer.list()) consider(request);
  followSigner();
}
