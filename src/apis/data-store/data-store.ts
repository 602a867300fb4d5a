import semver from 'semver';
import { CURRENT_ETCD } from '../../artifacts/source-settings.ts';
import { Stalled, Waiting } from '../../engine/errors.ts';
import type { Graph, Notice, Part, PartContext } from '../../engine/graph.ts';
import type { StatusFields } from '../../engine/handler.ts';
import { OWNER_LABEL } from '../../engine/targets/target.ts';
import { HOST } from '../../engine/targets/targets.ts';
import { isRefusal } from '../../etcd/calls.ts';
import { UnreachableError } from '../../etcd/grpc.ts';
import type { StoreHealth } from '../../etcd/housekeeper.ts';
import { enableAuth, isolatesTenants, isRefused } from '../../etcd/tenants.ts';
import { certificateStatus } from '../../parts/certificate-status.ts';
import { commandNameOf } from '../../parts/command-name.ts';
import type { Credentials } from '../../parts/credentials.ts';
import { addObjects } from '../../parts/objects.ts';
import { IS_FULL, quotaInForce } from '../../plane/stores/etcd-component.ts';
import { resizableOf } from '../../plane/stores/etcd.ts';
import { fullProblem, type Resizable, spaceWarning, usageOf } from '../../plane/stores/space.ts';
import { storeNamespaceOf, type TenantRecord } from '../../plane/stores/tenant-record.ts';
import { etcdSpecOf } from '../schema/etcd.ts';
import { type DataStore, quotaBytesOf } from './data-store-schema.ts';
import { STORE_LABEL, STORE_WARNINGS } from './names.ts';
import { addReset, resetAdvice } from './reset.ts';
import type { StoreEnvironment } from './store-environment.ts';
import { addExternalEtcd, addOwnEtcd } from './store-sources.ts';

/** etcd gives no event when it is back, or has room again. */
const LOOK_AGAIN_MS = 5000;

type StoreGraph = Graph<StoreEnvironment>;
type StoreContext = PartContext<StoreEnvironment>;

export function addDataStore(
  graph: StoreGraph,
  store: DataStore,
  records: TenantRecord[] = [],
): StatusFields {
  const { spec = {} } = store;
  const { name } = store.metadata;
  const namespace = addNamespace(graph, name);
  const ids = records.flatMap(({ metadata }) => metadata.labels?.[OWNER_LABEL] ?? []);
  const { access, running } = spec.external
    ? addExternalEtcd(graph, spec.external, namespace)
    : addOwnEtcd(graph, store, namespace, ids);
  const quota = quotaBytesOf(spec);
  const own = { label: commandNameOf(store), spec: { ...etcdSpecOf(spec.etcd), quota } };
  const resizable = (context: StoreContext): Resizable | undefined =>
    spec.external ? undefined : resizableOf(context, own);
  const reset = running && addReset(graph, { label: own.label, asked: spec.reset, running, access });

  const upkeep = graph.add({
    name: 'upkeep',
    summary: 'compaction, defragmentation and usage',
    needs: [access],
    async converge(context) {
      const { clients, housekeeper } = context.env;
      const etcd = clients.as('root', context.use(access));
      const health = await explained(context, housekeeper.tend(etcd, quotaInForce(context, quota)));
      await IS_FULL.set(context, health.full || undefined);
      const warnings = [
        isolationWarning(name, health),
        spaceWarning(`DataStore ${name}`, health, resizable(context)),
      ];
      for (const warning of warnings) if (warning) context.notice(warning);
      return health;
    },
  });
  graph.add({
    name: 'authentication',
    summary: 'a check that etcd refuses the certificate of an unknown user',
    // Not `running`: an etcd that came back empty must be closed again even if a member is down.
    needs: [access, upkeep],
    converge: (context) => explained(context, requireAuth(context, context.use(access), !spec.external)),
  });
  graph.add({
    name: 'health',
    summary: 'an answer from every member, and no alarm',
    needs: [upkeep],
    converge: (context) => requireHealth(context, context.use(upkeep), resizable(context)),
  });
  const tenants = graph.add({
    name: 'tenants',
    summary: 'the planes that have data here',
    needs: [namespace],
    converge: () => records,
  });

  return (result) => {
    const health = result.outputOf(upkeep);
    return {
      ...certificateStatus(graph, result),
      tenants: result.outputOf(tenants)?.length,
      versions: health && { etcd: health.versions.toSorted(semver.compare)[0] },
      usage: health && usageOf(health),
      reset: reset && result.outputOf(reset),
    };
  };
}

/** Never a tenant's: whoever reads the Secrets here can read every tenant's keys. */
function addNamespace(graph: StoreGraph, store: string): Part {
  const name = storeNamespaceOf(store);
  const labels = { [STORE_LABEL]: store, 'pod-security.kubernetes.io/enforce': 'restricted' };
  return addObjects(graph, {
    name: 'namespace',
    summary: `Namespace ${name}`,
    target: HOST,
    holdsData: true,
    // No owner reference, or a foreground deletion would take the data from under the tenants.
    objects: () => [{ apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels } }],
    check({ metadata }) {
      if (metadata.deletionTimestamp) throw new Waiting('Terminating', `Namespace ${name} is being deleted`);
    },
  });
}

function lookAgain(context: StoreContext): void {
  context.wakeAt(new Date(Date.now() + LOOK_AGAIN_MS));
}

async function explained<T>(context: StoreContext, work: Promise<T>): Promise<T> {
  try {
    return await work;
  } catch (error) {
    lookAgain(context);
    if (error instanceof UnreachableError) throw new Waiting('Unreachable', error.message);
    if (!isRefusal(error, /permission denied|user name (is empty|not found)|user not found/)) throw error;
    throw new Stalled(
      'NotRoot',
      "etcd does not take the store's client certificate for a user with the root role. Run etcd with --client-cert-auth, and give that role to the user in the certificate's common name.",
      { cause: error },
    );
  }
}

async function requireAuth({ env }: StoreContext, access: Credentials, ours: boolean): Promise<void> {
  const [root, stranger] = [env.clients.as('root', access), env.clients.as('stranger', access)];
  const closed = await isRefused(stranger).catch((error: unknown) => {
    if (ours || !(error instanceof UnreachableError)) throw error;
    const fix = "Check that etcd's --trusted-ca-file has the CA of spec.external.signerSecretRef";
    throw new UnreachableError(`with a certificate like a tenant's, ${error.message}. ${fix}.`);
  });
  if (ours) return closed ? undefined : enableAuth(root);
  // Turning it on would lock out the etcd's other clients, which is its owner's decision.
  if (!closed) {
    throw new Stalled(
      'AuthOff',
      'etcd has authentication off, so any tenant could read all the others. Give its user root the role root, and run: etcdctl auth enable',
    );
  }
  // Only a user with the root role may list the users.
  await root.call('Auth/UserList');
}

function requireHealth(context: StoreContext, health: StoreHealth, store?: Resizable): void {
  const { failures, full, corrupt } = health;
  if (!corrupt && !full && failures.length === 0) return;
  lookAgain(context);
  if (corrupt) {
    const mend = store ? resetAdvice(store.label) : 'Replace the damaged member, or restore the store.';
    throw new Stalled('Corrupt', `etcd has raised its CORRUPT alarm. ${mend}`);
  }
  if (full) throw fullProblem(health, store);
  throw new Waiting('MemberDown', `etcd does not answer at ${failures.join('; ')}`);
}

function isolationWarning(store: string, { versions }: StoreHealth): Notice | undefined {
  const weak = versions.find((version) => !isolatesTenants(version));
  if (!weak) return undefined;
  return {
    type: STORE_WARNINGS.isolation,
    reason: 'EtcdVersion',
    message: `DataStore ${store} runs etcd ${weak}, in which a tenant's etcd credentials can reach keys outside its range, by known vulnerabilities (GHSA-rfx7-8w68-q57q, GHSA-xg4h-6gfc-h4m8). Use etcd 3.5.33, 3.6.14, 3.7.1 or later. On the local host, run "${CURRENT_ETCD} planeyard up", and move the planes to a new DataStore.`,
  };
}
