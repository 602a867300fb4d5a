import { EventEmitter, once } from 'node:events';
import type { ApiGroup } from '../apis/api-group.ts';
import { messageOf } from '../base/errors.ts';
import type { ControllerOptions } from '../engine/controller.ts';
import { startInformer } from '../engine/targets/owned-objects.ts';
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

export function rivalAmong(deployments: KubeObject[], { upstream }: ApiGroup): Rival | undefined {
  if (!upstream) return undefined;
  const found = deployments.find((it) => upstream.deployment.test(it.metadata.name) && hasReplicas(it));
  return found && { title: upstream.title, namespace: found.metadata.namespace, name: found.metadata.name };
}

export function describeStandingBack(group: string, rival: Rival): string {
  return (
    `${rival.title} is running as Deployment ${keyOf(rival)}, so planeyard stands back: it neither serves ${group} nor replaces its CRDs. ` +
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
    return new Upstreams(changes, informer);
  }

  rivalOf(api: ApiGroup): Rival | undefined {
    return rivalAmong(this.deployments?.list() ?? [], api);
  }

  onChange(listener: () => void): void {
    this.changes.on('change', listener);
  }

  async until(api: ApiGroup, state: 'running' | 'stopped', signal: AbortSignal): Promise<void> {
    while ((this.rivalOf(api) ? 'running' : 'stopped') !== state)
      await once(this.changes, 'change', { signal });
  }
}
