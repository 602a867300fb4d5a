import type { PlaneContext, PlaneEnvironment } from './environment.ts';

const heard = new WeakMap<PlaneEnvironment, Map<string, { sign: string; at: number }>>();

/**
 * Whether a sign of life has stayed the same for this long. It goes by our own clock alone, from when this operator first
 * saw the sign, and has the plane reconciled when the time is up.
 */
export function isSilent(context: PlaneContext, who: string, sign: string, patienceMs: number): boolean {
  const signs = heard.get(context.env) ?? new Map<string, { sign: string; at: number }>();
  heard.set(context.env, signs);
  const known = signs.get(who);
  const at = known?.sign === sign ? known.at : Date.now();
  signs.set(who, { sign, at });
  if (Date.now() >= at + patienceMs) return true;
  context.wakeAt(new Date(at + patienceMs));
  return false;
}

export function forgetSilence({ env }: PlaneContext, who: string): void {
  heard.get(env)?.delete(who);
}
