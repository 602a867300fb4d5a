// Nothing answers at these. Pods have a range beside that of real workers, and the rest one that is set aside for tests.

export const POD_RANGE = { first: '10.248.0.0', size: 2 ** 18 };
export const LOAD_BALANCER_RANGE = { first: '198.18.0.0', size: 2 ** 16 };
const FIRST_NODE_ADDRESS = '198.19.0.0';

function addressAt(first: string, offset: number): string {
  const number = first.split('.').reduce((sum, byte) => sum * 256 + Number(byte), 0) + offset;
  return [24, 16, 8, 0].map((shift) => (number >>> shift) & 255).join('.');
}

export function nodeAddress(number: number): string {
  return addressAt(FIRST_NODE_ADDRESS, number);
}

/** Hands out addresses in turn, so that a freed one is not used again soon. What is held follows from the objects. */
export class AddressPool {
  private readonly held = new Set<string>();
  private last = 0;

  constructor(private readonly range: { first: string; size: number }) {}

  take(): string {
    const { first, size } = this.range;
    for (let tries = 1; tries < size; tries++) {
      this.last = (this.last % (size - 1)) + 1;
      const address = addressAt(first, this.last);
      if (!this.held.has(address)) return address;
    }
    throw new Error(`All ${size - 1} addresses from ${first} are in use.`);
  }

  /** For a change of an object that may hold one. */
  follow(previous: string | undefined, current: string | undefined): void {
    if (previous) this.held.delete(previous);
    if (current) this.held.add(current);
  }
}
