import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { chown, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import pg from 'pg';
import { expect, vi } from 'vitest';
import { clusterClient, type Hosted, PATIENCE } from './cluster.ts';

const PROGRAMS = join(`${process.env.RC_TOOLS}-postgresql`, 'bin');
const NOBODY = { uid: 65534, gid: 65534, cwd: '/' };
const NAMESPACE = 'kubeflex-system';
const NAME = 'postgres-postgresql';

export const PASSWORD = 'secret-of-postgres';
export const databaseUrl = (name: string) =>
  `postgres://postgres:${PASSWORD}@${NAME}.${NAMESPACE}.svc/${name}?sslmode=disable`;

export async function sql(database: string, text: string, values?: unknown[]) {
  const client = new pg.Client({ host: '127.0.0.1', user: 'postgres', password: PASSWORD, database });
  await client.connect();
  return (await client.query(text, values).finally(() => client.end())).rows;
}

/**
 * A real PostgreSQL under KubeFlex's names, in a collation that does not sort by bytes. It is a process in the
 * cluster's own network, and a pod on that network gives it its Service. Returns the way to remove it.
 */
export async function startKubeflexDatabase(hosted: Hosted) {
  const { client } = hosted;
  if (!existsSync(PROGRAMS)) throw new Error(`${PROGRAMS} is missing. scripts/cluster.ts installs it.`);
  const folder = await mkdtemp(join(tmpdir(), 'planeyard-postgresql-'));
  await chown(folder, NOBODY.uid, NOBODY.gid);
  const [data, passwordFile] = [join(folder, 'data'), join(folder, 'password')];
  await writeFile(passwordFile, PASSWORD, { mode: 0o644 });
  const collation = ['--encoding=UTF8', '--locale=C', '--locale-provider=icu', '--icu-locale=en-US'];
  const login = ['--username=postgres', `--pwfile=${passwordFile}`, '--auth=scram-sha-256'];
  await promisify(execFile)(join(PROGRAMS, 'initdb'), ['--no-sync', ...collation, ...login, data], NOBODY);
  await writeFile(join(data, 'pg_hba.conf'), 'host all all all scram-sha-256\n');
  const settings = ['-D', data, '-h', '*', '-k', ''];
  const server = spawn(join(PROGRAMS, 'postgres'), settings, { ...NOBODY, stdio: 'ignore' });
  const ended = once(server, 'exit');

  const metadata = { namespace: NAMESPACE, name: NAME, labels: { app: NAME } };
  const container = {
    name: 'postgresql',
    image: 'docker.io/library/busybox:latest',
    imagePullPolicy: 'Never',
    command: ['sleep', 'inf'],
    ports: [{ name: 'tcp-postgresql', containerPort: 5432 }],
  };
  const config = {
    domain: 'localtest.me',
    externalPort: '9443',
    hostContainer: 'node',
    isOpenShift: 'false',
  };
  for (const object of [
    { kind: 'Namespace', metadata: { name: NAMESPACE } },
    { kind: 'ConfigMap', metadata: { ...metadata, name: 'kubeflex-config' }, data: config },
    { kind: 'Secret', metadata, stringData: { 'postgres-password': PASSWORD } },
    {
      kind: 'Service',
      metadata,
      spec: { selector: metadata.labels, ports: [{ port: 5432, targetPort: 'tcp-postgresql' }] },
    },
    {
      kind: 'Pod',
      metadata,
      spec: { hostNetwork: true, terminationGracePeriodSeconds: 0, containers: [container] },
    },
  ])
    await vi.waitFor(() => client.apply({ apiVersion: 'v1', ...object }), PATIENCE);
  await hosted.kubectl('wait', '--for=condition=Ready', `pod/${NAME}`, '-n', NAMESPACE, '--timeout=120s');
  await vi.waitFor(() => sql('postgres', 'SELECT 1'), PATIENCE);
  return async () => {
    const own = await clusterClient();
    server.kill('SIGINT');
    await ended;
    await rm(folder, { recursive: true });
    const namespace = { apiVersion: 'v1', kind: 'Namespace', name: NAMESPACE };
    await own.delete(namespace);
    await vi.waitFor(async () => expect(await own.get(namespace)).toBeUndefined(), PATIENCE);
    own.close();
  };
}
