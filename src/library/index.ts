import type { PLANE_TYPE_NAMES } from '../apis/control-plane/type-names.ts';

/** What `createPlane` takes. Every field is optional. */
export interface PlaneOptions {
  /** `k8s` when unset, or the pool's type. */
  type?: (typeof PLANE_TYPE_NAMES)[number];
  /** The Kubernetes version, such as `1.34.3` or `1.34`. */
  version?: string;
  /** Runs the scheduler and all controllers, so that Deployments and Jobs make pods. */
  workloads?: boolean;
  /** Takes the plane from this PlanePool, if it has one ready. */
  pool?: string;
  /** What to install in the plane: paths of YAML or JSON files and of folders of them, or objects. */
  manifests?: (string | object)[];
  /** The kubeconfig context of a hosting cluster. `$PLANEYARD_HOST` when unset, and else the local host. */
  host?: string;
  /** The start of the plane's name, whose end is random. `test` when unset. */
  prefix?: string;
  /** When the host deletes the plane, should nothing else be left to do it. `2h` when unset. */
  ttl?: string;
  /** How long to wait for the plane and its manifests. `10m` when unset. */
  timeout?: string;
}

export interface Plane {
  name: string;
  /** The address of its API server. */
  url: string;
  /** An admin's kubeconfig, with one context. */
  kubeconfig: string;
  /** A file that holds the same, until the plane is disposed of. */
  kubeconfigPath: string;
  /** Deletes the plane and waits until it is gone. It may be called more than once. */
  dispose: () => Promise<void>;
  [Symbol.asyncDispose](): Promise<void>;
}

/**
 * Starts a real control plane, and returns when it answers and its manifests are installed.
 * The plane is deleted when this process ends, however that happens. Your own kubeconfig is never written.
 */
export async function createPlane(options: PlaneOptions = {}): Promise<Plane> {
  const { startPlane } = await import('./start-plane.ts');
  return startPlane(options, new URL('planeyard.js', import.meta.url));
}
