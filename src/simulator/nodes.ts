import { sameJson } from '../base/digest.ts';
import { messageOf } from '../base/errors.ts';
import type { Next } from '../engine/queue.ts';
import { isApiError } from '../kube/api-error.ts';
import { keyOf, type Manifest, refOf } from '../kube/objects.ts';
import { nodeBehaviourOf } from './behaviour.ts';
import type { Cluster } from './cluster.ts';
import type { Node, Pod } from './kinds.ts';
import { DRAINING_LABEL, nodeName, nodeNumber, SIMULATED_LABEL, type SimulatorSettings } from './names.ts';
import { differsOutsideStatus, wantedNode } from './node-object.ts';
import { removePod } from './pods.ts';

const WORKERS = 16;
/** A budget that never gives way must not keep a node for ever. */
const LONGEST_DRAIN_MS = 60_000;
const DRAIN_LOOK_MS = 500;
/** Shorter than the pause that a refused eviction asks for, so that the client does not wait it out. */
const EVICTION_TIMEOUT_MS = 5000;

/** Keeps the Nodes that the spec asks for, and drains and deletes the others of ours. */
export class Nodes {
  /** Those that are not yet as the spec asks, or marked as going. */
  readonly unsettled = new Set<string>();

  constructor(
    private readonly cluster: Cluster,
    private readonly settings: SimulatorSettings,
  ) {
    const queue = cluster.control(cluster.nodes, WORKERS, async (name) => {
      const next = await this.converge(name);
      this.unsettled.delete(name);
      return next;
    });
    for (let number = 1; number <= settings.nodes.count; number++) {
      this.unsettled.add(nodeName(number));
      queue.add(nodeName(number));
    }
    cluster.nodes.onChange(
      ({ previous, current }) => current && !previous && this.unsettled.add(current.metadata.name),
    );
  }

  private async converge(name: string): Promise<Next | void> {
    const { cluster, settings } = this;
    const [number, stored] = [nodeNumber(name), cluster.nodes.get(name)];
    if (!number) return;
    if (number > settings.nodes.count) return stored && this.drain(stored);
    const wanted = wantedNode(settings, number, stored, Date.now());
    if (!stored) return this.create(wanted);
    for (const problem of nodeBehaviourOf(stored.metadata.annotations).problems)
      await cluster.warn(stored, 'InvalidAnnotation', problem);
    // The count was raised again in time.
    if (wanted.metadata.labels?.[DRAINING_LABEL]) {
      delete wanted.metadata.labels[DRAINING_LABEL];
      wanted.spec.unschedulable = undefined;
    }
    // The status first, while the annotation still lists the resources that the spec has dropped.
    let { resourceVersion } = stored.metadata;
    if (!sameJson(wanted.status, stored.status)) {
      const written = await cluster.client.replace<Node>(
        { ...stored, status: wanted.status },
        { subresource: 'status' },
      );
      cluster.nodes.remember(written);
      ({ resourceVersion } = written.metadata);
    }
    if (differsOutsideStatus(wanted, stored))
      cluster.nodes.remember(
        await cluster.client.replace<Node>({ ...wanted, metadata: { ...wanted.metadata, resourceVersion } }),
      );
  }

  private async create(node: Node): Promise<void> {
    const { client, nodes } = this.cluster;
    const created = await client.create<Node>(node).catch(async (error: unknown) => {
      const other = isApiError(error, 409) && (await client.get(refOf(node)));
      if (!other || other.metadata.labels?.[SIMULATED_LABEL]) throw error;
      throw new Error('a Node of this name exists and is not simulated, so it is left alone. Delete it.');
    });
    nodes.remember(created);
  }

  private async drain(node: Node): Promise<Next | void> {
    const { cluster } = this;
    const { client } = cluster;
    const { name, uid, labels = {} } = node.metadata;
    if (!labels[DRAINING_LABEL]) {
      const metadata = { labels: { [DRAINING_LABEL]: String(Math.floor(Date.now() / 1000)) } };
      return cluster.nodes.remember(
        await client.patch<Node>(refOf(node), { metadata, spec: { unschedulable: true } }),
      );
    }
    const isLate = !(Date.now() < Number(labels[DRAINING_LABEL]) * 1000 + LONGEST_DRAIN_MS);
    const staying = cluster
      .podsOn(name)
      .filter(({ metadata }) => metadata.deletionGracePeriodSeconds !== 0)
      .filter(({ metadata }) => !metadata.ownerReferences?.some(({ kind }) => kind === 'DaemonSet'));
    if (staying.length > 0 && !isLate) {
      for (const pod of staying) if (!pod.metadata.deletionTimestamp) await this.evict(node, pod);
      return { wakeAt: new Date(Date.now() + DRAIN_LOOK_MS) };
    }
    if (staying.length > 0) {
      const names = staying.map(({ metadata }) => keyOf(metadata)).join(', ');
      await cluster.warn(
        node,
        'DrainTimedOut',
        `These pods did not leave in a minute, and are deleted: ${names}`,
      );
    }
    // The node first, or a DaemonSet would put its pod back.
    await client.delete(refOf(node), { uid });
    for (const pod of cluster.podsOn(name)) await removePod(cluster, pod);
  }

  private async evict(node: Node, pod: Pod): Promise<void> {
    const { namespace, name, uid } = pod.metadata;
    const body = {
      apiVersion: 'policy/v1',
      kind: 'Eviction',
      metadata: { namespace, name },
      deleteOptions: { preconditions: { uid } },
    };
    const path = `/api/v1/namespaces/${namespace}/pods/${name}/eviction`;
    await this.cluster.client
      .request({ method: 'POST', path, body, timeoutMs: EVICTION_TIMEOUT_MS })
      .catch((error: unknown) => {
        if (!isApiError(error)) throw error;
        if (isApiError(error, 404, 409)) return undefined;
        return this.cluster.warn(node, 'EvictionRefused', `Pod ${keyOf(pod.metadata)}: ${messageOf(error)}`);
      });
  }
}

const LEASE_SECONDS = 40;
/** A kubelet's pace. Many nodes take twice as long, which is still within the controller manager's grace period. */
const RENEWAL_MS = { few: 10_000, many: 20_000 };
const FEW = 100;
const SPACING_MS = 10;

/** The heartbeat of each node. One that is down goes on with it, as a kubelet whose runtime has failed does. */
export function keepLeases(cluster: Cluster, { nodes: { count } }: SimulatorSettings): void {
  const periodMs = count > FEW ? RENEWAL_MS.many : RENEWAL_MS.few;
  const versions = new Map<string, string | undefined>();
  const queue = cluster.control(undefined, WORKERS, async (name): Promise<Next | void> => {
    const uid = cluster.nodes.get(name)?.metadata.uid;
    if (!uid) return void versions.delete(name);
    if (!versions.has(name)) {
      versions.set(name, undefined);
      return { wakeAt: new Date(Date.now() + (((nodeNumber(name) ?? 0) * SPACING_MS) % periodMs)) };
    }
    const resourceVersion = versions.get(name);
    const lease: Manifest = {
      apiVersion: 'coordination.k8s.io/v1',
      kind: 'Lease',
      metadata: {
        namespace: 'kube-node-lease',
        name,
        resourceVersion,
        ownerReferences: [{ apiVersion: 'v1', kind: 'Node', name, uid }],
      },
      spec: {
        holderIdentity: name,
        leaseDurationSeconds: LEASE_SECONDS,
        renewTime: new Date().toISOString().replace('Z', '000Z'),
      },
    };
    // An update costs the server less than an apply, which is for a lease whose version is not known.
    versions.set(name, undefined);
    const { client } = cluster;
    const { metadata } = await (resourceVersion
      ? client.replace(lease)
      : client.apply(lease, { force: true }));
    versions.set(name, metadata.resourceVersion);
    return { wakeAt: new Date(Date.now() + periodMs) };
  });
  cluster.nodes.onChange(({ previous, current }) => {
    if (current && !previous && nodeNumber(current.metadata.name)) queue.add(current.metadata.name);
  });
}
