import * as z from 'zod';
import { asJson, Fact, type FactReader } from '../../../engine/facts.ts';

/**
 * Set from when a plane's door is shut until all of the plane runs again. While it is `Closing`, new connections are
 * turned to the door and the components still run. While it is `Idle`, it has the lock as a sleeping plane does.
 */
export const IDLE_RECORD = new Fact(
  'idle.record',
  asJson(
    z.object({
      phase: z.enum(['Closing', 'Idle', 'Waking']),
      since: z.iso.datetime(),
      /** When the door was shut. */
      episode: z.string(),
      /** A digest of what was asked of the plane then. Any change wakes it. */
      asked: z.string(),
    }),
  ),
);

export type IdleRecord = NonNullable<ReturnType<typeof IDLE_RECORD.get>>;

export function isIdle(facts: FactReader): boolean {
  return IDLE_RECORD.get(facts)?.phase === 'Idle';
}
