import type { Duplex } from 'node:stream';
import { ServerAgent } from '../../kube/agent.ts';
import { parseServer } from '../../kube/connection.ts';
import { type Component, portOf, probeClientOf } from '../component.ts';
import { Prober } from '../probe.ts';
import { isServing, mainStatusOf, type Pod } from './kinds.ts';

// An API server accepts connections for a while before it answers them, and a reconcile must not wait for that.
const PATIENCE_MS = 2000;

export interface ProbeResults {
  anyPassed: boolean;
  /** The first pod whose port is open, and that does not pass. */
  failing?: { pod: Pod; problem: string };
}

/**
 * Makes the probe that a kubelet cannot make, for want of a client certificate. The kubelet sees only that the port is
 * open, so each container must pass the real probe once before it counts as ready.
 */
export class ClientProbes {
  /** The ids of containers, by component. */
  private readonly passed = new Map<string, (string | undefined)[]>();

  constructor(private readonly dial: (pod: Pod, port: number) => Promise<Duplex>) {}

  async check(component: Component, pods: Pod[]): Promise<ProbeResults> {
    const known = this.passed.get(component.name) ?? [];
    const results = await Promise.all(
      pods.filter(isServing).map(async (pod) => {
        const id = mainStatusOf(pod, component)?.containerID;
        return { pod, id, problem: known.includes(id) ? '' : await this.probe(component, pod) };
      }),
    );
    const passed = results.filter(({ problem }) => !problem).map(({ id }) => id);
    this.passed.set(component.name, passed);
    return { anyPassed: passed.length > 0, failing: results.find(({ problem }) => problem) };
  }

  /** The members of a full store that serve, though their kubelets say that they are not ready. */
  async servingWhileFull(component: Component, pods: Pod[]): Promise<Pod[]> {
    const probe = component.storage?.probeWhileFull;
    if (!probe) return [];
    const unready = pods.filter((pod) => !isServing(pod) && mainStatusOf(pod, component)?.state?.running);
    const problems = await Promise.all(unready.map((pod) => this.probe(component, pod, probe)));
    return unready.filter((_, index) => !problems[index]);
  }

  async answer(component: Component, pods: Pod[], path: string, expected: RegExp): Promise<boolean> {
    const probe = { ...component.probe, path };
    const problems = await Promise.all(pods.map((pod) => this.probe(component, pod, probe, expected)));
    return !problems.some(Boolean);
  }

  private probe(component: Component, pod: Pod, probe = component.probe, expected?: RegExp): Promise<string> {
    return probePod({ ...component, probe }, (port) => this.dial(pod, port), expected);
  }
}

/** Over HTTPS. Returns what is wrong, or an empty text. */
export async function probePod(
  component: Component,
  dial: (port: number) => Promise<Duplex>,
  expected?: RegExp,
): Promise<string> {
  const { probe } = component;
  const port = portOf(component, probe.port);
  const server = `https://localhost:${port}`;
  const connection = { server, insecure: true, dial: () => dial(port) };
  const prober = new Prober(probeClientOf(probe), new ServerAgent(parseServer(server), connection, 1));
  const timeout = AbortSignal.timeout(PATIENCE_MS);
  const problem = await prober.check(server + probe.path, timeout, expected);
  prober.close();
  return problem && timeout.aborted ? `${probe.path} does not answer yet` : (problem ?? '');
}
