import { Controller } from '../../engine/controller.ts';
import { Stalled } from '../../engine/errors.ts';
import type { Handler } from '../../engine/handler.ts';
import type { InventoryEntry } from '../../engine/ledger.ts';
import type { KubeObject } from '../../kube/objects.ts';
import { READ, rule } from '../../kube/rbac.ts';
import { CrdArchives } from '../../plane/features/karmada/crd-archives.ts';
import { ASLEEP } from '../../plane/operations/sleep.ts';
import { PROCESSES } from '../../runtime/contract.ts';
import { PreparedCache } from '../../plane/prepared/cache.ts';
import { STARTS_EARLY } from '../../plane/prepared/prepared-store.ts';
import type { ApiGroup, Hosting } from '../api-group.ts';
import { backupProblems, backupServicesOf } from '../backups.ts';
import { newProblems } from '../oldest-versions.ts';
import { crdSourceOf, type TarballFinder, tarballFinderOf } from './crd-source.ts';
import { honoured } from './honoured.ts';
import { InstanceEnvironment } from './instance-environment.ts';
import { recoverKarmada, stateStoreOf } from './instance-state.ts';
import { addInstance, imagesOfKarmada, isRemote } from './instance.ts';
import { type Karmada, karmadaDefinition } from './karmada-schema.ts';
import { KARMADA, KEEP_LABEL } from './names.ts';
import { problemsOf } from './permission.ts';
import { planTakeover, previewTakeover } from './takeover-plan.ts';
import { outdatedImages } from './translate.ts';
import { UPSTREAM_PODS } from './upstream-pods.ts';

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
    ...(!components?.etcd?.local && !components?.etcd?.external && { etcd: { local: {} } }),
    ...Object.fromEntries(ALWAYS_PRESENT.filter((name) => !components?.[name]).map((name) => [name, {}])),
  };
  const patch = {
    ...(Object.keys(missing).length > 0 && { spec: { components: missing } }),
    ...(metadata.labels?.[KEEP_LABEL] === undefined && { metadata: { labels: { [KEEP_LABEL]: 'false' } } }),
  };
  return Object.keys(patch).length > 0 ? patch : undefined;
}

const keepsAll = ({ metadata }: Karmada): boolean => (metadata.labels?.[KEEP_LABEL] ?? 'false') !== 'false';

/** Keeping everything is the way out when a remote host can no longer be reached. */
const isGivenUp = (karmada: Karmada): boolean =>
  karmada.metadata.deletionTimestamp !== undefined && isRemote(karmada) && keepsAll(karmada);

function keeps(karmada: Karmada, entry: InventoryEntry): boolean {
  if (keepsAll(karmada)) return true;
  const [{ status }, { spec }] = [karmada, honoured(karmada)];
  const { external, local } = spec.components?.etcd ?? {};
  // A process keeps its data in the plane's own folder, whatever the spec says.
  const asProcesses = status?.record?.inventory?.some(({ target }) => target === PROCESSES);
  // Data that we cannot delete would be unreadable without the key that encrypts its Secrets.
  const dataStays =
    entry.kind === 'Secret' && Boolean(external ?? (local?.volumeData?.hostPath && !asProcesses));
  return entry.holdsData === true && (spec.dataRetention === 'Retain' || dataStays);
}

/** There may be no webhook to have refused these. */
function refuse(problems: string[]): void {
  if (problems.length > 0) throw new Stalled('ValidationError', problems.join('. '));
}

function karmadaHandler(hosting: Hosting): Handler<Karmada, InstanceEnvironment> {
  const { policy, settings, signal } = hosting;
  const archives = new CrdArchives(settings, signal);
  const findTarball = (karmada: Karmada, env: InstanceEnvironment): TarballFinder =>
    tarballFinderOf(karmada, archives, env.home.targets.host, policy);
  const refuseIfBad = (karmada: Karmada): void => refuse(problemsOf(karmada, policy));
  return {
    kind: KARMADA,
    finalizer: 'operator.karmada.io/finalizer',
    timesFirstStart: true,
    reasons: {
      ready: 'Completed',
      notReady: ({ state, reason = '' }) =>
        OWN_REASONS.includes(reason) ? reason : state === 'Stalled' ? 'Failed' : 'Progressing',
      restampedForEachGeneration: true,
    },
    isSuspended: (karmada) => karmada.spec?.suspend === true,
    defaults: missingDefaults,
    open: (karmada, id, wake) => new InstanceEnvironment(karmada, id, wake, hosting),
    async recover(karmada, env) {
      if (isGivenUp(karmada)) return undefined;
      refuseIfBad(karmada);
      return recoverKarmada((await env.follow(karmada)).client, karmada);
    },
    async admit(karmada, env) {
      const { id, wake } = env;
      const takeover = await planTakeover((await env.follow(karmada)).client, karmada);
      if (!takeover) {
        refuse(outdatedImages(karmada));
        return {
          id,
          facts: { ...STARTS_EARLY.entry(true), ...(env.runtime.cluster && UPSTREAM_PODS.entry(true)) },
        };
      }
      const { facts, karmadaVersion, obstacles } = takeover;
      try {
        if (obstacles.length === 0) (await findTarball(karmada, env)(karmadaVersion, wake)).read();
      } catch (error) {
        if (!(error instanceof Stalled)) throw error;
        obstacles.push(error.message);
      }
      if (obstacles.length > 0)
        throw new Stalled(
          'NotMigrated',
          `karmada-operator's pods are left as they are. ${obstacles.join(' ')}`,
        );
      return { id, facts };
    },
    stateStore(karmada, env) {
      // The store is opened on the host that the spec names, before `plan`.
      if (!karmada.metadata.deletionTimestamp) refuseIfBad(karmada);
      return isGivenUp(karmada) ? undefined : stateStoreOf(karmada, env);
    },
    async plan(graph, karmada, env) {
      await env.follow(karmada);
      const home = env.home.targets.host;
      return addInstance(graph, karmada, {
        home: () => home,
        backups: backupServicesOf(hosting),
        cache: new PreparedCache(settings),
        rotationHolds: hosting.rotationHolds,
        crdBundle: crdSourceOf(karmada, findTarball(karmada, env)),
      });
    },
    keeps,
  };
}

export const karmada: ApiGroup = {
  definitions: [karmadaDefinition],
  controllers: (hosting) => [new Controller(karmadaHandler(hosting), hosting)],
  plan: (graph, object: KubeObject) => void addInstance(graph, object),
  images: imagesOfKarmada,
  // The pods of an etcd that is taken over are given our label.
  rules: [rule('', ['configmaps'], READ), rule('', ['pods'], ['patch'])],
  validate: async (object: KubeObject, { policy }, previous) => [
    ...problemsOf(object, policy),
    ...newProblems(outdatedImages, object, previous),
    ...(await backupProblems((object as Karmada).spec)),
  ],
  previewTakeover: (object: KubeObject, hosting) => previewTakeover(object, hosting),
  upstream: { title: 'karmada-operator', deployment: /karmada-operator$/ },
};
