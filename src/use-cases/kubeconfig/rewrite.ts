import { isDeepStrictEqual } from 'node:util';
import {
  isMap,
  isScalar,
  isSeq,
  parse,
  parseAllDocuments,
  parseDocument,
  type YAMLMap,
  type YAMLSeq,
} from 'yaml';
import { isRecord } from '../../base/yaml-values.ts';
import { toYaml } from '../../base/yaml.ts';
import { type Kubeconfig, parseKubeconfig } from '../../kube/kubeconfig-format.ts';

/** With this schema every scalar stays the text that was written, quoted or not. */
const AS_WRITTEN = { schema: 'failsafe', resolveKnownTags: false } as const;

type Fields = Record<string, unknown>;

function nodeOf(value: unknown): unknown {
  return parseDocument(toYaml(value), AS_WRITTEN).contents;
}

function patchMap(map: YAMLMap, before: Fields, after: Fields): void {
  for (const key of Object.keys(before)) if (!(key in after)) map.delete(key);
  for (const [key, value] of Object.entries(after)) {
    if (isDeepStrictEqual(before[key], value)) continue;
    const pair = map.items.find((item) => isScalar(item.key) && item.key.value === key);
    if (pair) pair.value = patch(pair.value, before[key], value);
    else map.set(key, nodeOf(value));
  }
}

/** The lists that we edit hold named entries. */
function patchList(list: YAMLSeq, before: unknown[], after: unknown[]): void {
  const nameOf = (entry: unknown): unknown => (isRecord(entry) ? entry.name : entry);
  const nodes = list.items;
  list.items = after.map((entry) => {
    const index = before.findIndex((old) => nameOf(old) === nameOf(entry));
    return patch(nodes[index], before[index], entry);
  });
}

/** Makes a node that holds `before` hold `after`, and leaves what is the same as it was written. */
function patch(node: unknown, before: unknown, after: unknown): unknown {
  if (isDeepStrictEqual(before, after)) return node;
  if (isMap(node) && node.items.length > 0 && isRecord(before) && isRecord(after)) {
    patchMap(node, before, after);
    return node;
  }
  if (isSeq(node) && node.items.length > 0 && Array.isArray(before) && Array.isArray(after)) {
    patchList(node, before, after);
    return node;
  }
  const { comment, commentBefore } = (node ?? {}) as { comment?: string; commentBefore?: string };
  return Object.assign(nodeOf(after) as object, { comment, commentBefore });
}

/** kubectl reads the first document of a file. Any others stay as they are. */
function withFirstDocument(text: string, change: (contents: unknown) => unknown): string {
  const [first = parseDocument(text, AS_WRITTEN), ...others] = parseAllDocuments(text, AS_WRITTEN);
  Object.assign(first, { contents: change(first.contents) });
  const style = {
    lineWidth: 0,
    flowCollectionPadding: false,
    indentSeq: /^ +- /m.test(text) && !/^- /m.test(text),
  };
  return [first, ...others].map((document) => document.toString(style)).join('');
}

function patchedText(text: string, before: Kubeconfig, after: Kubeconfig): string | undefined {
  try {
    const patched = withFirstDocument(text, (contents) => patch(contents, before, after));
    return isDeepStrictEqual(parseKubeconfig(patched, 'the result'), after) ? patched : undefined;
  } catch {
    return undefined;
  }
}

/** The text of a kubeconfig after a change, with its comments, its line ends and its format kept. */
export function rewrite(original: string, before: Kubeconfig, after: Kubeconfig): string {
  const text = original.replaceAll(/\r\n?/g, '\n');
  // A patch can go wrong around anchors and merge keys. The content then matters more than the comments.
  let result = patchedText(text, before, after) ?? withFirstDocument(text, () => nodeOf(after));
  if (/^\s*\{\s*"/.test(text)) {
    result = `${JSON.stringify(parse(result, { logLevel: 'error' }), null, 2)}\n`;
  }
  return original.includes('\r\n') ? result.replaceAll('\n', '\r\n') : result;
}
