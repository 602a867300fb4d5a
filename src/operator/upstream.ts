import { EventEmitter, once } from 'node:events';
import type { ApiGroup } from '../apis/api-group.ts';
import { messageOf } from '../base/errors.ts';
import type { ControllerOptions } from '../engine/controller.ts';
import { startInformer } from '../engine/targets/owned-objects.ts';
import type { KubeClient } from '../kube/client.ts';
import { isApiError } from '../kube/api-error.ts';
import type { Informer } from '../kube/informer.ts';
import { keyOf, type KubeObject } from '../kube/objects.ts';
import { DEPLOYMENT } from '../runtime/pods/kinds.ts';

interface Deployment extends KubeObject {
  spec?: { replicas?: number };
  status?: { replicas?: number; terminatingReplicas?: number };
}

/** An upstream operator that is running. */
export interface Rival {
  title: string;
  namespace?: string;
  name: string;
}

function hasReplicas({ spec, status }: Deployment): boolean {
  return Boolean(spec?.replicas || status?.replicas || status?.terminatingReplicas);
}

interface Lease extends KubeObject {
  spec?: { holderIdentity?: string };
}

const LEASE = { apiVersion: 'coordination.k8s.io/v1', kind: 'Lease' };
/** On an upstream operator's Lease that a user has given to us. That operator's pods are then ready, and do nothing. */
const GIVEN = { labelSelector: 'planeyard.dev/in-charge' };

export function givenLeases(client: KubeClient, signal: AbortSignal): Promise<Lease[]> {
  return client.list<Lease>(LEASE, { ...GIVEN, signal });
}

export function rivalAmong(
  deployments: KubeObject[],
  { upstream }: ApiGroup,
  leases: Lease[] = [],
): Rival | undefined {
  if (!upstream) return undefined;
  const waitsForUs = ({ metadata: { namespace, name } }: KubeObject): boolean =>
    leases.some(
      ({ metadata, spec }) =>
        metadata.namespace === namespace &&
        metadata.name === upstream.lease?.(name) &&
        spec?.holderIdentity === 'planeyard',
    );
  const found = deployments.find(
    (it) => upstream.deployment.test(it.metadata.name) && hasReplicas(it) && !waitsForUs(it),
  );
  return found && { title: upstream.title, namespace: found.metadata.namespace, name: found.metadata.name };
}

export function describeStandingBack(group: string, rival: Rival): string {
  return (
    `${rival.title} is running as Deployment ${keyOf(rival)}, so planeyard yields to it: it neither serves ${group} nor replaces its CRDs. ` +
    `It takes over by itself after: kubectl scale deployment ${rival.name} -n ${rival.namespace} --replicas=0`
  );
}

/** A cluster may have thousands of Deployments, so little is kept of each. */
function trimmed({ apiVersion, kind, metadata, spec, status }: Deployment): Deployment {
  const { name, namespace, uid, resourceVersion } = metadata;
  return {
    apiVersion,
    kind,
    metadata: { name, namespace, uid, resourceVersion },
    spec: { replicas: spec?.replicas },
    status: { replicas: status?.replicas, terminatingReplicas: status?.terminatingReplicas },
  };
}

/** Follows the upstream operators' Deployments, in every namespace. */
export class Upstreams {
  private constructor(
    private readonly changes: EventEmitter,
    private readonly deployments?: Informer<KubeObject>,
    private readonly leases?: Informer<KubeObject>,
  ) {}

  static async watch(apis: ApiGroup[], { client, log, signal }: ControllerOptions): Promise<Upstreams> {
    const changes = new EventEmitter().setMaxListeners(0);
    const names = apis.flatMap((api) => api.upstream?.deployment ?? []);
    if (names.length === 0) return new Upstreams(changes);
    const onError = (error: Error): void => log.warn({ error: messageOf(error) }, 'watch failed');
    const options = { transform: trimmed, onError };
    const informer = await startInformer(client, DEPLOYMENT, options, signal, ({ current, previous }) => {
      const name = (current ?? previous)?.metadata.name ?? '';
      if (names.some((pattern) => pattern.test(name))) changes.emit('change');
    });
    const leases = apis.some((api) => api.upstream?.lease)
      ? await startInformer(client, LEASE, { ...GIVEN, onError }, signal, () => changes.emit('change')).catch(
          // The rights of release 0.1.0 stay until the install is upgraded, and nobody has given it a Lease.
          (error: unknown) => (isApiError(error, 403) ? undefined : Promise.reject(error)),
        )
      : undefined;
    return new Upstreams(changes, informer, leases);
  }

  rivalOf(api: ApiGroup): Rival | undefined {
    return rivalAmong(this.deployments?.list() ?? [], api, this.leases?.list());
  }

  get hasGivenLease(): boolean {
    return Boolean(this.leases?.list().length);
  }

  onChange(listener: () => void): void {
    this.changes.on('change', listener);
  }

  async until(api: ApiGroup, state: 'running' | 'stopped', signal: AbortSignal): Promise<void> {
    while ((this.rivalOf(api) ? 'running' : 'stopped') !== state)
      await once(this.changes, 'change', { signal });
  }
}
