import type { INodeCondition, INodeStatus } from 'kubernetes-models/v1';
import { sameJson } from '../base/digest.ts';
import { inSeconds } from '../engine/conditions.ts';
import { amountOf } from '../kube/quantity.ts';
import { nodeAddress } from './addresses.ts';
import { ANNOTATION_PREFIX, nodeBehaviourOf } from './behaviour.ts';
import type { Node } from './kinds.ts';
import { nodeName, SIMULATED_LABEL, type SimulatorSettings } from './names.ts';

// A Node as the plane's spec asks for it, with what users and controllers have added left in place.

/** Lists what came from the spec, so that it can be taken away when the spec drops it. */
const FROM_SPEC = 'planeyard.dev/from-spec-1';

const DEFAULT_CAPACITY = { cpu: '8', memory: '32Gi', 'ephemeral-storage': '100Gi', pods: '110' };

const taintId = ({ key, effect }: { key: string; effect: string }): string => `taint ${key}:${effect}`;

function conditionsOf(stored: INodeCondition[], isDown: boolean, now: number): INodeCondition[] {
  const healthy = (type: string, reason: string): INodeCondition => ({ type, status: 'False', reason });
  const ours: INodeCondition[] = [
    healthy('MemoryPressure', 'KubeletHasSufficientMemory'),
    healthy('DiskPressure', 'KubeletHasNoDiskPressure'),
    healthy('PIDPressure', 'KubeletHasSufficientPID'),
    isDown
      ? {
          type: 'Ready',
          status: 'False',
          reason: 'KubeletNotReady',
          message: `it has the annotation ${ANNOTATION_PREFIX}not-ready`,
        }
      : {
          type: 'Ready',
          status: 'True',
          reason: 'KubeletReady',
          message: 'this node is simulated, and runs no container',
        },
  ];
  const time = inSeconds(new Date(now));
  const stamped = ours.map(
    (wanted) =>
      stored.find(({ type, status }) => type === wanted.type && status === wanted.status) ?? {
        ...wanted,
        lastHeartbeatTime: time,
        lastTransitionTime: time,
      },
  );
  return [...stored.filter(({ type }) => !ours.some((it) => it.type === type)), ...stamped];
}

export function wantedNode(
  settings: SimulatorSettings,
  number: number,
  stored: Node | undefined,
  now: number,
): Node {
  const { nodes, kubelet, kubernetesVersion } = settings;
  const { zones = [], taints = [] } = nodes;
  const name = nodeName(number);
  const zone = zones[(number - 1) % zones.length];
  const labels = {
    'kubernetes.io/hostname': name,
    'kubernetes.io/os': 'linux',
    'kubernetes.io/arch': 'amd64',
    ...(zone && { 'topology.kubernetes.io/zone': zone }),
    ...nodes.labels,
    [SIMULATED_LABEL]: 'true',
  };
  const capacity = { ...DEFAULT_CAPACITY, ...nodes.capacity };
  const fromSpec = [
    ...Object.keys(labels).map((key) => `label ${key}`),
    ...Object.keys(capacity).map((key) => `resource ${key}`),
    ...taints.map(taintId),
  ];
  const { metadata, spec, status } = stored ?? {};
  const ours = new Set([...fromSpec, ...(metadata?.annotations?.[FROM_SPEC]?.split(',') ?? [])]);
  const others = <T>(what: string, values: Record<string, T> = {}): Record<string, T> =>
    Object.fromEntries(Object.entries(values).filter(([key]) => !ours.has(`${what} ${key}`)));

  // The server rewrites 1000m as 1, and gives some taints a time.
  const amounts = Object.entries(capacity).map(([resource, amount]) => {
    const has = status?.capacity?.[resource];
    return [
      resource,
      has !== undefined && amountOf(has) === amountOf(amount) ? has : String(amount),
    ] as const;
  });
  const isAsked = (has: { key: string; value?: string; effect: string }): boolean =>
    taints.some((it) => taintId(it) === taintId(has) && (it.value ?? '') === (has.value ?? ''));
  const kept = (spec?.taints ?? []).filter((it) => isAsked(it) || !ours.has(taintId(it)));
  const allTaints = [...kept, ...taints.filter((it) => !kept.some((has) => taintId(has) === taintId(it)))];

  const resources = { ...others('resource', status?.capacity), ...Object.fromEntries(amounts) };
  const allocatableOfOthers = Object.fromEntries(
    Object.entries(others('resource', status?.allocatable)).filter(([key]) => key in resources),
  );
  const version = `v${kubernetesVersion}+simulated`;
  const nodeStatus: INodeStatus = {
    ...status,
    capacity: resources,
    allocatable: { ...resources, ...allocatableOfOthers },
    // With no Hostname, the API server asks the second for logs and exec.
    addresses: [
      { type: 'InternalIP', address: nodeAddress(number) },
      { type: 'InternalDNS', address: kubelet.host },
    ],
    daemonEndpoints: { kubeletEndpoint: { Port: kubelet.port } },
    conditions: conditionsOf(status?.conditions ?? [], nodeBehaviourOf(metadata?.annotations).isDown, now),
    nodeInfo: {
      architecture: labels['kubernetes.io/arch'],
      operatingSystem: labels['kubernetes.io/os'],
      osImage: 'Simulated by planeyard',
      containerRuntimeVersion: 'simulated://0',
      kubeletVersion: version,
      kubeProxyVersion: '',
      kernelVersion: '',
      bootID: '',
      machineID: '',
      systemUUID: '',
    },
  };
  return {
    apiVersion: 'v1',
    kind: 'Node',
    metadata: {
      ...metadata,
      name,
      labels: { ...others('label', metadata?.labels), ...labels },
      annotations: { ...metadata?.annotations, [FROM_SPEC]: fromSpec.join(',') },
    },
    spec: { ...spec, taints: allTaints.length > 0 ? allTaints : undefined },
    status: nodeStatus,
  };
}

export function differsOutsideStatus(one: Node, other: Node): boolean {
  const essence = ({ metadata, spec }: Node): unknown => [metadata.labels, metadata.annotations, spec];
  return !sameJson(essence(one), essence(other));
}
