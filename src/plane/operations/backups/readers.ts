import { randomBytes } from 'node:crypto';
import * as z from 'zod';
import { asWords, Fact } from '../../../engine/facts.ts';
import type { KubeClient } from '../../../kube/client.ts';
import { type KubeObject, refOf } from '../../../kube/objects.ts';
import type { PlaneContext } from '../../../parts/environment.ts';
import { isSilent } from '../../../parts/silence.ts';

// Whoever reads a sleeping plane's keys from outside its reconciles keeps touching an annotation of its own on the plane.
// The store runs for as long as one does, so a reader that is killed leaves nothing running.

const PREFIX = 'reader.planeyard.dev/';
const BEAT_MS = 5000;
const SILENCE_MS = 30_000;
/** Far more than two clocks differ by. */
const FORGOTTEN_MS = 3_600_000;

/** Set while a sleeping plane's store runs: the readers that the operator has heard. */
export const READERS = new Fact('sleep.readers', asWords(z.array(z.string())));

function readersOf({ metadata: { annotations = {} } }: KubeObject): [name: string, time: string][] {
  return Object.entries(annotations).filter(([name]) => name.startsWith(PREFIX));
}

const isRecent = (time: string): boolean => Date.now() - Date.parse(time) < FORGOTTEN_MS;

export function liveReaders(context: PlaneContext, plane: KubeObject): string[] {
  return readersOf(plane)
    .filter(([name, time]) => isRecent(time) && !isSilent(context, name, time, SILENCE_MS))
    .map(([name]) => name);
}

export class Reader {
  readonly name = PREFIX + randomBytes(6).toString('hex');
  private plane?: KubeObject;
  private beating?: NodeJS.Timeout;
  private writes: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly client: KubeClient,
    signal: AbortSignal,
  ) {
    signal.addEventListener('abort', () => void this.leave());
  }

  get isAnnounced(): boolean {
    return this.plane !== undefined;
  }

  async announce(plane: KubeObject): Promise<void> {
    this.plane = plane;
    const beat = (): object => ({ [this.name]: new Date().toISOString() });
    const forgotten = readersOf(plane).flatMap(([name, time]) =>
      isRecent(time) ? [] : [[name, null] as const],
    );
    this.beating = setInterval(() => void this.write(plane, beat()).catch(() => {}), BEAT_MS).unref();
    await this.write(plane, { ...Object.fromEntries(forgotten), ...beat() });
  }

  /** If this fails, the operator finds the reader silent. */
  async leave(): Promise<void> {
    const { plane } = this;
    this.plane = undefined;
    clearInterval(this.beating);
    if (plane) await this.write(plane, { [this.name]: null }).catch(() => {});
  }

  private write(plane: KubeObject, annotations: object): Promise<unknown> {
    const write = this.writes.then(() => this.client.patch(refOf(plane), { metadata: { annotations } }));
    this.writes = write.catch(() => {});
    return write;
  }
}
