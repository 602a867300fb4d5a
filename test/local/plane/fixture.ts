import { join } from 'node:path';
import { expect } from 'vitest';
import { identify, isRunning } from '../../../src/base/process-identity.ts';
import { findCondition } from '../../../src/engine/conditions.ts';
import { isReady } from '../../../src/engine/managed.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import { CONTROL_PLANE } from '../../../src/apis/control-plane/names.ts';
import { type Home, succeeded } from '../../support/cli.ts';
import { eventually } from '../../support/eventually.ts';

export { filesUnder } from '../../support/files.ts';

/** For `expect.poll`. Long, since it costs time only when a test fails. */
export const PATIENTLY = { timeout: 100_000, interval: 100 };

export const planeRef = (name: string) => ({ ...CONTROL_PLANE, name });
export const coreRef = (kind: string, name: string, namespace?: string) => ({
  apiVersion: 'v1',
  kind,
  name,
  namespace,
});

export function manifestOf(name: string, spec = {}) {
  return { ...CONTROL_PLANE, metadata: { name }, spec: { type: 'k8s', ...spec } };
}

export function applyPlane(home: Home, name: string, spec = {}, ...flags: string[]) {
  return home.run(['apply', '-f', '-', ...flags], { input: JSON.stringify(manifestOf(name, spec)) });
}

export async function kubectl(home: Home, context: string, ...args: string[]) {
  return succeeded(await home.kubectl(['--context', context, ...args]));
}

export async function statusOf(host: KubeClient, name: string) {
  return (await host.get(planeRef(name)))?.status;
}

export async function conditionOf(host: KubeClient, name: string, type: string) {
  return findCondition((await statusOf(host, name))?.conditions, type);
}

export async function untilReady(host: KubeClient, name: string) {
  await eventually(async () => isReady(await host.get(planeRef(name)))).toBe(true);
}

export async function folderOf(home: Home, host: KubeClient, name: string) {
  return join(home.path, 'planes', (await statusOf(host, name)).id);
}

export async function processesIn(home: Home, folder: string) {
  return (await home.processes()).filter(({ command }) => command.includes(folder));
}

/** `kill -9`, which returns once they have gone. */
export async function kill(processes: { pid: number }[]) {
  const identities = processes.flatMap(({ pid }) => identify(pid) ?? []);
  expect(identities).not.toEqual([]);
  for (const { pid } of identities) process.kill(pid, 'SIGKILL');
  await eventually(() => identities.filter(isRunning), { ...PATIENTLY, interval: 10 }).toEqual([]);
}

export async function contextsOf(home: Home): Promise<string[]> {
  const contexts = JSON.parse(await home.must(['ctx', 'list', '-o', 'json']));
  return contexts.map(({ name }) => name).toSorted();
}

/** The API server's own count of the requests to change something, by `VERB resource`. It renews its lease itself. */
export async function writesTo(client: KubeClient): Promise<Record<string, number>> {
  const metrics = await client.request<string>({ path: '/metrics' });
  const counts: Record<string, number> = {};
  const series =
    /^apiserver_request_total\{.*,resource="(\w+)".*verb="(POST|PUT|PATCH|APPLY|DELETE)".* (\d+)$/gm;
  for (const [, resource, verb, count] of metrics.matchAll(series)) {
    if (resource !== 'leases')
      counts[`${verb} ${resource}`] = (counts[`${verb} ${resource}`] ?? 0) + Number(count);
  }
  return counts;
}
