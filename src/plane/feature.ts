import type { GraphResult } from '../engine/converge.ts';
import type { StoredFacts } from '../engine/facts.ts';
import type { Part, Use } from '../engine/graph.ts';
import type { ClusterTarget } from '../engine/targets/cluster-target.ts';
import type { KubeClient } from '../kube/client.ts';
import type { CallOptions } from '../kube/deadline.ts';
import type { ComponentInputs } from '../parts/components.ts';
import type { DownloadSettings } from '../parts/crds/downloads.ts';
import type { Credentials, SecretContent } from '../parts/credentials.ts';
import type { PlaneContext, PlaneEnvironment, PlaneGraph } from '../parts/environment.ts';
import type { Roots } from '../parts/roots.ts';
import type { ComponentSpec } from '../parts/settings.ts';
import type { KeyPair } from '../pki/certificates.ts';
import type { FileReference, Flags, Sidecar } from '../runtime/component.ts';
import type { Endpoint, Running } from '../runtime/contract.ts';
import type { RotationHold } from './operations/rotation.ts';
import type { PreparedStore } from './prepared/prepared-store.ts';
import type { AdminKubeconfig, PlaneSpec } from './spec.ts';
import type { Store } from './stores/store.ts';

/** Something that a plane has besides its API server, store and controllers. `addPlane` calls these in this order. */
export interface Feature {
  images?: string[];
  /** API servers besides the plane's own: their names, by the stem of their keys. */
  storeClients?: Record<string, string>;
  /** Further ports of the API server's pod and Service, by name. */
  ports?: Record<string, number>;
  /** Ports of its sidecars that no Service has. */
  privatePorts?: Record<string, number>;
  /** Flags of the API server that need no part's output. */
  apiServerArgs?: Record<string, string>;
  /** The same for the controller manager and the scheduler. */
  controllerArgs?: Partial<Record<'kube-controller-manager' | 'kube-scheduler', Record<string, string>>>;
  /** Publishes `kube-public/cluster-info`, which a role of this name lets anyone read. */
  clusterInfoRole?: string;
  /** Keys in the store that a clone goes without. */
  leftOutOfClones?: RegExp[];
  /**
   * The users as which its programs ask the API. Their requests neither keep the plane awake nor wake it, and a request
   * that wakes it is held until the parts of `install` are ready.
   */
  ownUsers?: string[];
  /** The condition that the parts of `install` make up, if they are not to count towards Ready. */
  condition?: `${string}Ready`;
  /** Lets deletion remove what is not an object of a target. Called once, before any reconcile. */
  open?: (env: PlaneEnvironment) => void;
  /** Nothing of the plane is made until this part is ready. */
  addRequirement?(graph: PlaneGraph): Part;
  /** For a plane that starts with data from elsewhere. The API server and its address wait for this part. */
  fillStore?(graph: PlaneGraph, parts: Pick<Foundation, 'store' | 'roots'>): Part;
  /** For a feature whose users come in through a component of its own. The API server is then not exposed. */
  addEntrance?(graph: PlaneGraph, spec: PlaneSpec, namespace: Part): Entrance;
  /** Adds the parts that come before the API server, and says what that gets from them. */
  prepare?(graph: PlaneGraph, foundation: Foundation): Contribution;
  /** Adds the parts that come after it. Returns the components whose versions go in status, by product. */
  install?(graph: PlaneGraph, plane: Plane): Record<string, Part<Running>> | void;
  /** A part of `install` whose output, if it has one, keeps a CA rotation in its first stage and tells the user why. */
  rotationHold?(): RotationHold;
  /** Why the plane must not go to this version of Kubernetes, if it must not. */
  upgradeProblem?(version: string): string | undefined;
  /** More fields for the plane's status, from the parts of `install`. */
  status?(result: GraphResult): Record<string, unknown>;
  /** For a plane with `sleepAfter`, whose API this is: why it must not go idle now, if it must not. */
  staysAwake?(plane: KubeClient, limits: CallOptions): Promise<ReasonToStayAwake | undefined>;
  /** For a plane that sleeps: ends what the components have started. Throws `Waiting` until that is gone. */
  stop?: (context: PlaneContext) => Promise<void>;
}

export interface ReasonToStayAwake {
  /** Of the condition `Idle`. */
  reason: string;
  /** As it reads after "It stays awake, since". */
  message: string;
}

/** Where users come in, from outside the host and from its pods. */
export interface Entrance {
  outside: Part<Endpoint>;
  inside: Part<Endpoint>;
}

/** What a plane has before its API server. */
export interface Foundation {
  spec: PlaneSpec;
  /** For each `addComponent`. */
  inputs: ComponentInputs;
  namespace: Part;
  roots: Part<Roots>;
  store: Store;
  /** The Kubernetes version to run. */
  version: Part<string>;
  /** The API server's own address. */
  endpoint: Part<Endpoint>;
  entrance: Entrance;
}

/** What a feature adds to the API server. */
export interface Contribution {
  /** The parts whose outputs the others use. */
  needs?: Part[];
  flags?(use: Use): Flags;
  /** Files that no flag names. */
  files?(use: Use): FileReference[];
  sidecars?(use: Use): Sidecar[];
  /** Its sidecars start in one folder with it, for a socket. */
  sharesFolder?: boolean;
  /** It takes only the plane's CA for kubelets' certificates. */
  checksKubelets?: boolean;
  /** The CA that is to sign requests, if that is not the plane's present one. */
  signer?(use: Use): KeyPair | undefined;
  /** More names for its serving certificate. */
  names?(use: Use): string[];
  /** More entries for the Secret of its certificates. */
  certificates?(use: Use): SecretContent;
}

export interface PlaneApi {
  plane: ClusterTarget;
  /** As the API server itself gives it. */
  version: string;
  /** Tells two programs of one version apart. */
  build: string;
  /** Whether this is the API server that found the store empty, less than a minute ago. */
  isFirstStart: boolean;
}

export interface Plane extends Foundation {
  certificates: Part<Credentials>;
  apiServer: Part<Running>;
  prepared?: Part<PreparedStore>;
  /** Ready once the API has answered an authenticated request. From then on, the `plane` target is open. */
  api: Part<PlaneApi>;
  controllerManagerKubeconfig: Part<Credentials>;
  adminKubeconfig: Part<Credentials>;
  /** Set if a feature has a `clusterInfoRole`. */
  clusterInfo?: Part;
}

/** One instance of a class for the whole operator, such as a cache of downloads. */
export type Shared = <Service>(
  service: new (settings: DownloadSettings, signal: AbortSignal) => Service,
) => Service;

/** A value of a ControlPlane's `spec.type`. `Settings` is the field of the same name, if it has one. */
export interface PlaneType<Settings = never> {
  name: string;
  define(settings: Settings | undefined, context: TypeContext): TypeDefinition;
}

export interface TypeContext {
  /** The name under which the plane was started, and its namespace in the host. */
  name: string;
  namespace: string;
  /** By their fields in `spec.components`. */
  components: Record<string, ComponentSpec | undefined>;
  /** Unset in a dry run. */
  shared?: Shared;
}

/** How a type differs from a bare API server. */
export interface TypeDefinition {
  features: Feature[];
  /** For kube-controller-manager. Those that keep an API tidy when unset. */
  controllers?: string[];
  admin?: Partial<AdminKubeconfig>;
  /** The API server's Service, if that is not named after the plane. */
  apiService?: string;
  /** More labels by which the plane's workloads select their pods. */
  selector?: Record<string, string>;
  /** What a new plane starts with. A default that hangs on one restarts no plane of an earlier release. */
  facts?: StoredFacts;
}
