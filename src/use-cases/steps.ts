import { firstProblem, type PartState } from '../engine/part-state.ts';

// A plane has some 30 parts. People know a handful of steps.

/** In the order in which they are shown. A part that is in none is shown by its own name, and only if it holds things up. */
const STEPS: [step: string, parts: RegExp][] = [
  ['keys', /^(authorities|etcd-certificates|certificates)$/],
  ['store', /^(etcd|tenancy)$/],
  ['API server', /^(kube-apiserver|api)$/],
  [
    'controllers',
    /^(kube-controller-manager|kube-scheduler|simulator|syncer|karmada-(?!version|upgrade|system|.*-config$).+|.+-(webhook|controller|agent))$/,
  ],
  ['hooks', /^hook-/],
];

export const DOWNLOAD = 'download';
/** A start under load passes through failed probes and requests, which mean nothing unless they last. */
const STEP_PATIENCE_MS = 45_000;
const OTHER_PATIENCE_MS = 4000;

export function stepOf(part: string): string | undefined {
  return STEPS.find(([, parts]) => parts.test(part))?.[0];
}

/** Turns the parts of one resource, as they change, into the steps that do something. */
export class Steps {
  /** By a part's name: since when it has been tried and not ready. */
  private readonly unreadySince = new Map<string, number>();
  private readonly shown = new Set<string>();

  /** A step's message is set only for a download, for what needs a person, and for what has lasted. */
  of(all: PartState[], now: number): PartState[] {
    const parts = all.filter(({ condition }) => !condition);
    const isTried = ({ state }: PartState): boolean => state !== 'Ready' && state !== 'Blocked';
    for (const name of this.unreadySince.keys())
      if (!parts.some((it) => it.name === name && isTried(it))) this.unreadySince.delete(name);
    for (const { name } of parts.filter(isTried))
      this.unreadySince.set(name, this.unreadySince.get(name) ?? now);
    const hasLasted = (part: PartState, patienceMs: number): boolean =>
      part.state === 'Stalled' || now - (this.unreadySince.get(part.name) ?? now) >= patienceMs;

    const downloads = parts.filter(({ reason }) => reason === 'Downloading');
    const steps: PartState[] = [];
    // CRDs that are at hand are there a moment later.
    const download = downloads.find((it) => !it.name.startsWith('crd-') || hasLasted(it, OTHER_PATIENCE_MS));
    if (download) this.shown.add(DOWNLOAD);
    if (this.shown.has(DOWNLOAD))
      steps.push({ ...download, name: DOWNLOAD, state: download ? 'Waiting' : 'Ready' });

    for (const [name] of STEPS) {
      const own = parts.filter((it) => stepOf(it.name) === name);
      const isReady = own.every(({ state }) => state === 'Ready');
      if (!isReady) this.shown.add(name);
      if (own.length === 0 || !this.shown.has(name)) continue;
      const problem = firstProblem(own.filter((it) => !downloads.includes(it)));
      if (!problem) steps.push({ name, state: isReady ? 'Ready' : 'Blocked' });
      else if (!hasLasted(problem, name === 'hooks' ? OTHER_PATIENCE_MS : STEP_PATIENCE_MS))
        steps.push({ name, state: 'Waiting' });
      else steps.push({ ...problem, name, message: `${problem.name}: ${problem.message}` });
    }

    const others = parts.filter((it) => isTried(it) && !stepOf(it.name) && !downloads.includes(it));
    // While a step is under way, the rest only wait for it.
    const patienceMs = steps.some(isTried) ? STEP_PATIENCE_MS : OTHER_PATIENCE_MS;
    return [...steps, ...others.filter((it) => hasLasted(it, patienceMs))];
  }
}
