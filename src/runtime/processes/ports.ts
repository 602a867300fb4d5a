import { randomInt } from 'node:crypto';
import { existsSync, readlinkSync } from 'node:fs';
import { chmod, mkdir, readlink, rm, stat, symlink, unlink } from 'node:fs/promises';
import { createServer } from 'node:net';
import { basename, dirname, join } from 'node:path';
import { hasCode } from '../../base/errors.ts';
import { unlessMissing, VersionedFile } from '../../base/files.ts';
import { samePlace } from '../../base/paths.ts';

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
    // Another user's claim cannot be removed, and `rm` would report that it was.
    await unlink(link);
  } catch {
    return false;
  }
  return claim(port, owner);
}

function claimantOf(port: number): string | undefined {
  try {
    return readlinkSync(join(CLAIMS, String(port)));
  } catch {
    return undefined;
  }
}

interface PortsRecord {
  ports: Record<string, number>;
}

function portsFile(path: string): VersionedFile<PortsRecord> {
  return new VersionedFile<PortsRecord>(path, 1, {
    rebuildable: true,
    isWhole: ({ ports }) => ports instanceof Object && Object.values(ports).every(Number.isInteger),
  });
}

/** Loopback ports by name. A name keeps its port for as long as the file or its spare exists. */
export class Ports {
  private readonly file: VersionedFile<PortsRecord>;
  /** Users' kubeconfigs name these ports, and so does the data of an etcd with several members. */
  private readonly spare: VersionedFile<PortsRecord>;
  private hasSpare = false;
  private turn: Promise<unknown> = Promise.resolve();

  constructor(path: string) {
    this.file = portsFile(path);
    this.spare = portsFile(path.replace(/\.json$/, '.spare.json'));
  }

  /** Returns all of the file's ports, with one for each of these names among them. */
  reserve(names: string[]): Promise<Record<string, number>> {
    const reserving = this.turn.then(() => this.allocate(names));
    this.turn = reserving.catch(() => {});
    return reserving;
  }

  async release(): Promise<void> {
    for (const port of this.numbers())
      if (claimantOf(port) === this.file.path) await rm(join(CLAIMS, String(port)), { force: true });
  }

  /** The file that these ports are claimed for: this one, or the one that it was moved or copied from. */
  claimant(): string | undefined {
    return this.numbers()
      .map(claimantOf)
      .find((path) => this.isNamesake(path));
  }

  /** Whether this file was copied from one that still has its ports. */
  isCopy(): boolean {
    const claimant = this.claimant();
    return claimant !== undefined && existsSync(claimant) && !samePlace(claimant, this.file.path);
  }

  /** Its names get other ports from now on. */
  async forget(): Promise<void> {
    await Promise.all([this.file, this.spare].map(({ path }) => rm(path, { force: true })));
  }

  /** After a move, and since the system clears old files from /var/tmp. */
  async renewClaims(): Promise<void> {
    for (const port of this.numbers()) {
      const claimant = claimantOf(port);
      if (claimant === this.file.path) continue;
      if (this.isNamesake(claimant)) await rm(join(CLAIMS, String(port))).catch(() => {});
      await claim(port, this.file.path);
    }
  }

  /** The folder is named by an id, which a move or a copy keeps. */
  private isNamesake(path: string | undefined): boolean {
    return path !== undefined && basename(dirname(path)) === basename(dirname(this.file.path));
  }

  private numbers(): number[] {
    return Object.values((this.file.peek() ?? this.spare.peek())?.ports ?? {});
  }

  private async allocate(names: string[]): Promise<Record<string, number>> {
    const stored = await this.file.read();
    const ports = { ...(stored ?? (await this.spare.read()))?.ports };
    const missing = names.filter((name) => ports[name] === undefined);
    if (missing.length === 0 && (stored ? this.hasSpare : Object.keys(ports).length === 0)) return ports;
    // A claim counts only while the file that it links to exists.
    if (!stored) await this.file.write({ ports });
    for (const name of missing) ports[name] = await this.freePort();
    // A plane does without its spare on a full disk.
    await Promise.all([this.file.keep({ ports }), this.spare.keep({ ports }).catch(() => {})]);
    this.hasSpare = true;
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
