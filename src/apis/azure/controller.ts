import { digestOf } from '../../base/digest.ts';
import { KindController } from '../../engine/controller.ts';
import { isReady } from '../../engine/managed.ts';
import type { Next } from '../../engine/queue.ts';
import { keyOf } from '../../kube/objects.ts';
import { secretRef } from '../../kube/secrets.ts';
import type { Hosting } from '../api-group.ts';
import { Account } from './account.ts';
import { Family } from './family.ts';
import type { AzureKind, AzureObject } from './kind.ts';
import { AZURE_GROUP, AZURE_KINDS, OPERATOR_ANNOTATION } from './names.ts';
import { type Outcome, reconcileOnce } from './reconcile.ts';
import { Schedule } from './schedule.ts';
import { isSkipped, specHashOf } from './story.ts';

interface Shared {
  hosting: Hosting;
  account: Account;
  family: Family;
  /** Returns once the settings and the objects of every kind are known. */
  prepare(): Promise<unknown>;
}

/** What is kept in memory about one object. */
interface Tracked {
  uid?: string;
  inputs?: string;
  schedule: Schedule;
  unsubscribe(): void;
}

/** Our own marks on an object are left out, so that writing them costs no request to Azure. */
function inputsOf(object: AzureObject): string {
  const {
    generation,
    deletionTimestamp,
    annotations: { [OPERATOR_ANNOTATION]: _, ...others } = {},
  } = object.metadata;
  return digestOf([specHashOf(object), generation, deletionTimestamp, others]);
}

class AzureController extends KindController<AzureObject> {
  private readonly tracked = new Map<string, Tracked>();

  constructor(
    private readonly azureKind: AzureKind,
    private readonly shared: Shared,
  ) {
    const { kind } = azureKind;
    super({ apiVersion: `${AZURE_GROUP}/${AZURE_KINDS[kind][0]}`, kind }, shared.hosting);
    shared.account.onChange(() => [...this.tracked.keys()].forEach((key) => this.rouse(key)));
    this.informer.onChange((change) => {
      const key = keyOf((change.current ?? change.previous)?.metadata ?? { name: '' });
      shared.family.observe(azureKind, change, () => this.rouse(key));
      const marks = [change.current, change.previous].map(
        (it) => it?.metadata.annotations?.[OPERATOR_ANNOTATION],
      );
      if (marks[1] !== undefined && marks[0] !== marks[1]) this.rouse(key);
    });
  }

  listed(): Promise<void> {
    return this.informer.start(this.shared.hosting.signal);
  }

  override async start(): Promise<void> {
    await this.shared.prepare();
    await super.start();
  }

  protected async reconcile(key: string, object: AzureObject): Promise<Next> {
    const schedule = await this.scheduleOf(key, object);
    let outcome: Outcome | undefined;
    if (!schedule.dueAt) {
      const began = performance.now();
      outcome = await schedule.run(
        () => this.reconcileIfOurs(key, object),
        () => this.resyncMs(),
      );
      if (outcome.part) this.notePart(key, object, outcome.part, (performance.now() - began) / 1000);
    }
    const { dueAt = new Date() } = schedule;
    return { retry: outcome?.part?.state === 'Retrying', wakeAt: dueAt === 'never' ? undefined : dueAt };
  }

  protected forget(key: string): void {
    this.tracked.get(key)?.unsubscribe();
    this.tracked.delete(key);
  }

  private async reconcileIfOurs(key: string, object: AzureObject): Promise<Outcome> {
    const { account } = this.shared;
    const { namespace = '', annotations } = object.metadata;
    if (!account.covers(namespace)) return { again: 'never' };
    const operator = annotations?.[OPERATOR_ANNOTATION] || account.operatorNamespace;
    if (operator !== account.operatorNamespace) {
      const message = `The operator in namespace ${operator} manages this object, so planeyard does nothing. To hand it over, remove the annotation ${OPERATOR_ANNOTATION}, or set POD_NAMESPACE=${operator}.`;
      this.announce(key, object, { type: 'Warning', reason: 'Overlap', message });
      return { again: 'never' };
    }
    return reconcileOnce({
      ...this.shared,
      kind: this.azureKind,
      object,
      writer: this.writerOf(object),
      onEvent: (event) => this.announce(key, object, event),
    });
  }

  private async scheduleOf(key: string, object: AzureObject): Promise<Schedule> {
    const { uid = '' } = object.metadata;
    let tracked = this.tracked.get(key);
    if (tracked?.uid !== uid) {
      this.forget(key);
      const unsubscribe = this.shared.hosting.objects.subscribe(uid, () => this.rouse(key));
      tracked = { uid, schedule: new Schedule(), unsubscribe };
      this.tracked.set(key, tracked);
      // After a restart, what was settled is checked over a whole period rather than all at once.
      if (isReady(object) && !isSkipped(object) && object.status?.specHash === specHashOf(object)) {
        tracked.inputs = inputsOf(object);
        tracked.schedule.restFor((await this.resyncMs()) * Math.random());
      }
    }
    if (tracked.inputs !== inputsOf(object)) tracked.schedule.wake();
    tracked.inputs = inputsOf(object);
    return tracked.schedule;
  }

  private resyncMs(): Promise<number> {
    return this.shared.account.connect().then(
      ({ settings }) => settings.resyncMs,
      () => 0,
    );
  }

  private rouse(key: string): void {
    const tracked = this.tracked.get(key);
    // One that has had no reconcile yet is about to.
    if (!tracked) return;
    tracked.schedule.wake();
    this.wake(key);
  }
}

export function controllersOf(kinds: AzureKind[], hosting: Hosting): KindController<AzureObject>[] {
  const account = new Account(hosting);
  let prepared: Promise<unknown> | undefined;
  const prepare = (): Promise<unknown> =>
    (prepared ??= Promise.all([
      account.start(),
      hosting.objects.informer(secretRef('', '')),
      ...controllers.map((controller) => controller.listed()),
    ]));
  const shared = { hosting, account, family: new Family(), prepare };
  const controllers: AzureController[] = kinds.map((kind) => new AzureController(kind, shared));
  return controllers;
}
