/** Certificates start this much in the past, so that a machine whose clock is behind accepts them. */
export const BACKDATING_MS = 5 * 60_000;

export interface Validity {
  notBefore: Date;
  notAfter: Date;
}

/** The validity of a certificate issued at a given time, in the whole seconds that X.509 records. */
export function validityOf(issuedAt: number, lifetimeMs: number, authorityExpiry?: Date): Validity {
  if (!(lifetimeMs > 0)) throw new Error(`A certificate's lifetime must be positive, not ${lifetimeMs} ms.`);
  const start = Math.floor(issuedAt / 1000) * 1000;
  const end = start + Math.ceil(lifetimeMs / 1000) * 1000;
  return {
    notBefore: new Date(start - BACKDATING_MS),
    notAfter: new Date(Math.min(end, authorityExpiry?.getTime() ?? Date.UTC(9999, 11, 31))),
  };
}

export function earliest(times: (Date | undefined)[]): Date | undefined {
  return times.filter((time) => time !== undefined).sort((a, b) => a.getTime() - b.getTime())[0];
}
