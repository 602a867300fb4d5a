import { Stalled, Waiting } from '../../engine/errors.ts';
import { ProcessLog } from './process-log.ts';
import type { Health } from './supervised.ts';
import type { Managed } from './trials.ts';

// One exit may be bad luck. This many without once getting ready need a person.
const STALLED_AFTER_FAILURES = 3;

export function keepsExiting({ failures }: Health): boolean {
  return failures >= STALLED_AFTER_FAILURES;
}

/** It runs from its present launch, and fails its probe. */
export function isUp({ phase }: Health): boolean {
  return phase === 'answering' || phase === 'unhealthy';
}

/** Of those that are not ready. */
export function worstOf(processes: Managed[]): Managed | undefined {
  const unready = processes.filter(({ process }) => process.health.phase !== 'ready');
  return unready.sort((a, b) => b.process.health.failures - a.process.health.failures)[0];
}

export function failureOf(health: Health, who: string, isStore: boolean): Error {
  const { phase, failures, detail } = health;
  // An API server is busy for a while before it dials its store. Any other client starts quickly, and then polls.
  const underway = phase === 'answering' || (isStore && phase === 'starting');
  if (keepsExiting(health)) return new Stalled('CrashLoop', `${who}${detail}`);
  if (phase === 'unhealthy') return new Waiting('Unhealthy', `${who}is not healthy: ${detail}`);
  if (failures > 0) return new Waiting('Restarting', `${who}${detail}; restarting`, { underway });
  return new Waiting('Starting', `${who}starting`, { underway });
}

/** Never under way: the old process still serves, and its clients must not get ahead of it. */
export function failureOfTrial({ process: { health }, runFolder }: Managed, who: string): Error {
  const rest = `The earlier settings stay in force. The log of the trial is ${new ProcessLog(runFolder).path}.`;
  if (keepsExiting(health))
    return new Stalled('CrashLoop', `with its new settings, ${who || 'it '}${health.detail}. ${rest}`);
  if (health.phase === 'unhealthy') {
    const message = `with its new settings, ${who || 'it '}stays up and does not get ready: ${health.detail}`;
    return new Waiting('Unhealthy', `${message}. ${rest}`);
  }
  const exit = health.failures > 0 ? `: ${who || 'it '}${health.detail}` : '';
  return new Waiting(exit ? 'Restarting' : 'Starting', `trying its new settings beside the old${exit}`);
}

export function failureOfRefused(cause: string, who: string): Error {
  return new Stalled(
    'CrashLoop',
    `with its new settings, ${who || 'it '}${cause}. It has gone back to the earlier ones.`,
  );
}
