import { join } from 'node:path';
import { SECRETS } from '../../apis/control-plane/layout.ts';
import { VersionedFile } from '../../base/files.ts';
import { isIdentity, type ProcessIdentity } from '../../base/process-identity.ts';
import type { Settings } from '../../base/settings.ts';
import type { LedgerContent } from '../../engine/ledger.ts';
import type { PartState } from '../../engine/part-state.ts';
import { type ObjectFile, objectFile } from '../../engine/targets/file-target.ts';
import { isPlaneId, PlaneFolder } from '../../runtime/processes/plane-folder.ts';
import type { Usage } from '../../etcd/quota.ts';

export const LOCAL_CONTEXT = 'planeyard-local';

export const DAEMON_GRACE_MS = 5000;

export type ProgramSettings = Pick<
  Settings,
  'cache' | 'binDir' | 'artifactsDir' | 'registry' | 'programSources' | 'etcdReleases'
>;

/** What the host's own plane would keep in its status, if it had a cluster above it. */
export interface HostState extends LedgerContent {
  id: string;
}

/** What holds for later daemons too, until a command says otherwise. */
export interface LastingSetup {
  controllers?: string;
  backupDir?: string;
}

/** How the daemon was started. */
export interface DaemonSetup extends ProgramSettings, LastingSetup {
  /** A digest of its `AZURE_` variables, if it has any. */
  azure?: string;
  /** The program's path, and a digest that changes with every build. */
  entry: string;
  build: string;
}

/** What the daemon tells commands. It counts only while `daemon` holds the lock. */
export interface HostStatus {
  daemon: ProcessIdentity;
  setup: DaemonSetup;
  /** The folder that it was started in. Release 0.1.0 gave neither this nor `kubeconfig`. */
  folder?: { path: string; inode?: string };
  /** A digest of the kubeconfig that it has written. */
  kubeconfig?: string;
  parts: PartState[];
  /** The API answers and every resource has had a reconcile. */
  ready: boolean;
  /** Of its own etcd. `warning` is what a plane has in `StorageLow`. */
  store?: { usage?: Usage; warning?: string };
  /** Why the daemon gave up. */
  failure?: string;
  /** Set by `down`. */
  stopped?: boolean;
}

/** Where the host last lived. */
interface LocationRecord {
  id?: string;
  path: string;
  /** Of the folder `host`. */
  inode?: string;
  formerPaths: string[];
}

/** The files that cannot be made again. */
interface StateFiles {
  state: VersionedFile<HostState>;
  roots: ObjectFile;
}

function stateFilesIn(folder: string): StateFiles {
  return {
    state: new VersionedFile<HostState>(join(folder, 'state.json'), 1, {
      isWhole: ({ id, inventory, facts }) =>
        isPlaneId(id) && Array.isArray(inventory) && facts instanceof Object,
    }),
    roots: objectFile(join(folder, 'objects'), { kind: 'Secret', name: SECRETS.roots }),
  };
}

/** The local host's files. */
export class HostFolder implements StateFiles {
  readonly path: string;
  readonly lock: string;
  /** The host's Secrets. */
  readonly objects: string;
  readonly kubeconfig: string;
  readonly state: VersionedFile<HostState>;
  readonly roots: ObjectFile;
  readonly status: VersionedFile<HostStatus>;
  /** The status has the same, and is not synced to disk. */
  readonly setup: VersionedFile<LastingSetup>;
  readonly location: VersionedFile<LocationRecord>;
  /** What `planeyard resize` has asked for. If it is damaged, the default holds. */
  readonly etcd: VersionedFile<{ quota: string }>;

  constructor(readonly home: string) {
    this.path = join(home, 'host');
    this.lock = join(this.path, 'lock');
    this.objects = join(this.path, 'objects');
    this.kubeconfig = join(this.path, 'kubeconfig');
    ({ state: this.state, roots: this.roots } = stateFilesIn(this.path));
    this.status = new VersionedFile<HostStatus>(join(this.path, 'status.json'), 1, {
      durable: false,
      isWhole: ({ daemon, setup, parts }) =>
        isIdentity(daemon) && setup !== undefined && Array.isArray(parts),
    });
    this.setup = new VersionedFile(join(this.path, 'setup.json'), 1, { rebuildable: true });
    this.etcd = new VersionedFile(join(this.path, 'etcd.json'), 1, { rebuildable: true });
    this.location = new VersionedFile<LocationRecord>(join(this.path, 'location.json'), 1, {
      rebuildable: true,
      isWhole: ({ id, path, formerPaths }) =>
        (id === undefined || isPlaneId(id)) && typeof path === 'string' && Array.isArray(formerPaths),
    });
  }

  /** That of the host's own plane, from whichever file still has it. */
  hostId(): string | undefined {
    return (
      this.state.peek()?.id ??
      this.location.peek()?.id ??
      PlaneFolder.ids(this.home).find((id) => this.spareOf(id).state.peek()?.id === id)
    );
  }

  /** Beside the data that they belong to, so that they outlast this whole folder. */
  spare(): StateFiles | undefined {
    const id = this.hostId();
    return id === undefined ? undefined : this.spareOf(id);
  }

  private spareOf(id: string): StateFiles {
    return stateFilesIn(join(new PlaneFolder(this.home, id).path, 'host-spare'));
  }
}
