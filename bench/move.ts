import { randomBytes } from 'node:crypto';
import { loadavg } from 'node:os';
import { startTraffic } from '../test/support/traffic.ts';
import { timed } from './measure.ts';
import { clientOf, type Workbench } from './workbench.ts';

const OBJECTS = 50_000;
const OBJECT_BYTES = 1024;
const MOST_PAUSE_MS = 10_000;
const CONFIG_MAP = { apiVersion: 'v1', kind: 'ConfigMap' };

const seconds = (ms: number): string => `${(ms / 1000).toPrecision(3)} s`;

/** From its own etcd to a shared one, under writes. */
export async function move(bench: Workbench): Promise<string> {
  await bench.planeyard('create', 'large');
  const plane = await clientOf(bench, 'large');
  try {
    await plane.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'filler' } });
    const written = new Map<string, string>();
    const filler = async (): Promise<void> => {
      while (written.size < OBJECTS) {
        const [name, text] = [`filler-${written.size}`, randomBytes(OBJECT_BYTES / 2).toString('hex')];
        written.set(name, text);
        await plane.create({ ...CONFIG_MAP, metadata: { namespace: 'filler', name }, data: { text } });
      }
    };
    await Promise.all(Array.from({ length: 32 }, filler));

    const stop = await startTraffic(plane, 'traffic', { writers: 4 });
    const moveMs = await timed(() => bench.planeyard('move', 'large', '--to', 'shared'));
    const load = loadavg()[0]?.toFixed(1);
    const { acknowledged, refused, lost, writePauseMs, readPauseMs } = await stop();
    type Filler = { apiVersion: string; kind: string; metadata: { name: string }; data: { text: string } };
    const found = await plane.list<Filler>(CONFIG_MAP, { namespace: 'filler' });
    const intact = found.filter(
      ({ metadata, data }) => written.has(metadata.name) && written.get(metadata.name) === data.text,
    ).length;
    if (lost.length > 0 || intact !== OBJECTS)
      throw new Error(`${intact} of ${OBJECTS} objects arrived. Lost writes: ${lost.join('; ') || 'none'}`);
    return [
      `move of ${OBJECTS} objects: writes paused for ${seconds(writePauseMs)}; target at most ${MOST_PAUSE_MS / 1000} s: ${writePauseMs <= MOST_PAUSE_MS ? 'met' : 'MISSED'}`,
      `  reads paused for ${seconds(readPauseMs)}, and the whole move took ${seconds(moveMs)}, at a load of ${load}`,
      `  ${acknowledged} writes were acknowledged and none is lost; ${refused} were refused`,
    ].join('\n');
  } finally {
    plane.close();
  }
}
