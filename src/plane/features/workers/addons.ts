import { digestOf } from '../../../base/digest.ts';
import { Stalled, Waiting } from '../../../engine/errors.ts';
import type { Part, Use } from '../../../engine/graph.ts';
import type { ClusterTarget } from '../../../engine/targets/cluster-target.ts';
import { OWNER_LABEL } from '../../../engine/targets/target.ts';
import { describeRef, type Manifest, refOf } from '../../../kube/objects.ts';
import type { PlaneGraph } from '../../../parts/environment.ts';
import type { Roots } from '../../../parts/roots.ts';
import { certificatesIn } from '../../../pki/certificates.ts';
import { SIMULATED_LABEL } from '../../../simulator/names.ts';
import type { Plane } from '../../feature.ts';
import type { Worker } from './census.ts';
import { SYSTEM } from './joining.ts';

// What the programs that planeyard runs on a plane's nodes have in common.

/** Tells ours from a user's own of the same name, also in a clone, which has another id. */
export const ADDON_LABEL = 'planeyard.dev/addon';
export const BUNDLE_ANNOTATION = 'planeyard.dev/ca-bundle';
export const ACCOUNT_FOLDER = '/var/run/secrets/kubernetes.io/serviceaccount';
export const CONFIG_FOLDER = '/etc/planeyard';

/** In an order that no stage of a rotation changes. */
export function bundleOf(roots: Roots): string {
  return certificatesIn(roots.text('ca.crt'))
    .map((cert) => `${cert.trimEnd()}\n`)
    .sort()
    .join('');
}

export interface AddonPod {
  container: Record<string, unknown> & { volumeMounts?: object[] };
  spec: Record<string, unknown> & { volumes?: object[]; affinity?: object };
  /** The content of its ConfigMap, which is mounted at `CONFIG_FOLDER`. */
  config?: Record<string, string>;
  /** Of its token, if that is not for the API server. */
  audience?: string;
}

export interface Addon {
  /** Of its part, account, ConfigMap and workload. */
  name: string;
  /** Its field in `spec.nodes.workers`. */
  field: string;
  /** The value of `k8s-app`, if that is not its name. */
  app?: string;
  image(version: string): string;
  /** The user's, which no mirror replaces. */
  ownImage?: string;
  /** A DaemonSet when unset. */
  replicas?: number;
  needs?: Part[];
  pod(use: Use): AddonPod;
  more?: Manifest[];
}

/** The CAs are in the template, so that a change of them replaces the pods, and no pod starts with a stale copy. */
function objectsOf(
  addon: Addon,
  { container, spec, config, audience }: AddonPod,
  image: string,
  bundle: string,
): Manifest[] {
  const { name, app = name, replicas, more = [] } = addon;
  const metadata = { namespace: SYSTEM, name, labels: { 'k8s-app': app } };
  const field = (path: string, fieldPath: string): object => ({ path, fieldRef: { fieldPath } });
  const sources = [
    { serviceAccountToken: { path: 'token', audience, expirationSeconds: 3600 } },
    {
      downwardAPI: {
        items: [
          field('ca.crt', `metadata.annotations['${BUNDLE_ANNOTATION}']`),
          field('namespace', 'metadata.namespace'),
        ],
      },
    },
  ];
  const real = {
    nodeSelectorTerms: [{ matchExpressions: [{ key: SIMULATED_LABEL, operator: 'DoesNotExist' }] }],
  };
  const mounts = [
    { name: 'account', mountPath: ACCOUNT_FOLDER, readOnly: true },
    ...(config ? [{ name: 'config', mountPath: CONFIG_FOLDER, readOnly: true }] : []),
  ];
  const template = {
    metadata: {
      labels: { ...metadata.labels, [ADDON_LABEL]: name },
      annotations: { [BUNDLE_ANNOTATION]: bundle, 'planeyard.dev/config': digestOf(config) },
    },
    spec: {
      ...spec,
      serviceAccountName: name,
      automountServiceAccountToken: false,
      nodeSelector: { 'kubernetes.io/os': 'linux' },
      affinity: { ...spec.affinity, nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: real } },
      containers: [
        { ...container, name, image, volumeMounts: [...mounts, ...(container.volumeMounts ?? [])] },
      ],
      volumes: [
        { name: 'account', projected: { sources } },
        ...(config ? [{ name: 'config', configMap: { name } }] : []),
        ...(spec.volumes ?? []),
      ],
    },
  };
  const objects: Manifest[] = [
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata },
    ...(config ? [{ apiVersion: 'v1', kind: 'ConfigMap', metadata, data: config }] : []),
    ...more,
    {
      apiVersion: 'apps/v1',
      kind: replicas ? 'Deployment' : 'DaemonSet',
      metadata,
      spec: { replicas, selector: { matchLabels: metadata.labels }, template },
    },
  ];
  return objects.map((it) => ({
    ...it,
    metadata: { ...it.metadata, labels: { ...it.metadata.labels, [ADDON_LABEL]: name } },
  }));
}

/** Nothing of an add-on is written while one of its names is a user's. What it then does not own is not removed with it either. */
async function requireOurs(plane: ClusterTarget, addon: Addon, objects: Manifest[]): Promise<void> {
  const stored = await Promise.all(objects.map((object) => plane.read<Manifest>(refOf(object))));
  const others = stored
    .filter((it) => it !== undefined)
    .filter((it) => it.metadata.labels?.[ADDON_LABEL] !== addon.name);
  // These were ours until the user took that label off, and must not go with the rest.
  for (const taken of others.filter(({ metadata }) => metadata.labels?.[OWNER_LABEL]))
    await plane.client.patch(refOf(taken), { metadata: { labels: { [OWNER_LABEL]: null } } });
  const [theirs] = others;
  if (theirs) {
    throw new Stalled(
      'NotOurs',
      `${describeRef(refOf(theirs))} is not planeyard's, so it is left alone. Delete it, or set spec.nodes.workers.${addon.field}.enabled to false.`,
    );
  }
  // The address of a Service cannot be changed.
  const addressOf = (it?: Manifest): string | undefined =>
    (it?.spec as { clusterIP?: string } | undefined)?.clusterIP;
  for (const [index, object] of objects.entries())
    if (stored[index] && addressOf(stored[index]) !== addressOf(object))
      await plane.client.delete(refOf(object));
}

function requireRolledOut({ metadata, spec, status = {} }: Manifest, name: string, hasNodes: boolean): void {
  const counts = status as Record<string, number | undefined>;
  const wanted = (spec as { replicas?: number }).replicas ?? counts.desiredNumberScheduled ?? 0;
  const ready = Math.min(
    counts.updatedReplicas ?? counts.updatedNumberScheduled ?? 0,
    counts.availableReplicas ?? counts.numberAvailable ?? 0,
  );
  if (!hasNodes)
    throw new Waiting(
      'NoNodes',
      `waits for a node. For the command that joins one, run: planeyard token ${name}`,
    );
  if (counts.observedGeneration === metadata.generation && ready >= wanted && wanted > 0) return;
  const hint = counts.desiredNumberScheduled === undefined ? ' It needs a CNI on the nodes.' : '';
  throw new Waiting(
    'RollingOut',
    `${ready} of ${wanted} pods are up to date and ready.${hint} See: kubectl get pods -n ${SYSTEM} -l ${ADDON_LABEL}=${metadata.name}`,
  );
}

export function addAddon(
  graph: PlaneGraph,
  { api, roots, version, spec }: Plane,
  census: Part<Worker[]>,
  addon: Addon,
): Part {
  return graph.add({
    name: addon.name,
    summary: `${addon.name}, on the plane's nodes`,
    needs: [api, roots, version, census, ...(addon.needs ?? [])],
    async converge(context) {
      const { use, env } = context;
      const { plane } = use(api);
      const usual = addon.image(use(version));
      const image = addon.ownImage ?? env.runtime.cluster?.image(usual) ?? usual;
      const objects = objectsOf(addon, addon.pod(use), image, bundleOf(use(roots)));
      await requireOurs(plane, addon, objects);
      // One by one, so that a new pod finds its account and its new configuration.
      let workload: Manifest | undefined;
      for (const object of objects) workload = await plane.apply<Manifest>(context, object);
      if (workload) requireRolledOut(workload, spec.backups.resource.metadata.name, use(census).length > 0);
    },
  });
}
