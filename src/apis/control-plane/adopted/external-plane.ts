import { messageOf } from '../../../base/errors.ts';
import { Stalled, Waiting } from '../../../engine/errors.ts';
import { asText, Fact } from '../../../engine/facts.ts';
import type { Part } from '../../../engine/graph.ts';
import type { ClusterTarget } from '../../../engine/targets/cluster-target.ts';
import { OWNER_LABEL } from '../../../engine/targets/target.ts';
import { HOST, kubeconfigTarget, type TargetName } from '../../../engine/targets/targets.ts';
import { describeRef, type KubeObject, type ObjectRef, refOf } from '../../../kube/objects.ts';
import { secretRef } from '../../../kube/secrets.ts';
import type { Account } from '../../../parts/account-token.ts';
import type { PlaneContext, PlaneGraph } from '../../../parts/environment.ts';
import type { ControlPlane } from '../control-plane-schema.ts';
import { ADMIN_SECRET } from '../layout.ts';
import { namespaceOf } from '../names.ts';
import { adminBinding, keepAdminToken, probe, storedAccess } from './admin-token.ts';
import type { Adopted } from './host-plane.ts';

const ACCOUNT = new Fact('account.name', asText);
const USED_BOOTSTRAP = new Fact('bootstrap.uid', asText);
const CLUSTER = new Fact('cluster.uid', asText);
const USUAL_ACCOUNT = 'kubeflex';
const NO_BOOTSTRAP = 'spec.bootstrapSecretRef is needed to adopt the cluster; `planeyard adopt` writes it.';

/** The adopted cluster, by our own token. */
export function adoptedTarget(plane: ControlPlane): TargetName {
  return kubeconfigTarget(namespaceOf(plane.metadata.name), ADMIN_SECRET.name, ADMIN_SECRET.inClusterKey);
}

/** `type: external`: trades the user's kubeconfig for a token of an account of ours, which renews itself. */
export function addExternalPlane(graph: PlaneGraph, plane: ControlPlane, namespace: Part): Part<Adopted> {
  const { namespace: from = '', name = '', inClusterKey = '' } = plane.spec.bootstrapSecretRef ?? {};
  const bootstrap = {
    ref: secretRef(from, name),
    target: kubeconfigTarget(from, name, inClusterKey || ADMIN_SECRET.inClusterKey),
  };
  return graph.add({
    name: 'api',
    summary: `a ServiceAccount in the cluster, Secret ${ADMIN_SECRET.name}, and an answer to a request with its token`,
    needs: [namespace],
    async converge(context) {
      const { env, signal } = context;
      const stored = await storedAccess(env);
      const offered = name ? await env.targets.host.watch(bootstrap.ref) : undefined;
      const own = stored && env.targets.connect(adoptedTarget(plane), stored);
      const refusal = own && (await probe(own.client, signal).then(() => undefined, messageOf));
      // As in KubeFlex, the reference is needed only until the cluster is adopted.
      if (!name && !own) throw new Stalled('NoBootstrapSecret', NO_BOOTSTRAP);
      if (!name && refusal)
        throw new Error(`${refusal}. If its address or token is out of date, ${NO_BOOTSTRAP}`);
      if (refusal && !offered)
        throw new Error(
          `${refusal}. If its address or token is out of date, supply ${describeRef(bootstrap.ref)} again.`,
        );

      const usable = refusal ? undefined : own;
      const cluster = usable ?? (await env.targets.openCluster(bootstrap.target));
      if (!usable) await requireSameCluster(context, cluster, bootstrap.ref);
      const { server, ca, tlsServerName } = cluster.client.connection;
      const account = await keepAccount(context, cluster, adoptedTarget(plane));
      if (!usable) await USED_BOOTSTRAP.set(context, offered?.metadata.uid ?? '');
      const token = await keepAdminToken(context, plane, {
        client: cluster.client,
        account,
        cluster: { server, ca, tlsServerName },
        keys: [ADMIN_SECRET.key, ADMIN_SECRET.inClusterKey],
        held: usable?.client.connection.token,
      });
      const current = env.targets.connect(
        adoptedTarget(plane),
        (await storedAccess(env)) ?? { server, ca, token },
      );
      const version = await probe(current.client, signal).catch((error: unknown) => {
        // The cluster's authorizer learns of a new binding a moment later.
        if (usable) throw error;
        context.wakeAt(new Date(Date.now() + 200));
        throw new Waiting('Starting', messageOf(error));
      });
      await dropBootstrap(context, offered);
      return { server, version };
    },
  });
}

/** The inventory names objects in the first cluster, and users' kubeconfigs must not come to mean another. */
async function requireSameCluster(
  context: PlaneContext,
  { client }: ClusterTarget,
  bootstrap: ObjectRef,
): Promise<void> {
  const system = await client.get({ apiVersion: 'v1', kind: 'Namespace', name: 'kube-system' });
  const uid = system?.metadata.uid ?? '';
  if ((CLUSTER.get(context) ?? uid) !== uid) {
    throw new Stalled(
      'OtherCluster',
      `${describeRef(bootstrap)} leads to another cluster than the one that was adopted. Supply that one's kubeconfig, or delete this plane and adopt anew.`,
    );
  }
  await CLUSTER.set(context, uid);
}

/**
 * Removing either would end our right to remove the other, so the account hangs on the binding, and the cluster's
 * garbage collector takes it.
 */
async function keepAccount(
  context: PlaneContext,
  cluster: ClusterTarget,
  lasting: TargetName,
): Promise<Account> {
  const name = ACCOUNT.get(context) ?? (await freeName(context, cluster));
  await ACCOUNT.set(context, name);
  const metadata = { namespace: 'kube-system', name };
  const bound = await cluster.apply(
    { own: (item) => context.own({ ...item, target: lasting }) },
    adminBinding(bindingName(name), metadata),
  );
  const ownerReferences = [{ ...refOf(bound), uid: bound.metadata.uid ?? '' }];
  const account = { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { ...metadata, ownerReferences } };
  return { ...metadata, uid: (await cluster.apply({ own: () => Promise.resolve() }, account)).metadata.uid };
}

const bindingName = (account: string): string => `${account}-clusterrolebinding`;

/** KubeFlex's name, unless another plane or host has adopted the cluster under it. */
async function freeName({ env }: PlaneContext, { client }: ClusterTarget): Promise<string> {
  const metadata = { namespace: 'kube-system', name: USUAL_ACCOUNT };
  const refs: ObjectRef[] = [
    { apiVersion: 'v1', kind: 'ServiceAccount', ...metadata },
    refOf(adminBinding(bindingName(USUAL_ACCOUNT), metadata)),
  ];
  const found = await Promise.all(refs.map((ref) => client.get(ref)));
  const isTaken = found.some((object) => object && object.metadata.labels?.[OWNER_LABEL] !== env.id);
  return isTaken ? `${USUAL_ACCOUNT}-${env.id}` : USUAL_ACCOUNT;
}

/** Only the one that was used. One that is put back, as from Git, stays for the day when our token fails. */
async function dropBootstrap(context: PlaneContext, secret: KubeObject | undefined): Promise<void> {
  const { uid } = secret?.metadata ?? {};
  if (!secret || uid !== USED_BOOTSTRAP.get(context)) return;
  await (await context.env.targets.openCluster(HOST)).client.delete(refOf(secret), { uid });
}
