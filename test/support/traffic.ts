import { setTimeout as delay } from 'node:timers/promises';
import type { KubeClient } from '../../src/kube/client.ts';

const CONFIG_MAP = { apiVersion: 'v1', kind: 'ConfigMap' };
const GONE = 'gone';

export interface Tally {
  acknowledged: number;
  refused: number;
  /** The longest time in which no write was acknowledged, and in which no read was answered. */
  writePauseMs: number;
  readPauseMs: number;
  /** Objects that are not as their last acknowledged write left them. */
  lost: string[];
  /** Writes that got no later resource version than their writer's one before. */
  outOfOrder: string[];
}

class Pauses {
  longestMs = 0;
  private last = performance.now();

  end(): void {
    const now = performance.now();
    this.longestMs = Math.max(this.longestMs, now - this.last);
    this.last = now;
  }
}

/** Creates, changes, deletes and reads ConfigMaps until it is stopped, and then looks for each acknowledged write. */
export async function startTraffic(
  plane: KubeClient,
  namespace: string,
  { writers = 2, restMs = 20 } = {},
): Promise<() => Promise<Tally>> {
  await plane.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } });
  /** What each object may hold. A write that got an error may have been made or not. */
  const possible = new Map<string, string[]>();
  const [writes, reads] = [new Pauses(), new Pauses()];
  const tally = { acknowledged: 0, refused: 0, outOfOrder: [] as string[] };
  let isStopping = false;

  async function write(name: string, text: string): Promise<number | undefined> {
    const metadata = { namespace, name };
    const written =
      text === GONE
        ? await plane.delete({ ...CONFIG_MAP, ...metadata }).then(() => undefined)
        : await plane.apply<any>({ ...CONFIG_MAP, metadata, data: { text } });
    return written && Number(written.metadata.resourceVersion);
  }

  async function writer(id: number): Promise<void> {
    let [version, wasAcknowledged] = [0, false];
    for (let count = 0; !isStopping || !wasAcknowledged; count++) {
      // Of every four: two new objects, a change of one that stays, and the deletion of the first.
      const turn = count % 4;
      const name = `w${id}-${turn === 2 ? 'counter' : turn === 3 ? count - 3 : count}`;
      const text = turn === 3 ? GONE : String(count);
      const before = possible.get(name) ?? [GONE];
      possible.set(name, [...before, text]);
      try {
        const next = await write(name, text);
        possible.set(name, [text]);
        if (next !== undefined && next <= version) tally.outOfOrder.push(`${name}: ${version}, then ${next}`);
        version = next ?? version;
        // Deleting what is not there takes no write.
        wasAcknowledged = next !== undefined;
        if (wasAcknowledged) writes.end();
        tally.acknowledged++;
      } catch {
        wasAcknowledged = false;
        tally.refused++;
      }
      await delay(restMs);
    }
  }

  async function reader(): Promise<void> {
    while (!isStopping) {
      await plane.get({ apiVersion: 'v1', kind: 'Namespace', name: namespace }).then(
        () => reads.end(),
        () => {},
      );
      await delay(restMs);
    }
  }

  const running = Promise.all([reader(), ...Array.from({ length: writers }, (_, id) => writer(id))]);
  return async () => {
    isStopping = true;
    await running;
    const stored = await plane.list<any>(CONFIG_MAP, { namespace });
    const texts = new Map<string, string>(stored.map(({ metadata, data }) => [metadata.name, data.text]));
    const lost = [...possible]
      .filter(([name, allowed]) => !allowed.includes(texts.get(name) ?? GONE))
      .map(([name, allowed]) => `${name}: ${texts.get(name) ?? GONE}, not ${allowed.join(' or ')}`);
    return { ...tally, lost, writePauseMs: writes.longestMs, readPauseMs: reads.longestMs };
  };
}
