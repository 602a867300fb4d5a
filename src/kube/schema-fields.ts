import * as z from 'zod';
import { QUANTITY } from './quantity.ts';

/** A check that the API server runs at admission. */
export interface CelRule {
  rule: string;
  message: string;
  /** The field to blame, relative to the rule's own: `.backend`. */
  fieldPath?: string;
  /** Runs the rule at creation too, with `oldSelf` as an optional value. */
  optionalOldSelf?: boolean;
}

export const UNCHANGED: CelRule = {
  rule: 'self == oldSelf',
  message: 'cannot be changed after creation; keep the old value, or create a new object',
};

/** A wrapper such as `.optional()` hides the metadata of what it wraps. */
function rulesOf(schema: z.core.$ZodType): CelRule[] {
  const own = z.globalRegistry.get(schema)?.['x-kubernetes-validations'] as CelRule[] | undefined;
  const { innerType } = schema._zod.def as { innerType?: z.core.$ZodType };
  return own ?? (innerType ? rulesOf(innerType) : []);
}

/** Adds rules to those the schema has. `.extend()` and `.pick()` make a new schema, so call them first. */
export function withRules<Schema extends z.ZodType>(schema: Schema, ...rules: CelRule[]): Schema {
  return schema.meta({ 'x-kubernetes-validations': [...rulesOf(schema), ...rules] });
}

/** An optional field can be neither added nor removed either, for as long as its parent is there. */
export function immutable<Schema extends z.ZodType>(schema: Schema): Schema {
  return withRules(schema, UNCHANGED);
}

/** An object that is stored as written, with a type that nothing checks at admission. */
export function openObject<T extends object = Record<string, unknown>>(): z.ZodType<T, T> {
  const schema: z.ZodType = z.looseObject({}).meta({ 'x-kubernetes-preserve-unknown-fields': true });
  return schema as z.ZodType<T, T>;
}

export function intOrString(): z.ZodType<number | string, number | string> {
  return z.union([z.int(), z.string()]).meta({ 'x-kubernetes-int-or-string': true });
}

type Scalar = string | number | boolean;

/** A CRD has no type for this, so the API server stores any value, and the operator checks it. */
export function scalarOrList(): z.ZodType<Scalar | Scalar[], Scalar | Scalar[]> {
  const schema: z.ZodType = z
    .unknown()
    .meta({ 'x-kubernetes-preserve-unknown-fields': true, nullable: true });
  return schema as z.ZodType<Scalar | Scalar[], Scalar | Scalar[]>;
}

/** An amount such as `500m`, `8Gi` or `2`. */
export function quantity(): z.ZodType<number | string, number | string> {
  return z
    .union([z.int(), z.string().regex(QUANTITY)])
    .meta({ 'x-kubernetes-int-or-string': true, pattern: QUANTITY.source });
}

/** A list whose items are unique by these keys, and which server-side apply merges item by item. */
export function listMap<Item extends z.ZodType>(
  item: Item,
  ...keys: (keyof z.output<Item> & string)[]
): z.ZodArray<Item> {
  return z.array(item).meta({ 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': keys });
}

export function timestamp(): z.ZodISODateTime {
  return z.iso.datetime({ offset: true });
}

export function int32(): z.ZodInt32 {
  return z.int32().meta({ format: 'int32' });
}

export function int64(): z.ZodInt {
  return z.int().meta({ format: 'int64' });
}

/** A rule for the parent of a field that is fixed at creation, where leaving it out means `whenUnset`. */
export function keepsValue(path: string, whenUnset: string | number): CelRule {
  // Not `.?` and `orValue`, whose result the server takes to be of unbounded size and refuses as too costly.
  // `namespace` is a reserved word there.
  const escaped = path.replace(/\bnamespace\b/g, '__namespace__');
  const valueIn = (root: string): string => {
    const steps = escaped
      .split('.')
      .map((_, index, all) => `has(${root}.${all.slice(0, index + 1).join('.')})`);
    return `(${steps.join(' && ')} ? ${root}.${escaped} : ${JSON.stringify(whenUnset)})`;
  };
  return {
    rule: `${valueIn('self')} == ${valueIn('oldSelf')}`,
    fieldPath: `.${path}`,
    message: UNCHANGED.message,
  };
}
