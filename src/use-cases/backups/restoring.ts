import { setTimeout as delay } from 'node:timers/promises';
import { restoredKeys } from '../../backup/restored-keys.ts';
import type { VerifiedBackup } from '../../backup/source.ts';
import { connectStore, type StoreStatus } from '../../backup/store-access.ts';
import { messageOf } from '../../base/errors.ts';
import { currentCondition } from '../../engine/managed.ts';
import { fillPrefix } from '../../etcd/fill.ts';
import { isApiError } from '../../kube/api-error.ts';
import { dataOfSecret, secretRef } from '../../kube/secrets.ts';
import { until } from '../../kube/until.ts';
import { isStoresFault, REFILL_AFTER_MS } from '../../plane/operations/backups/fill.ts';
import { lackOfRoom } from '../../plane/operations/backups/fit.ts';
import type { StoredPlane } from '../../plane/operations/backups/origin.ts';
import {
  announcement,
  BEAT_ANNOTATION,
  generationOf,
  HEADER_KEY,
  type Size,
  type Staging,
} from '../../plane/operations/backups/restore-record.ts';
import type { RestoreSpec } from '../../plane/operations/backups/spec.ts';
import type { Call } from '../call.ts';
import type { Host } from '../host.ts';
import { loadFactReader, requestsTo } from '../record.ts';
import type { Subject } from '../subject.ts';
import { askToRestore, withdrawRestore } from './restore-request.ts';
import type { Spec } from './spec.ts';

// While it fills, a client touches the staging Secret. That tells the next one whether to wait or to take over.
const BEAT_MS = 3000;
const SILENCE_MS = 12_000;
const LOOK_AGAIN_MS = 250;
/** Longer than the operator waits for a store before it starts that anew. */
const STORE_PATIENCE_MS = 90_000;
const VERDICT_MS = 5000;

/** One generation of a plane's `spec.restore`, from the side of the client that asks for it. */
export class Restoring {
  /** The operator may have all that it needs, and has not refused it. */
  maySwitch = false;
  /** The spec may name the versions of the new data. */
  hasPatched = false;

  constructor(
    private readonly call: Call,
    private readonly host: Host,
    private readonly subject: Subject,
    private generation = 0,
  ) {}

  /** Waits until no other restore is under way, and asks: for data that we bring, or that the operator reads. */
  async request(what: { size: Size } | { source: RestoreSpec; patch?: Spec }): Promise<void> {
    const { signal } = this.call;
    let heard = { sign: '', at: 0 };
    for (;;) {
      const plane = await this.read();
      const sign = await this.signOfOther(plane);
      if (sign !== undefined && sign !== heard.sign) heard = { sign, at: Date.now() };
      if (sign !== undefined && Date.now() < heard.at + SILENCE_MS) {
        this.call.step(this.subject.label, 'restore', 'waits for another restore to end');
        await delay(LOOK_AGAIN_MS, undefined, { signal });
        continue;
      }
      const generation = (await requestsTo(plane)).counts.restore + 1;
      const { host, subject } = this;
      const isAsked =
        'source' in what
          ? await askToRestore(host, subject, plane, { ...what.source, generation }, what.patch)
          : await askToRestore(host, subject, plane, { generation }, {}, announcement(generation, what.size));
      if (isAsked) {
        this.generation = generation;
        this.maySwitch = this.hasPatched = 'source' in what;
        return;
      }
    }
  }

  /** Sends the backup wherever the operator says, until that has switched to it. `patch` is of the spec. */
  async bring(backup: VerifiedBackup, patch?: Spec): Promise<void> {
    const { call, subject } = this;
    let sentTo: string | undefined;
    let failing: { secret: string; since: number } | undefined;
    for (;;) {
      const place = await this.follow(({ status: { store, restore } = {} }) => {
        if (restore?.phase === 'Done') return null;
        const { staging } = restore ?? {};
        return store && staging && staging.secret !== sentTo ? { store, staging } : undefined;
      });
      if (!place) return;
      const { secret } = place.staging;
      try {
        await this.supply(backup, place.store, place.staging, patch);
        sentTo = secret;
      } catch (error) {
        // The operator finds out too, and waits for the store, starts it anew or gives up.
        if (failing?.secret !== secret) failing = { secret, since: Date.now() };
        const mayPass = isStoresFault(error) || isApiError(error, 404);
        if (!mayPass || Date.now() > failing.since + STORE_PATIENCE_MS) throw error;
        call.step(subject.label, 'restore', `writing again, after: ${messageOf(error)}`);
        await delay(REFILL_AFTER_MS, undefined, { signal: call.signal });
      }
    }
  }

  /** Writes the keys, and then the header, which lets the operator switch. */
  private async supply(
    backup: VerifiedBackup,
    store: StoreStatus,
    staging: Staging,
    patch?: Spec,
  ): Promise<void> {
    const { call, subject } = this;
    const { signal } = call;
    const { client } = this.host;
    // An operator that counts requests has also looked at the size that was announced, and reserved the prefix.
    const isCurrent = (await loadFactReader())(await this.read()).countsRequests;
    const tooMuch = !isCurrent && lackOfRoom(backup, staging.room, false);
    if (tooMuch) throw new Error(`${tooMuch}. Raise the quota`);
    const secret = secretRef(store.namespace, staging.secret);
    const beat = (): Promise<unknown> =>
      client.patch(secret, { metadata: { annotations: { [BEAT_ANNOTATION]: new Date().toISOString() } } });
    await beat();
    const etcd = await connectStore(client, store, false);
    signal.addEventListener('abort', () => etcd.close());
    const beating = setInterval(() => void beat().catch(() => {}), BEAT_MS);
    try {
      call.step(subject.label, 'restore', `writing ${backup.count} keys`);
      await fillPrefix(etcd, staging.prefix, restoredKeys(backup), isCurrent ? staging.secret : undefined);
      await this.follow(() => true).catch(async (error: unknown) => {
        // The operator has swept the prefix of a restore that was withdrawn, perhaps before our last write.
        await etcd.deletePrefix(staging.prefix).catch(() => {});
        throw error;
      });
      if (patch) {
        this.hasPatched = true;
        const { generation = 0 } = (await client.patch(subject.ref, { spec: patch }, { signal })).metadata;
        await this.follow(({ status }) => (status?.observedGeneration ?? 0) >= generation || undefined);
      }
      this.maySwitch = true;
      await client.patch(
        secret,
        { data: dataOfSecret({ [HEADER_KEY]: JSON.stringify(backup.header) }) },
        { signal },
      );
    } finally {
      clearInterval(beating);
      etcd.close();
    }
  }

  async done(): Promise<void> {
    await this.follow(({ status }) => status?.restore?.phase === 'Done' || undefined);
  }

  /** For a request that was withdrawn after an error. It does not go by the call's signal, which may be the cause. */
  async fate(): Promise<'replaced' | 'unchanged' | 'unknown'> {
    if (!this.maySwitch) return 'unchanged';
    const look = (plane: StoredPlane | undefined): 'replaced' | 'unchanged' | 'unknown' | undefined => {
      const { generation = 0, phase } = plane?.status?.restore ?? {};
      if (!plane || generation > this.generation) return 'unknown';
      if (!currentCondition(plane, 'Ready') || phase === 'Filling') return undefined;
      if (generation < this.generation || phase === 'Failed') return 'unchanged';
      return phase === 'Done' ? 'replaced' : 'unknown';
    };
    return until(this.host.client, this.subject.ref, look, AbortSignal.timeout(VERDICT_MS)).catch(
      () => 'unknown',
    );
  }

  /** Removes the request if it is still ours. One that is switching goes on by itself. */
  async withdraw(): Promise<void> {
    for (;;) {
      const plane = await this.host.client.get<StoredPlane>(this.subject.ref);
      if (!plane || (await withdrawRestore(this.host, this.subject, plane, this.generation))) return;
    }
  }

  private follow<T>(check: (plane: StoredPlane) => T | undefined): Promise<T> {
    const { call, subject, generation } = this;
    const look = (plane: StoredPlane | undefined): T | undefined => {
      if (!plane || plane.metadata.deletionTimestamp) throw new Error('it was deleted');
      const { restore, parts = [] } = plane.status ?? {};
      if (restore && restore.generation > generation)
        throw new Error('another restore has replaced this one');
      const isOurs = restore?.generation === generation;
      if (isOurs && restore.phase === 'Failed') {
        this.maySwitch = false;
        throw new Error(restore.message);
      }
      const result = isOurs ? check(plane) : undefined;
      if (result !== undefined) return result;
      const own = parts.find(({ name }) => name === 'restore');
      // A stall elsewhere may be what the restore is to fix.
      const stalled = currentCondition(plane, 'Stalled');
      if (stalled && !['Ready', 'Waiting', 'Retrying'].includes(own?.state ?? ''))
        throw new Error(stalled.message);
      const waiting =
        own?.state === 'Blocked' ? parts.filter(({ state }) => state !== 'Blocked') : own && [own];
      if (waiting) call.progress(subject.label, waiting);
      return undefined;
    };
    return until(this.host.client, subject.ref, look, call.signal);
  }

  /** Undefined if no other restore is under way, and else a text that changes for as long as that one is alive. */
  private async signOfOther(plane: StoredPlane): Promise<string | undefined> {
    const [{ status }, { restore: asked }] = [plane, await requestsTo(plane)];
    const { restore, store } = status ?? {};
    const isUnseen = asked && generationOf(asked) > (restore?.generation ?? 0);
    if (!isUnseen && restore?.phase !== 'Filling' && restore?.phase !== 'Switching') return undefined;
    if (isUnseen || !restore?.staging || !store) return `${asked?.generation} ${restore?.phase}`;
    const secret = await this.host.client.get(secretRef(store.namespace, restore.staging.secret));
    const isOperators =
      restore.source !== undefined && status?.parts?.every(({ state }) => state !== 'Retrying');
    return isOperators ? String(Date.now()) : secret?.metadata.resourceVersion;
  }

  private async read(): Promise<StoredPlane> {
    const plane = await this.host.client.get<StoredPlane>(this.subject.ref, { signal: this.call.signal });
    if (!plane) throw await this.subject.notFound(this.call, this.host);
    return plane;
  }
}
