import type { PLANE_TYPE_NAMES } from '../apis/control-plane/type-names.ts';

type Scalar = string | number | boolean;

/** Nodes on which pods become Ready, though nothing runs. */
export interface SimulatedNodes {
  count: number;
  /** Of each node, such as `{ cpu: 4, memory: '16Gi' }`. */
  capacity?: Record<string, string | number>;
  labels?: Record<string, string>;
  taints?: { key: string; value?: string; effect: 'NoSchedule' | 'PreferNoSchedule' | 'NoExecute' }[];
  /** The nodes take them in turn. */
  zones?: string[];
  /** False leaves `metrics.k8s.io` to a metrics-server of your own. */
  metrics?: boolean;
}

/** What `createPlane` and `createPool` both take. Every field is optional. */
export interface CommonOptions {
  /** `k8s` when unset, or the pool's type. */
  type?: (typeof PLANE_TYPE_NAMES)[number];
  /** The Kubernetes version, such as `1.34.3` or `1.34`. */
  version?: string;
  /** Runs the scheduler and all controllers, so that Deployments and Jobs make pods. */
  workloads?: boolean;
  /** Simulated nodes, or their number. They turn on `workloads`. */
  nodes?: number | SimulatedNodes;
  /** Flags of the API server, named without dashes. A list repeats the flag. */
  apiServerArgs?: Record<string, Scalar | Scalar[]>;
  /** For the API server, the controller manager and the scheduler. */
  featureGates?: Record<string, boolean>;
  /** Any other fields of a ControlPlane's spec. */
  spec?: Record<string, unknown>;
  /** The kubeconfig context of a hosting cluster. `$PLANEYARD_HOST` when unset, and else the local host. */
  host?: string;
  /** The start of the name, whose end is random. `test` when unset. */
  prefix?: string;
  /** How long each call may wait: a duration, or milliseconds. `10m` when unset. */
  timeout?: string | number;
}

/** Paths of YAML or JSON files and of folders, or objects. A folder gives its subfolders too, or what its kustomization does. */
export type Manifests = (string | object)[];

export interface WebhookOptions {
  /** A request listener as `node:http` takes it, such as an Express app. Without one, listen at `plane.webhooks` yourself. */
  handler?(this: void, request: any, response: any): unknown; // oxlint-disable-line typescript/no-explicit-any
  /** Where the plane reaches this process. `127.0.0.1` when unset, which only the local host can reach. */
  host?: string;
  /** A free one when unset. */
  port?: number;
  /** Names of CRDs that are to be converted at `/convert`, though their manifests do not say so. */
  convert?: string[];
}

export interface PlaneOptions extends CommonOptions {
  /** Takes the plane from this PlanePool, if it has one ready. */
  pool?: string;
  /** For the type `karmada` or `ocm`: how many planes to create and join to it. `nodes` and `workloads` are then theirs. */
  members?: number;
  /** What to install in the plane. */
  manifests?: Manifests;
  /** Points the webhooks and CRD conversions of the manifests at this process, in place of their Services. */
  webhooks?: boolean | WebhookOptions;
  /** When the host deletes the plane, should nothing else be left to do it. `2h` when unset. */
  ttl?: string;
}

export interface Access {
  /** A kubeconfig with one context. */
  kubeconfig: string;
  /** A file that holds the same, until the plane is disposed of. */
  kubeconfigPath: string;
}

/** Give `name` or `serviceAccount`. */
export interface UserOptions {
  name?: string;
  groups?: string[];
  /** As `NAMESPACE/NAME`. It is made if it is missing. */
  serviceAccount?: string;
  /** RBAC rules to grant. */
  rules?: object[];
  /** ClusterRoles to grant, such as `view`. */
  clusterRoles?: string[];
  /** Where those grants hold. Everywhere when unset. */
  namespace?: string;
}

/** Pass it whole to `https.createServer` and to `listen`. */
export interface WebhookServing {
  host: string;
  port: number;
  cert: string;
  key: string;
  /** What the plane trusts. */
  ca: string;
  /** A folder with the same as `tls.crt` and `tls.key`, for another program. */
  certDir: string;
}

/** Its kubeconfig is an admin's. */
export interface Plane extends Access {
  name: string;
  /** The address of its API server. */
  url: string;
  /** Those of the option `members`, each with an admin's kubeconfig. They are deleted with it. */
  members: (Access & { name: string })[];
  /** Set with the option `webhooks`. */
  webhooks?: WebhookServing;
  /** Installs more, as the option `manifests` does. */
  apply: (manifests: Manifests) => Promise<void>;
  /** A user with no rights but those that are named, and those that the plane's RBAC gives it. */
  user: (options: UserOptions) => Promise<Access>;
  /** The log of a component, such as `controller-manager`, or else of the API server. */
  logs: (component?: string, options?: { tail?: number }) => Promise<string>;
  /** Deletes the plane and waits until it is gone. It may be called more than once. */
  dispose: () => Promise<void>;
  [Symbol.asyncDispose](): Promise<void>;
}

export interface PoolOptions extends CommonOptions {
  /** How many planes to keep ready. One when unset. */
  size?: number;
}

export interface Pool {
  /** For the option `pool` of `createPlane`, in this process or another. */
  name: string;
  /** Deletes the pool with its unclaimed planes. It may be called more than once. */
  dispose: () => Promise<void>;
  [Symbol.asyncDispose](): Promise<void>;
}

const CLI = new URL('planeyard.js', import.meta.url);

/**
 * Starts a real control plane, and returns when it answers and its manifests are installed.
 * The plane is deleted when this process ends, however that happens. Your own kubeconfig is never written.
 */
export async function createPlane(options: PlaneOptions = {}): Promise<Plane> {
  return (await import('./start.ts')).startPlane(options, CLI);
}

/** Starts planes ahead of need, and returns when they are ready. The pool is deleted when this process ends. */
export async function createPool(options: PoolOptions = {}): Promise<Pool> {
  return (await import('./start.ts')).startPool(options, CLI);
}
