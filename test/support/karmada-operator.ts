import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { DEFAULT_KARMADA_VERSION } from '../../src/plane/features/karmada/spec.ts';
import { etcdProgram, kubernetesProgram } from '../../src/plane/kubernetes/programs.ts';
import { DEFAULT_VERSION } from '../../src/plane/kubernetes/versions.ts';
import { tagImage } from './containerd.ts';

const { PLANEYARD_BIN_DIR: programs = '', PLANEYARD_ARTIFACTS: artifacts = '' } = process.env;
const TARBALL = join(artifacts, `karmada/v${DEFAULT_KARMADA_VERSION}/crds.tar.gz`);

/** Its probe of etcd asks for /readyz, which 3.4 lacks, so a newer etcd must be among the programs. */
export const haveKarmadaOperator =
  ['karmada-operator', 'etcd'].every((name) => existsSync(join(programs, name))) && existsSync(TARBALL);

/** Gives the local images the names that karmada-operator and its samples ask for. */
export async function tagUpstreamImages(): Promise<void> {
  await tagImage(etcdProgram().image, 'registry.k8s.io/etcd:3.6.6-0');
  for (const name of ['kube-apiserver', 'kube-controller-manager'] as const) {
    await tagImage(kubernetesProgram(name, DEFAULT_VERSION).image, kubernetesProgram(name, '1.35.2').image);
  }
}

export async function serveCrdTarball(): Promise<{ url: string; close: () => void }> {
  const tarball = await readFile(TARBALL);
  const server = createServer((_, response) => response.end(tarball)).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/crds.tar.gz`,
    close: () => server.close(),
  };
}

/** The real karmada-operator, as a process inside the test cluster's network. Returns the way to stop it. */
export async function startKarmadaOperator(kubeconfig: string): Promise<() => Promise<void>> {
  const flags = [
    `--kubeconfig=${kubeconfig}`,
    '--leader-elect=false',
    '--health-probe-bind-address=0',
    '--metrics-bind-address=0',
  ];
  // It keeps its downloads under /var/lib, which is not ours to write to.
  const script = 'mount -t tmpfs tmpfs /var/lib && exec "$@"';
  const child = spawn(
    'unshare',
    ['-m', 'sh', '-c', script, 'sh', join(programs, 'karmada-operator'), ...flags],
    { stdio: ['ignore', 'ignore', 'pipe'] },
  );
  const exited = once(child, 'exit');
  let output = '';
  await new Promise<void>((resolve, reject) => {
    child.stderr.on(
      'data',
      (chunk: Buffer) =>
        (output = (output + String(chunk)).slice(-4000)).includes('Starting workers') && resolve(),
    );
    void exited.then(() => reject(new Error(`karmada-operator ended: ${output}`)));
  });
  return async () => {
    child.kill('SIGKILL');
    await exited;
  };
}
