import type { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { connect } from 'node:tls';
import { isDeepStrictEqual } from 'node:util';
import { type Address, httpsUrl } from '../../src/base/address.ts';
import { messageOf } from '../../src/base/errors.ts';
import type { StoredPlane } from '../../src/plane/operations/backups/origin.ts';
import { isReady } from '../../src/engine/managed.ts';
import { KubeClient } from '../../src/kube/client.ts';
import { conditionOf } from '../../src/kube/conditions.ts';
import { type Secret, secretRef } from '../../src/kube/secrets.ts';
import type { Operation } from './operations.ts';
import { ROOTS, type Subject } from './subject.ts';
import { ensure, persist, Violation } from './waiting.ts';

const CALL = { timeoutMs: 10_000 };
/** A reconcile that began before the fault ended may still write what it saw. */
const PASS_MS = 1000;
const MOST_ATTEMPTS = 4;

export async function checkRoots({ site, firstRoots }: Subject): Promise<void> {
  for (const [namespace, first] of firstRoots) {
    const now = await site.host.get<Secret>(secretRef(namespace, ROOTS), CALL);
    if (now && !isDeepStrictEqual(now.data, first))
      throw new Violation('ca', `${namespace}/${ROOTS} holds other keys than it did at first`);
  }
}

async function certificateAt(address: Address, ca?: string): Promise<X509Certificate | undefined> {
  const socket = connect({ ...address, ca, servername: 'kubernetes' });
  try {
    await once(socket, 'secureConnect', { signal: AbortSignal.timeout(CALL.timeoutMs) });
    return socket.getPeerX509Certificate();
  } finally {
    socket.destroy();
  }
}

/** What Ready promises: the API server is the one asked for, and answers the admin from its store. */
async function checkServing(subject: Subject, operation: Operation): Promise<void> {
  const [access, running] = await Promise.all([subject.access(), subject.site.running()]);
  const ca = atob(subject.firstRoots.get(subject.namespace)?.['ca.crt'] ?? '');
  ensure(
    running.some(({ name }) => name === 'kube-controller-manager'),
    'no controller manager runs',
  );
  // One that was replaced may still be on its way out.
  const answers = running.map(async ({ name, address }) => {
    ensure(name === 'kube-apiserver' && address, '');
    const certificate = await certificateAt(address, ca);
    if (certificate) operation.checkServed?.(certificate);
    const client = new KubeClient({ ...access, ca, server: httpsUrl(address), tlsServerName: 'kubernetes' });
    await client.request({ path: '/api/v1/namespaces/kube-system', ...CALL }).finally(() => client.close());
  });
  await Promise.any(answers).catch(({ errors }: AggregateError) => {
    throw new Error(errors.map(messageOf).filter(Boolean).join('; ') || 'no API server runs');
  });
}

export interface Settled {
  plane?: StoredPlane;
  /** The failures that the operation reported before it worked. */
  refusals: string[];
}

/**
 * Waits for the operation to end, once the fault is over. A Ready that turns True must be right at once. One that was
 * True already has the time that a probe needs to notice, if the fault can have harmed the plane's programs.
 */
export async function settle(subject: Subject, operation: Operation, isHarmed: boolean): Promise<Settled> {
  const began = Date.now();
  const refusals: string[] = [];
  let wasUnready = false;
  let wrongSince: number | undefined;
  return persist('recovery', async () => {
    const attempt = refusals.length + 1;
    const lookedAt = Date.now();
    const plane = await subject.get();
    const failure = operation.failure?.(plane, attempt);
    if (failure !== undefined) {
      if (attempt === MOST_ATTEMPTS) throw new Violation('recovery', `it keeps failing: ${failure}`);
      await operation.ask(attempt + 1);
      refusals.push(failure);
    }
    if (plane && !plane.metadata.deletionTimestamp) await checkRoots(subject);
    if (plane && !isReady(plane)) [wasUnready, wrongSince] = [lookedAt > began + PASS_MS, undefined];
    const { reason, message } = (plane && conditionOf(plane, 'Ready')) ?? {};
    ensure(operation.isDone(plane, attempt), `it does not end. Ready says ${reason}: ${message}`);
    if (!plane) return { refusals };
    await checkServing(subject, operation).catch((error: unknown) => {
      wrongSince ??= lookedAt;
      if (wasUnready || !isHarmed) throw new Violation('ready', `it turned True, but ${messageOf(error)}`);
      if (lookedAt - wrongSince > subject.site.readyLagMs)
        throw new Violation('ready', `it stays True, but ${messageOf(error)}`);
      throw error;
    });
    return { plane, refusals };
  });
}
