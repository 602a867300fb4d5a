import { createSocket } from 'node:dgram';
import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { type AddressInfo, createServer, isIP, type Server } from 'node:net';
import type { Logger } from 'pino';
import { digestOf } from '../../base/digest.ts';
import { messageOf } from '../../base/errors.ts';
import { Queue } from '../../engine/queue.ts';
import { covers } from '../../engine/targets/drift.ts';
import { OWNER_LABEL } from '../../engine/targets/target.ts';
import type { KubeClient } from '../../kube/client.ts';
import { parseServer } from '../../kube/connection.ts';
import { onAbort } from '../../kube/deadline.ts';
import { Informer, type InformerOptions } from '../../kube/informer.ts';
import { keyOf, type Kind, type KubeObject, type Manifest, refOf } from '../../kube/objects.ts';
import { type Secret, secretRef } from '../../kube/secrets.ts';
import { Door } from '../door.ts';
import { DOOR_SECRET, doorIn, KNOCK_ANNOTATION, type StoredDoor } from './doorway.ts';
import {
  DOOR_LABEL,
  ENDPOINT_SLICE,
  type EndpointSlice,
  isServing,
  POD,
  type Pod,
  SERVICE_NAME_LABEL,
} from './kinds.ts';

export interface DoorKeeperOptions {
  client: KubeClient;
  log: Logger;
  signal: AbortSignal;
  /** This replica, and the labels of all. Unset for an operator outside the cluster. */
  pod?: { namespace: string; name: string; labels: Record<string, string> };
}

interface Served {
  door: Door;
  listener: Server;
  /** The episode in which a user has asked. */
  knocked?: string;
}

const WORKERS = 8;
const MOST_CONNECTIONS = 2000;

/**
 * Serves the doors of a host's planes, in each replica of the operator. A client that dials an IP address names no plane,
 * so each door has a port of its own. While it is shut, an EndpointSlice adds that port to the plane's Service.
 */
export class DoorKeeper {
  private readonly served = new Map<string, Served>();
  private readonly queue: Queue;
  private readonly secrets: Informer<Secret>;
  private readonly slices: Informer<EndpointSlice>;
  private readonly replicas?: Informer<Pod>;
  private leads = false;

  constructor(private readonly options: DoorKeeperOptions) {
    const { log, signal, pod } = options;
    this.queue = new Queue({
      workers: WORKERS,
      signal,
      work: (namespace) => this.sync(namespace).then(() => ({})),
      onError: (namespace, error) => log.warn({ namespace, error: messageOf(error) }, 'door not served'),
    });
    const fieldSelector = `metadata.name=${DOOR_SECRET}`;
    this.secrets = this.informerOf(secretRef('', ''), { labelSelector: DOOR_LABEL, fieldSelector });
    this.slices = this.informerOf(ENDPOINT_SLICE, { labelSelector: DOOR_LABEL });
    for (const informer of [this.secrets, this.slices])
      informer.onChange(({ current, previous }) =>
        this.queue.add((current ?? previous)?.metadata.namespace ?? ''),
      );
    if (pod) {
      const labels = Object.entries(pod.labels).map((pair) => pair.join('='));
      this.replicas = this.informerOf(POD, { namespace: pod.namespace, labelSelector: labels.join(',') });
      this.replicas.onChange(() => this.syncAll());
    }
    this.secrets.start(signal).catch(() => {});
    onAbort(signal, () => this.served.forEach((_, namespace) => this.close(namespace)));
  }

  /** Nothing shows whether an operator outside the cluster still runs, but that it has the lease. */
  onLeading(): void {
    this.leads = true;
    this.syncAll();
  }

  private informerOf<T extends KubeObject>(
    { apiVersion, kind }: Kind,
    only: InformerOptions<T>,
  ): Informer<T> {
    const { client, log } = this.options;
    const onError = (error: Error): void => log.warn({ kind, error: messageOf(error) }, 'watch failed');
    return new Informer<T>(client, { apiVersion, kind }, { ...only, onError });
  }

  private syncAll(): void {
    for (const { metadata } of this.secrets.list()) this.queue.add(metadata.namespace ?? '');
  }

  private close(namespace: string): void {
    const { door, listener } = this.served.get(namespace) ?? {};
    this.served.delete(namespace);
    listener?.close();
    door?.close();
  }

  private async sync(namespace: string): Promise<void> {
    const { client, signal, pod } = this.options;
    // A host with no such plane does without these two watches.
    await Promise.all([this.slices.start(signal), this.replicas?.start(signal)]);
    const secret = this.secrets.get(keyOf({ namespace, name: DOOR_SECRET }));
    const stored = doorIn(secret);
    // Its slices go with the Secret.
    if (!secret || !stored) return this.close(namespace);
    if (!pod && !this.leads) return;
    const served = this.served.get(namespace) ?? (await this.serve(namespace, secret));
    if (!served) return;

    const isShut = stored.door.state === 'shut';
    if (isShut) served.door.set(stored.door);
    const wanted = isShut ? await this.slicesFor(secret, stored, served) : [];
    const present = this.slices.list().filter(({ metadata }) => metadata.namespace === namespace);
    for (const slice of present) {
      const isWanted = wanted.some(({ metadata }) => metadata.name === slice.metadata.name);
      if (!isWanted && this.mayRemove(slice)) await client.delete(refOf(slice), { signal });
    }
    served.door.set(stored.door);
    for (const slice of wanted.filter((it) => !present.some((other) => covers(other, it))))
      this.slices.remember(await client.apply<EndpointSlice>(slice, { force: true, signal }));

    const { episode } = stored.door;
    if (isShut && served.knocked === episode && secret.metadata.annotations?.[KNOCK_ANNOTATION] !== episode)
      await client.patch(
        refOf(secret),
        { metadata: { annotations: { [KNOCK_ANNOTATION]: episode } } },
        { signal },
      );
  }

  /** Anyone can label a Secret of their own, and only the operator a namespace. */
  private async serve(namespace: string, secret: Secret): Promise<Served | undefined> {
    const { client, signal, pod } = this.options;
    const home = await client.get({ apiVersion: 'v1', kind: 'Namespace', name: namespace }, { signal });
    const id = home?.metadata.labels?.[OWNER_LABEL];
    if (id === undefined || id !== secret.metadata.labels?.[OWNER_LABEL]) return undefined;
    const [host] = pod ? [] : await this.addresses();
    if (!pod && !host) return undefined;
    const door = new Door((episode) => {
      if (served.knocked === episode) return;
      served.knocked = episode;
      this.queue.add(namespace);
    });
    const listener = createServer({ noDelay: true }, (socket) =>
      door.accept(socket.unref().on('error', () => {})),
    );
    listener.maxConnections = MOST_CONNECTIONS;
    const served: Served = { door, listener };
    await once(
      listener
        .on('error', () => {})
        .unref()
        .listen({ host, port: 0 }),
      'listening',
    );
    this.served.set(namespace, served);
    return served;
  }

  /** Ours, and those of a replica that no longer serves. */
  private mayRemove({ endpoints }: EndpointSlice): boolean {
    const holder = endpoints?.[0]?.targetRef?.name;
    if (holder === undefined) return this.leads;
    return holder === this.options.pod?.name || (this.replicas !== undefined && !this.servingReplica(holder));
  }

  private servingReplica(name: string): Pod | undefined {
    const pod = this.replicas?.get(keyOf({ namespace: this.options.pod?.namespace, name }));
    return pod && isServing(pod) ? pod : undefined;
  }

  private async slicesFor(
    secret: Secret,
    { service, portName }: StoredDoor,
    { listener }: Served,
  ): Promise<Manifest[]> {
    const { pod } = this.options;
    const { namespace, name, uid = '' } = secret.metadata;
    const targetRef = pod && { kind: POD.kind, namespace: pod.namespace, name: pod.name };
    return (await this.addresses()).map((address) => ({
      ...ENDPOINT_SLICE,
      metadata: {
        namespace,
        name: `${DOOR_SECRET}-${digestOf([pod?.name, isIP(address)]).slice(0, 10)}`,
        labels: {
          [DOOR_LABEL]: 'true',
          [SERVICE_NAME_LABEL]: service,
          'endpointslice.kubernetes.io/managed-by': 'planeyard.dev',
        },
        ownerReferences: [{ apiVersion: 'v1', kind: 'Secret', name, uid }],
      },
      addressType: `IPv${isIP(address)}`,
      endpoints: [{ addresses: [address], conditions: { ready: true }, targetRef }],
      ports: [{ name: portName, protocol: 'TCP', port: (listener.address() as AddressInfo).port }],
    }));
  }

  /** Outside the cluster, the one from which the host's API server is reached. An endpoint cannot be on loopback. */
  private async addresses(): Promise<string[]> {
    const { client, pod } = this.options;
    if (pod) return this.servingReplica(pod.name)?.status?.podIPs?.map(({ ip }) => ip) ?? [];
    const { host, port } = parseServer(client.connection.server);
    const { address: server, family } = await lookup(host);
    // Connecting a datagram socket sends nothing.
    const socket = createSocket(family === 6 ? 'udp6' : 'udp4');
    try {
      socket.connect(port, server);
      await once(socket, 'connect');
      const { address } = socket.address();
      return /^(127\.|::1$)/.test(address) ? [] : [address];
    } finally {
      socket.close();
    }
  }
}
