import { sameJson } from '../../base/digest.ts';
import { startInformer } from '../../engine/targets/owned-objects.ts';
import type { KubeClient } from '../../kube/client.ts';
import { holds } from '../../kube/conditions.ts';
import type { Informer, InformerOptions } from '../../kube/informer.ts';
import type { Kind, KubeObject } from '../../kube/objects.ts';
import { domainOfKubelets, domainOfThisPod } from './cluster-domain.ts';
import type { Node } from './kinds.ts';
import { serviceRangeOf } from './service-range.ts';

const ASK_AGAIN_MS = 60_000;
// A plane that is made with no answer stays in the usual domain, so a busy host gets time. Every plane waits meanwhile.
const KUBELET_TIMEOUT_MS = { first: 20_000, again: 5000 };

export interface KubeflexConfig {
  domain?: string;
  externalPort?: string;
  hostContainer?: string;
  isOpenShift?: string;
}

interface NodeSummary extends KubeObject {
  summary: { addresses: string[]; ready: boolean; controlPlane: boolean };
}

export interface IngressClass {
  name: string;
  controller: string;
  isDefault: boolean;
}

/** What every plane of one cluster asks about it, from watches that they share. */
export class HostFacts {
  private readonly wakers = new Set<() => void>();
  private readonly informers = new Map<string, Promise<Informer<KubeObject>>>();
  private stop = new AbortController();
  private openShift?: boolean;
  private range?: string;
  private domain?: { found: Promise<string | undefined>; askedAt: number };

  constructor(
    private readonly client: KubeClient,
    private readonly inCluster: boolean,
  ) {}

  /** The watches end with their last subscriber. */
  subscribe(wake: () => void): () => void {
    this.wakers.add(wake);
    return () => {
      this.wakers.delete(wake);
      if (this.wakers.size > 0) return;
      this.stop.abort();
      this.stop = new AbortController();
      this.informers.clear();
    };
  }

  async isOpenShift(): Promise<boolean> {
    const kind = { apiVersion: 'security.openshift.io/v1', kind: 'SecurityContextConstraints' };
    return (this.openShift ??= await this.client.discovery.serves(kind));
  }

  async serviceRange(): Promise<string> {
    return (this.range ??= await serviceRangeOf(this.client));
  }

  /** Undefined if the host does not tell. */
  async clusterDomain(): Promise<string | undefined> {
    const known = this.domain;
    if (known && ((await known.found) || Date.now() - known.askedAt < ASK_AGAIN_MS)) return known.found;
    if (this.domain === known) {
      const timeoutMs = KUBELET_TIMEOUT_MS[known ? 'again' : 'first'];
      const found = this.inCluster ? domainOfThisPod() : domainOfKubelets(this.client, timeoutMs);
      this.domain = { found, askedAt: Date.now() };
    }
    return this.domain?.found;
  }

  async kubeflexConfig(): Promise<KubeflexConfig | undefined> {
    const only = { namespace: 'kubeflex-system', fieldSelector: 'metadata.name=kubeflex-config' };
    const [config] = await this.watched<KubeObject & { data?: KubeflexConfig }>(
      { apiVersion: 'v1', kind: 'ConfigMap' },
      only,
      'data',
    );
    return config && (config.data ?? {});
  }

  async ingressClasses(): Promise<IngressClass[]> {
    const classes = await this.watched<KubeObject & { spec?: { controller?: string } }>(
      { apiVersion: 'networking.k8s.io/v1', kind: 'IngressClass' },
      {},
      'spec',
    );
    return classes.map(({ metadata: { name, annotations }, spec }) => ({
      name,
      controller: spec?.controller ?? '',
      isDefault: annotations?.['ingressclass.kubernetes.io/is-default-class'] === 'true',
    }));
  }

  /** The addresses of each node, the best for a kubeconfig first: ready nodes, and then those that seldom go away. */
  async nodeAddresses(): Promise<string[][]> {
    const nodes = await this.watched<NodeSummary>(
      { apiVersion: 'v1', kind: 'Node' },
      { transform: summarize },
      'summary',
    );
    const rank = ({ summary }: NodeSummary): number =>
      (summary.ready ? 0 : 2) + (summary.controlPlane ? 0 : 1);
    return nodes
      .sort((a, b) => rank(a) - rank(b) || a.metadata.name.localeCompare(b.metadata.name))
      .map(({ summary }) => summary.addresses);
  }

  private async watched<T extends KubeObject>(
    kind: Kind,
    options: InformerOptions<KubeObject>,
    field: keyof T,
  ): Promise<T[]> {
    let informer = this.informers.get(kind.kind);
    if (!informer) {
      informer = startInformer(this.client, kind, options, this.stop.signal, ({ current, previous }) => {
        const [now, before] = [current, previous].map((object) => (object as T | undefined)?.[field]);
        if (!sameJson(now, before)) this.wakers.forEach((wake) => wake());
      });
      this.informers.set(kind.kind, informer);
      informer.catch(() => this.informers.delete(kind.kind));
    }
    return (await informer).list() as T[];
  }
}

function summarize(object: KubeObject): NodeSummary {
  const { apiVersion, kind, metadata, status } = object as Node;
  const addresses = ['ExternalIP', 'InternalIP'].flatMap(
    (type) => status?.addresses?.filter((entry) => entry.type === type).map(({ address }) => address) ?? [],
  );
  const controlPlane = metadata.labels?.['node-role.kubernetes.io/control-plane'] !== undefined;
  const { name, uid, resourceVersion } = metadata;
  return {
    apiVersion,
    kind,
    metadata: { name, uid, resourceVersion },
    summary: { addresses, ready: holds(object, 'Ready'), controlPlane },
  };
}
