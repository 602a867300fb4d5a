import * as z from 'zod';
import { Stalled } from './errors.ts';
import type { PartScope } from './graph.ts';
import type { Managed } from './managed.ts';

/** Facts as they are stored: a text under each name. */
export type StoredFacts = Record<string, string>;

/** A part's scope, or the stored facts of a resource that is looked at from outside. */
export type FactReader = Pick<PartScope, 'recall'>;
type FactWriter = Pick<PartScope, 'remember' | 'forget'>;

/** As the resource's status mirrors them. */
export function factsOf({ status }: Managed): FactReader {
  return readerOf(status?.record?.facts);
}

export function readerOf(facts: StoredFacts = {}): FactReader {
  return { recall: (name) => facts[name] };
}

/** Something that a resource decides once and must not lose. Its name and encoding are a stored format. */
export class Fact<Value> {
  constructor(
    readonly name: string,
    private readonly encoding: z.ZodType<Value, string>,
  ) {}

  get({ recall }: FactReader): Value | undefined {
    const stored = recall(this.name);
    if (stored === undefined) return undefined;
    const { success, data } = this.encoding.safeDecode(stored);
    if (success) return data;
    throw new Stalled(
      'StateDamaged',
      `the recorded fact "${this.name}" cannot be read. Restore the plane's state Secret from a copy.`,
    );
  }

  /** Returns once it is stored. `undefined` removes it. A change gives the resource another reconcile. */
  set(scope: FactWriter, value: Value | undefined): Promise<void> {
    return value === undefined ? this.clear(scope) : scope.remember(this.name, this.encoding.encode(value));
  }

  clear(scope: FactWriter): Promise<void> {
    return scope.forget(this.name);
  }

  /** For the facts that a resource starts with. */
  entry(value: Value): StoredFacts {
    return { [this.name]: this.encoding.encode(value) };
  }
}

/** One fact for each of several things. The `*` in the pattern stands for a thing's name. */
export class FactFamily<Value> {
  private readonly start: string;
  private readonly end: string;

  constructor(
    pattern: `${string}*${string}`,
    private readonly encoding: z.ZodType<Value, string>,
  ) {
    [this.start = '', this.end = ''] = pattern.split('*');
  }

  of(key: string): Fact<Value> {
    return new Fact(this.start + key + this.end, this.encoding);
  }

  /** By the things' names. */
  allIn(facts: StoredFacts = {}): Record<string, Value> {
    const keys = Object.keys(facts)
      .filter((name) => this.has(name))
      .map((name) => name.slice(this.start.length, name.length - this.end.length));
    return Object.fromEntries(keys.map((key) => [key, this.of(key).get(readerOf(facts)) as Value]));
  }

  without(facts: StoredFacts): StoredFacts {
    return Object.fromEntries(Object.entries(facts).filter(([name]) => !this.has(name)));
  }

  private has(name: string): boolean {
    return name.startsWith(this.start) && name.endsWith(this.end);
  }
}

export const asText = z.string();

/** Set or absent, and never false. */
export const asFlag = z.codec(z.literal('true'), z.literal(true), {
  decode: () => true as const,
  encode: () => 'true' as const,
}) as z.ZodType<true, string>;

export const asCount = z.codec(z.string().regex(/^\d+$/), z.int().min(0), { decode: Number, encode: String });

export const asTime = z.codec(z.iso.datetime({ offset: true }), z.date(), {
  decode: (text) => new Date(text),
  encode: (time) => time.toISOString(),
});

/** Joined by spaces. */
export function asWords<Words extends string[]>(words: z.ZodType<Words, Words>): z.ZodType<Words, string> {
  return z.codec(z.string(), words, {
    decode: (text) => text.split(' ').filter(Boolean) as Words,
    encode: (list) => list.join(' '),
  });
}

export function asJson<Schema extends z.ZodType>(schema: Schema): z.ZodType<z.output<Schema>, string> {
  return z.codec(z.string(), schema, {
    decode(text, context) {
      try {
        return JSON.parse(text) as never;
      } catch {
        context.issues.push({ code: 'invalid_format', format: 'json', input: text });
        return z.NEVER;
      }
    },
    encode: (value) => JSON.stringify(value),
  });
}
