import type { IContainerStatus } from 'kubernetes-models/v1';
import type { KubeClient } from '../../kube/client.ts';
import type { ObjectMeta } from '../../kube/objects.ts';
import { hasStackTrace, lastErrorIn } from '../last-error.ts';
import { POD, type Pod } from './kinds.ts';

const LOG_END = { tailLines: 5000, limitBytes: 1 << 20 };
const LOG_TIMEOUT_MS = 5000;
const MOST_KEPT = 256;

/** By the ids of containers, since a plane whose pod crashes is looked at every few seconds. */
const causesInLogs = new Map<string, string>();

/** A limit that no spec names would be looked for in vain. */
function limitRangeNote({ namespace, annotations }: ObjectMeta, container: string): string {
  // Such as "LimitRanger plugin set: cpu request for container a; cpu, memory limit for container a".
  const defaulted = annotations?.['kubernetes.io/limit-ranger']?.split('; ') ?? [];
  return defaulted.some((it) => it.includes('memory') && it.endsWith(` limit for container ${container}`))
    ? `, at the default limit of a LimitRange in namespace ${namespace}. Set its resources.limits.memory`
    : '';
}

/** Why a container that does not run has ended, in its program's words. */
export async function exitCauseOf(
  client: KubeClient,
  { metadata }: Pod,
  { name, state, lastState }: IContainerStatus,
): Promise<string | undefined> {
  const { reason, message = '', containerID = '' } = state?.terminated ?? lastState?.terminated ?? {};
  if (state?.running) return undefined;
  if (reason === 'OOMKilled') return `it ran out of memory${limitRangeNote(metadata, name)}`;
  // A pod's status holds only the last 2 KiB of the output.
  if (!hasStackTrace(message)) return lastErrorIn(message);
  const known = causesInLogs.get(containerID);
  if (known) return known;
  const path = `${await client.pathOf(POD, metadata.namespace)}/${metadata.name}/log`;
  const log = await client
    .request<string>({ path, query: { container: name, ...LOG_END }, timeoutMs: LOG_TIMEOUT_MS })
    .catch(() => '');
  // The container may have been started again meanwhile.
  const cause = hasStackTrace(log) ? lastErrorIn(log) : undefined;
  if (causesInLogs.size >= MOST_KEPT) causesInLogs.clear();
  if (cause) causesInLogs.set(containerID, cause);
  return cause ?? lastErrorIn(message);
}
