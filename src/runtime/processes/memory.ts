import { freemem, platform, totalmem } from 'node:os';
import { MIB } from '../../base/disk.ts';
import { Waiting } from '../../engine/errors.ts';
import type { Supervised } from './supervised.ts';

/** In bytes. */
export interface Memory {
  /** Of the machine, or of our container. */
  total: number;
  available: number;
}

export function machineMemory(): Memory {
  const total = Math.min(totalmem(), process.constrainedMemory() || Infinity);
  // Only Linux counts as free what it could take back from its caches.
  return { total, available: platform() === 'linux' ? freemem() : total };
}

const SPARE = 256 * MIB;

/** Holds a process back while starting it could make the system end another. */
export class MemoryGate {
  private readonly admitted = new Map<Pick<Supervised, 'health'>, number>();

  constructor(private readonly measure: () => Memory = machineMemory) {}

  /** Throws `Waiting` if there is no room. One that runs already is only counted. */
  admit(process: Pick<Supervised, 'health' | 'digest'>, bytes: number): void {
    if (process.digest === undefined && !this.admitted.has(process)) {
      const { total, available } = this.measure();
      const sum = (entries: [unknown, number][]): number => entries.reduce((all, [, one]) => all + one, 0);
      // One that is still starting has not taken its memory yet.
      const starting = [...this.admitted].filter(([{ health }]) => health.phase !== 'ready');
      const room = Math.min(available - sum(starting), total - sum([...this.admitted])) - SPARE;
      if (room < bytes) {
        const mebibytes = (amount: number): string => `${Math.max(0, Math.floor(amount / MIB))} MiB`;
        throw new Waiting(
          'OutOfMemory',
          `waits for memory: it needs ${mebibytes(bytes)}, and this machine has ${mebibytes(room)} to spare. Delete a plane, or put one to sleep.`,
        );
      }
    }
    this.admitted.set(process, bytes);
  }

  release(process: Pick<Supervised, 'health'> | undefined): void {
    if (process) this.admitted.delete(process);
  }
}
