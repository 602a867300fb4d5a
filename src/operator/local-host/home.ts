import { join } from 'node:path';
import { VersionedFile } from '../../base/files.ts';
import type { ProcessIdentity } from '../../base/process-identity.ts';
import type { Settings } from '../../base/settings.ts';
import type { LedgerContent } from '../../engine/ledger.ts';
import type { PartState } from '../../engine/part-state.ts';

export const LOCAL_CONTEXT = 'planeyard-local';

export type ProgramSettings = Pick<Settings, 'cache' | 'binDir' | 'artifactsDir' | 'registry'>;

/** What the host's own plane would keep in its status, if it had a cluster above it. */
export interface HostState extends LedgerContent {
  id: string;
}

/** How the daemon was started. */
export interface DaemonSetup extends ProgramSettings {
  controllers?: string;
  backupDir?: string;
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
  parts: PartState[];
  /** The API answers and every resource has had a reconcile. */
  ready: boolean;
  /** Why the daemon gave up. */
  failure?: string;
  /** Set by `down`. */
  stopped?: boolean;
}

/** The local host's files. */
export class HostFolder {
  readonly path: string;
  readonly lock: string;
  /** The host's Secrets. */
  readonly objects: string;
  readonly kubeconfig: string;
  readonly state: VersionedFile<HostState>;
  readonly status: VersionedFile<HostStatus>;

  constructor(home: string) {
    this.path = join(home, 'host');
    this.lock = join(this.path, 'lock');
    this.objects = join(this.path, 'objects');
    this.kubeconfig = join(this.path, 'kubeconfig');
    this.state = new VersionedFile(join(this.path, 'state.json'), 1);
    this.status = new VersionedFile(join(this.path, 'status.json'), 1, { durable: false });
  }
}
