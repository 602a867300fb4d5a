import {
  CATALOG_KINDS,
  type CatalogKind,
  catalogKindOf,
  CONTROL_PLANE_KIND,
  PLANE_POOL_KIND,
} from '../apis/catalog.ts';
import { poolOf } from '../apis/plane-pool/membership.ts';
import { currentCondition, type Managed, type ManagedStatus } from '../engine/managed.ts';
import type { Usage } from '../etcd/quota.ts';
import type { KubeObject, ObjectRef } from '../kube/objects.ts';
import { LOCAL_CONTEXT } from '../operator/local-host/home.ts';
import type { CertificateStatus } from '../parts/certificate-status.ts';
import type { NodeCounts } from '../plane/features/workers/names.ts';
import type { Call } from './call.ts';
import { type Host, openExistingHost, placeAsked } from './host.ts';

export interface NamespaceOptions {
  namespace?: string;
}

export interface Labelled {
  /** The resource, as it is typed. */
  label: string;
}

/** What the use cases read of any kind of ours. */
export interface Resource extends Managed {
  spec?: {
    type?: string;
    version?: string;
    suspend?: boolean;
    sleep?: boolean;
    sleepAfter?: string;
    ttl?: string;
    workloads?: boolean;
    nodes?: { simulated?: { count: number }; workers?: object };
    restart?: Record<string, string>;
    certificates?: { generation?: number; caGeneration?: number };
    hostCluster?: { secretRef?: { name?: string } };
  };
  status?: ManagedStatus &
    CertificateStatus & {
      url?: string;
      usage?: Usage;
      nodes?: NodeCounts;
      apiServerService?: { name: string; namespace?: string };
      versions?: Record<string, string>;
      karmadaVersion?: string;
      kubernetesVersion?: string;
      secretRef?: { namespace: string; name: string; key?: string; inClusterKey?: string };
    };
}

export function readyMessageOf(resource: Managed): string {
  return currentCondition(resource, 'Ready')?.message ?? 'The operator has not reconciled this yet.';
}

/** A resource that a call is about. */
export class Subject {
  readonly ref: ObjectRef;

  constructor(
    readonly kind: CatalogKind,
    name: string,
    namespace?: string,
  ) {
    this.ref = {
      apiVersion: kind.apiVersion,
      kind: kind.kind,
      name,
      namespace: kind.namespaced ? (namespace ?? 'default') : undefined,
    };
  }

  /** `NAME` is a ControlPlane, and other kinds are `KIND/NAME`. */
  static parse(text: string, { namespace }: NamespaceOptions): Subject {
    const [word = '', name, ...rest] = text.split('/');
    if (name === undefined) return new Subject(CONTROL_PLANE_KIND, word);
    const kind = CATALOG_KINDS.find(({ words }) => words.includes(word.toLowerCase()));
    if (kind && name && rest.length === 0) return new Subject(kind, name, namespace);
    const known = CATALOG_KINDS.map(({ words }) => words[0]).join(', ');
    throw new Error(`"${text}" names no plane. Write NAME, or KIND/NAME with one of the kinds ${known}.`);
  }

  static of(object: KubeObject): Subject | undefined {
    const kind = catalogKindOf(object);
    return kind && new Subject(kind, object.metadata.name, object.metadata.namespace);
  }

  /** As it is typed. */
  get label(): string {
    return this.kind === CONTROL_PLANE_KIND ? this.ref.name : `${this.kind.words[0]}/${this.ref.name}`;
  }

  /** Unique within a host. */
  get key(): string {
    return this.ref.namespace ? `${this.kind.words[0]}/${this.ref.namespace}/${this.ref.name}` : this.label;
  }

  get contextName(): string {
    return this.ref.namespace ? `${this.ref.namespace}.${this.ref.name}` : this.ref.name;
  }

  /** The host is undefined for a local one that was never started. */
  async notFound(call: Call, host: Host | undefined): Promise<Error> {
    const { place, flag, hint } = await placeAsked(call, host);
    const within = this.ref.namespace ? ` in namespace ${this.ref.namespace}` : '';
    const lister =
      this.kind === PLANE_POOL_KIND ? 'planeyard pool list' : this.kind.plane && 'planeyard list';
    const command = lister
      ? lister + flag
      : `kubectl get ${this.ref.kind.toLowerCase()} -A --context ${host?.context ?? LOCAL_CONTEXT}`;
    const namesake =
      host && this.kind === CONTROL_PLANE_KIND ? await namesakeOf(call, host, this.ref.name) : undefined;
    if (namesake)
      return new Error(`There is no ControlPlane "${this.ref.name}" ${place}. Did you mean ${namesake}?`);
    return new Error(
      `There is no ${this.ref.kind} "${this.ref.name}"${within} ${place}. See what there is with: ${command}${hint}`,
    );
  }
}

/** A plane of another kind with this name, as it is typed. */
async function namesakeOf(call: Call, host: Host, name: string): Promise<string | undefined> {
  const kinds = CATALOG_KINDS.filter((kind) => kind.plane && kind !== CONTROL_PLANE_KIND);
  const found = (await listResources(call, host, kinds).catch(() => [])).find(
    ({ metadata }) => metadata.name === name,
  );
  return found && `${Subject.of(found)?.label} -n ${found.metadata.namespace}`;
}

export async function findResource(
  call: Call,
  subject: Subject,
): Promise<{ host: Host; resource: Resource }> {
  const host = await openExistingHost(call);
  const resource = await host?.client.get<Resource>(subject.ref, { signal: call.signal });
  if (!host || !resource) throw await subject.notFound(call, host);
  return { host, resource };
}

export async function listResources(
  call: Call,
  { client }: Host,
  kinds = CATALOG_KINDS,
): Promise<Resource[]> {
  const { signal } = call;
  const lists = kinds.map(async (kind) =>
    (await client.discovery.serves(kind, { signal })) ? client.list<Resource>(kind, { signal }) : [],
  );
  return (await Promise.all(lists)).flat();
}

/** Those that wait in a pool are nobody's yet. */
export async function listPlanes(call: Call, host: Host): Promise<Resource[]> {
  const kinds = CATALOG_KINDS.filter((kind) => kind.plane);
  return (await listResources(call, host, kinds)).filter((plane) => poolOf(plane) === undefined);
}
