import type { Duplex } from 'node:stream';
import { setTimeout as delay } from 'node:timers/promises';
import type { Component } from '../component.ts';
import { isServing, mainStatusOf, type Pod } from './kinds.ts';
import { probePod } from './client-probes.ts';

const PAUSE_MS = 100;
/** After this, a pod's kubelet must agree, or has the last word. */
const LONGEST_MS = 15_000;

/**
 * A kubelet probes once a second, and reports a moment later. At a component's first start its Service leads to pods
 * that are not ready yet, so our own probe, which is made more often, can say sooner that they serve.
 */
export class FirstProbes {
  /** By the id of a container: when it passed, if it has. */
  private readonly asked = new Map<string, number | undefined>();
  private readonly closed = new AbortController();

  constructor(
    private readonly dial: (pod: Pod, port: number) => Promise<Duplex>,
    private readonly wake: () => void,
  ) {}

  /** The pods that have passed, and that their kubelets do not call ready yet. It starts to ask the others. */
  serving(component: Component, pods: Pod[]): Pod[] {
    return pods.filter((pod) => {
      const { containerID: id, state } = mainStatusOf(pod, component) ?? {};
      const { containerStatuses = [], initContainerStatuses = [] } = pod.status ?? {};
      // A sidecar or a service mesh has a say too.
      const isAlone = containerStatuses.length + initContainerStatuses.length === 1;
      if (!id || !state?.running || !isAlone || isServing(pod)) return false;
      if (!this.asked.has(id)) void this.ask(component, pod, id);
      return Date.now() - (this.asked.get(id) ?? 0) < LONGEST_MS;
    });
  }

  close(): void {
    this.closed.abort();
  }

  private async ask(component: Component, pod: Pod, id: string): Promise<void> {
    this.asked.set(id, undefined);
    for (const began = Date.now(); Date.now() - began < LONGEST_MS && !this.closed.signal.aborted;) {
      if (!(await probePod(component, (port) => this.dial(pod, port)))) {
        this.asked.set(id, Date.now());
        return this.wake();
      }
      await delay(PAUSE_MS, undefined, { ref: false });
    }
  }
}
