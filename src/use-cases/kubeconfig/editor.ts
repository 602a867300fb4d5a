import { selectContext, type Selected } from '../../kube/kubeconfig-context.ts';
import { parseKubeconfig } from '../../kube/kubeconfig-format.ts';
import { connectionFromSecret } from '../../kube/kubeconfig.ts';
import {
  afterRemoving,
  deleteContext,
  earlierContexts,
  recordEarlier,
  renameContext,
} from './context-edits.ts';
import { BODY, bodyOf, contextNamed, entryNames, removeEntries, SECTIONS, select } from './entries.ts';
import type { Extensible } from './extensions.ts';
import { editFiles, FileList, type Section } from './file-list.ts';
import {
  controlPlaneNameOf,
  forgetHostingContext,
  hasKubeflexExtension,
  hostingContextOf,
  recordHostingContext,
  setControlPlaneName,
} from './kubeflex.ts';
import { ForeignContextError, markAsOwned, type Owner, ownerOf, whyForeign } from './ownership.ts';
import { type Claim, restoreMarks, takeOver } from './takeover.ts';

export interface NewContext {
  name: string;
  /** The text of a kubeconfig with one context and everything embedded. */
  kubeconfig: string;
  owner: Owner;
  /** Whether to make it the current context. */
  select: boolean;
  /** Whether the context that is current until then is selected again when this one goes. */
  returnsOnDelete?: boolean;
  /** Which entries may be replaced, besides those with this owner's mark. */
  claim?: Claim;
}

export interface ContextSummary {
  name: string;
  current: boolean;
  server?: string;
  /** Set if planeyard made the context. */
  owner?: Owner;
  /** Set if planeyard or KubeFlex made it for a plane. */
  controlPlaneName?: string;
}

/** What says where a server is and who we are. Other fields, such as `proxy-url`, are the user's to set. */
const CONNECTION_FIELDS =
  `server certificate-authority certificate-authority-data tls-server-name insecure-skip-tls-verify
  client-certificate client-certificate-data client-key client-key-data token tokenFile username password
  exec auth-provider`.split(/\s+/);

function readSource({ name, kubeconfig }: Pick<NewContext, 'name' | 'kubeconfig'>): Selected {
  const origin = `The kubeconfig for ${name}`;
  // It came from a Secret, so it must not make the user's kubectl run a program or read a file.
  connectionFromSecret(kubeconfig, origin);
  const config = parseKubeconfig(kubeconfig, origin);
  return selectContext(config, config['current-context'] || config.contexts[0]?.name, origin);
}

function assertFree(list: FileList, context: string, owner: Owner): void {
  for (const section of SECTIONS) {
    const name = entryNames(context)[section];
    const entry = list.find(section, name);
    const reason = entry && whyForeign(bodyOf(section, entry), owner);
    if (!reason) continue;
    const rename =
      section === 'contexts' ? `Rename it (kubectl config rename-context ${name} NEW), delete` : 'Delete';
    throw new ForeignContextError(
      `${list.pathOf(section, name)} already has a ${BODY[section]} "${name}" that ${reason}. ${rename} it (kubectl config delete-${BODY[section]} ${name}), or use another name or KUBECONFIG. For a plane that exists, ctx --overwrite-existing-context replaces it.`,
    );
  }
}

/** Sets fields of an entry in the file that holds it, or adds the entry. Returns its body. */
function put(list: FileList, section: Section, name: string, fields: Extensible): Extensible {
  const existing = list.find(section, name);
  const body = existing ? bodyOf(section, existing) : {};
  const entries: Extensible[] = list.destination[section];
  if (!existing) entries.push({ name, [BODY[section]]: body });
  for (const field of CONNECTION_FIELDS) if (!(field in fields)) delete body[field];
  const { extensions: _, ...ours } = fields;
  return Object.assign(body, ours);
}

/** Removes the entries that `unwanted` picks from every file, and returns their names. */
function remove(
  list: FileList,
  section: Section,
  unwanted: (owner: Owner, name: string) => boolean,
): string[] {
  const doomed = list.all(section).filter((entry) => {
    const owner = ownerOf(bodyOf(section, entry));
    return owner && unwanted(owner, entry.name);
  });
  removeEntries(list, section, doomed);
  return [...new Set(doomed.map(({ name }) => name))];
}

/** Edits the user's kubeconfig files as kubectl would, and unless told to touches only the entries of planes. */
export class KubeconfigEditor {
  constructor(
    /** In kubectl's order of precedence. */
    private readonly files: string[],
    /** Ends a wait for another program's lock. */
    private readonly signal?: AbortSignal,
    /** A host's id of today, from one that it had under another path. */
    private readonly currentId: (host: string) => string = (host) => host,
    private readonly warn: (text: string) => void = () => {},
  ) {}

  /** Adds or refreshes the context, with `<name>-cluster` and `<name>-admin`. */
  async addContext(request: NewContext): Promise<void> {
    const { name, owner } = request;
    const { cluster, user, namespace } = readSource(request);
    const names = entryNames(name);
    await this.edit((list) => {
      if (request.claim) takeOver(list, name, owner, request.claim);
      assertFree(list, name, owner);
      markAsOwned(put(list, 'clusters', names.clusters, cluster), owner);
      markAsOwned(put(list, 'users', names.users, user), owner);
      const context = put(list, 'contexts', name, { cluster: names.clusters, user: names.users });
      if (namespace) context.namespace ??= namespace;
      markAsOwned(context, owner);
      if (owner.plane) setControlPlaneName(context, owner.plane);
      if (request.select && request.returnsOnDelete) recordEarlier(list, name);
      if (request.select) select(list, name);
    });
  }

  /** Gives contexts that we made new credentials, and leaves their addresses as they are. */
  async refreshCredentials(requests: Omit<NewContext, 'select'>[]): Promise<void> {
    await this.edit((list) => {
      for (const request of requests) {
        const { cluster, user } = readSource(request);
        const names = entryNames(request.name);
        const server = list.find('clusters', names.clusters)?.cluster.server;
        if (!server || !list.find('users', names.users)) continue;
        assertFree(list, request.name, request.owner);
        put(list, 'clusters', names.clusters, { ...cluster, server });
        put(list, 'users', names.users, user);
      }
    });
  }

  /** Throws as `addContext` would for a name that is taken, or for a file that is read-only. */
  async assertFree(name: string, owner: Owner, claim?: Claim): Promise<void> {
    const list = await this.read();
    if (claim) takeOver(list, name, owner, claim);
    assertFree(list, name, owner);
    await list.assertTakesEntries();
  }

  /** Marks what kflex wrote for a plane as ours, so that it goes with the plane. */
  async takeOver(name: string, owner: Owner, claim: Claim): Promise<void> {
    await this.edit((list) => takeOver(list, name, owner, claim));
  }

  /** Returns the names of the removed contexts. See `afterRemoving` for what becomes current. */
  async removeContexts(matches: (owner: Owner) => boolean, fallback?: string): Promise<string[]> {
    return this.edit((list) => {
      const earlier = earlierContexts(list);
      const removed = remove(list, 'contexts', (owner) => matches(owner));
      const kept = list.all('contexts').map(({ context }) => context);
      remove(
        list,
        'clusters',
        (owner, name) => matches(owner) && !kept.some(({ cluster }) => cluster === name),
      );
      remove(list, 'users', (owner, name) => matches(owner) && !kept.some(({ user }) => user === name));
      afterRemoving(list, removed, earlier, fallback);
      return removed;
    });
  }

  async select(name: string): Promise<void> {
    await this.edit((list) => select(list, name));
  }

  /** Whoever made it. */
  async deleteContext(name: string, fallback?: string): Promise<void> {
    await this.edit((list) => deleteContext(list, name, fallback));
  }

  async renameContext(from: string, to: string): Promise<void> {
    await this.edit((list) => renameContext(list, from, to));
  }

  async contexts(): Promise<ContextSummary[]> {
    const list = await this.read();
    return list
      .all('contexts')
      .filter((entry) => list.find('contexts', entry.name) === entry)
      .map(({ name, context }) => ({
        name,
        current: name === list.currentContext,
        server: list.find('clusters', context.cluster)?.cluster.server,
        owner: ownerOf(context),
        controlPlaneName: controlPlaneNameOf(context),
      }));
  }

  /** The recorded name. Its context may have been renamed or deleted since. */
  async hostingContext(): Promise<string | undefined> {
    return hostingContextOf(await this.read());
  }

  async hasKubeflexExtension(): Promise<boolean> {
    return (await this.read()).configs.some(hasKubeflexExtension);
  }

  async setHostingContext(name: string | undefined): Promise<void> {
    await this.edit((list) => {
      if (name === undefined) return forgetHostingContext(list);
      contextNamed(list, name);
      return recordHostingContext(list, name);
    });
  }

  private async read(): Promise<FileList> {
    return this.withTrueMarks(await FileList.load(this.files));
  }

  private edit<T>(change: (list: FileList) => T): Promise<T> {
    return editFiles(this.files, (list) => change(this.withTrueMarks(list)), this.warn, this.signal);
  }

  private withTrueMarks(list: FileList): FileList {
    for (const body of SECTIONS.flatMap((section) => list.all(section).map((it) => bodyOf(section, it)))) {
      const owner = ownerOf(body);
      const host = owner && this.currentId(owner.host);
      if (host && host !== owner.host) markAsOwned(body, { ...owner, host });
    }
    return restoreMarks(list);
  }
}
