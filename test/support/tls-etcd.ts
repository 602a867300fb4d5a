import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { vi } from 'vitest';
import { EtcdClient } from '../../src/etcd/etcd-client.ts';
import type { GrpcServer } from '../../src/etcd/grpc.ts';
import { createAuthority, issueLeaf, type KeyPair } from '../../src/pki/certificates.ts';
import { freePorts } from './free-port.ts';

const LEAF = { algorithm: 'ECDSA-P256', lifetimeMs: 3_600_000 } as const;

/** A real etcd on loopback that asks for client certificates, with authentication still off. */
export class TlsEtcd {
  private readonly children = new Map<number, ChildProcess>();
  private readonly clients: EtcdClient[] = [];

  private constructor(
    readonly authority: KeyPair,
    readonly ports: number[],
    private readonly folder: string,
    private readonly commandOf: (member: number) => [string, string[]],
  ) {}

  static async start(program: string, { members = 1, args = [] as string[] } = {}) {
    const folder = await mkdtemp(join(tmpdir(), 'planeyard-etcd-'));
    const authority = await createAuthority({ commonName: 'test-etcd-ca', ...LEAF });
    const server = await issueLeaf(authority, {
      commonName: 'etcd',
      usages: ['server', 'client'],
      names: ['127.0.0.1'],
      ...LEAF,
    });
    const files = { 'trusted-ca-file': authority.cert, 'cert-file': server.cert, 'key-file': server.key };
    for (const [name, text] of Object.entries(files))
      await writeFile(join(folder, name), text, { mode: 0o600 });
    const ports = await freePorts(2 * members);
    const peerUrls = ports.splice(members).map((port) => `http://127.0.0.1:${port}`);
    const etcd = new TlsEtcd(authority, ports, folder, (member) => [
      program,
      [
        `--name=m${member}`,
        `--data-dir=${join(folder, 'data', String(member))}`,
        `--listen-client-urls=https://127.0.0.1:${ports[member]}`,
        `--advertise-client-urls=https://127.0.0.1:${ports[member]}`,
        `--listen-peer-urls=${peerUrls[member]}`,
        `--initial-advertise-peer-urls=${peerUrls[member]}`,
        `--initial-cluster=${peerUrls.map((url, index) => `m${index}=${url}`).join(',')}`,
        ...(members === 1 ? ['--heartbeat-interval=20', '--election-timeout=100'] : []),
        '--client-cert-auth',
        ...Object.keys(files).map((name) => `--${name}=${join(folder, name)}`),
        ...args,
      ],
    ]);
    await etcd.launch();
    return etcd;
  }

  get servers(): GrpcServer[] {
    return this.ports.map((port, member) => ({
      name: `m${member}`,
      locate: () => Promise.resolve({ address: { host: '127.0.0.1', port } }),
    }));
  }

  certificateOf(commonName: string) {
    return issueLeaf(this.authority, { commonName, usages: ['client'], ...LEAF });
  }

  async clientOf(user: string, servers = this.servers) {
    const client = new EtcdClient(servers, { ca: this.authority.cert, ...(await this.certificateOf(user)) });
    this.clients.push(client);
    return client;
  }

  async kill(member: number) {
    const child = this.children.get(member);
    this.children.delete(member);
    if (child?.kill('SIGKILL')) await once(child, 'close');
  }

  /** Comes back at the same address, with the same CA and nothing else. */
  async wipe() {
    await Promise.all(this.ports.map((_, member) => this.kill(member)));
    await rm(join(this.folder, 'data'), { recursive: true });
    await this.launch();
  }

  async stop() {
    for (const client of this.clients) client.close();
    await Promise.all(this.ports.map((_, member) => this.kill(member)));
    await rm(this.folder, { recursive: true, force: true });
  }

  private async launch() {
    for (const member of this.ports.keys())
      this.children.set(member, spawn(...this.commandOf(member), { stdio: 'ignore' }));
    try {
      for (const server of this.servers) {
        const client = await this.clientOf('root', [server]);
        await vi.waitFor(() => client.alarms(), { timeout: 60_000 });
      }
    } catch (error) {
      await this.stop();
      throw error;
    }
  }
}

/** Writes until etcd is out of space. */
export async function fill(etcd: EtcdClient, nextKey: () => string) {
  const value = Buffer.alloc(256 * 1024, 'x');
  for (;;) {
    try {
      await etcd.put(nextKey(), value);
    } catch (error) {
      if (String(error).includes('database space exceeded')) return;
      throw error;
    }
  }
}
