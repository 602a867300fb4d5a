import { digestOf } from '../../base/digest.ts';
import { asFlag, Fact, type FactReader } from '../../engine/facts.ts';
import type { Part } from '../../engine/graph.ts';
import { OWNER_LABEL } from '../../engine/targets/target.ts';
import { HOST } from '../../engine/targets/targets.ts';
import type { Manifest } from '../../kube/objects.ts';
import { type ComponentDefinition, componentOf, needsOf } from '../../parts/components.ts';
import type { PlaneContext, PlaneEnvironment, PlaneGraph } from '../../parts/environment.ts';
import type { UserSettings } from '../../parts/settings.ts';
import { type Component, valuesOf } from '../../runtime/component.ts';
import type { Keyspace } from '../operations/backups/keyspace.ts';
import { holdsData } from '../operations/backups/restore-record.ts';
import type { Store } from '../stores/store.ts';
import type { Learned, PreparedCache } from './cache.ts';
import { plant } from './plant.ts';

/** Set on a new plane, whose API server counts as ready before two of its hooks. An earlier plane keeps its probe. */
export const STARTS_EARLY = new Fact('apiServer.startsEarly', asFlag);

export interface Preparation {
  /** Unset in a dry run. */
  cache?: PreparedCache;
  /** For a plane whose owner is no administrator of the host. What is learned from it serves only this namespace. */
  namespace?: string;
}

export function preparationOf(facts: FactReader, preparation: Preparation): Preparation | undefined {
  return STARTS_EARLY.get(facts) && preparation;
}

const PLANTING_TIMEOUT_MS = 5000;

/** With these, the API server would look for the objects elsewhere, or might not read them as they are. */
const OTHER_STORAGE = ['etcd-prefix', 'etcd-servers', 'etcd-servers-overrides', 'encryption-provider-config'];

/** What a plane was given, by the key of each set. Null if that came too late. */
const given = new WeakMap<PlaneEnvironment, Map<string, Learned | null>>();

/** One plane's use of the cache, during one reconcile. A set is a group of objects, named by all that it depends on. */
export class PreparedStore {
  constructor(
    /** A digest of the API server's program and settings. */
    readonly settings: string,
    private readonly env: PlaneEnvironment,
    private readonly preparation: Preparation,
    /** Set while the store answers and has never served. */
    private readonly empty?: Keyspace,
  ) {}

  /** Never throws, since a plane that gets nothing only starts more slowly. Returns the set once it is stored. */
  async give(
    set: unknown,
    { adapt, needed }: { adapt?: (learned: Manifest[]) => Manifest[]; needed?: string[] } = {},
  ): Promise<Learned | undefined> {
    const { empty, env } = this;
    const key = this.keyOf(set);
    if (!empty || given.get(env)?.has(key)) return undefined;
    const learned = await this.preparation.cache?.read(key);
    if (!learned) return undefined;
    const etcd = empty.connect();
    const timeout = setTimeout(() => etcd.close(), PLANTING_TIMEOUT_MS);
    const refused = await plant(etcd, empty.first, adapt?.(learned.objects) ?? learned.objects).catch(
      () => {},
    );
    clearTimeout(timeout);
    etcd.close();
    const isWhole = refused?.every((kind) => needed && !needed.includes(kind)) ?? false;
    given.set(env, (given.get(env) ?? new Map<string, Learned | null>()).set(key, isWhole ? learned : null));
    return isWhole ? learned : undefined;
  }

  /** What `give` has stored. It is handed over once, so that it takes no memory afterwards. */
  take(set: unknown): Learned | undefined {
    const [sets, key] = [given.get(this.env), this.keyOf(set)];
    const learned = sets?.get(key) ?? undefined;
    if (learned) sets?.set(key, null);
    return learned;
  }

  /** Whether the cache lacks the set, and may have it from this plane. */
  async wants(set: unknown): Promise<boolean> {
    const { cache } = this.preparation;
    const key = this.keyOf(set);
    if (!cache || given.get(this.env)?.has(key) || (await cache.read(key))) return false;
    return this.isOutOfReach().catch(() => false);
  }

  /** A cache that cannot be written only costs time. */
  async learn(set: unknown, learned: Learned): Promise<void> {
    await this.preparation.cache?.write(this.keyOf(set), learned).catch(() => {});
  }

  async forget(set: unknown): Promise<void> {
    await this.preparation.cache?.drop(this.keyOf(set)).catch(() => {});
  }

  private keyOf(set: unknown): string {
    return digestOf([this.settings, this.preparation.namespace, set]);
  }

  /** Whoever has rights in a plane's namespace could write to its store, and so to later planes of others. */
  private async isOutOfReach(): Promise<boolean> {
    const { id, namespace, runtime, targets } = this.env;
    if (!runtime.cluster || this.preparation.namespace !== undefined) return true;
    const { client } = await targets.openCluster(HOST);
    const kind = { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'RoleBinding' };
    const bindings = await client.list(kind, { namespace });
    return bindings.every(({ metadata }) => metadata.labels?.[OWNER_LABEL] === id);
  }
}

export interface PreparedStoreDefinition extends Preparation {
  apiServer: ComponentDefinition;
  store: Store;
  /** Whatever else bears on what a start writes. */
  more: unknown;
  /** Gives the store what the API server itself would write. */
  fill(context: PlaneContext, prepared: PreparedStore): Promise<void>;
}

/** It holds up nothing: the API server starts meanwhile, and writes by itself whatever it does not find. */
export function addPreparedStore(
  graph: PlaneGraph,
  definition: PreparedStoreDefinition,
): Part<PreparedStore> {
  const { apiServer, store } = definition;
  const { running, needs = [] } = store.keyspace ?? {};
  return graph.add({
    name: 'prepared-store',
    summary: "a new etcd, filled with this version's bootstrap objects for a faster start",
    needs: [...needsOf(apiServer), ...needs.filter((part) => part !== running)],
    after: running && [running],
    async converge(context) {
      const { component, user } = componentOf(apiServer, context);
      const program = await context.env.runtime.obtain({
        ...component.program,
        image: component.pod?.image ?? component.program.image,
      });
      const settings = digestOf([program, settingsOf(component, user), definition.more]);
      const isPlain = OTHER_STORAGE.every((flag) => user.flag(flag) === undefined && !user.omits(flag));
      const isEmpty = !holdsData(context) && (!running || context.stateOf(running)?.state === 'Ready');
      const preparation = isPlain ? definition : {};
      const keyspace = isPlain && isEmpty ? store.keyspace?.open(context) : undefined;
      const prepared = new PreparedStore(settings, context.env, preparation, keyspace);
      await definition.fill(context, prepared);
      return prepared;
    },
  });
}

/** Without what each plane has of its own: keys, ports, and its place in a store. */
function settingsOf({ flags, pod }: Component, user: UserSettings): unknown {
  const literal = Object.entries(flags)
    .filter(([name]) => !name.startsWith('etcd-'))
    .map(([name, flag]) => [
      name,
      valuesOf(flag)
        .flat()
        .filter((value) => typeof value === 'string'),
    ]);
  return [literal, user.digests, pod?.volumes, pod?.sidecars];
}
