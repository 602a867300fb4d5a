import { setTimeout as delay } from 'node:timers/promises';
import { KubeClient } from '../../src/kube/client.ts';
import type { Connection } from '../../src/kube/connection.ts';
import type { KubeObject } from '../../src/kube/objects.ts';
import { CONFIG_MAP, inDefault, SECRET } from '../support/plane-content.ts';
import { persist, Violation } from './waiting.ts';

export interface Write {
  name: string;
  revision: number;
  sent: number;
  acknowledged: number;
}

type Note = KubeObject & { data?: Record<string, string> };

interface Medium {
  put(name: string): Promise<KubeObject>;
  /** The names that are stored with the right content. */
  read(): Promise<string[]>;
}

const PAUSE_MS = 150;
const CALL = { timeoutMs: 3000 };

/** Writes under a new name each time, never twice, and keeps what was acknowledged. */
export class Writer {
  /** These must be there. */
  kept: Write[] = [];
  /** A restore has gone back to before these. */
  private undone: Write[] = [];
  private count = 0;
  private writing = false;
  private loop?: Promise<void>;

  constructor(
    private readonly place: string,
    private readonly medium: Medium,
  ) {}

  get acknowledged(): number {
    return this.kept.length + this.undone.length;
  }

  start(): void {
    this.writing = true;
    this.loop = (async () => {
      while (this.writing) {
        await this.write().catch(() => {});
        await delay(PAUSE_MS);
      }
    })();
  }

  async stop(): Promise<void> {
    this.writing = false;
    await this.loop;
  }

  async write(): Promise<void> {
    const [name, sent] = [`w${this.count++}`, Date.now()];
    const { metadata } = await this.medium.put(name);
    this.kept.push({ name, sent, acknowledged: Date.now(), revision: Number(metadata.resourceVersion) });
  }

  /** What came after the backup and before the switch must be gone. A write that spans the switch may be either. */
  rollBack(revision: number, switched: number): void {
    this.undone.push(
      ...this.kept.filter((write) => write.revision > revision && write.acknowledged < switched),
    );
    this.kept = this.kept.filter((write) => write.revision <= revision || write.sent > switched);
  }

  async verify(): Promise<void> {
    // This one shows that the place takes writes again.
    await persist('recovery', () => this.write());
    const kept = [...this.kept];
    const stored = new Set(await persist('recovery', () => this.medium.read()));
    const lost = kept.filter(({ name }) => !stored.has(name));
    if (lost[0])
      throw new Violation(
        'writes',
        `the ${this.place} lost ${lost.length} of ${kept.length}, first ${lost[0].name}`,
      );
    const back = this.undone.filter(({ name }) => stored.has(name));
    if (back[0]) throw new Violation('writes', `${back.length} from after the backup outlasted the restore`);
  }
}

/** ConfigMaps and Secrets by turns, always with the plane's first kubeconfig. */
export class PlaneWriter extends Writer {
  readonly close: () => void;

  constructor(access: () => Promise<Connection>) {
    let client: KubeClient | undefined;
    const connect = async (): Promise<KubeClient> => {
      const connection = await access();
      return (client ??= new KubeClient(connection));
    };
    const labelSelector = 'written';
    super('plane', {
      async put(name) {
        const metadata = { namespace: 'default', name, labels: { written: '' } };
        const kind = /[02468]$/.test(name) ? SECRET : CONFIG_MAP;
        return (await connect()).create({ ...kind, metadata, data: { text: btoa(name) } }, CALL);
      },
      async read() {
        const plane = await connect();
        const lists = [SECRET, CONFIG_MAP].map((kind) => plane.list<Note>(kind, { labelSelector, ...CALL }));
        const notes = (await Promise.all(lists)).flat();
        return notes.flatMap(({ metadata: { name }, data }) => (data?.text === btoa(name) ? [name] : []));
      },
    });
    this.close = () => client?.close();
  }
}

/** The keys of one ConfigMap, which is quick to clear away. */
export function hostWriter(host: KubeClient, name: string): Writer {
  const ref = inDefault(CONFIG_MAP, name);
  return new Writer('host', {
    put: (key) => host.patch(ref, { data: { [key]: '' } }, CALL),
    read: async () => Object.keys((await host.get<Note>(ref, CALL))?.data ?? {}),
  });
}
