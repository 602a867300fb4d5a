import { messageOf } from '../../base/errors.ts';
import { Stalled } from '../../engine/errors.ts';
import { asFlag, Fact } from '../../engine/facts.ts';
import type { Part } from '../../engine/graph.ts';
import { OWNER_LABEL } from '../../engine/targets/target.ts';
import { describeRef, type KubeObject, type Manifest, type ObjectRef, refOf } from '../../kube/objects.ts';
import { type Secret, secretRef, textOfSecret } from '../../kube/secrets.ts';
import type { PlaneContext, PlaneGraph } from '../../parts/environment.ts';
import { readUsersSecret } from '../../parts/users-secret.ts';
import { checkAuthority } from '../../pki/certificates.ts';
import { DEPLOYMENT, type Deployment } from '../../runtime/pods/kinds.ts';
import { mayRunOthersPods } from '../../runtime/pods/replacement.ts';
import type { Karmada } from './karmada-schema.ts';
import { INSTANCE_LABEL, karmadaLayout, MANAGED_BY } from './layout.ts';

// Taking up what was there before: an instance that karmada-operator made.

/** Set for as long as any of karmada-operator's pods runs, or may be brought back. */
export const TAKING_OVER = new Fact('takeover.underway', asFlag);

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

/** The root keys in karmada-operator's Secret of certificates. */
export function rootsIn(secret: Secret): Record<string, string> {
  const [ref, texts] = [refOf(secret), textOfSecret(secret)];
  // With an external etcd there is no CA for it.
  const stems = ['ca', 'front-proxy-ca', ...(texts['etcd-ca.key'] ? ['etcd-ca'] : [])];
  const authorities = stems.map((stem) => authorityIn(ref, stem, texts[`${stem}.crt`], texts[`${stem}.key`]));
  // It signs service-account tokens with the key of this leaf.
  const signingKey = texts['karmada.key'];
  if (!signingKey) throw new Stalled('BadAuthority', `${describeRef(ref)} lacks karmada.key. Restore it.`);
  return Object.assign({ 'sa.key': signingKey }, ...authorities) as Record<string, string>;
}

/** The root keys to start from: karmada-operator's, else the user's CA. */
export async function inheritedRoots(
  { env }: PlaneContext,
  karmada: Karmada,
): Promise<Record<string, string>> {
  const { host } = env.targets;
  const ref = secretRef(env.namespace, karmadaLayout(karmada.metadata.name).secrets.certificates);
  const upstreams = await host.read<Secret>(ref);
  if (upstreams && isUpstreams(upstreams, karmada.metadata.name)) return rootsIn(upstreams);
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

/** Their API server reads this leaf's key when it starts, and another would void every token. */
export function addUpstreamLeaf(
  graph: PlaneGraph,
  secret: string,
  namespace: Part,
): Part<Record<string, string>> {
  return graph.add({
    name: 'upstream-leaf',
    summary: "the certificate that karmada-operator's pods use",
    needs: [namespace],
    dryRun: () => ({}),
    async converge({ env }) {
      const texts = textOfSecret(await env.targets.host.read<Secret>(secretRef(env.namespace, secret)));
      const { 'karmada.crt': cert, 'karmada.key': key } = texts;
      return { ...(cert && key && { 'karmada.crt': cert, 'karmada.key': key }) };
    },
  });
}

/** Call it after the last component has been added. */
export function addTakeoverEnd(graph: PlaneGraph): void {
  const components = graph.tagged('component') as Part<{ name: string }>[];
  graph.add({
    name: 'takeover',
    summary: "the end of the takeover, once none of karmada-operator's pods can come back",
    needs: components,
    async converge(context) {
      const { namespace, targets } = context.env;
      const deployments = await Promise.all(
        components.map((part) =>
          targets.host.read<Deployment>({ ...DEPLOYMENT, namespace, name: context.use(part).name }),
        ),
      );
      if (!deployments.some((it) => it && mayRunOthersPods(it))) await TAKING_OVER.clear(context);
    },
  });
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
    summary: "the removal of karmada-operator's unused kubeconfig Secrets",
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
