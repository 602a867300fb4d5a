import { resize, type Resized, resizeNodes, type ResizeOptions } from '../../use-cases/resize.ts';
import { countOf } from '../plane-flags.ts';
import type { Session } from '../session.ts';

export async function run(
  session: Session,
  name: string,
  options: ResizeOptions & { nodes?: string },
): Promise<void> {
  if (options.nodes !== undefined) {
    const count = countOf('--nodes', options.nodes);
    const { label, state } = await resizeNodes(session, name, count, options);
    return session.print(sentenceOf(label, state, `${count} simulated ${count === 1 ? 'node' : 'nodes'}`));
  }
  const { label, state, quota, storage } = await resize(session, name, options);
  const sizes = [quota && `a quota of ${quota}`, storage && `volumes of ${storage}`].filter(Boolean);
  const what = sizes.join(' and ');
  if (!what) return session.print(`${label} runs as processes, which have no volumes to grow.`);
  session.print(sentenceOf(label, state, what));
}

function sentenceOf(label: string, state: Resized['state'], what: string): string {
  const words = { asked: `is getting ${what}`, asleep: `gets ${what} when it wakes`, done: `has ${what}` };
  return `${label} ${words[state]}.`;
}
