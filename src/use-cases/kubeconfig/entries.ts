import type { Extensible } from './extensions.ts';
import type { Entry, FileList, Section } from './file-list.ts';

export const SECTIONS = ['contexts', 'clusters', 'users'] as const;
export const BODY = { contexts: 'context', clusters: 'cluster', users: 'user' } as const;

/** The names that planeyard and KubeFlex give the entries of a context. */
export function entryNames(context: string): Record<Section, string> {
  return { contexts: context, clusters: `${context}-cluster`, users: `${context}-admin` };
}

export function bodyOf(section: Section, entry: Entry<Section>): Extensible {
  return entry[BODY[section]] as Extensible;
}

/** Those of a context's three entries that exist, by their usual names. */
export function bodiesOf(list: FileList, context: string): Extensible[] {
  return SECTIONS.flatMap((section) => {
    const entry = list.find(section, entryNames(context)[section]);
    return entry ? [bodyOf(section, entry)] : [];
  });
}

export function hasUsualNames({ name, context }: Entry<'contexts'>): boolean {
  const { clusters, users } = entryNames(name);
  return context.cluster === clusters && context.user === users;
}

export function contextNamed(list: FileList, name: string): Entry<'contexts'> {
  const entry = list.find('contexts', name);
  if (entry) return entry;
  const known = [...new Set(list.all('contexts').map((context) => context.name))].join(', ');
  throw new Error(
    `The kubeconfig has no context "${name}". ${known ? `Choose one of: ${known}.` : 'Add one first.'}`,
  );
}

export function select(list: FileList, name: string): void {
  contextNamed(list, name);
  if (list.currentContext !== name) list.destination['current-context'] = name;
}

export function removeEntries(list: FileList, section: Section, doomed: Entry<Section>[]): void {
  for (const config of list.configs) {
    Object.assign(config, { [section]: config[section].filter((entry) => !doomed.includes(entry)) });
  }
}
