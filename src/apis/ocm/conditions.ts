import type { Verdict } from '../../engine/conditions.ts';
import { firstProblem, type PartState } from '../../engine/part-state.ts';
import type { Deployment } from '../../runtime/pods/kinds.ts';
import type { ClusterManager } from './cluster-manager-schema.ts';
import { NOT_SERVED } from './gaps.ts';
import type { Klusterlet } from './klusterlet-schema.ts';
import { kubeconfigOf } from './names.ts';
import { type OcmResource, unknownGates } from './translate.ts';

// Upstream's conditions, each read off the parts that it is about.

/** Why these parts are not all ready. For one that was not tried, that is the state of what it waits for. */
function problemIn(parts: PartState[], names: RegExp): PartState | undefined {
  const unready = parts.filter(
    ({ name, state }) => state !== 'Ready' && (names.test(name) || ['plan', 'deletion'].includes(name)),
  );
  const causeOf = (part: PartState): PartState[] =>
    part.state === 'Blocked'
      ? parts.filter(({ name }) => part.needs?.includes(name)).flatMap(causeOf)
      : [part];
  return firstProblem(unready) ?? firstProblem(unready.flatMap(causeOf));
}

interface Wording {
  good: string;
  bad: string;
  /** The condition is True when something is wrong. */
  inverted?: boolean;
}

function verdict(
  type: string,
  problem: PartState | undefined,
  { good, bad, inverted = false }: Wording,
): Verdict {
  return {
    type,
    status: (problem === undefined) === inverted ? 'False' : 'True',
    reason: problem ? bad : good,
    message: problem ? `${problem.name}: ${problem.message}` : '',
  };
}

/** `steps` gives the parts behind each reason for failure. The first reason also stands for any other cause. */
function applied(parts: PartState[], good: string, steps: Record<string, RegExp>): Verdict {
  const entries = Object.entries(steps);
  const problem = problemIn(parts, new RegExp(entries.map(([, names]) => names.source).join('|')));
  const [bad = ''] = entries.find(([, names]) => names.test(problem?.name ?? '')) ?? entries[0] ?? [];
  return verdict('Applied', problem, { good, bad });
}

function validGates(resource: OcmResource): Verdict {
  const unknown = unknownGates(resource);
  const type = 'ValidFeatureGates';
  if (unknown.length === 0) return { type, status: 'True', reason: 'FeatureGatesAllValid', message: '' };
  const message = `These feature gates are unknown, and not passed on: ${unknown.join(', ')}.`;
  return { type, status: 'False', reason: 'InvalidFeatureGatesExisting', message };
}

/** By the names of the components that are not ready. Their pods may serve all the same, and may be upstream's. */
export type Workloads = Record<string, Deployment | undefined>;

function podProblemIn(
  parts: PartState[],
  workloads: Workloads,
  names: RegExp,
  needed: 'all' | 'one',
): PartState | undefined {
  const lacking = Object.keys(workloads).filter((name) => {
    const { spec, status } = workloads[name] ?? {};
    const wanted = needed === 'all' ? (spec?.replicas ?? 1) : 1;
    return names.test(name) && !(spec && (status?.availableReplicas ?? 0) >= wanted);
  });
  return lacking.length > 0 ? problemIn(parts, new RegExp(`^(${lacking.join('|')})$`)) : undefined;
}

/** A resource that is refused as a whole has had nothing checked. */
function ifChecked(parts: PartState[], checked: Verdict): Verdict {
  const isRefused = parts.some(({ name, state }) => name === 'plan' && state === 'Stalled');
  return isRefused ? { ...checked, status: 'Unknown', reason: 'NotChecked' } : checked;
}

/** With no graph there is no part to give notice. */
function unsupported(parts: PartState[]): Verdict[] {
  const { message } = parts.find(({ name, reason }) => name === 'plan' && reason === NOT_SERVED) ?? {};
  return message ? [{ type: 'Unsupported', status: 'True', reason: NOT_SERVED, message }] : [];
}

const CRDS = /^(crds|crd-files|found-crds)$/;

export function clusterManagerVerdicts(
  manager: ClusterManager,
  parts: PartState[],
  workloads: Workloads,
): Verdict[] {
  const degraded = (title: string): Verdict =>
    verdict(
      `Hub${title}Degraded`,
      podProblemIn(parts, workloads, new RegExp(`^${title.toLowerCase()}-controller$`), 'all'),
      {
        good: `${title}Functional`,
        bad: `Unavailable${title}Pod`,
        inverted: true,
      },
    );
  return [
    applied(parts, 'ClusterManagerApplied', {
      HubResourceApplyFailed: /^hub-(cluster|namespace|access)$/,
      CRDApplyFailed: CRDS,
      ServiceAccountSyncFailed: /-identity$/,
      RuntimeResourceApplyFailed: /^(namespace|signer|ca-bundle)$|-(address|certificate)$/,
      WebhookApplyFailed: /^admission$/,
    }),
    ifChecked(
      parts,
      verdict('Progressing', problemIn(parts, /-(controller|webhook)$/), {
        good: 'ClusterManagerUpToDate',
        bad: 'ClusterManagerDeploymentRolling',
        inverted: true,
      }),
    ),
    degraded('Registration'),
    degraded('Placement'),
    // The API server refuses a CRD that drops a version in which objects are stored.
    ifChecked(
      parts,
      verdict('MigrationSucceeded', problemIn(parts, CRDS), {
        good: 'StorageVersionMigrationSucceed',
        bad: 'StorageVersionMigrationProcessing',
      }),
    ),
    validGates(manager),
    ...unsupported(parts),
  ];
}

export function klusterletVerdicts(
  klusterlet: Klusterlet,
  parts: PartState[],
  workloads: Workloads,
): Verdict[] {
  const degraded = (title: string): Verdict => {
    const problem = podProblemIn(parts, workloads, new RegExp(`^(${title.toLowerCase()}-)?agent$`), 'all');
    // No work agent is wanted before the cluster is accepted, and `clusteradm join --wait` waits for this before that.
    const isEarly = problem?.name === 'hub-kubeconfig' && problem.state === 'Waiting';
    return verdict(`${title}DesiredDegraded`, isEarly ? undefined : problem, {
      good: 'DeploymentsFunctional',
      bad: 'UnavailablePods',
      inverted: true,
    });
  };
  const hub = problemIn(parts, /^hub-connection$/);
  const prepared = verdict('ReadyToApply', problemIn(parts, /^managed-cluster$/), {
    good: 'KlusterletPrepared',
    bad: 'KlusterletPrepareFailed',
  });
  return [
    ...(kubeconfigOf(klusterlet) ? [prepared] : []),
    applied(parts, 'KlusterletApplied', {
      KlusterletApplyFailed: /^managed-cluster$|-identity$/,
      CRDApplyFailed: CRDS,
      ManagedClusterResourceApplyFailed: /^managed-(namespaces|access)$/,
      ManagementClusterResourceApplyFailed: /^(namespace|management-access|signer|health-certificate)$/,
    }),
    verdict('Available', podProblemIn(parts, workloads, /agent$/, 'one'), {
      good: 'KlusterletAvailable',
      bad: 'NoAvailablePods',
    }),
    degraded('Registration'),
    degraded('Work'),
    ifChecked(
      parts,
      verdict('HubConnectionDegraded', hub, {
        good: 'HubConnectionFunctional',
        bad: hub?.reason?.includes(',') ? hub.reason : 'BootstrapSecretError,HubKubeConfigError',
        inverted: true,
      }),
    ),
    validGates(klusterlet),
    ...unsupported(parts),
  ];
}
