import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { listFolder } from '../../base/files.ts';

export const isPlaneId = (id: unknown): boolean => typeof id === 'string' && /^[0-9a-f]{16}$/.test(id);

/** Everything that one plane has on disk, under its id. */
export class PlaneFolder {
  readonly path: string;

  constructor(
    readonly home: string,
    readonly id: string,
  ) {
    // The id comes from status, and this folder is removed recursively.
    if (!isPlaneId(id)) throw new Error(`"${id}" is not a plane's id, which is 16 hexadecimal digits.`);
    this.path = join(PlaneFolder.root(home), id);
  }

  static root(home: string): string {
    return join(home, 'planes');
  }

  static async all(home: string): Promise<PlaneFolder[]> {
    const ids = (await listFolder(PlaneFolder.root(home))).filter(isPlaneId);
    return ids.map((id) => new PlaneFolder(home, id));
  }

  /** None, if the home cannot be read. */
  static ids(home: string): string[] {
    try {
      return readdirSync(PlaneFolder.root(home)).filter(isPlaneId);
    } catch {
      return [];
    }
  }

  get portsFile(): string {
    return join(this.path, 'ports.json');
  }

  dataFolder(replica: string, within = ''): string {
    return join(this.path, 'data', replica, within);
  }

  /** A process's record, log and files. Nothing in it is needed once the process is no longer wanted. */
  runFolder(replica: string): string {
    return join(this.path, 'run', replica);
  }

  get trialsFolder(): string {
    return join(this.path, 'trials');
  }

  /** Holds a run folder for each process of a replica whose new settings are being tried. */
  trialFolder(replica: string): string {
    return join(this.trialsFolder, replica);
  }

  replicas(): Promise<string[]> {
    return listFolder(join(this.path, 'run'));
  }
}
