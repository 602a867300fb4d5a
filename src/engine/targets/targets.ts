import { digestOf } from '../../base/digest.ts';
import { messageOf } from '../../base/errors.ts';
import { KubeClient } from '../../kube/client.ts';
import type { Connection } from '../../kube/connection.ts';
import { connectionFromSecret } from '../../kube/kubeconfig.ts';
import { LimitError, TENANT_LIMITS } from '../../kube/limits.ts';
import { describeRef } from '../../kube/objects.ts';
import { type Secret, secretRef, textOfSecret } from '../../kube/secrets.ts';
import { Stalled, Waiting } from '../errors.ts';
import type { Item } from '../ledger.ts';
import type { Remover } from '../removal.ts';
import { ClusterTarget, type Owner } from './cluster-target.ts';
import { OwnedObjects } from './owned-objects.ts';
import type { ObjectTarget } from './target.ts';

export const HOST = 'host';
export const PLANE = 'plane';

/** There may be thousands of clusters, and a socket to each would be most of the operator's memory. */
const IDLE_MS = 3000;

/** The host, the plane itself, or the cluster that a kubeconfig in one of the host's Secrets leads to. */
export type TargetName = typeof HOST | typeof PLANE | `kubeconfig:${string}`;

export function kubeconfigTarget(namespace: string, secret: string, key: string): TargetName {
  return `kubeconfig:${namespace}/${secret}/${key}`;
}

/** The places where one resource makes things, by the names that its inventory uses. */
export class Targets implements Remover {
  private readonly connected = new Map<string, { digest: string; target: ClusterTarget; close(): void }>();
  private readonly removers = new Map<string, Remover>();

  constructor(
    readonly host: ObjectTarget,
    private readonly owner: Owner,
  ) {}

  /** Adds a target that holds something other than objects. */
  register(name: string, remover: Remover): void {
    this.removers.set(name, remover);
  }

  /** Keeps one client for each target, and builds a new one when the address or the credentials change. */
  connect(name: TargetName, connection: Connection): ClusterTarget {
    const digest = digestOf(connection);
    const existing = this.connected.get(name);
    if (existing?.digest === digest) return existing.target;
    existing?.close();
    const stop = new AbortController();
    const home =
      name !== PLANE && this.host instanceof ClusterTarget ? this.host.client.connection : undefined;
    const proxyUrl = connection.proxyUrl ?? home?.proxyFor?.(connection.server);
    const client = new KubeClient({ ...connection, proxyUrl, idleMs: IDLE_MS }, { limits: TENANT_LIMITS });
    // Inside a plane of ours, an object by one of our names is ours, whatever a restore or a user did to its labels.
    const owner =
      name === PLANE ? { id: this.owner.id, wake: this.owner.wake, adopts: () => true } : this.owner;
    const onError = (error: unknown): void => {
      if (error instanceof LimitError) owner.wake();
    };
    const target = new ClusterTarget(name, new OwnedObjects(client, stop.signal, onError, owner.id), owner);
    const close = (): void => {
      stop.abort();
      target.close();
      client.close();
    };
    this.connected.set(name, { digest, target, close });
    return target;
  }

  /** Ends a target's watches and connections, which would otherwise go on dialling a server that was stopped. */
  disconnect(name: TargetName): void {
    this.connected.get(name)?.close();
    this.connected.delete(name);
  }

  async open(name: string): Promise<ObjectTarget> {
    if (name === HOST) return this.host;
    if (name === PLANE) {
      const plane = this.connected.get(PLANE);
      if (!plane) throw new Waiting('NotConnected', "the plane's API has not answered yet");
      return plane.target;
    }
    const [, namespace, secret, key] = /^kubeconfig:([^/]+)\/([^/]+)\/(.+)$/.exec(name) ?? [];
    if (!namespace || !secret || !key) {
      throw new Stalled(
        'UnknownTarget',
        `this operator has no target "${name}". Was the resource made on another runtime?`,
      );
    }
    const connection = await this.connectionIn(namespace, secret, key);
    return this.connect(kubeconfigTarget(namespace, secret, key), this.owner.vet?.(connection) ?? connection);
  }

  /** For a part that needs more than files could give it. */
  async openCluster(name: string): Promise<ClusterTarget> {
    const target = await this.open(name);
    if (!(target instanceof ClusterTarget)) throw new Error(`The target "${name}" is not a cluster.`);
    return target;
  }

  async remove(item: Item): Promise<void> {
    await (this.removers.get(item.target) ?? (await this.open(item.target))).remove(item);
  }

  close(): void {
    this.host.close();
    for (const connection of this.connected.values()) connection.close();
  }

  private async connectionIn(namespace: string, name: string, key: string): Promise<Connection> {
    const ref = secretRef(namespace, name);
    const texts = textOfSecret(await this.host.watch<Secret>(ref));
    const text = texts[key];
    if (!text)
      throw new Waiting(
        'KubeconfigMissing',
        `waits for ${describeRef(ref)} with a kubeconfig in its key "${key}"`,
      );
    try {
      return connectionFromSecret(text, `key "${key}" of ${describeRef(ref)}`, texts);
    } catch (error) {
      throw new Stalled('KubeconfigRefused', messageOf(error), { cause: error });
    }
  }
}
