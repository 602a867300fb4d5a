import type { Duplex, Readable } from 'node:stream';
import type { Program } from '../artifacts/program.ts';
import type { Address } from '../base/address.ts';
import type { Notice, PartScope } from '../engine/graph.ts';
import type { Targets } from '../engine/targets/targets.ts';
import type { Component } from './component.ts';
import type { DoorSettings } from './door.ts';

/** The user's word that this is the data to use, though it is not what the plane had, as after a restore. */
export const ACCEPT_DATA_ANNOTATION = 'planeyard.dev/accept-data';

/** The condition of a store whose claims lack the size that it asks for. */
export const CLAIM_RESIZE = 'StorageResize';

/** The name of the process runtime's target in inventories. */
export const PROCESSES = 'processes';

/** The reason of an address whose route a gateway or router does not accept. */
export const EXPOSURE_REFUSED = 'ExposureRefused';

export const EXPOSURE_TYPES = [
  'ClusterIP',
  'NodePort',
  'LoadBalancer',
  'Ingress',
  'TLSRoute',
  'Route',
] as const;

export const IP_FAMILIES = ['IPv4', 'IPv6'] as const;

/** How a service is reached from outside the hosting cluster. With no type, the host's default holds. */
export interface Exposure {
  type?: (typeof EXPOSURE_TYPES)[number];
  /** Of the Service behind an Ingress or Route, where that is to keep a node port. */
  serviceType?: string;
  ipFamilies?: (typeof IP_FAMILIES)[number][];
  nodePort?: number;
  loadBalancerClass?: string;
  annotations?: Record<string, string>;
  hostname?: string;
  port?: number;
  ingressClassName?: string;
  gateway?: { name: string; namespace?: string; sectionName?: string };
  /** Some clients send no name, so the default must not be a front that several services share. */
  isDialledByAddress?: boolean;
}

export interface ServicePort {
  name: string;
  port: number;
  /** The name of the component's port. */
  target: string;
}

/** A lasting address for a component, known before the component runs. */
export interface ServiceSpec {
  name: string;
  component: Pick<Component, 'name' | 'selector' | 'ports' | 'replicas' | 'behindDoor' | 'listenAddress'> & {
    stateful?: boolean;
  };
  /** The first is the one that the endpoint describes. */
  ports: [ServicePort, ...ServicePort[]];
  /** Gives each member a name of its own, and no shared address. */
  members?: boolean;
  exposure?: Exposure;
  /** The address is kept, and leads to no pod. */
  turnsClientsAway?: boolean;
  /** It leads to replicas that are not ready too. */
  servesUnready?: boolean;
  /** Of its Ingress or Route, and the first label of its default host name. The service's own when unset. */
  publicName?: string;
}

/** Why users cannot come in, and what to do. */
export type ExposureFault = Pick<Notice, 'reason' | 'message'>;

/** The load balancer, ingress controller or gateway that stands between users and a service. */
export interface Front {
  /** Those that it publishes as its own. */
  addresses: string[];
  /** Where it listens, if the user named no port. Something before it may map another port to these. */
  ports?: number[];
  /** What to do if it answers with a certificate of its own. */
  fix: string;
  /** What the host's objects show. A connection that reaches the service overrules it. */
  fault?: ExposureFault;
  /** Set while no controller has given any sign, which some never do. */
  silence?: string;
}

export interface Endpoint {
  spec: ServiceSpec;
  /** For the plane's other components. */
  internal: Address;
  /** What a client that balances by itself should be given. */
  servers: Address[];
  /** For users. */
  external: Address;
  front?: Front;
  /** For agents in other clusters, where they could not reach `external`. */
  forAgents?: Address;
  /** The service's ports after the first, by name. `external` is unset where the exposure carries only the first. */
  otherPorts?: Record<string, { internal: Address; external?: Address }>;
  /** What a serving certificate must cover. */
  names: string[];
  /** Whether the plane's components can look up the names of Services. */
  inClusterDns?: boolean;
}

/** A way from the operator to an endpoint, wherever the operator runs. */
export interface Route {
  address: Address;
  /** Replaces the TCP connection to the address. */
  dial?: () => Promise<Duplex>;
}

export interface Running {
  /** Without a leading v. On pods it is the image's tag, so ask a program that knows its own. */
  version: string;
  /** Changes when another program or image is rolled out. */
  revision: string;
  /** Unset where nothing runs. */
  live?: LiveReplicas;
}

/** What a component's replicas show besides their probe. */
export interface LiveReplicas {
  /** Of the youngest, in milliseconds since the epoch. 0 if it is not known. */
  startedAt: number;
  /** The number of its probe's port, as the program itself has it. */
  port: number;
  /** Whether each answers this path of its probe's port with such a text. */
  answers(path: string, expected: RegExp): Promise<boolean>;
}

/** What a change of a store's members needs of the place where they run. */
export interface Members {
  /** At which the others reach this member's port. */
  url(member: number, port: string): Promise<string>;
  /** Those that had data and have lost it. */
  lost(): Promise<number[]>;
  /** Returns once the member's data is gone. */
  discard(member: number): Promise<void>;
  /** For a store that is not to run again. Returns once its members and their data are gone. */
  discardAll(): Promise<void>;
}

export interface StopOptions {
  /** Leaves the components that have storage running. */
  keepStores: boolean;
  /** The store is about to start anew, so a volume that cannot outlast the stop, or cannot be used again, may go. */
  startsAnew?: boolean;
}

/** Where the door of a plane that may go idle stands, before the Service of a component that is `behindDoor`. */
export interface Doorway {
  /** How long a request may still be on its way to the component, once connections are diverted. */
  readonly settleMs: number;
  keep(scope: PartScope, endpoint: Endpoint, settings: DoorSettings): Promise<void>;
  /** A knock wakes the plane. */
  wasKnockedAt(episode: string): Promise<boolean>;
  /** Whether the operator can come in as users do. If not, shutting the door would only cost them connections. */
  isInReach(endpoint: Endpoint): Promise<boolean>;
  /** For a door that is shut. Takes the next step, and says whether every new connection now leads to it. */
  divert(scope: PartScope, endpoint: Endpoint): Promise<boolean>;
  /** Past the door, to each replica that runs. */
  replicas(endpoint: Endpoint): Promise<Route[]>;
}

/** What a program that works on the hosting cluster itself must know of it. */
export interface HostingCluster {
  /** The ranges of its Services' addresses, joined by commas. */
  serviceRange(): Promise<string>;
  isOpenShift(): Promise<boolean>;
  /** The name under which its nodes pull an image. */
  image(reference: string): string;
  /** Has the nodes hand a component its changed files now, and not at their next round. */
  refreshFiles(component: Pick<Component, 'selector'>): Promise<void>;
}

/**
 * The only code that knows where things run, for one plane. Its methods converge and return at once: they throw
 * `Waiting` or `Stalled` while the thing is not so, and the runtime wakes the plane when that may have changed.
 */
export interface Runtime {
  /** Undefined where the host has no nodes, so that no pod can run. */
  readonly cluster?: HostingCluster;
  readonly doorway: Doorway;
  serve(scope: PartScope, service: ServiceSpec): Promise<Endpoint>;
  /** Returns once the program is at hand, where the runtime gets programs itself, with a text that tells it from others. */
  obtain(program: Program): Promise<string>;
  /** Returns when exactly this component is rolled out and passes its probe. */
  run(scope: PartScope, component: Component): Promise<Running>;
  /** Returns once no component of the plane runs. Data and addresses stay, and `run` starts each again. */
  stop(options: StopOptions): Promise<void>;
  members(scope: PartScope, store: Component): Members;
  /** Where a member's volume is, on a runtime whose users can open it. */
  pathOf?(member: string): string;
  /** To any ready replica, or to one member. */
  route(endpoint: Endpoint, member?: number): Promise<Route>;
  close(): void;
}

export interface PlaneIdentity {
  id: string;
  namespace: string;
  /** Where the plane's spec may give its host's DNS domain. */
  clusterDomain?: () => string | undefined;
}

export type RuntimeFactory = (plane: PlaneIdentity, targets: Targets, wake: () => void) => Runtime;

/** The reasons with which `run` says that the program has exited. */
export const EXITS = ['CrashLoop', 'Restarting'];
/** Those with which a program that was started fails. */
export const FAILURES = [...EXITS, 'Unhealthy'];

/** The reason of a store that hangs in its first start. */
export const NEVER_SERVED = 'NeverServed';

/** What a runtime cannot do is reported, never skipped silently. */
export function unsupported(message: string): Notice {
  return { type: 'Unsupported', reason: 'NotOnThisRuntime', message };
}

export interface LogOptions {
  follow: boolean;
  /** Only this many of the lines that exist already. */
  tail?: number;
  signal: AbortSignal;
}

/** The output of one replica. */
export interface LogSource {
  component: string;
  replica: string;
  open(options: LogOptions): Promise<Readable>;
}
