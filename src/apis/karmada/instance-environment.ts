import { messageOf } from '../../base/errors.ts';
import { Stalled, Waiting } from '../../engine/errors.ts';
import type { Item } from '../../engine/ledger.ts';
import { ClusterTarget, type Owner } from '../../engine/targets/cluster-target.ts';
import { HOST, kubeconfigTarget, PLANE, type Targets } from '../../engine/targets/targets.ts';
import type { Connection } from '../../kube/connection.ts';
import { openPlane, type PlaneEnvironment } from '../../parts/environment.ts';
import type { Runtime } from '../../runtime/contract.ts';
import { podRuntime } from '../../runtime/pods/pod-runtime.ts';
import type { Hosting } from '../api-group.ts';
import { honoured } from './honoured.ts';
import { isRemote } from './instance.ts';
import type { Karmada, KarmadaResourceSpec } from './karmada-schema.ts';
import { INSTANCE_LABEL, MANAGED_BY } from './layout.ts';
import { KEEP_LABEL } from './names.ts';
import { checkUrl } from './permission.ts';
import { isUpstreams, NAMESPACE_LABEL, usersSecretRef } from './takeover.ts';

const LABELLED_KINDS = ['Deployment', 'StatefulSet', 'Service', 'Secret'];

export function unreachableHost(cause: unknown): Error {
  return new Error(
    `${messageOf(cause)}. To leave the remote host as it is, label this resource ${KEEP_LABEL}=true.`,
    { cause },
  );
}

/** Where an instance runs: where its resource is, or as pods on the cluster that `spec.hostCluster` names. */
export class InstanceEnvironment implements PlaneEnvironment {
  readonly namespace: string;
  readonly failedChecks = new Map<string, number>();
  readonly seenStarts = new Map<string, number>();
  readonly home: PlaneEnvironment;
  private readonly owner: Owner;
  private remote?: PlaneEnvironment;
  private hostCluster: KarmadaResourceSpec['hostCluster'];

  constructor(
    karmada: Karmada,
    readonly id: string,
    readonly wake: () => void,
    private readonly hosting: Hosting,
  ) {
    const { name, namespace = '' } = karmada.metadata;
    this.namespace = namespace;
    this.hostCluster = honoured(karmada).spec.hostCluster;
    this.owner = {
      id,
      wake,
      adopts: (object) => isUpstreams(object, name),
      labels: ({ kind }) =>
        LABELLED_KINDS.includes(kind)
          ? { ...MANAGED_BY, [INSTANCE_LABEL]: name, [NAMESPACE_LABEL]: namespace }
          : {},
      vet: (connection) => this.vet(connection),
    };
    this.home = this.open(new ClusterTarget(HOST, hosting.objects, this.owner), hosting.runtime);
  }

  get targets(): Targets {
    return (this.remote ?? this.home).targets;
  }

  get jobs(): PlaneEnvironment['jobs'] {
    return this.home.jobs;
  }

  get runtime(): Runtime {
    return (this.remote ?? this.home).runtime;
  }

  /** Call it before each reconcile. Returns the cluster that the instance runs on. */
  async follow(karmada: Karmada): Promise<ClusterTarget> {
    this.hostCluster = honoured(karmada).spec.hostCluster;
    const { namespace = '', name } = usersSecretRef(karmada, karmada.spec?.hostCluster?.secretRef ?? {});
    const host = await this.home.targets.open(
      isRemote(karmada) ? kubeconfigTarget(namespace, name, 'kubeconfig') : HOST,
    );
    if (!(host instanceof ClusterTarget)) throw new Error('A Karmada needs a cluster as its host.');
    if (host !== this.targets.host) {
      this.remote?.close();
      this.remote = this.open(
        host,
        podRuntime({
          registry: this.hosting.settings.registry,
          inCluster: false,
          networkPolicies: this.hosting.networkPolicies ? {} : undefined,
        }),
      );
    }
    return host;
  }

  async remove(item: Item): Promise<void> {
    try {
      await (item.target === PLANE ? this.targets : this.home).remove(item);
    } catch (error) {
      if (!item.target.startsWith('kubeconfig:') || (error instanceof Waiting && error.reason === 'Removing'))
        throw error;
      throw unreachableHost(error);
    }
  }

  close(): void {
    this.remote?.close();
    this.home.close();
  }

  private open(host: ClusterTarget, runtime: Hosting['runtime']): PlaneEnvironment {
    const clusterDomain = (): string | undefined => this.hostCluster?.networking?.dnsDomain;
    return openPlane(this.namespace, this.owner, host, (plane, ...rest) =>
      runtime({ ...plane, clusterDomain }, ...rest),
    );
  }

  private vet(connection: Connection): Connection {
    const server = this.hostCluster?.apiEndpoint ?? connection.server;
    try {
      checkUrl(this.hosting.policy, new URL(server));
    } catch (error) {
      throw new Stalled('ValidationError', `spec.hostCluster.secretRef: ${messageOf(error)}`, {
        cause: error,
      });
    }
    return { ...connection, server };
  }
}
