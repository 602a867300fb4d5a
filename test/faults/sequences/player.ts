import { randomBytes } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { CONTROL_PLANE } from '../../../src/apis/control-plane/names.ts';
import { DATA_STORE } from '../../../src/apis/data-store/names.ts';
import { currentCondition, isReady } from '../../../src/engine/managed.ts';
import { KubeClient } from '../../../src/kube/client.ts';
import type { Outcome } from '../../support/cli.ts';
import { CONFIG_MAP, SECRET } from '../../support/plane-content.ts';
import { census, checkGone } from '../leaks.ts';
import type { Site } from '../site.ts';
import { ROOTS, Subject } from '../subject.ts';
import { ensure, PATIENCE_MS, persist, Violation } from '../waiting.ts';
import { after, type Model } from './model.ts';
import type { Operation, Sequence } from './steps.ts';

/** Small, so that it is soon filled. */
export const QUOTA = '8Mi';
const CALL = { timeoutMs: 5000 };
const WORKS_ASLEEP: Operation[] = ['backup', 'restore', 'undo', 'sleep'];

/** One plane, used through the CLI as its user would, beside the model of what it must hold. */
export class Player {
  readonly subject: Subject;
  model: Model = { notes: [], saved: [] };
  /** The commands that status has named, and that were run. */
  followed: string[] = [];
  /** The store has been full, so a restore may have set it aside for lack of room. */
  wasFull = false;
  private written = 0;
  private before: string[] = [];
  private identity?: object;

  constructor(
    readonly site: Site,
    backend: Sequence['backend'],
  ) {
    this.subject = new Subject(site, `s${randomBytes(3).toString('hex')}`, backend);
  }

  async create(): Promise<void> {
    const { site, subject } = this;
    const { name, backend } = subject;
    this.before = await persist('recovery', () => census(site));
    if (backend === 'shared') await this.makeStore();
    const store = backend === 'shared' ? { dataStore: name } : { components: { etcd: { quota: QUOTA } } };
    const manifest = { ...CONTROL_PLANE, metadata: { name }, spec: { type: 'k8s', backend, ...store } };
    await persist('recovery', () => site.host.apply(manifest));
    await this.findWayBack();
    await this.check();
    await this.operate('backup');
  }

  async delete(): Promise<void> {
    const { site, subject } = this;
    await this.must(['delete', subject.name]);
    await this.dropStore();
    await checkGone(subject, this.before);
    await rm(join(site.home.path, 'backups'), { recursive: true, force: true });
  }

  async plane(): Promise<any> {
    return persist('recovery', () => this.subject.get());
  }

  async isShared(): Promise<boolean> {
    return (await this.plane()).spec.backend === 'shared';
  }

  run(words: string[]): Promise<Outcome> {
    const consent = ['restore', 'reset'].includes(words[0] ?? '') ? ['--yes'] : [];
    return this.site.home.run([...words, ...consent, '--timeout', `${(2 * PATIENCE_MS) / 1000}s`]);
  }

  async must(words: string[]): Promise<void> {
    const { code, stderr } = await this.run(words);
    if (code !== 0)
      throw new Violation('command', `${words.join(' ')} failed: ${stderr.trim().split('\n').at(-1)}`);
  }

  /** Makes the operation possible, and returns its command. */
  async prepare(operation: Operation): Promise<string[]> {
    const { name } = this.subject;
    if (!WORKS_ASLEEP.includes(operation)) await this.wake();
    if (operation === 'undo' && !this.model.replaced) await this.operate('restore');
    if (operation === 'move') {
      // The files of a store that was set aside do not go along.
      if (this.wasFull) this.model.replaced = undefined;
      if (await this.isShared()) return ['move', name, '--to', 'dedicated'];
      await this.makeStore();
      return ['move', name, '--to', `datastore/${name}`];
    }
    const words = {
      restore: ['restore', name, '--from', 'latest'],
      undo: ['restore', name, '--undo'],
      'rotate-ca': ['rotate', name, '--ca'],
    }[operation as string];
    return words ?? [operation, name];
  }

  /** `meanwhile` starts as the command does. */
  async operate(
    operation: Operation,
    meanwhile?: (command: () => Promise<void>) => Promise<void>,
  ): Promise<void> {
    const words = await this.prepare(operation);
    const caOf = async (): Promise<unknown> =>
      (await persist('recovery', () => this.subject.secret(ROOTS)))['ca.crt'];
    const ca = await caOf();
    await (meanwhile ?? ((command) => command()))(() => this.must(words));
    this.model = after(this.model, operation);
    if ((ca !== (await caOf())) !== (operation === 'rotate-ca'))
      throw new Violation('ca', `${operation} has ${operation === 'rotate-ca' ? 'kept' : 'changed'} the CA`);
    await this.check();
  }

  async wake(): Promise<void> {
    if (!this.model.asleep) return;
    await this.findWayBack();
    await this.check();
  }

  /**
   * The rule: runs each command that status names, until the plane takes writes. Only where data `isLost` does the model
   * go back to the backup, so a restore that is named without need fails the next check.
   */
  async findWayBack(isLost = false): Promise<void> {
    const tried = new Set<string>();
    await persist(
      'way-back',
      async () => {
        const plane = await this.subject.get();
        ensure(plane, 'it is gone');
        const [ready, low] = ['Ready', 'StorageLow'].map((type) => currentCondition(plane, type));
        const messages = [ready?.message, low?.reason === 'Full' ? low.message : undefined];
        const command = messages.flatMap((it) => /with: planeyard ([^:]+)$/.exec(it ?? '')?.[1] ?? [])[0];
        if (command && !tried.has(command)) {
          tried.add(command);
          this.followed.push(command.replaceAll(this.subject.name, 'NAME'));
          await this.must(command.split(' '));
          if (isLost && command.endsWith('--from latest'))
            this.model = { ...after(this.model, 'restore'), replaced: undefined };
        }
        ensure(isReady(plane), `no command helps. Ready says: ${ready?.message}`);
        const probe = { ...CONFIG_MAP, metadata: { namespace: 'kube-public', name: 'probe' } };
        await this.inside((client) => client.apply({ ...probe, data: { at: String(Date.now()) } }, CALL));
      },
      2 * PATIENCE_MS,
    );
    this.model = { ...this.model, asleep: false, untried: false };
  }

  /** Compares the plane with the model, or with any of `allowed`, and then gives it something new to lose. */
  async check(allowed = [this.model.notes]): Promise<void> {
    if (this.model.asleep) {
      return persist('leak', async () => {
        const names = (await this.site.running()).map(({ name }) => name);
        ensure(!names.some((name) => name.startsWith('kube-')), 'it is asleep, and its components run');
      });
    }
    const { status, spec } = await persist('recovery', async () => {
      const plane = await this.plane();
      const { operation, 'store.name': store } = plane.status?.record?.facts ?? {};
      ensure(
        isReady(plane) && !operation,
        `it does not come to rest: ${currentCondition(plane, 'Ready')?.message}`,
      );
      ensure(store === plane.spec.dataStore, 'it is not in the store that its spec names');
      return plane;
    });
    const identity = { id: status.id, url: status.url };
    if (!isDeepStrictEqual((this.identity ??= identity), identity))
      throw new Violation('recovery', `it has another id or address: ${JSON.stringify(identity)}`);
    for (const kind of [CONFIG_MAP, SECRET]) {
      const stored = await persist('recovery', () =>
        this.inside((client) => client.list<any>(kind, { labelSelector: 'note', ...CALL })),
      );
      const names: string[] = stored
        .filter((it) => it.data.text === btoa(it.metadata.name))
        .map((it) => it.metadata.name);
      const found = allowed.find((notes) => isDeepStrictEqual(notes.toSorted(), names.toSorted()));
      if (!found)
        throw new Violation('writes', `it has [${names.join()}], and not [${allowed.join('] or [')}]`);
      allowed = [(this.model.notes = found)];
    }
    if (spec.backend !== 'shared') await this.dropStore();
    await this.writeNote();
  }

  /** With the admin kubeconfig of the moment. */
  async inside<T>(work: (client: KubeClient) => Promise<T>): Promise<T> {
    const client = new KubeClient(await this.subject.access(), { fieldManager: 'test' });
    return work(client).finally(() => client.close());
  }

  private async writeNote(): Promise<void> {
    const name = `n${this.written++}`;
    const note = {
      metadata: { namespace: 'default', name, labels: { note: '' } },
      data: { text: btoa(name) },
    };
    for (const kind of [CONFIG_MAP, SECRET])
      await persist('recovery', () => this.inside((client) => client.apply({ ...kind, ...note }, CALL)));
    this.model.notes = [...this.model.notes, name];
  }

  private async makeStore(): Promise<void> {
    const { site, subject } = this;
    const store = { ...DATA_STORE, metadata: { name: subject.name }, spec: { quota: QUOTA } };
    await persist('recovery', async () =>
      ensure(isReady(await site.host.apply(store)), 'the store is not ready'),
    );
  }

  /** So that one etcd runs at a time. A store goes only once it has no tenant. */
  private async dropStore(): Promise<void> {
    const ref = { ...DATA_STORE, name: this.subject.name };
    await persist('leak', async () => ensure(!(await this.site.host.delete(ref)), 'the store does not go'));
  }
}
