import type { KeyAlgorithm } from '../pki/keys.ts';
import type { Flags, PodSettings } from '../runtime/component.ts';
import type { Exposure } from '../runtime/contract.ts';
import type { KubernetesProgram } from './kubernetes/programs.ts';

/** What a user may set on any component. */
export interface ComponentSpec {
  replicas?: number;
  extraArgs?: Record<string, string>;
  featureGates?: Record<string, boolean>;
  pod?: PodSettings;
}

export interface LeafPolicy {
  algorithm: KeyAlgorithm;
  lifetimeMs: number;
}

export const DEFAULT_LEAF_POLICY: LeafPolicy = { algorithm: 'ECDSA-P256', lifetimeMs: 365 * 24 * 3600_000 };

export interface KubernetesSpec {
  /** When unset, a plane keeps the version that it has, and a new one gets the default. */
  version?: string;
  leaves: LeafPolicy;
  certSANs?: string[];
  exposure?: Exposure;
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
}

/** The names of a plane's objects, which each API fixes in its own way. */
export interface Layout {
  workload(program: KubernetesProgram | 'etcd'): Workload;
  /** `hidden` is for a plane whose users come in through another component. */
  apiService: { name: string; portName: string; port: number; containerPort: number; hidden?: boolean };
  etcdServices: { client: string; peers: string };
  secrets: { roots: string; certificates: string; etcd: string };
  /** Where a component's kubeconfig is kept. */
  kubeconfig(program: Exclude<KubernetesProgram, 'kube-apiserver'>): { secret: string; key: string };
}

/** The user's feature gates and extra arguments, to spread after a component's own flags. */
export function userFlags({ featureGates = {}, extraArgs }: ComponentSpec = {}): Flags {
  const gates = Object.entries(featureGates).map(([name, enabled]) => `${name}=${enabled}`);
  return { ...(gates.length > 0 && { 'feature-gates': gates.sort().join(',') }), ...extraArgs };
}
