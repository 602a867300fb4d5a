import { isApiError } from './api-error.ts';
import { type CallOptions, withDeadline } from './deadline.ts';
import { Holding } from './limits.ts';
import type { Kind } from './objects.ts';
import { groupVersionPath } from './paths.ts';
import type { Transport } from './transport.ts';

export interface Resource {
  plural: string;
  namespaced: boolean;
}

interface ResourceList {
  resources?: { name: string; kind: string; namespaced: boolean }[] | null;
}

type ResourcesByKind = Map<string, Resource>;

export class UnknownKindError extends Error {
  override readonly name = 'UnknownKindError';

  constructor(
    readonly kind: Kind,
    server: string,
  ) {
    super(
      `${server} does not serve ${kind.kind} in ${kind.apiVersion}. Check the spelling, or install its CRD.`,
    );
  }
}

/** Asks about one group version at a time, so a broken aggregated API harms only its own kinds. */
export class Discovery {
  readonly #groupVersions = new Map<string, Promise<ResourcesByKind>>();
  readonly #holding: Holding;

  constructor(private readonly transport: Transport) {
    this.#holding = new Holding(transport.allowance);
  }

  async resolve({ apiVersion, kind }: Kind, options: CallOptions = {}): Promise<Resource> {
    const resource = await this.#find({ apiVersion, kind }, options);
    if (!resource) throw new UnknownKindError({ apiVersion, kind }, this.transport.server);
    return resource;
  }

  async serves(kind: Kind, options: CallOptions = {}): Promise<boolean> {
    return (await this.#find(kind, options)) !== undefined;
  }

  forget({ apiVersion }: Pick<Kind, 'apiVersion'>): void {
    this.#groupVersions.delete(apiVersion);
    this.#holding.delete(apiVersion);
  }

  /** The fetch is shared, so a caller's signal and deadline end only that caller's wait. */
  #find({ apiVersion, kind }: Kind, options: CallOptions): Promise<Resource | undefined> {
    return withDeadline(`The API server ${this.transport.server}`, options, async () => {
      const earlier = this.#groupVersions.get(apiVersion);
      const known = earlier && (await earlier).get(kind);
      if (known) return known;
      // Only an answer asked for after this call began can prove that the kind is missing.
      const latest = this.#groupVersions.get(apiVersion);
      return (await (latest && latest !== earlier ? latest : this.#refresh(apiVersion))).get(kind);
    });
  }

  #refresh(apiVersion: string): Promise<ResourcesByKind> {
    const fetching = this.#fetch(apiVersion);
    this.#groupVersions.set(apiVersion, fetching);
    fetching.catch(() => {
      if (this.#groupVersions.get(apiVersion) === fetching) this.forget({ apiVersion });
    });
    return fetching;
  }

  async #fetch(apiVersion: string): Promise<ResourcesByKind> {
    const path = groupVersionPath(apiVersion);
    let list: ResourceList;
    try {
      list = await this.transport.request({ path });
    } catch (error) {
      // Every API server serves v1, so there a 404 means a wrong address and not a missing kind.
      if (isApiError(error, 404) && apiVersion !== 'v1') return new Map();
      throw error;
    }
    if (list.resources === undefined) {
      throw new Error(
        `${this.transport.server}${path} did not answer as an API server does. Check the address.`,
      );
    }
    const resources = (list.resources ?? []).filter(({ name }) => !name.includes('/'));
    const entries = resources.map(
      ({ kind, name, namespaced }) => [kind, { plural: name, namespaced }] as const,
    );
    this.#holding.set(apiVersion, entries);
    this.transport.allowance?.check(`the discovery of ${apiVersion}`);
    return new Map(entries);
  }
}
