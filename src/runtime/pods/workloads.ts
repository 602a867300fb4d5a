import type { Manifest, ObjectMeta } from '../../kube/objects.ts';
import { type Component, DEFAULT_CLAIM_SIZE } from '../component.ts';
import { dataVolumeName } from './containers.ts';
import { DEPLOYMENT, type Deployment, STATEFUL_SET, type StatefulSet } from './kinds.ts';
import type { PodTemplate } from './pod-template.ts';
import { withoutTrialAnnotations } from './replacement.ts';
import type { Site } from './site.ts';

const DEFAULT_CLAIM = {
  accessModes: ['ReadWriteOnce'],
  resources: { requests: { storage: DEFAULT_CLAIM_SIZE } },
};

export function withDefaults(component: Component, stored: Deployment | StatefulSet | undefined): Component {
  const { defaults, priorityClassName = defaults?.priorityClassName, ...pod } = component.pod ?? {};
  const { storage } = component;
  // The name in a StatefulSet cannot change, and it is where the data is.
  const name = (stored as StatefulSet | undefined)?.spec.volumeClaimTemplates?.[0]?.metadata?.name;
  const volume = storage?.volume ?? { claim: {} };
  return {
    ...component,
    replicas: defaults?.replicas ?? component.replicas,
    pod: { ...pod, priorityClassName },
    storage:
      storage && name && 'claim' in volume
        ? { ...storage, volume: { ...volume, metadata: { ...volume.metadata, name } } }
        : storage,
  };
}

function metadataOf({ name, selector, labels, pod = {} }: Component, site: Site): ObjectMeta {
  const { namespace } = site;
  const asked = pod.annotations && withoutTrialAnnotations(pod.annotations);
  const annotations = site.annotations ? { ...asked, ...site.annotations } : asked;
  const users = Object.entries(pod.labels ?? {}).filter(([key]) => !(key in selector));
  return { name, namespace, labels: { ...selector, ...labels, ...Object.fromEntries(users) }, annotations };
}

/** A selector cannot be changed, so a workload that was taken over keeps its own, and its pods get both. */
function selecting(
  component: Component,
  template: PodTemplate,
  stored: Deployment | StatefulSet | undefined,
): object {
  const matchLabels = stored?.spec.selector.matchLabels ?? component.selector;
  return {
    replicas: component.replicas,
    revisionHistoryLimit: 2,
    selector: { matchLabels },
    template: {
      ...template,
      metadata: { ...template.metadata, labels: { ...template.metadata.labels, ...matchLabels } },
    },
  };
}

export function deploymentOf(
  component: Component,
  site: Site,
  template: PodTemplate,
  stored: Deployment | undefined,
  minReadySeconds: number | undefined,
): Manifest {
  // Both fields of a rolling update are given, since an apply can switch to `Recreate` only if it owned them.
  const strategy = component.exclusive
    ? { type: 'Recreate' }
    : { type: 'RollingUpdate', rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } };
  const spec = { ...selecting(component, template, stored), strategy, minReadySeconds };
  return { ...DEPLOYMENT, metadata: metadataOf(component, site), spec };
}

/** Undefined where the data is not on claims. */
export function claimOf({ storage }: Component): { metadata: Partial<ObjectMeta>; spec: object } | undefined {
  const volume = storage && (storage.volume ?? { claim: {} });
  if (!volume || !('claim' in volume)) return undefined;
  const asked = Object.entries(volume.claim).filter(([, value]) => value !== undefined);
  return { metadata: volume.metadata ?? {}, spec: { ...DEFAULT_CLAIM, ...Object.fromEntries(asked) } };
}

export function isStatefulSet({ storage, inCluster }: Component): boolean {
  return storage !== undefined || inCluster?.asStatefulSet === true;
}

/** A pod that holds the only copy of its data is never replaced by us, and none is while the members change. */
export function keepsItsPods(component: Component): boolean {
  return volumeKindOf(component) === 'emptyDir' || component.storage?.change !== undefined;
}

export function statefulSetOf(
  component: Component,
  site: Site,
  template: PodTemplate,
  stored?: StatefulSet,
): Manifest {
  const claim = claimOf(component);
  const claimTemplates = claim && [
    { metadata: { ...claim.metadata, name: dataVolumeName(component) }, spec: claim.spec },
  ];
  return {
    ...STATEFUL_SET,
    metadata: metadataOf(component, site),
    spec: {
      ...selecting(component, template, stored),
      serviceName: component.storage?.service ?? component.name,
      // No member is ready before a majority runs.
      podManagementPolicy: stored?.spec.podManagementPolicy ?? 'Parallel',
      updateStrategy: keepsItsPods(component)
        ? { type: 'OnDelete' }
        : { type: 'RollingUpdate', rollingUpdate: { partition: 0 } },
      volumeClaimTemplates: claimTemplates && keepingStored(claimTemplates, stored),
    },
  };
}

/** The stored templates cannot be changed, and ours is used only for what they have in common. */
function keepingStored(templates: object[], stored: StatefulSet | undefined): object[] {
  return (
    stored?.spec.volumeClaimTemplates?.map(({ metadata, spec }) => ({
      metadata: { name: metadata?.name, labels: metadata?.labels, annotations: metadata?.annotations },
      spec,
    })) ?? templates
  );
}

type VolumeKind = 'claim' | 'emptyDir' | 'hostPath';

export function volumeKindOf({ storage }: Component): VolumeKind | undefined {
  return (
    storage &&
    ((['emptyDir', 'hostPath'] as const).find((kind) => storage.volume && kind in storage.volume) ?? 'claim')
  );
}

export function volumeKindStored({ spec }: StatefulSet, { program }: Component): VolumeKind {
  if (spec.volumeClaimTemplates?.length) return 'claim';
  const volume = spec.template.spec?.volumes?.find(({ name }) => name === `${program.name}-data`);
  return volume?.hostPath ? 'hostPath' : 'emptyDir';
}

/** By default only replicated components get one: a budget on a lone pod would block every drain. */
export function disruptionBudgetOf(
  { replicas, pod }: Component,
  workload: Deployment | StatefulSet,
): Manifest | undefined {
  const budget = pod?.disruptionBudget ?? (replicas > 1 ? { maxUnavailable: 1 } : undefined);
  const {
    apiVersion,
    kind,
    metadata: { namespace, name, uid = '' },
  } = workload;
  const labels = workload.spec.template.metadata?.labels;
  const ownerReferences = [{ apiVersion, kind, name, uid, controller: true, blockOwnerDeletion: true }];
  return (
    budget && {
      apiVersion: 'policy/v1',
      kind: 'PodDisruptionBudget',
      metadata: { name, namespace, labels, ownerReferences },
      spec: { ...budget, selector: { matchLabels: labels } },
    }
  );
}
