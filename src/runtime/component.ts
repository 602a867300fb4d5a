import type { Program } from '../artifacts/program.ts';
import type { ObjectMeta } from '../kube/objects.ts';
import type { ProbeClient } from './probe.ts';

/** One key of a Secret in the plane's namespace. A component gets the files that its flags name, and no others. */
export interface FileReference {
  ref: 'file';
  secret: string;
  key: string;
  content: string;
  /** The folder that the program finds it in, if that is not named after the Secret. */
  folder?: string;
  /** The program reads it again by itself, so a pod is not replaced for it. */
  reread?: boolean;
}

/** A value that only the runtime knows. */
export type Reference =
  | FileReference
  /** The folder that holds these files, all of one Secret. */
  | { ref: 'folder'; files: [FileReference, ...FileReference[]] }
  /** The first file, whose text names the others as `<secret>/<key>`. The program starts in the folder of its files. */
  | { ref: 'config'; files: [FileReference, ...FileReference[]] }
  | { ref: 'port'; name: string }
  | { ref: 'bindHost' }
  | { ref: 'dataFolder' }
  | { ref: 'memberName' }
  /** The URL at which others reach this member's port. */
  | { ref: 'memberUrl'; port: string }
  /** `name=url` for every member, joined by commas. */
  | { ref: 'memberList'; port: string };

/** A list is joined with nothing between its items. */
export type Value = string | Reference | (string | Reference)[];

/** Names without dashes. An undefined value leaves the flag out, and `each` gives it once for each value. */
export type Flags = Record<string, Value | { each: Value[] } | undefined>;

export function valuesOf(flag: Flags[string]): Value[] {
  if (flag === undefined) return [];
  return typeof flag === 'object' && 'each' in flag ? flag.each : [flag];
}

function referencesOf(flags: Flags): Reference[] {
  return Object.values(flags)
    .flatMap(valuesOf)
    .flat()
    .filter((value) => typeof value !== 'string');
}

export function startsAmongFiles({ flags }: Pick<Component, 'flags'>): boolean {
  return referencesOf(flags).some(({ ref }) => ref === 'config');
}

export const bindHost: Reference = { ref: 'bindHost' };

export function port(name: string): Reference {
  return { ref: 'port', name };
}

/** A health path of an API server, without these checks. */
export function excluding(path: string, checks: string[]): string {
  return checks.length > 0 ? `${path}?${checks.map((check) => `exclude=${check}`).join('&')}` : path;
}

export interface Probe {
  scheme: 'http' | 'https';
  port: string;
  /** Answers 200 when the component can do its work. */
  path: string;
  /** Fails only where a restart would help. Without one, a component is never restarted for its health. */
  livenessPath?: string;
  /** How long a replica that fails `path` still gets requests from a Service. 3 when unset. */
  patienceSeconds?: number;
  /** For an HTTPS server that others wait for. At its first start on pods, the operator asks it more often than a kubelet does. */
  askedEarly?: boolean;
  /** On pods, the server has no such paths, and is ready when its port is open. */
  portOnly?: boolean;
  /** For an HTTPS server that refuses anonymous requests. A kubelet has no certificate, so it only opens the port. */
  client?: { cert: FileReference; key: FileReference };
}

type Json = Record<string, unknown>;

/** What only has a meaning for pods. */
export interface PodSettings {
  image?: string;
  imagePullPolicy?: string;
  imagePullSecrets?: { name: string }[];
  resources?: Json;
  nodeSelector?: Record<string, string>;
  affinity?: Json;
  tolerations?: Json[];
  topologySpreadConstraints?: Json[];
  priorityClassName?: string;
  hostNetwork?: boolean;
  hostAliases?: { ip: string; hostnames: string[] }[];
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  /** Other names for its ports, by which an API's users scrape them. */
  portNames?: Record<string, string>;
  sidecars?: Json[];
  volumes?: Json[];
  volumeMounts?: Json[];
  disruptionBudget?: { minAvailable?: number | string; maxUnavailable?: number | string };
  /** What holds on pods where the user has said nothing. Nobody asked for it, so a process does without unremarked. */
  defaults?: Pick<PodSettings, 'priorityClassName'> & { replicas?: number };
}

export interface Storage {
  /** The Service, with `members` set, that gives each member its name. */
  service: string;
  /** On pods; a claim of the default class if unset. */
  volume?: { claim: Json; metadata?: Partial<ObjectMeta> } | { emptyDir: Json } | { hostPath: Json };
  /** The folder of each member's volume that holds the data, if that is not the volume itself. */
  folder?: string;
  /** What a member dies with when the others remember more of it than its volume does. */
  lostDataError?: RegExp;
  /** The last error of a member whose files are damaged. If it keeps dying with that, its data counts as lost. */
  damagedDataError?: RegExp;
  /**
   * Set while a member joins or leaves. None that runs is then replaced, since there may be no vote to spare, and only
   * the one that is `joining` may start empty.
   */
  change?: { joining?: number };
  /** Set while the store is full, which fails every member's own probe. One that passes this counts as ready. */
  probeWhileFull?: Probe;
  /** The ids of the other planes whose components use its port `client`. */
  tenants?: string[];
}

export const DEFAULT_CLAIM_SIZE = '8Gi';
export const SIZE_PATTERN = /^[0-9]+(\.[0-9]+)?[MGT]i?$/;

/** Of each member's claim. Undefined for a volume of another type. */
export function claimedSize(volume: Storage['volume'] = { claim: {} }): string | undefined {
  if (!('claim' in volume)) return undefined;
  const { requests } = (volume.claim.resources ?? {}) as { requests?: { storage?: string | number } };
  return String(requests?.storage ?? DEFAULT_CLAIM_SIZE);
}

/** What to run, with no word about where. */
export interface Component {
  name: string;
  /** The labels that tell this component from every other in the namespace. */
  selector: Record<string, string>;
  /** More labels for its workload, and not for its pods. They win over the selector's, and the user's over them. */
  labels?: Record<string, string>;
  program: Program;
  /** On pods, where an API's users know it by another name than its program's. */
  containerName?: string;
  /** What comes before the flags. */
  subcommand?: (string | FileReference)[];
  flags: Flags;
  /** Files that it gets though no flag names them. */
  files?: FileReference[];
  /** A reference gives the variable the content of that key, which then stands in no pod spec. */
  env?: Record<string, string | FileReference>;
  /** Other programs that run beside each replica and reach it on loopback. */
  sidecars?: Sidecar[];
  /** A change of it restarts the component. */
  restartedAt?: string;
  /** By name. These numbers hold on pods; a process gets free ones. */
  ports: Record<string, number>;
  probe: Probe;
  replicas: number;
  /** Two of it must never run at once, as with a controller that elects no leader. */
  exclusive?: boolean;
  /** As a process, it and its sidecars get this for `bindHost`, in place of loopback. */
  listenAddress?: string;
  /** It and its sidecars start in one folder that they may write to, and nobody else. */
  sharesFolder?: boolean;
  /** A door answers at its Service's address while it does not run. */
  behindDoor?: boolean;
  /** What runs now cannot do its work, so where it would take longer, it gets no trial beside it and no grace. */
  urgent?: boolean;
  /** Makes each replica a member, with a lasting name and a data folder. */
  storage?: Storage;
  /** For a program that would otherwise wait for its watchers to leave, and has nothing to save. */
  stopGraceSeconds?: number;
  /** What it takes when idle, unless the user says otherwise. The memory is in Mi. */
  requests?: { cpu: string; memory: string };
  /** The binary in its image has NET_BIND_SERVICE as a file capability, and cannot be run without it. */
  holdsBindCapability?: boolean;
  /** For a program that is a client of its cluster, and so runs only as a pod. */
  inCluster?: InCluster;
  pod?: PodSettings;
}

/** It has files of its own, and a data folder that does not outlast its replica. Its ports are among the component's. */
export type Sidecar = Pick<
  Component,
  'program' | 'containerName' | 'subcommand' | 'flags' | 'files' | 'env' | 'requests'
> & {
  /** On pods, in place of `requests`. */
  resources?: Json;
  /** Without one, the component's probe speaks for both. */
  probe?: Probe;
};

export interface InCluster {
  /** A ServiceAccount of the plane's namespace, whose token it gets. */
  account: string;
  /** For an API whose users' scripts wait on a StatefulSet, though there is no data. */
  asStatefulSet?: boolean;
}

export const POD_FILES_FOLDER = '/etc/planeyard';

type FileName = Pick<FileReference, 'secret' | 'key' | 'folder'>;

/** Within a component's folder of files. */
export function pathOf({ secret, key, folder = secret }: FileName): string {
  return `${folder}/${key}`;
}

export function pathInPod(file: FileName): string {
  return `${POD_FILES_FOLDER}/${pathOf(file)}`;
}

/** The number that holds on pods. */
export function portOf({ name, ports }: Pick<Component, 'name' | 'ports'>, portName: string): number {
  const number = ports[portName];
  if (number === undefined) throw new Error(`${name} declares no port named ${portName}.`);
  return number;
}

export function probeClientOf({ client }: Probe): ProbeClient | undefined {
  return client && { cert: client.cert.content, key: client.key.content };
}

/** Each is named after its program, with a number if that program runs in the replica already. */
export function namedSidecars({ program, sidecars = [] }: Component): { name: string; sidecar: Sidecar }[] {
  const programs = [program, ...sidecars.map((sidecar) => sidecar.program)];
  return sidecars.map((sidecar, index) => {
    const { name } = sidecar.program;
    const count = programs.slice(0, index + 2).filter((it) => it.name === name).length;
    return { name: count > 1 ? `${name}-${count}` : name, sidecar };
  });
}

export function containerNameOf({ containerName, program }: Sidecar): string {
  return containerName ?? program.name;
}

export function memberName(component: string, index: number): string {
  return `${component}-${index}`;
}

export function filesOf({
  flags,
  subcommand = [],
  files: unnamed = [],
}: Pick<Component, 'flags' | 'subcommand' | 'files'>): FileReference[] {
  const files = [...referencesOf(flags), ...subcommand, ...unnamed].flatMap((value) => {
    if (typeof value === 'string') return [];
    if ('files' in value) return value.files;
    return value.ref === 'file' ? [value] : [];
  });
  return [...new Map(files.map((file) => [pathOf(file), file])).values()];
}

/** Where one runtime puts things for one replica. */
export interface Placement {
  filesFolder: string;
  dataFolder: string;
  bindHost: string;
  memberName: string;
  port(name: string): number;
  /** Of this replica, when no index is given. */
  memberUrl(port: string, index?: number): string;
}

export function argumentsOf(component: Component, placement: Placement): string[] {
  const resolve = (value: Value): string => {
    if (typeof value === 'string') return value;
    if (Array.isArray(value)) return value.map(resolve).join('');
    switch (value.ref) {
      case 'file':
        return `${placement.filesFolder}/${pathOf(value)}`;
      case 'config':
        return resolve(value.files[0]);
      case 'folder':
        return `${placement.filesFolder}/${value.files[0].folder ?? value.files[0].secret}`;
      case 'port':
        return String(placement.port(value.name));
      case 'memberUrl':
        return placement.memberUrl(value.port);
      case 'memberList':
        return Array.from(
          { length: component.replicas },
          (_, index) => `${memberName(component.name, index)}=${placement.memberUrl(value.port, index)}`,
        ).join(',');
      default:
        return placement[value.ref];
    }
  };
  const flags = Object.entries(component.flags).flatMap(([name, flag]) =>
    valuesOf(flag).map((value) => `--${name}=${resolve(value)}`),
  );
  return [...(component.subcommand ?? []).map(resolve), ...flags];
}
