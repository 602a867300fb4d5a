import { PLANE_POOL_KIND } from '../apis/catalog.ts';
import { PLANE_POOL, POOL_NAME_PATTERN, POOL_NAME_RULE } from '../apis/control-plane/names.ts';
import type { PlanePool } from '../apis/plane-pool/pool-schema.ts';
import { isReady } from '../engine/managed.ts';
import type { Call } from './call.ts';
import { type Host, openExistingHost, openHost } from './host.ts';
import { askedSpecOf, type StartOptions } from './plane-options.ts';
import { checkPlane, explainRefusal, obtainVersion } from './preflight.ts';
import { listResources, readyMessageOf, Subject } from './subject.ts';
import { waitForReady } from './wait.ts';

export interface PoolOptions extends StartOptions {
  size: number;
  wait?: boolean;
}

/** The fields of `pool list -o json`. */
interface PoolSummary {
  name: string;
  type: string;
  size: number;
  available: number;
  ready: boolean;
  message: string;
  created: string;
}

export async function createPool(call: Call, name: string, options: PoolOptions): Promise<void> {
  const { signal } = call;
  const template = { type: 'k8s', ...askedSpecOf(options) };
  const { version } = template;
  if (!new RegExp(POOL_NAME_PATTERN).test(name))
    throw new Error(`The pool's name "${name}" ${POOL_NAME_RULE}.`);
  checkPlane(`${name}-0`, version);
  const subject = new Subject(PLANE_POOL_KIND, name);
  const host = await openHost(call);
  if (await host.client.get(subject.ref, { signal }))
    throw new Error(`A pool named ${name} exists already. Change it with kubectl, or choose another name.`);
  await obtainVersion(call, host, version);
  const spec = { size: options.size, template };
  await host.client
    .apply({ ...PLANE_POOL, metadata: { name }, spec }, { strict: true, signal })
    .catch((cause: unknown) => {
      throw new Error(explainRefusal(cause), { cause });
    });
  if (options.wait) await waitForReady(call, host, subject);
}

export async function listPools(call: Call): Promise<{ host?: Host; pools: PoolSummary[] }> {
  const host = await openExistingHost(call);
  const found = (host ? await listResources(call, host, [PLANE_POOL_KIND]) : []) as unknown as PlanePool[];
  const pools = found.map((pool) => ({
    name: pool.metadata.name,
    type: pool.spec.template.type,
    size: pool.spec.size,
    available: pool.status?.available ?? 0,
    ready: isReady(pool),
    message: readyMessageOf(pool),
    created: pool.metadata.creationTimestamp ?? '',
  }));
  return { host, pools };
}
