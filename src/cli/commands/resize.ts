import { resize, type ResizeOptions } from '../../use-cases/resize.ts';
import type { Session } from '../session.ts';

export async function run(session: Session, name: string, options: ResizeOptions): Promise<void> {
  const { label, state, quota, storage } = await resize(session, name, options);
  const sizes = [quota && `a quota of ${quota}`, storage && `volumes of ${storage}`].filter(Boolean);
  const what = sizes.join(' and ');
  if (!what) return session.print(`${label} runs as processes, which have no volumes to grow.`);
  const words = { asked: `is getting ${what}`, asleep: `gets ${what} when it wakes`, done: `has ${what}` };
  session.print(`${label} ${words[state]}.`);
}
