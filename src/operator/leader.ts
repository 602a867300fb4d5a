import { randomBytes } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { hostname } from 'node:os';
import { setTimeout as delay } from 'node:timers/promises';
import type { Logger } from 'pino';
import { messageOf } from '../base/errors.ts';
import { startInformer } from '../engine/targets/owned-objects.ts';
import { isApiError } from '../kube/api-error.ts';
import type { KubeClient } from '../kube/client.ts';
import type { CallOptions } from '../kube/deadline.ts';
import { describeRef, type KubeObject, type ObjectRef, type OwnerReference } from '../kube/objects.ts';
import { leaseRef, MADE_BY_US } from './names.ts';

export interface Lease extends KubeObject {
  spec: {
    holderIdentity?: string;
    leaseDurationSeconds?: number;
    acquireTime?: string;
    renewTime?: string;
    leaseTransitions?: number;
  };
}

export interface ElectionOptions {
  /** One of its own, so that a renewal never queues behind the controllers' requests. */
  client: KubeClient;
  log: Logger;
  namespace: string;
  durationMs: number;
  inCluster: boolean;
  ownerReferences?: OwnerReference[];
}

const FOREGROUND_PREFIX = 'foreground_';
// The proportions of client-go's defaults: a lease of 15 s, renewed every 2 s, and given up after 10 s.
export const RENEW_SHARE = 2 / 15;
const GIVE_UP_SHARE = 2 / 3;

function microTime(): string {
  return new Date().toISOString().replace('Z', '000Z');
}

/** The holder, if it renewed the lease lately. */
export function liveHolder(lease: Lease | undefined, now: number): string | undefined {
  const { holderIdentity, renewTime = '', leaseDurationSeconds = 0 } = lease?.spec ?? {};
  return Date.parse(renewTime) + leaseDurationSeconds * 1000 > now ? holderIdentity : undefined;
}

/** The live holder, if it is an operator outside the cluster. */
export function foregroundHolder(lease: Lease | undefined, now: number): string | undefined {
  const holder = liveHolder(lease, now);
  return holder?.startsWith(FOREGROUND_PREFIX) ? holder : undefined;
}

/** One process's part in choosing the operator that works. Times are taken on this process's own clock. */
export class Election {
  readonly identity: string;
  /** Aborts, with the cause, before any other operator can have taken over. */
  readonly lost: AbortSignal;
  private readonly loss = new AbortController();
  private readonly resigned = new AbortController();
  private readonly ref: ObjectRef;
  private giveUp?: NodeJS.Timeout;
  private renewing?: Promise<Lease>;

  constructor(private readonly options: ElectionOptions) {
    const prefix = options.inCluster ? '' : FOREGROUND_PREFIX;
    this.identity = `${prefix}${hostname()}_${randomBytes(4).toString('hex')}`;
    this.lost = this.loss.signal;
    this.ref = leaseRef(options.namespace);
  }

  /** Returns once this process leads. `onStandby` hears of each other leader on the way. */
  async acquire(stop: AbortSignal, onStandby: (leader: string) => void): Promise<void> {
    const { client, log, namespace, durationMs } = this.options;
    const done = new AbortController();
    const signal = AbortSignal.any([stop, done.signal]);
    const events = new EventEmitter();
    let lease: Lease | undefined;
    let freeAt = 0;
    let alarm: NodeJS.Timeout | undefined;
    const waitFor = (milliseconds: number): void => {
      freeAt = performance.now() + milliseconds;
      events.emit('wake');
    };
    const onError = (error: unknown): void => log.warn({ error: messageOf(error) }, 'lease not acquired');
    const only = { namespace, fieldSelector: `metadata.name=${this.ref.name}`, onError };
    try {
      await startInformer(client, this.ref, only, signal, ({ current }) => {
        const before = lease?.spec.holderIdentity;
        lease = current as Lease | undefined;
        // The holder of a deleted lease may still be at work.
        if (!lease) return;
        const { holderIdentity: holder, leaseDurationSeconds = 0 } = lease.spec;
        if (!holder || holder === this.identity) return waitFor(0);
        if (holder !== before) onStandby(holder);
        waitFor(leaseDurationSeconds * 1000);
      });
      for (;;) {
        while (performance.now() < freeAt) {
          clearTimeout(alarm);
          alarm = setTimeout(() => events.emit('wake'), freeAt - performance.now());
          await once(events, 'wake', { signal });
        }
        try {
          this.renewing = this.keep(await this.claim(lease, { signal }));
          return;
        } catch (error) {
          if (signal.aborted || isApiError(error, 401, 403)) throw error;
          if (!isApiError(error, 409)) onError(error);
          freeAt = Math.max(freeAt, performance.now() + durationMs * RENEW_SHARE);
        }
      }
    } finally {
      clearTimeout(alarm);
      done.abort();
    }
  }

  /** Lets a standby take over at once. Call it only when all work has ended. */
  async release(): Promise<void> {
    const { client, log, durationMs } = this.options;
    this.resigned.abort();
    const lease = await this.renewing;
    clearTimeout(this.giveUp);
    if (!lease || this.lost.aborted) return;
    try {
      const spec = { ...lease.spec, holderIdentity: undefined };
      await client.replace<Lease>({ ...lease, spec }, { timeoutMs: durationMs / 3 });
      log.info('lease released');
    } catch (error) {
      log.warn({ error: messageOf(error) }, 'lease not released');
    }
  }

  /** Takes or renews the lease, unless it has changed since it was read. */
  private async claim(lease: Lease | undefined, call: CallOptions): Promise<Lease> {
    const { client, namespace, durationMs, ownerReferences } = this.options;
    const now = microTime();
    const taking = lease?.spec.holderIdentity !== this.identity && {
      holderIdentity: this.identity,
      leaseDurationSeconds: Math.ceil(durationMs / 1000),
      acquireTime: now,
      leaseTransitions: lease ? (lease.spec.leaseTransitions ?? 0) + 1 : 0,
    };
    const spec = { ...lease?.spec, ...taking, renewTime: now };
    const { apiVersion, kind, name } = this.ref;
    const metadata = { name, namespace, labels: MADE_BY_US, ownerReferences };
    const options = { ...call, timeoutMs: durationMs / 3 };
    const sentAt = performance.now();
    const stored = await (lease
      ? client.replace<Lease>({ ...lease, spec }, options)
      : client.create<Lease>({ apiVersion, kind, metadata, spec }, options));
    const limit = durationMs * GIVE_UP_SHARE;
    clearTimeout(this.giveUp);
    this.giveUp = setTimeout(
      () => this.lose(`could not be renewed for ${Math.round(limit / 1000)} s`),
      sentAt + limit - performance.now(),
    );
    return stored;
  }

  /** Renews the lease until it is released or lost, and returns it as last written. */
  private async keep(first: Lease): Promise<Lease> {
    const { client, log, durationMs } = this.options;
    const signal = AbortSignal.any([this.lost, this.resigned.signal]);
    let held = first;
    let doubtful = false;
    for (;;) {
      await delay(durationMs * RENEW_SHARE, undefined, { signal }).catch(() => {});
      if (signal.aborted) return held;
      try {
        const call = { signal: this.lost, timeoutMs: durationMs / 3 };
        const lease: Lease | undefined = doubtful ? await client.get<Lease>(this.ref, call) : held;
        const holder = lease?.spec.holderIdentity;
        if (holder && holder !== this.identity) this.lose(`was taken by ${holder}`);
        else held = await this.claim(lease, call);
        doubtful = false;
      } catch (error) {
        doubtful = true;
        if (!this.lost.aborted) log.warn({ error: messageOf(error) }, 'lease not renewed');
      }
    }
  }

  private lose(how: string): void {
    this.loss.abort(
      new Error(`${describeRef(this.ref)} ${how}, so this operator stops and leaves the work to another.`),
    );
  }
}
