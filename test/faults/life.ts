import { randomBytes } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { isReady, type Managed } from '../../src/engine/managed.ts';
import { KubeClient } from '../../src/kube/client.ts';
import { DATA_STORE } from '../../src/apis/data-store/names.ts';
import { CONFIG_MAP, inDefault, putNote } from '../support/plane-content.ts';
import { checkRoots, settle } from './checks.ts';
import { census, checkGone, checkLiving, checkStoreEmpty } from './leaks.ts';
import { type Operation, OPERATION_OF } from './operations.ts';
import { type Fault, type OperationName, pick } from './plan.ts';
import type { Site } from './site.ts';
import { STRIKES, type Struck } from './strikes.ts';
import { Subject, type View } from './subject.ts';
import { ensure, PATIENCE_MS, persist, Violation } from './waiting.ts';

/** What became of a fault. It is filled in as it goes, so that a failure keeps what was known. */
export interface Course {
  /** It struck after the operation was accepted and before it ended. */
  landed: boolean;
  moment?: string;
  refusals?: string[];
  /** Acknowledged so far in this plane's life, by the plane and by the host. */
  writes?: number;
  /** The version of the plane's etcd. */
  etcd?: string;
}

// Enough that a backup and a restore last long enough to be struck.
const BALLAST = { count: 12, bytes: 512 * 1024 };

/** Takes one plane through its operations in turn, so that none is started only to set a fault up. */
export class Life {
  readonly subject: Subject;
  private before: string[] = [];
  private whenNew?: string[];
  private etcd?: string;

  constructor(site: Site, backend: Fault['backend']) {
    this.subject = new Subject(site, `f${randomBytes(3).toString('hex')}`, backend);
  }

  /** With no fault, it is only done and checked. */
  async step(name: OperationName, fault?: Fault, course: Course = { landed: false }): Promise<void> {
    const { subject } = this;
    if (name === 'create') await this.prepare();
    if (name === 'backup') await this.addBallast();
    // Filling the whole disk takes longer than a backup does.
    const disk = name === 'backup' && fault?.kind === 'fill-disk' ? subject.site.disk : undefined;
    await disk?.fill(2 * BALLAST.count * BALLAST.bytes);
    const watching = new AbortController();
    try {
      const kind = /^(\w+)\//.exec(fault?.target ?? '')?.[1] ?? 'Secret';
      const view = await subject.watch(kind, watching.signal);
      const operation = await persist('recovery', async () => OPERATION_OF[name](subject));
      const generation = await persist('recovery', () => operation.ask(1));
      const isOver = (): boolean => {
        const plane = view.plane();
        if (generation !== undefined && (plane?.metadata.generation ?? 0) < generation) return false;
        return operation.isDone(plane, 1) || operation.failure?.(plane, 1) !== undefined;
      };
      const struck = fault && (await this.strike(fault, operation, { ...view, generation, isOver }, course));
      const struckAt = Date.now();
      // One that has failed meanwhile is not over for its user.
      course.landed =
        struck !== undefined && (!isOver() || operation.failure?.(view.plane(), 1) !== undefined);
      await struck?.hold?.();
      await disk?.free();

      const isHarmed = fault !== undefined && !/^(operator|host-)/.test(fault.target);
      const { plane, refusals } = await settle(subject, operation, isHarmed);
      const { versions } = (plane?.status ?? {}) as { versions?: Record<string, string> };
      course.etcd = this.etcd ??= versions?.etcd;
      if (refusals.length > 0) course.refusals = refusals;
      if ((operation.endedAt?.(plane) ?? Infinity) < struckAt) course.landed = false;
      if (struck?.checkMended) await persist('recovery', struck.checkMended);
      await operation.finish?.(plane);
    } finally {
      watching.abort();
    }
    await subject.hostWriter.verify();
    await (name === 'delete' ? this.checkEnd() : this.checkPlane());
    course.writes = subject.writer.acknowledged + subject.hostWriter.acknowledged;
  }

  async stopWriting(): Promise<void> {
    const { writer, hostWriter } = this.subject;
    await Promise.all([writer.stop(), hostWriter.stop()]);
    writer.close();
  }

  private async prepare(): Promise<void> {
    const { subject } = this;
    const { site, name } = subject;
    this.before = await persist('recovery', () => census(site));
    subject.etcdSpec = await site.lendVolume(name);
    if (subject.backend === 'shared') {
      await site.host.apply({ ...DATA_STORE, metadata: { name }, spec: { etcd: subject.etcdSpec } });
      await persist('recovery', async () => {
        const store = await site.host.get<Managed>({ ...DATA_STORE, name });
        ensure(store && isReady(store), 'the store is not ready');
      });
    }
    await site.host.apply({ ...CONFIG_MAP, metadata: { namespace: 'default', name } });
    subject.writer.start();
    subject.hostWriter.start();
  }

  private async addBallast(): Promise<void> {
    const plane = new KubeClient(await this.subject.access());
    for (let count = 0; count < BALLAST.count; count++)
      await persist('recovery', () => putNote(plane, `ballast-${count}`, 'x'.repeat(BALLAST.bytes)));
    plane.close();
  }

  /** Waits for the fault's moment, and then for something to strike. Returns nothing if the operation ends first. */
  private async strike(
    fault: Fault,
    { stages }: Operation,
    view: View & { generation?: number; isOver(): boolean },
    course: Course,
  ): Promise<Struck | undefined> {
    // The Secret of a restore goes when the switch is over.
    const stage = pick(fault.target === 'Secret/staging' ? stages.slice(0, 2) : stages, fault.stage);
    const afterMs = Math.round(fault.depth * stage.spanMs);
    course.moment = `${stage.name} +${afterMs} ms`;
    const deadline = Date.now() + PATIENCE_MS;
    const goesOn = (): boolean => {
      if (Date.now() > deadline)
        throw new Violation('recovery', 'it does not end, though nothing has struck');
      return !view.isOver();
    };
    const isCurrent = (): boolean => (view.plane()?.metadata.generation ?? 0) >= (view.generation ?? 0);
    while (goesOn() && !(isCurrent() && stage.reached(view.plane()))) await delay(3);
    await delay(afterMs);
    while (goesOn()) {
      const struck = await STRIKES[fault.kind](fault, this.subject, view);
      if (struck) return struck;
      await delay(25);
    }
    return undefined;
  }

  private async checkPlane(): Promise<void> {
    const { subject } = this;
    await subject.writer.verify();
    this.whenNew = await checkLiving(subject, this.whenNew);
    await persist('recovery', () => checkRoots(subject));
  }

  private async checkEnd(): Promise<void> {
    const { subject } = this;
    const { site, name } = subject;
    await this.stopWriting();
    if (subject.backend === 'shared') {
      await checkStoreEmpty(subject);
      await persist('recovery', async () =>
        ensure(!(await site.host.delete({ ...DATA_STORE, name })), 'the store does not go'),
      );
    }
    await site.host.delete(inDefault(CONFIG_MAP, name));
    await site.takeVolumeBack(name);
    await checkGone(subject, this.before);
    // Backups outlast their plane, and the disk is small.
    await rm(join(site.home.path, 'backups'), { recursive: true, force: true });
  }
}
