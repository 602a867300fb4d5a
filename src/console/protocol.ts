// What the console's page and its server say to each other. Both load this file, so it imports nothing.

export type State = 'Ready' | 'Idle' | 'Asleep' | 'Starting' | 'Deleting' | 'NotReady' | 'Stalled';

export interface Problem {
  reason: string;
  message: string;
}

/** How commands name a resource. */
export interface Target {
  label: string;
  namespace?: string;
}

/** One resource of the host, as the lists show it. */
export interface Row extends Target {
  /** Unique in the host. */
  key: string;
  kind: string;
  name: string;
  /** Changes with the resource. */
  revision: string;
  state: State;
  problems: Problem[];
  created: string;
  type?: string;
  version?: string;
  /** Of a plane. */
  nodes?: string;
  deletedAt?: string;
  certificatesExpire?: string;
  lastBackup?: string;
  /** Set for one that waits in a pool. */
  inPool?: string;
  /** Of a pool. */
  size?: number;
  available?: number;
  /** Of a store. */
  tenants?: number;
  usage?: { percent: number; quota: string };
  /** Of a Membership with one member. `hub` and `plane` are keys. */
  link?: { hub: string; member: string; plane?: string; mode?: string };
}

export interface Step {
  name: string;
  state: string;
  message?: string;
}

export interface Detail {
  url?: string;
  versions: Record<string, string | undefined>;
  usage?: Row['usage'];
  conditions: { type: string; status: string; reason: string; message: string; since: string }[];
  /** In milliseconds from its creation. `step` is unset for a part that is in none. */
  firstStart: { name: string; step?: string; from: number; to: number }[];
  components: {
    name: string;
    state: string;
    message?: string;
    replicas: string[];
    flags: string[];
    fromSpec: string[];
  }[];
  events: { time: string; isWarning: boolean; reason: string; message: string }[];
  hooks: { name: string; state: string; message?: string }[];
  /** What has happened and what is to come, in order. */
  timeline: { time: string; title: string; text?: string; isWarning?: boolean }[];
  /** What could not be read. */
  notes: string[];
}

export interface NewPlane {
  name: string;
  type?: string;
  version?: string;
  backend?: string;
  nodes?: string;
  members?: string;
  ttl?: string;
  sleepAfter?: string;
}

/** What changes something. Each is one command of the CLI. */
export type Action =
  | { verb: 'create'; plane: NewPlane }
  | ({ target: Target } & (
      | { verb: 'sleep' | 'wake' | 'backup' | 'restart' | 'retry' | 'rotate' | 'kubeconfig' }
      | { verb: 'apply'; manifest: string; generation: number }
      | { verb: 'upgrade'; version: string }
      | { verb: 'clone'; name: string }
      | { verb: 'join'; hub: Target }
      // These two destroy data, and `confirmed` must be the plane's name.
      | { verb: 'restore'; from: string; confirmed: string }
      | { verb: 'delete'; confirmed: string }
    ));

/** Each request with its parameters and its answer. */
export interface Requests {
  describe: [Target, Detail];
  /** It answers with lines until it is cancelled. */
  logs: [Target & { component: string }, null];
  backups: [Target, { name: string; time?: string; bytes: number; version?: string; reason: string }[]];
  previewCreate: [NewPlane, string];
  manifest: [Target, { manifest: string; generation: number }];
  previewEdit: [Target & { manifest: string }, string[][]];
  /** A kubeconfig for that verb, and else a sentence. */
  act: [Action, string];
}

export type ToServer = { id: number; method: keyof Requests; params: unknown } | { cancel: number };

export interface HostState {
  /** Its context. */
  name: string;
  /** The flags with which a command reaches it. */
  flags: string[];
  isLoaded: boolean;
  /** Why it does not answer. */
  problem?: string;
  /** The kinds that the user may not list or watch, each with the API server's own words. */
  refused: { kind: string; message: string }[];
}

export type Update = { steps: Step[] } | { note: string } | { lines: string[] };

export type ToPage =
  | { host: HostState; rows?: Row[] }
  | { changed: Row[]; removed: string[] }
  | ({ id: number } & (Update | { result: unknown } | { error: string }));
