import { messageOf } from '../../base/errors.ts';
import { Stalled } from '../../engine/errors.ts';
import { asFlag, Fact } from '../../engine/facts.ts';
import type { Part } from '../../engine/graph.ts';
import type { StartingState } from '../../engine/handler.ts';
import { OWNER_LABEL } from '../../engine/targets/target.ts';
import type { KubeClient } from '../../kube/client.ts';
import { describeRef, type KubeObject, type Manifest, type ObjectRef } from '../../kube/objects.ts';
import { type Secret, secretRef, textOfSecret } from '../../kube/secrets.ts';
import type { PlaneContext, PlaneGraph } from '../../parts/environment.ts';
import { readUsersSecret } from '../../parts/users-secret.ts';
import { checkAuthority } from '../../pki/certificates.ts';
import { factsOfPlainEtcd } from '../../plane/stores/etcd.ts';
import type { Karmada } from './karmada-schema.ts';
import { INSTANCE_LABEL, karmadaLayout, MANAGED_BY } from './layout.ts';

// Taking up what was there before: an instance that karmada-operator made.

type Workload = KubeObject & { spec: { replicas: number } };

export const NAMESPACE_LABEL = 'planeyard.dev/namespace';

export function usersSecretRef(
  karmada: Karmada,
  { namespace, name = '' }: { namespace?: string; name?: string },
): ObjectRef {
  return secretRef(namespace || (karmada.metadata.namespace ?? ''), name);
}

/** Whether karmada-operator made this object, which has one of the instance's names, for the instance. */
export function isUpstreams({ kind, metadata: { labels = {} } }: KubeObject, instance: string): boolean {
  // Its Secrets name no instance, and its claims and budgets no manager.
  const unmanaged = ['PersistentVolumeClaim', 'PodDisruptionBudget'].includes(kind);
  const managed = Object.entries(MANAGED_BY).every(([key, value]) => labels[key] === value);
  const named = labels[INSTANCE_LABEL];
  return (
    labels[OWNER_LABEL] === undefined &&
    (unmanaged ? named === instance : managed && (named ?? instance) === instance)
  );
}

export async function admitKarmada(
  host: KubeClient,
  karmada: Karmada,
  id: string,
): Promise<StartingState | undefined> {
  const { namespace = '', name } = karmada.metadata;
  const layout = karmadaLayout(name);
  const upstreams = async (
    kind: string,
    program: 'etcd' | 'kube-apiserver',
  ): Promise<Workload | undefined> => {
    const found = await host.get<Workload>({
      apiVersion: 'apps/v1',
      kind,
      namespace,
      name: layout.workload(program).name,
    });
    return found && isUpstreams(found, name) ? found : undefined;
  };
  const [etcd, apiServer] = await Promise.all([
    upstreams('StatefulSet', 'etcd'),
    upstreams('Deployment', 'kube-apiserver'),
  ]);
  const certificates = secretRef(namespace, layout.secrets.certificates);
  if ((etcd ?? apiServer) && !(await host.get(certificates))) {
    throw new Stalled(
      'NotMigrated',
      `${describeRef(certificates)}, which holds the CAs of this running instance, is gone. Restore it.`,
    );
  }
  return etcd && { id, facts: factsOfPlainEtcd(etcd.spec.replicas) };
}

/** The root keys to start from: karmada-operator's, else the user's CA. */
export async function inheritedRoots(
  { env }: PlaneContext,
  karmada: Karmada,
): Promise<Record<string, string>> {
  const { host } = env.targets;
  const ref = secretRef(env.namespace, karmadaLayout(karmada.metadata.name).secrets.certificates);
  const upstreams = await host.read<Secret>(ref);
  if (upstreams && isUpstreams(upstreams, karmada.metadata.name)) {
    const texts = textOfSecret(upstreams);
    // With an external etcd there is no CA for it.
    const stems = ['ca', 'front-proxy-ca', ...(texts['etcd-ca.key'] ? ['etcd-ca'] : [])];
    const authorities = stems.map((stem) =>
      authorityIn(ref, stem, texts[`${stem}.crt`], texts[`${stem}.key`]),
    );
    // It signs service-account tokens with the key of this leaf.
    return Object.assign({ 'sa.key': texts['karmada.key'] ?? '' }, ...authorities) as Record<string, string>;
  }
  const custom = karmada.spec?.customCertificate?.apiServerCACert;
  if (!custom) return {};
  const source = usersSecretRef(karmada, custom);
  const texts = await readUsersSecret(host, source, ['tls.crt', 'tls.key']);
  const authority = authorityIn(source, 'ca', texts['tls.crt'], texts['tls.key']);
  host.unwatch(source);
  return authority;
}

function authorityIn(source: ObjectRef, stem: string, cert = '', key = ''): Record<string, string> {
  try {
    checkAuthority({ cert, key });
  } catch (error) {
    throw new Stalled('BadAuthority', `${describeRef(source)}: ${messageOf(error)}`, { cause: error });
  }
  return { [`${stem}.crt`]: cert, [`${stem}.key`]: key };
}

const SWEPT = new Fact('takeover.swept', asFlag);

/** karmada-operator writes an admin kubeconfig for optional components whether they run or not. */
export function addLeftoverSweep(
  graph: PlaneGraph,
  karmada: Karmada,
  unused: string[],
  namespace: Part,
): void {
  graph.add({
    name: 'leftovers',
    summary: 'the removal of kubeconfigs that karmada-operator made for nobody',
    needs: [namespace],
    async converge(context) {
      if (SWEPT.get(context)) return;
      const { namespace: place, targets } = context.env;
      for (const name of unused) {
        const ref = secretRef(place, `${name}-config`);
        const secret = await targets.host.read<Manifest>(ref);
        if (!secret || !isUpstreams(secret, karmada.metadata.name)) continue;
        if (await targets.host.read({ apiVersion: 'apps/v1', kind: 'Deployment', namespace: place, name }))
          continue;
        // It enters the inventory now, and is pruned by the next reconcile, which does not ask for it.
        await targets.host.ensure(context, ref, () => Promise.resolve(secret));
      }
      await SWEPT.set(context, true);
    },
  });
}
