import type { Gates } from '../../../plane/features/ocm/feature-gates.ts';
import { type Images, type OcmProgram, ocmProgram } from '../../../plane/features/ocm/programs.ts';
import type { UpstreamPods } from '../../../plane/features/ocm/serving.ts';
import type { Marks } from '../../../plane/features/ocm/shared-objects.ts';
import type { Flags, PodSettings } from '../../../runtime/component.ts';

export const ADDON_NAMESPACE = 'open-cluster-management-agent-addon';

/** `agent` is the other two in one process. */
export type Agent = 'registration' | 'work' | 'agent';

export const AGENTS: Record<
  Agent,
  { program: OcmProgram; workload: string; app: string; container: string }
> = {
  registration: {
    program: 'registration',
    workload: 'registration-agent',
    app: 'klusterlet-registration-agent',
    container: 'registration-controller',
  },
  work: {
    program: 'work',
    workload: 'work-agent',
    app: 'klusterlet-manifestwork-agent',
    container: 'klusterlet-manifestwork-agent',
  },
  agent: {
    program: 'registration-operator',
    workload: 'agent',
    app: 'klusterlet-agent',
    container: 'klusterlet-agent',
  },
};

export interface KlusterletSpec {
  /** What the names of its workloads, accounts and roles start with. */
  name: string;
  /** Tells this agent's AppliedManifestWorks from those of others. */
  agentId: string;
  clusterName: string;
  /** Where the agents run, in the host. */
  home: string;
  /** In the managed cluster, for their accounts. */
  managedNamespace: string;
  singleton: boolean;
  /** Secrets in `home`. With several, the agent moves to the next hub when it loses one. */
  bootstrapSecrets: string[];
  images?: Images;
  /** All of them, with their defaults filled in. */
  gates: Gates;
  /** Settings that are only passed on. */
  flags: Record<Exclude<Agent, 'agent'>, Flags>;
  pod?: PodSettings;
  upstreamPods?: UpstreamPods;
  /** For the namespaces that it uses. */
  marks?: Marks;
}

export function agentsOf({ singleton }: Pick<KlusterletSpec, 'singleton'>): Agent[] {
  return singleton ? ['agent'] : ['registration', 'work'];
}

/** A singleton has the work agent's account, to which users bind more rights. */
export function accountOf({ name, singleton }: KlusterletSpec, agent: Agent): string {
  return `${name}-${singleton ? 'work' : agent}-sa`;
}

export function agentImages(agents: Agent[], images?: Images): string[] {
  return agents.map((agent) => ocmProgram(AGENTS[agent].program, images).image);
}
