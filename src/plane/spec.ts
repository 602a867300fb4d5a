import type { Part } from '../engine/graph.ts';
import type { ComponentInputs } from '../parts/components.ts';
import type { PlaneGraph } from '../parts/environment.ts';
import type { RootsDefinition } from '../parts/roots.ts';
import type { ComponentSpec } from '../parts/settings.ts';
import type { Source } from '../parts/sources.ts';
import type { KeyAlgorithm } from '../pki/keys.ts';
import type { Exposure } from '../runtime/contract.ts';
import type { Feature } from './feature.ts';
import type { KubernetesProgram } from './kubernetes/programs.ts';
import type { BackupDefinition } from './operations/backups/spec.ts';
import type { MoveDefinition } from './operations/move/move.ts';
import type { RotationDefinition } from './operations/rotation.ts';
import type { Preparation } from './prepared/prepared-store.ts';
import type { EtcdDefinition } from './stores/etcd.ts';
import type { ExternalStoreDefinition } from './stores/external-store.ts';
import type { TenancyDefinition } from './stores/shared-store.ts';

export interface LeafPolicy {
  algorithm: KeyAlgorithm;
  lifetimeMs: number;
}

export const DEFAULT_LEAF_POLICY: LeafPolicy = { algorithm: 'ECDSA-P256', lifetimeMs: 365 * 24 * 3600_000 };

/** Where a plane keeps its objects. */
export type StoreSpec = StoreKind & {
  /** Counts the moves that led to it, and is part of the name of its Secret. */
  generation?: number;
};

type StoreKind =
  | ({ kind: 'own' } & Pick<EtcdDefinition, 'spec' | 'keepsAuthorityKey'>)
  | ({ kind: 'shared' } & Pick<TenancyDefinition, 'store' | 'stores' | 'owner' | 'isNext'>)
  | ({ kind: 'external' } & Pick<ExternalStoreDefinition, 'servers' | 'source'>);

/** A plane, in the terms of no API. Each kind translates to this. */
export interface PlaneSpec {
  layout: Layout;
  /** Adds the part that is ready once the plane may use its namespace. */
  addNamespace(graph: PlaneGraph, needs: Part[]): Part;
  /** Root keys to start from instead of new ones. */
  seed?: RootsDefinition['seed'];
  rotation: Pick<RotationDefinition, 'overlapMs' | 'clients'>;
  sleep?: boolean;
  /** How long it may go without a request before it is stopped, and that time as the user wrote it. */
  sleepAfter?: { ms: number; text: string };
  store: StoreSpec;
  /** Unset for a plane that waits for every hook of its API server, at each start. */
  preparation?: Preparation;
  /** Set while the plane is to go to another store, or has something left in one. */
  move?: MoveDefinition;
  /** Of the ConfigMaps and Secrets that its spec names without one. */
  usersNamespace: string;
  backups: Pick<BackupDefinition, 'resource' | 'type' | 'services'>;
  features: Feature[];
  /** The ConfigMaps and Secrets that its components name. */
  sources: Source[];
  restart?: ComponentInputs['restart'];
  /** When unset, a plane keeps the version that it has, and a new one gets the default. */
  version?: string;
  /** It may go back to an earlier patch of its minor. */
  revertsPatches?: boolean;
  leaves: LeafPolicy;
  certSANs?: string[];
  exposure?: Exposure;
  /** Where its API server listens as a process, in place of loopback. */
  listenAddress?: string;
  /** While what clients wrote could still be thrown away. */
  turnsClientsAway?: boolean;
  /** While an API server that has no key may have to read them. */
  writesPlainSecrets?: boolean;
  serviceRange?: string;
  apiServer?: ComponentSpec;
  controllerManager?: ComponentSpec;
  /** For kube-controller-manager's `--controllers`. */
  controllers: string[];
  /** No scheduler runs when this is unset. */
  scheduler?: ComponentSpec;
}

export interface Workload {
  name: string;
  selector: Record<string, string>;
  labels?: Record<string, string>;
}

export interface AdminKubeconfig {
  secret: string;
  /** For use from outside the host, and from its pods. */
  key: string;
  inClusterKey?: string;
  /** The common name of its certificate. */
  user: string;
  names: { cluster: string; user: string; context: string };
}

/** The names of a plane's objects, which each API fixes in its own way. */
export interface Layout {
  workload(program: KubernetesProgram | 'etcd'): Workload;
  apiService: { name: string; portName: string; port: number; containerPort: number };
  etcdServices: { client: string; peers: string };
  secrets: { roots: string; certificates: string; etcd: string };
  admin: AdminKubeconfig;
  /** Where a component's kubeconfig is kept. */
  kubeconfig(program: Exclude<KubernetesProgram, 'kube-apiserver'>): { secret: string; key: string };
}
