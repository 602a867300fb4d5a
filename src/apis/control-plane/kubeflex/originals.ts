import { Stalled, Waiting } from '../../../engine/errors.ts';
import { OWNER_LABEL } from '../../../engine/targets/target.ts';
import { HOST } from '../../../engine/targets/targets.ts';
import type { KubeClient } from '../../../kube/client.ts';
import { describeRef, type KubeObject, type Manifest, refOf } from '../../../kube/objects.ts';
import { type Secret, secretOf, secretRef, textOfSecret } from '../../../kube/secrets.ts';
import type { PlaneContext } from '../../../parts/environment.ts';
import { DEPLOYMENT, POD, type Pod, SERVICE, type Service } from '../../../runtime/pods/kinds.ts';
import type { ControlPlane } from '../control-plane-schema.ts';
import { originalRefs, PROGRAMS } from './survey.ts';

// KubeFlex's own objects of a plane: kept aside, taken away, and put back.

const SECRET = 'planeyard-kubeflex';
const KEY = 'objects-1.json';
const REPLICA_SET = { apiVersion: 'apps/v1', kind: 'ReplicaSet' };
/** Its pods lack our label, so their going wakes nobody. */
const LOOK_AGAIN_MS = 200;

/** In a Secret, since they hold keys and the database's password. */
export async function keepOriginals(context: PlaneContext, originals: Manifest[]): Promise<void> {
  const { namespace, targets } = context.env;
  const manifests = originals.map(({ metadata: { name, labels, annotations }, status: _, ...content }) => ({
    ...content,
    metadata: { namespace, name, labels, annotations },
  }));
  await targets.host.apply(context, secretOf(namespace, SECRET, { [KEY]: JSON.stringify(manifests) }), {
    holdsData: true,
  });
}

export async function keptOriginals({ env }: PlaneContext, plane: ControlPlane): Promise<Manifest[]> {
  const ref = secretRef(env.namespace, SECRET);
  const text = textOfSecret(await env.targets.host.read<Secret>(ref))[KEY];
  if (!text) {
    throw new Stalled(
      'OriginalsMissing',
      `${describeRef(ref)}, which holds KubeFlex's objects of the plane, is gone. Restore it from a copy.`,
    );
  }
  // Whoever may write Secrets in the namespace could have written this one.
  const allowed = new Set(originalRefs(plane.metadata.name).map((it) => JSON.stringify(it)));
  return (JSON.parse(text) as Manifest[]).filter((object) => allowed.has(JSON.stringify(refOf(object))));
}

/** Removes the Deployments of one operator, ours or KubeFlex's. Throws `Waiting` until their pods have ended. */
export async function stopPrograms(context: PlaneContext, whose: 'ours' | 'theirs'): Promise<void> {
  const { namespace, targets } = context.env;
  const { client } = await targets.openCluster(HOST);
  const isMeant = ({ metadata }: KubeObject): boolean =>
    (metadata.labels?.[OWNER_LABEL] !== undefined) === (whose === 'ours');
  const deployments = await Promise.all(
    PROGRAMS.map((name) => client.get({ ...DEPLOYMENT, namespace, name })),
  );
  const selection = { namespace, labelSelector: `app in (${PROGRAMS.join(',')})` };
  // An API server with open watches would take all of its 30 seconds, and a kubelet keeps to the first grace period that
  // it sees. So the garbage collector must not get to the pods first.
  const orphan = (objects: KubeObject[]): Promise<unknown> =>
    Promise.all(
      objects.map((it) => client.delete(refOf(it), { uid: it.metadata.uid, propagation: 'Orphan' })),
    );
  const owners = deployments.flatMap((it) => (it && isMeant(it) ? it : []));
  await orphan(owners);
  const sets = (await client.list(REPLICA_SET, selection)).filter(isMeant);
  await orphan(sets);
  const pods = (await client.list<Pod>(POD, selection)).filter(isMeant);
  await Promise.all(
    pods.map((it) => client.delete(refOf(it), { uid: it.metadata.uid, gracePeriodSeconds: 1 })),
  );
  const running = pods.filter(({ status }) => !['Succeeded', 'Failed'].includes(status?.phase ?? ''));
  const [left] = [...running, ...sets, ...owners];
  if (!left) return;
  context.wakeAt(new Date(Date.now() + LOOK_AGAIN_MS));
  throw new Waiting('Stopping', `waits for ${describeRef(refOf(left))} to stop`);
}

/** Throws `Waiting` until all are as KubeFlex had them. */
export async function putOriginalsBack(context: PlaneContext, plane: ControlPlane): Promise<void> {
  const originals = await keptOriginals(context, plane);
  await stopPrograms(context, 'ours');
  const host = await context.env.targets.openCluster(HOST);
  const { apiVersion, kind, metadata } = plane;
  const owner = { apiVersion, kind, name: metadata.name, uid: metadata.uid ?? '', controller: true };
  const ownerReferences = plane.spec.dataRetention === 'Retain' ? undefined : [owner];
  // The Deployments last, so that their pods start with the right keys.
  for (const original of originals.toReversed())
    await putBack(host.client, { ...original, metadata: { ...original.metadata, ownerReferences } });
  // Pruning removes what the cache still shows with our label.
  for (const original of originals) {
    if (!(await host.read(refOf(original)))?.metadata.labels?.[OWNER_LABEL]) continue;
    context.wakeAt(new Date(Date.now() + LOOK_AGAIN_MS));
    throw new Waiting('GoingBack', `putting ${describeRef(refOf(original))} back`);
  }
}

async function putBack(client: KubeClient, original: Manifest): Promise<void> {
  const stored = await client.get<Manifest>(refOf(original));
  if (stored?.metadata.deletionTimestamp) throw new Error(`${describeRef(refOf(original))} has not gone yet`);
  const { labels, resourceVersion } = stored?.metadata ?? {};
  const wanted = original.kind === SERVICE.kind ? withAddressesOf(stored, original) : original;
  if (!stored) await client.create(wanted);
  else if (labels?.[OWNER_LABEL])
    await client.replace({ ...wanted, metadata: { ...wanted.metadata, resourceVersion } });
}

/** A Service that was made anew has other addresses, which cannot change, and its earlier ones may be taken. */
function withAddressesOf(stored: Manifest | undefined, original: Manifest): Manifest {
  const { clusterIP, clusterIPs, ipFamilies, ipFamilyPolicy, ports } = (stored?.spec ??
    {}) as Service['spec'];
  const spec = original.spec as Service['spec'];
  const keepsNodePorts = spec.type !== 'ClusterIP';
  return {
    ...original,
    spec: {
      ...spec,
      clusterIP,
      clusterIPs,
      ipFamilies,
      ipFamilyPolicy,
      ports: spec.ports?.map((port) => ({
        ...port,
        nodePort: keepsNodePorts ? ports?.find((it) => it.port === port.port)?.nodePort : undefined,
      })),
    },
  };
}
