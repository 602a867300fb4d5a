import { once } from 'node:events';
import { hostname } from 'node:os';
import { setTimeout as delay } from 'node:timers/promises';
import type { Logger } from 'pino';
import { KUBEFLEX_GROUP } from '../apis/control-plane/names.ts';
import { HostClient } from '../apis/host-client.ts';
import type { Hosting } from '../apis/api-group.ts';
import { OPERATOR_NAMESPACE } from '../apis/policy.ts';
import { BackupQueue } from '../backup/queue.ts';
import { messageOf } from '../base/errors.ts';
import { isApiError } from '../kube/api-error.ts';
import { KubeClient } from '../kube/client.ts';
import type { Connection } from '../kube/connection.ts';
import { onAbort } from '../kube/deadline.ts';
import type { OwnerReference } from '../kube/objects.ts';
import { DoorKeeper } from '../runtime/pods/door-keeper.ts';
import { removeNetworkPolicies } from '../runtime/pods/network-policies.ts';
import { podRuntime } from '../runtime/pods/pod-runtime.ts';
import { installCrdsAhead } from './crds.ts';
import { requireHostVersion } from './host-version.ts';
import { installedNamespace } from './install/installed.ts';
import { POD_LABELS } from './install/objects.ts';
import { recordInstall } from './install/record.ts';
import { Election } from './leader.ts';
import { LOOPBACK } from './listen.ts';
import { Metrics } from './metrics.ts';
import { CLUSTER_ROLE, METRICS_PORT } from './names.ts';
import { ensureNamespace } from './namespace.ts';
import { type OperatorOptions, runOperator } from './operator.ts';
import { serveProbes } from './probes.ts';
import type { OperatorSettings } from './settings.ts';
import { unregisterWebhooks } from './webhooks/registration.ts';
import { chooseRoute } from './webhooks/route.ts';
import { startWebhooks } from './webhooks/webhooks.ts';

export interface ReplicaOptions extends OperatorSettings {
  connection: Connection;
  /** Whether this is a pod of the host. */
  inCluster: boolean;
  log: Logger;
  settings: Hosting['settings'];
}

// Together with the lease's release, these fit in a pod's grace period of 30 s.
const DRAIN_MS = 10_000;
const UNREGISTER_MS = 5000;
const RETRY_MS = 3000;

/**
 * One replica of the operator, on the pod runtime: probes and metrics, then webhooks and doors, then, once it leads, the
 * controllers. It stops in the reverse order, and throws if it loses the lease.
 */
export async function runReplica(replica: ReplicaOptions, stop: AbortSignal): Promise<void> {
  const { connection, inCluster, log, groups, policy, registry, clusterDomain, networkPolicies } = replica;
  const [client, leaseClient] = [new HostClient(connection), new KubeClient(connection)];
  const ended = new AbortController();
  const metrics = new Metrics();
  let unready: string | undefined = 'starting';
  let election: Election | undefined;
  // A stop ends the start at once. After that, probes and webhooks outlast the controllers.
  const stopListening = onAbort(stop, () => ended.abort());
  try {
    const { signal } = ended;
    const address = replica.metricsAddress ?? { host: inCluster ? '' : LOOPBACK, port: METRICS_PORT };
    const port = await serveProbes(address, metrics, () => (stop.aborted ? 'stopping' : unready), signal);
    log.info({ host: address.host, port }, 'serving probes and metrics');

    await requireHostVersion(client, signal);
    const found = inCluster
      ? connection.namespace
      : await installedNamespace(client, signal).catch(ifForbidden);
    const namespace = replica.namespace ?? found ?? OPERATOR_NAMESPACE;
    if (!inCluster) await ensureNamespace(client, namespace, signal);
    const ownerReferences = inCluster ? await ownersOfInstall(client, signal) : undefined;
    const common = { client, log, namespace, policy, inCluster, ownerReferences };

    const apis = await Promise.all(groups.map((group) => group.load()));
    const route = await chooseRoute(client, { ...replica, namespace }, signal);
    const webhooks = await startWebhooks(apis, route, { ...common, signal });

    const pod = inCluster
      ? { namespace: found ?? namespace, name: hostname(), labels: POD_LABELS }
      : undefined;
    const hasPlanes = groups.some(({ name }) => name === KUBEFLEX_GROUP);
    const doors = hasPlanes ? new DoorKeeper({ client, log, signal, pod }) : undefined;

    election = new Election({ ...common, client: leaseClient, durationMs: replica.leaseDurationMs });
    const elected = new AbortController();
    const standingBy = AbortSignal.any([signal, elected.signal]);
    const getReady = async (): Promise<void> => {
      // One in the foreground is no part of a rollout, and leaves the installed operator's CRDs alone.
      if (inCluster) await installCrdsAhead(client, apis, standingBy, webhooks);
      unready = undefined;
    };
    let gettingReady: Promise<void> | undefined;
    await election.acquire(signal, (leader) => {
      log.info({ leader }, 'standing by');
      gettingReady ??= persist(getReady, 'CRDs not installed', log, standingBy);
    });
    elected.abort();
    stopListening();
    log.info({ identity: election.identity }, 'leading');
    metrics.onLeading();
    doors?.onLeading();
    // Closing the client also cuts the writes that are under way.
    onAbort(election.lost, () => client.close());
    const leading = AbortSignal.any([stop, election.lost, signal]);
    // An install with the RBAC of an earlier release has neither right, and does without.
    const aside = (work: () => Promise<void>, failure: string): void =>
      void persist(() => work().catch(ifForbidden), failure, log, leading);
    if (!networkPolicies && apis.some((api) => api.images().length > 0))
      aside(() => removeNetworkPolicies(client, leading), 'network policies not removed');
    const operator = { namespace, labels: POD_LABELS };
    try {
      await lead({
        ...common,
        networkPolicies,
        backupQueue: new BackupQueue(replica.backupConcurrency),
        groups,
        webhooks,
        signal: leading,
        runtime: podRuntime({
          registry,
          clusterDomain,
          inCluster,
          networkPolicies: networkPolicies ? { operator } : undefined,
        }),
        settings: { ...replica.settings, registry },
        observer: metrics,
        onGroup(name, state) {
          metrics.onGroup(name, state);
          const { definitions = [] } = apis[groups.findIndex((group) => group.name === name)] ?? {};
          if (inCluster && !state.standingBack)
            aside(() => recordInstall(client, namespace, definitions, leading), 'install not recorded');
        },
        onInstalled: () => (unready = undefined),
        onRunning: () => log.info('running'),
      });
    } finally {
      // The configuration names this very process, and would refuse every new plane from now on.
      if (!inCluster && !election.lost.aborted) {
        await unregisterWebhooks(client, { timeoutMs: UNREGISTER_MS }).catch((error: unknown) =>
          log.warn({ error: messageOf(error) }, 'webhooks not unregistered'),
        );
      }
    }
    election.lost.throwIfAborted();
  } catch (error) {
    if (!stop.aborted) throw error;
  } finally {
    ended.abort();
    client.close();
    await election?.release();
    leaseClient.close();
  }
}

/** Tries until the work is done, or the signal. */
async function persist(
  work: () => Promise<void>,
  failure: string,
  log: Logger,
  signal: AbortSignal,
): Promise<void> {
  while (!signal.aborted) {
    try {
      return await work();
    } catch (error) {
      if (!signal.aborted) log.warn({ error: messageOf(error) }, failure);
      await delay(RETRY_MS, undefined, { signal }).catch(() => {});
    }
  }
}

/** A reconcile that hangs does not hold up the stop for long. */
async function lead(options: OperatorOptions): Promise<void> {
  const { signal } = options;
  if (signal.aborted) return;
  const overdue = once(signal, 'abort').then(() => delay(DRAIN_MS, undefined, { ref: false }));
  await Promise.race([runOperator(options), overdue]);
}

/** What the operator makes for itself hangs on its ClusterRole, and so goes with `helm uninstall` too. */
async function ownersOfInstall(
  client: KubeClient,
  signal: AbortSignal,
): Promise<OwnerReference[] | undefined> {
  const uid = (await client.get(CLUSTER_ROLE, { signal }).catch(ifForbidden))?.metadata.uid;
  return uid === undefined ? undefined : [{ ...CLUSTER_ROLE, uid }];
}

function ifForbidden(error: unknown): undefined {
  if (isApiError(error, 403)) return undefined;
  throw error;
}
