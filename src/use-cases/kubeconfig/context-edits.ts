import { BODY, bodyOf, contextNamed, entryNames, removeEntries, select } from './entries.ts';
import { readExtension, writeExtension } from './extensions.ts';
import type { FileList } from './file-list.ts';
import { forgetHostingContext, hostingContextOf, recordHostingContext } from './kubeflex.ts';
import { ownerOf } from './ownership.ts';

const REFERRED_TO = ['clusters', 'users'] as const;

const EARLIER = 'planeyard-earlier-context-1';

/** Notes on a context which one is current before it. */
export function recordEarlier(list: FileList, name: string, earlier = list.currentContext): void {
  if (earlier && earlier !== name)
    writeExtension(contextNamed(list, name).context, EARLIER, { name: earlier });
}

/** By context, the one that was current when `create` selected it. */
export function earlierContexts(list: FileList): Map<string, string> {
  return new Map(
    list.all('contexts').flatMap(({ name, context }) => {
      const earlier = readExtension(context, EARLIER)?.name;
      return typeof earlier === 'string' ? [[name, earlier]] : [];
    }),
  );
}

/**
 * Leaves no file pointing at a context that has gone. If the current one went, its earlier one takes its place, or else
 * `fallback`. `earlier` is from before the removal.
 */
export function afterRemoving(
  list: FileList,
  removed: string[],
  earlier: Map<string, string>,
  fallback?: string,
): void {
  const isGone = (name?: string): boolean =>
    removed.some((it) => it === name) && !list.find('contexts', name);
  const survivorOf = (name = '', steps = earlier.size): string | undefined =>
    isGone(name) && steps > 0 ? survivorOf(earlier.get(name), steps - 1) : list.find('contexts', name)?.name;
  const next = isGone(list.currentContext) && (survivorOf(list.currentContext) ?? fallback);
  for (const [name, before] of earlier)
    if (isGone(before) && list.find('contexts', name)) recordEarlier(list, name, survivorOf(before) ?? '');
  for (const config of list.configs) if (isGone(config['current-context'])) config['current-context'] = '';
  if (next && list.find('contexts', next)) select(list, next);
  if (isGone(hostingContextOf(list))) forgetHostingContext(list);
}

/** Its cluster and user go too, if they were made for it and no other context uses them. */
export function deleteContext(list: FileList, name: string, fallback?: string): void {
  const doomed = contextNamed(list, name);
  removeEntries(list, 'contexts', [doomed]);
  for (const section of REFERRED_TO) {
    const field = BODY[section];
    const entry = list.find(section, doomed.context[field]);
    if (!entry || list.all('contexts').some(({ context }) => context[field] === entry.name)) continue;
    if (entry.name === entryNames(name)[section] || ownerOf(bodyOf(section, entry)))
      removeEntries(list, section, [entry]);
  }
  afterRemoving(list, [name], new Map(), fallback);
}

/** A cluster and a user that are named after the context follow it, and so does all that refers to any of them. */
export function renameContext(list: FileList, from: string, to: string): void {
  const renamed = contextNamed(list, from);
  if (to.trim() === '') throw new Error('A context needs a name that is not empty.');
  const [before, after] = [entryNames(from), entryNames(to)];
  const following = REFERRED_TO.filter((section) => renamed.context[BODY[section]] === before[section]);
  for (const section of ['contexts' as const, ...following]) {
    const path = list.pathOf(section, after[section]);
    if (path) {
      throw new Error(
        `${path} already has a ${BODY[section]} "${after[section]}". Delete it (kubectl config delete-${BODY[section]} ${after[section]}), or choose another name.`,
      );
    }
  }
  for (const section of following) {
    const entry = list.find(section, before[section]);
    if (!entry) continue;
    entry.name = after[section];
    for (const { context } of list.all('contexts'))
      if (context[BODY[section]] === before[section]) context[BODY[section]] = after[section];
  }
  renamed.name = to;
  for (const [name, earlier] of earlierContexts(list)) if (earlier === from) recordEarlier(list, name, to);
  for (const config of list.configs) if (config['current-context'] === from) config['current-context'] = to;
  if (hostingContextOf(list) === from) recordHostingContext(list, to);
}
