import { randomBytes } from 'node:crypto';
import { digestOf } from '../../base/digest.ts';
import { Waiting } from '../../engine/errors.ts';
import { asText, Fact } from '../../engine/facts.ts';
import { conditionOf, holds } from '../../kube/conditions.ts';
import { type KubeObject, refOf } from '../../kube/objects.ts';
import { clusterRole } from '../../kube/rbac.ts';
import { MANIFEST_WORK } from '../../plane/features/ocm/kinds.ts';
import { executionSpace, WORK } from './karmada/objects.ts';
import type { Link } from './link.ts';

// A hub calls a member Ready when its /readyz passes, though the hub's watches of it may be dead. So after each change
// the hub is given an empty ClusterRole to deliver, and must report on it. That is removed again, and nothing stays.

/** A digest of the connection with which that last worked. */
export const PROVEN = new Fact('proven', asText);

const MEMBER_LABEL = 'planeyard.dev/probe';
const OF_ANNOTATION = 'planeyard.dev/probe-of';
const PATIENCE_MS = 30_000;

type Work = KubeObject & { status?: { manifestStatuses?: object[] } };

export async function requireProven({ hub, member, spec, scope }: Link, connection: string): Promise<void> {
  const isKarmada = hub.project === 'karmada';
  const [kind, namespace] = isKarmada ? [WORK, executionSpace(member.name)] : [MANIFEST_WORK, member.name];
  const [of, labelSelector] = [digestOf(connection), `${MEMBER_LABEL}=${member.name}`];
  hub.follow?.({ ...kind, labelSelector });
  const probes = (await hub.client.list<Work>(kind, { namespace, labelSelector })).filter(
    ({ metadata }) => !metadata.deletionTimestamp,
  );
  const current = probes.find(({ metadata }) => metadata.annotations?.[OF_ANNOTATION] === of);
  // Karmada fills in that list only from its watch of the member.
  if (holds(current, 'Applied') && (!isKarmada || current?.status?.manifestStatuses?.length))
    await PROVEN.set(scope, of);
  const isProven = PROVEN.get(scope) === of;
  for (const probe of probes) if (isProven || probe !== current) await hub.client.delete(refOf(probe));
  if (isProven) return;

  if (!current) {
    const name = `planeyard-probe-${randomBytes(4).toString('hex')}`;
    const metadata = {
      namespace,
      name,
      labels: { [MEMBER_LABEL]: member.name },
      annotations: { [OF_ANNOTATION]: of },
      // Karmada takes back only what a Work with this has delivered.
      finalizers: isKarmada ? ['karmada.io/execution-controller'] : undefined,
    };
    const role = clusterRole(name, []);
    // Karmada finds the Work of what it watches by these.
    const annotations = { 'work.karmada.io/namespace': namespace, 'work.karmada.io/name': name };
    if (isKarmada) role.metadata = { name, annotations, labels: { 'karmada.io/managed': 'true' } };
    // Not a POST, which the API server holds for 2 s while the CRD is new.
    await hub.client.apply({ ...kind, metadata, spec: { workload: { manifests: [role] } } });
  }
  const { status, message } = conditionOf(current, 'Applied') ?? {};
  const isLate = Date.now() - Date.parse(current?.metadata.creationTimestamp ?? '') > PATIENCE_MS;
  const mend =
    isLate && isKarmada && spec.mode !== 'Pull'
      ? `. If that lasts, run: planeyard restart ${hub.label} karmada-controller-manager`
      : '';
  throw new Waiting(
    'NotProven',
    `waits for the hub to write to the member and to see the result${status === 'False' ? `: ${message}` : ''}${mend}`,
  );
}
