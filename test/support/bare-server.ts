import 'reflect-metadata';
import { type ChildProcess, spawn } from 'node:child_process';
import { generateKeyPairSync, KeyObject, randomUUID, webcrypto } from 'node:crypto';
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import * as x509 from '@peculiar/x509';
import { KubeClient } from '../../src/kube/client.ts';
import type { Connection } from '../../src/kube/connection.ts';
import { freePorts } from './free-port.ts';
import { programPath } from './programs.ts';

export interface BareServerOptions {
  /** More arguments for kube-apiserver. */
  args?: string[];
  /** The default is the tests' own programs. */
  pathOf?: (program: 'etcd' | 'kube-apiserver') => string;
}

export interface BareServer {
  /** An administrator, by client certificate. The server's certificate names localhost, 127.0.0.1 and ::1. */
  connection: Connection & { ca: string; cert: string; key: string };
  /** The bearer token of another administrator, `token-admin`. */
  token: string;
  port: number;
  /** Plain HTTP. */
  etcdUrl: string;
  /** From starting the two programs until `/readyz` passed. */
  startupMs: number;
  stop(): Promise<void>;
}

const READY_TIMEOUT_MS = 100_000;
const PEM = { type: 'pkcs8', format: 'pem' } as const;

/** A P-256 certificate for localhost, 127.0.0.1 and ::1 that is its own authority. */
export async function selfSigned(name: string): Promise<{ cert: string; key: string }> {
  const algorithm = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
  const keys = await webcrypto.subtle.generateKey(algorithm, true, ['sign', 'verify']);
  const names = new x509.SubjectAlternativeNameExtension([
    { type: 'dns', value: 'localhost' },
    { type: 'ip', value: '127.0.0.1' },
    { type: 'ip', value: '::1' },
  ]);
  const certificate = await x509.X509CertificateGenerator.createSelfSigned({
    name,
    keys,
    notBefore: new Date(Date.now() - 60_000),
    signingAlgorithm: algorithm,
    extensions: [names],
  });
  return {
    cert: `${certificate.toString('pem')}\n`,
    key: KeyObject.from(keys.privateKey).export(PEM).toString(),
  };
}

class Program {
  readonly #child: ChildProcess;
  readonly #closed: Promise<unknown>;
  #lastOutput = '';
  #ended = false;

  constructor(
    private readonly path: string,
    args: string[],
  ) {
    this.#child = spawn(path, args, { stdio: ['ignore', 'ignore', 'pipe'] });
    this.#child.stderr?.on(
      'data',
      (chunk) => (this.#lastOutput = `${this.#lastOutput}${chunk}`.slice(-2000)),
    );
    this.#closed = once(this.#child, 'close')
      .catch((error) => (this.#lastOutput = String(error)))
      .finally(() => (this.#ended = true));
  }

  throwIfEnded(): void {
    if (this.#ended) throw new Error(`${this.path} ended early:\n${this.#lastOutput}`);
  }

  async kill(): Promise<void> {
    if (this.#child.pid !== undefined) this.#child.kill('SIGKILL');
    await this.#closed;
  }
}

async function untilReady(connection: Connection, programs: Program[]): Promise<void> {
  const client = new KubeClient(connection);
  const deadline = Date.now() + READY_TIMEOUT_MS;
  try {
    for (;;) {
      for (const program of programs) program.throwIfEnded();
      try {
        await client.request({ path: '/readyz', timeoutMs: 5000 });
        return;
      } catch (error) {
        if (Date.now() > deadline) throw error;
      }
      await delay(25);
    }
  } finally {
    client.close();
  }
}

/** Starts a real etcd and kube-apiserver together on loopback, with no controllers. */
export async function startBareServer({
  args = [],
  pathOf = programPath,
}: BareServerOptions = {}): Promise<BareServer> {
  const folder = await mkdtemp(join(tmpdir(), 'planeyard-bare-'));
  const file = async (name: string, content: string | Buffer): Promise<string> => {
    await writeFile(join(folder, name), content, { mode: 0o600 });
    return join(folder, name);
  };
  const [serving, admin] = await Promise.all([
    selfSigned('CN=bare'),
    selfSigned('CN=admin, O=system:masters'),
  ]);
  const token = randomUUID();
  const signing = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const keyArgs = [
    `--tls-cert-file=${await file('server.crt', serving.cert)}`,
    `--tls-private-key-file=${await file('server.key', serving.key)}`,
    `--client-ca-file=${await file('admin.crt', admin.cert)}`,
    `--token-auth-file=${await file('tokens.csv', `${token},token-admin,1,system:masters\n`)}`,
    `--service-account-key-file=${await file('sa.pub', signing.publicKey.export({ type: 'spki', format: 'pem' }))}`,
    `--service-account-signing-key-file=${await file('sa.key', signing.privateKey.export(PEM))}`,
  ];
  const [port = 0, etcdPort, peerPort] = await freePorts(3);
  const [etcdUrl, peerUrl] = [`http://127.0.0.1:${etcdPort}`, `http://127.0.0.1:${peerPort}`];

  const began = performance.now();
  const programs = [
    new Program(pathOf('etcd'), [
      `--data-dir=${join(folder, 'etcd')}`,
      `--listen-client-urls=${etcdUrl}`,
      `--advertise-client-urls=${etcdUrl}`,
      `--listen-peer-urls=${peerUrl}`,
      `--initial-advertise-peer-urls=${peerUrl}`,
      `--initial-cluster=default=${peerUrl}`,
      '--heartbeat-interval=10',
      '--election-timeout=50',
    ]),
    new Program(pathOf('kube-apiserver'), [
      `--etcd-servers=${etcdUrl}`,
      '--bind-address=127.0.0.1',
      `--secure-port=${port}`,
      // A loopback address is refused as the endpoint of the `kubernetes` Service.
      '--advertise-address=127.0.0.1',
      '--endpoint-reconciler-type=none',
      '--service-cluster-ip-range=10.96.0.0/16',
      '--authorization-mode=RBAC',
      '--service-account-issuer=https://kubernetes.default.svc',
      ...keyArgs,
      ...args,
    ]),
  ];
  const stop = async (): Promise<void> => {
    await Promise.all(programs.map((program) => program.kill()));
    await rm(folder, { recursive: true, force: true });
  };

  const connection = { server: `https://127.0.0.1:${port}`, ca: serving.cert, ...admin };
  try {
    await untilReady(connection, programs);
  } catch (error) {
    await stop();
    throw error;
  }
  return { connection, token, port, etcdUrl, startupMs: performance.now() - began, stop };
}
