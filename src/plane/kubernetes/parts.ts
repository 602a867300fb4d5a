import type { Part } from '../../engine/graph.ts';
import type { ClusterTarget } from '../../engine/targets/cluster-target.ts';
import type { Credentials } from '../../parts/credentials.ts';
import type { Roots } from '../../parts/roots.ts';
import type { Endpoint, Running } from '../../runtime/contract.ts';

export interface ApiServerParts {
  namespace: Part;
  roots: Part<Roots>;
  /** The Kubernetes version to run. */
  version: Part<string>;
  endpoint: Part<Endpoint>;
  certificates: Part<Credentials>;
  apiServer: Part<Running>;
}

export interface PlaneApi {
  plane: ClusterTarget;
  /** As the API server itself gives it. */
  version: string;
}

/** What the blueprints of other types build on. */
export interface KubernetesParts extends ApiServerParts {
  /** Ready once the API has answered an authenticated request. From then on, the `plane` target is open. */
  api: Part<PlaneApi>;
}

/** Where users come in, from outside the host and from its pods. */
export interface Entrance {
  outside: Part<Endpoint>;
  inside: Part<Endpoint>;
}
