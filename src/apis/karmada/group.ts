import { Controller } from '../../engine/controller.ts';
import { Stalled } from '../../engine/errors.ts';
import type { Handler } from '../../engine/handler.ts';
import type { InventoryEntry } from '../../engine/ledger.ts';
import type { KubeClient } from '../../kube/client.ts';
import type { KubeObject } from '../../kube/objects.ts';
import { READ, rule } from '../../kube/rbac.ts';
import { CrdArchives } from '../../plane/features/karmada/crd-archives.ts';
import { ASLEEP } from '../../plane/operations/sleep.ts';
import { PROCESSES } from '../../runtime/contract.ts';
import type { ApiGroup, Hosting } from '../api-group.ts';
import { backupProblems, backupServicesOf } from '../backups.ts';
import { crdSourceOf } from './crd-source.ts';
import { InstanceEnvironment } from './instance-environment.ts';
import { addInstance, imagesOfKarmada, isRemote } from './instance.ts';
import { type Karmada, karmadaDefinition } from './karmada-schema.ts';
import { KARMADA, KEEP_LABEL } from './names.ts';
import { problemsOf } from './permission.ts';
import { admitKarmada, bequeathRoots } from './takeover.ts';

const OWN_REASONS = ['ValidationError', 'Suspended', 'NotMigrated', ASLEEP];
const ALWAYS_PRESENT = [
  'karmadaAPIServer',
  'karmadaAggregatedAPIServer',
  'kubeControllerManager',
  'karmadaControllerManager',
  'karmadaScheduler',
  'karmadaWebhook',
  'karmadaMetricsAdapter',
] as const;

/** Clients of karmada-operator edit `spec.components.X.field` in place, and count on its having made `X`. */
function missingDefaults({ metadata, spec }: Karmada): object | undefined {
  const { components } = spec ?? {};
  const missing = {
    ...(!components?.etcd.local && !components?.etcd.external && { etcd: { local: {} } }),
    ...Object.fromEntries(ALWAYS_PRESENT.filter((name) => !components?.[name]).map((name) => [name, {}])),
  };
  const patch = {
    ...(Object.keys(missing).length > 0 && { spec: { components: missing } }),
    ...(metadata.labels?.[KEEP_LABEL] === undefined && { metadata: { labels: { [KEEP_LABEL]: 'false' } } }),
  };
  return Object.keys(patch).length > 0 ? patch : undefined;
}

function keeps({ metadata, spec, status }: Karmada, entry: InventoryEntry): boolean {
  if ((metadata.labels?.[KEEP_LABEL] ?? 'false') !== 'false') return true;
  const { external, local } = spec?.components?.etcd ?? {};
  // A process keeps its data in the plane's own folder, whatever the spec says.
  const asProcesses = status?.record?.inventory?.some(({ target }) => target === PROCESSES);
  // Data that we cannot delete would be unreadable without the key that encrypts its Secrets.
  const dataStays =
    entry.kind === 'Secret' && Boolean(external ?? (local?.volumeData?.hostPath && !asProcesses));
  return entry.holdsData === true && (spec?.dataRetention === 'Retain' || dataStays);
}

function karmadaHandler(hosting: Hosting): Handler<Karmada, InstanceEnvironment> {
  const { policy, settings, signal } = hosting;
  const archives = new CrdArchives(settings, signal);
  const refuseIfBad = (karmada: Karmada): void => {
    // There may be no webhook to have refused it.
    const problems = problemsOf(karmada, policy);
    if (problems.length > 0) throw new Stalled('ValidationError', problems.join('. '));
  };
  return {
    kind: KARMADA,
    finalizer: 'operator.karmada.io/finalizer',
    reasons: {
      ready: 'Completed',
      notReady: ({ state, reason = '' }) =>
        OWN_REASONS.includes(reason) ? reason : state === 'Stalled' ? 'Failed' : 'Progressing',
      restampedForEachGeneration: true,
    },
    isSuspended: (karmada) => karmada.spec?.suspend === true,
    defaults: missingDefaults,
    open: (karmada, id, wake) => new InstanceEnvironment(karmada, id, wake, hosting),
    async admit(karmada, env) {
      refuseIfBad(karmada);
      return admitKarmada(await clientOf(env, karmada), karmada, env.id);
    },
    async plan(graph, karmada, env) {
      refuseIfBad(karmada);
      await env.follow(karmada);
      const home = env.home.targets.host;
      return addInstance(graph, karmada, {
        home: () => home,
        backups: backupServicesOf(hosting),
        crdBundle: crdSourceOf(karmada, archives, home, policy),
      });
    },
    keeps,
    async bequeath(karmada, legacy, env) {
      try {
        await bequeathRoots(await clientOf(env, karmada), karmada, legacy);
      } catch (error) {
        // Keeping everything is the way out when a remote host can no longer be reached.
        if (!isRemote(karmada)) throw error;
      }
    },
  };
}

async function clientOf(env: InstanceEnvironment, karmada: Karmada): Promise<KubeClient> {
  return (await env.follow(karmada)).client;
}

function needsHost(): never {
  throw new Error('This part cannot be converged without a host.');
}

export const karmada: ApiGroup = {
  definitions: [karmadaDefinition],
  controllers: (hosting) => [new Controller(karmadaHandler(hosting), hosting)],
  plan: (graph, object: KubeObject) =>
    void addInstance(graph, object, { home: needsHost, crdBundle: needsHost }),
  images: (object?: KubeObject) => imagesOfKarmada(object && ((object as Karmada).spec ?? {})),
  // The pods of an etcd that is taken over are given our label.
  rules: [rule('', ['configmaps'], READ), rule('', ['pods'], ['patch'])],
  validate: async (object: KubeObject, { policy }) => [
    ...problemsOf(object, policy),
    ...(await backupProblems((object as Karmada).spec)),
  ],
  upstream: { title: 'karmada-operator', deployment: /karmada-operator$/ },
};
