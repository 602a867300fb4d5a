import { readdirSync, readFileSync } from 'node:fs';
import { basename } from 'node:path';
import type { Address } from '../../src/base/address.ts';
import { identify, type ProcessIdentity } from '../../src/base/process-identity.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import type { Home } from '../support/cli.ts';
import type { SmallDisk } from './disk.ts';

export interface Running extends ProcessIdentity {
  /** The program's file name, after `host-` for the host's own, or `operator`. */
  name: string;
  /** Where it serves its clients. */
  address?: Address;
}

/** A host with its operator, which lasts from fault to fault and holds one plane at a time. */
export interface Site {
  home: Home;
  host: KubeClient;
  /** Holds the home, and with it the stores' data and the backups. */
  disk?: SmallDisk;
  /** How long Ready may stay True for a plane that has stopped answering. */
  readyLagMs: number;
  /** Only what this site has started. */
  running(): Promise<Running[]>;
  /** The folders that the runtime has made for planes. */
  folders(): Promise<string[]>;
  /** Returns the etcd settings that put a store on the disk. */
  lendVolume(name: string): Promise<object>;
  takeVolumeBack(name: string): Promise<void>;
  /** Of the first member of the etcd in this namespace, which runs from `dataFolder`. */
  loseVolume(namespace: string, dataFolder: string): Promise<void>;
  reviveOperator(): Promise<void>;
  operatorLog(): Promise<string>;
  dispose(): Promise<void>;
}

export interface SiteOptions {
  smallDisk: boolean;
  /** Another build of the CLI. */
  entry?: string;
}

export function procFile(pid: number, name: string): string {
  try {
    return readFileSync(`/proc/${pid}/${name}`, 'utf8');
  } catch {
    return '';
  }
}

/** The processes that `nameOf` claims. `ps` would take longer than some stages of an operation. */
export function scan(
  nameOf: (program: string, command: string, pid: number) => string | undefined,
  hostOf: (pid: number) => string,
): Running[] {
  return readdirSync('/proc').flatMap((entry) => {
    const pid = Number(entry);
    const words = pid ? procFile(pid, 'cmdline').split('\0') : [];
    const command = words.join(' ');
    const name = words[0] && nameOf(basename(words[0]), command, pid);
    const identity = name && identify(pid);
    if (!identity) return [];
    const port = Number(/--(?:secure-port=|listen-client-urls=\S+:)(\d+)/.exec(command)?.[1]);
    return [{ ...identity, name, address: port ? { host: hostOf(pid), port } : undefined }];
  });
}
