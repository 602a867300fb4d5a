import { isAlias, isScalar, isSeq, type ParsedNode, type Scalar, type YAMLMap } from 'yaml';
import type { Refuse, YamlBudget } from './yaml-limits.ts';
import { resolvePlainScalar } from './yaml-scalars.ts';

export const MAX_DEPTH = 200;
export const TOO_DEEP = `lists and maps are nested more than ${MAX_DEPTH} deep. Flatten them.`;

const NODE_SIZE = 32;

const TAG = 'tag:yaml.org,2002:';
const TYPED_TAGS = new Set(['int', 'float', 'bool', 'null'].map((name) => TAG + name));

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function scalarOf({ source, tag, type }: Scalar.Parsed): ReturnType<typeof resolvePlainScalar> {
  if (tag === `${TAG}binary`) return Buffer.from(source, 'base64').toString();
  return (tag ? TYPED_TAGS.has(tag) : type === 'PLAIN') ? resolvePlainScalar(source) : source;
}

/**
 * Turns parsed nodes into the values that kubectl would send. The library's own conversion limits aliases by
 * count rather than size, finds duplicate keys in quadratic time, and merges in another order.
 */
export class ValueReader {
  private readonly anchors = new Map<string, { value: unknown; size: number }>();
  private size = 0;

  constructor(
    private readonly refuse: Refuse,
    private readonly budget: YamlBudget,
  ) {}

  readDocument(root: ParsedNode | null): unknown {
    this.anchors.clear();
    return this.read(root);
  }

  private read(node: ParsedNode | null, field?: string): unknown {
    if (!node) return null;
    if (isAlias(node)) return this.expand(node.source, node.range[0]);
    const sizeBefore = this.size;
    this.size += NODE_SIZE;
    let value: unknown;
    if (isScalar(node)) value = this.readScalar(node, field);
    else if (isSeq(node)) value = node.items.map((item) => this.read(item));
    else value = this.readMap(node);
    if (node.anchor) this.anchors.set(node.anchor, { value, size: this.size - sizeBefore });
    return value;
  }

  private expand(name: string, offset: number): unknown {
    const anchor = this.anchors.get(name);
    if (!anchor)
      this.refuse(offset, 'this alias has no anchor before it. If the * is text, quote the value.');
    this.size += anchor.size;
    const problem = this.budget.spend('expansion', anchor.size);
    if (problem) this.refuse(offset, problem);
    return this.copy(anchor.value, offset, 0);
  }

  private copy(value: unknown, offset: number, depth: number): unknown {
    if (depth > MAX_DEPTH) this.refuse(offset, TOO_DEEP);
    if (Array.isArray(value)) return value.map((item) => this.copy(item, offset, depth + 1));
    if (!isRecord(value)) return value;
    return Object.fromEntries(
      Object.entries(value).map(([key, it]) => [key, this.copy(it, offset, depth + 1)]),
    );
  }

  private readScalar(node: Scalar.Parsed, field?: string): unknown {
    this.size += node.source.length;
    const value = scalarOf(node);
    if (Number.isNaN(value)) this.refuse(node.range[0], 'JSON has no infinity or NaN. Quote the value.');
    if (typeof value !== 'bigint') return value;
    // A CRD's bounds are floating-point numbers to the API server too, and often the largest int64.
    if (!Number.isSafeInteger(Number(value)) && field !== 'maximum' && field !== 'minimum') {
      this.refuse(node.range[0], 'an integer past 2^53 would lose digits. If it is text, quote it.');
    }
    return Number(value);
  }

  private readMap(node: YAMLMap.Parsed): Record<string, unknown> {
    const fields = new Map<string, unknown>();
    const written = new Set<string>();
    for (const { key, value } of node.items) {
      const offset = key.range[0];
      if (isScalar(key) && key.type === 'PLAIN' && key.source === '<<') {
        // As in kubectl, a merge replaces the keys above it, and of several maps the first wins.
        for (const merged of [this.read(value)].flat().reverse()) {
          if (!isRecord(merged)) this.refuse(offset, '<< takes a map or a list of maps.');
          for (const [name, item] of Object.entries(merged)) fields.set(name, item);
        }
        continue;
      }
      const name = this.readKey(key);
      if (written.has(name)) {
        this.refuse(offset, 'this key repeats an earlier one. Remove one, or put --- between documents.');
      }
      written.add(name);
      fields.set(name, this.read(value, name));
    }
    return Object.fromEntries(fields);
  }

  private readKey(node: ParsedNode): string {
    const key = this.read(node);
    if (typeof key === 'string' || typeof key === 'number' || typeof key === 'boolean') return String(key);
    return this.refuse(
      node.range[0],
      'a key is null, a list or a map. Quote it, or fill in the {{ template }}.',
    );
  }
}
