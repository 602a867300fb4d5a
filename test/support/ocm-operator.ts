import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { parseAllDocuments } from 'yaml';
import { DEFAULT_OCM_VERSION } from '../../src/plane/features/ocm/programs.ts';
import { freePort } from './free-port.ts';
import { haveOcmOperator } from './ocm-programs.ts';
import { onPath, UPSTREAM } from './programs.ts';

// OCM's own operator and installers.

export const OPERATOR_NAMESPACE = 'open-cluster-management';
export const CLUSTERADM = join(process.env.PLANEYARD_BIN_DIR ?? '/nowhere', 'clusteradm');
export const chartOf = (name: 'cluster-manager' | 'klusterlet') => join(UPSTREAM, 'ocm/charts', name);

export function lacksInstallers(): boolean {
  const have = haveOcmOperator && onPath('helm') && [CLUSTERADM, chartOf('klusterlet')].every(existsSync);
  const needs = 'helm, and registration-operator, clusteradm and upstream/ocm/charts in PLANEYARD_BIN_DIR';
  if (!have) process.stderr.write(`\nSKIPPING tests that need ${needs}\n\n`);
  return !have;
}

export const documentsIn = (text: string): any[] =>
  parseAllDocuments(text).flatMap((document) => document.toJS() ?? []);

export function renderChart(name: 'cluster-manager' | 'klusterlet', ...values: string[]) {
  const sets = [`images.tag=v${DEFAULT_OCM_VERSION}`, ...values].flatMap((value) => ['--set', value]);
  const args = ['template', name, chartOf(name), '-n', OPERATOR_NAMESPACE, '--include-crds', ...sets];
  return documentsIn(execFileSync(onPath('helm')!, args, { encoding: 'utf8' }));
}

/** As a process. Returns the way to stop it. */
export async function startOcmOperator(
  kind: 'hub' | 'klusterlet',
  { kubeconfig, folder }: { kubeconfig: string; folder: string },
  ...flags: string[]
) {
  const child = spawn(
    join(process.env.PLANEYARD_BIN_DIR!, 'registration-operator'),
    [
      kind,
      `--kubeconfig=${kubeconfig}`,
      `--namespace=${OPERATOR_NAMESPACE}`,
      '--disable-leader-election',
      '--kube-api-qps=1000',
      `--listen=127.0.0.1:${await freePort()}`,
      ...flags,
    ],
    { stdio: 'ignore', env: { TMPDIR: folder } },
  );
  const exited = once(child, 'exit');
  return async () => {
    child.kill('SIGKILL');
    await exited;
  };
}
