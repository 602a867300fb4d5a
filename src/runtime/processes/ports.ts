import { randomInt } from 'node:crypto';
import { chmod, mkdir, readlink, rm, stat, symlink } from 'node:fs/promises';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { hasCode } from '../../base/errors.ts';
import { unlessMissing, VersionedFile } from '../../base/files.ts';

// Above Kubernetes' own ports, and below both node ports and the range that the kernel hands to clients.
const FIRST_PORT = 11_000;
const LAST_PORT = 29_999;

// A stopped plane's port is free as far as the kernel knows. So each port is also claimed here, for all homes and
// users and across reboots, by a link to the file that records it. A claim whose file has gone is void.
const CLAIMS = '/var/tmp/planeyard-ports';

function canListen(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const server = createServer().once('error', () => resolve(false));
    server.listen(port, '127.0.0.1', () => server.close(() => resolve(true)));
  });
}

async function claim(port: number, owner: string): Promise<boolean> {
  const link = join(CLAIMS, String(port));
  try {
    if (await mkdir(CLAIMS, { recursive: true })) await chmod(CLAIMS, 0o1777);
    await symlink(owner, link);
    return true;
  } catch (error) {
    // With nowhere to keep claims, a random port that is free now is the best to be had.
    if (!hasCode(error, 'EEXIST')) return true;
  }
  try {
    if (await unlessMissing(stat(await readlink(link)))) return false;
    await rm(link);
  } catch {
    return false;
  }
  return claim(port, owner);
}

/** Loopback ports by name. A name keeps its port for as long as the file exists. */
export class Ports {
  private readonly file: VersionedFile<{ ports: Record<string, number> }>;
  private turn: Promise<unknown> = Promise.resolve();

  constructor(path: string) {
    this.file = new VersionedFile(path, 1);
  }

  /** Returns all of the file's ports, with one for each of these names among them. */
  reserve(names: string[]): Promise<Record<string, number>> {
    const reserving = this.turn.then(() => this.allocate(names));
    this.turn = reserving.catch(() => {});
    return reserving;
  }

  async release(): Promise<void> {
    for (const port of Object.values((await this.file.read())?.ports ?? {})) {
      const link = join(CLAIMS, String(port));
      if ((await readlink(link).catch(() => undefined)) === this.file.path) await rm(link, { force: true });
    }
  }

  private async allocate(names: string[]): Promise<Record<string, number>> {
    const stored = await this.file.read();
    const ports = { ...stored?.ports };
    const missing = names.filter((name) => ports[name] === undefined);
    if (missing.length === 0) return ports;
    // A claim counts only while the file that it links to exists.
    if (!stored) await this.file.write({ ports });
    for (const name of missing) ports[name] = await this.freePort();
    await this.file.write({ ports });
    return ports;
  }

  private async freePort(): Promise<number> {
    for (let attempt = 0; attempt < 1000; attempt++) {
      const port = randomInt(FIRST_PORT, LAST_PORT + 1);
      if ((await canListen(port)) && (await claim(port, this.file.path))) return port;
    }
    throw new Error(`No loopback port from ${FIRST_PORT} to ${LAST_PORT} is free. Delete some planes.`);
  }
}
