import * as z from 'zod';
import { type CelRule, UNCHANGED } from '../../kube/schema-fields.ts';

/** The part of OpenAPI 3.0 that a CRD may use. */
export interface StructuralSchema {
  type?: string;
  format?: string;
  description?: string;
  default?: unknown;
  enum?: unknown[];
  pattern?: string;
  minimum?: number;
  maximum?: number;
  required?: string[];
  properties?: Record<string, StructuralSchema>;
  additionalProperties?: StructuralSchema;
  items?: StructuralSchema;
  'x-kubernetes-validations'?: CelRule[];
  'x-kubernetes-list-map-keys'?: string[];
  [keyword: string]: unknown;
}

const KEYWORDS = new Set(
  `type format description default enum pattern nullable required properties additionalProperties items
  minimum maximum exclusiveMinimum exclusiveMaximum multipleOf
  minLength maxLength minItems maxItems minProperties maxProperties`.split(/\s+/),
);

/** zod has more formats. The API server warns of those, and their patterns do the checking. */
const FORMATS = new Set('int32 int64 date date-time byte uri email uuid ipv4 ipv6 cidr'.split(' '));

const CEL_RESERVED = new Set(
  `true false null in as break const continue else for function if import let loop package namespace
  return var void while`.split(/\s+/),
);

const LOOKAROUND_OR_BACKREFERENCE = /(?<!\\)(\\\\)*(\(\?<?[=!]|\\[1-9k])/;

/** Marks a node whose zod schema checks something that OpenAPI cannot say. */
const LOST_CHECK = 'x-lost-check';

function hasLostCheck({ _zod: { def } }: z.core.$ZodTypes): boolean {
  if (def.type === 'record' && def.keyType._zod.def.checks?.length) return true;
  return (def.checks ?? []).some(({ _zod: { def: check } }) => {
    const { pattern } = check as { pattern?: RegExp };
    return check.check === 'custom' || pattern?.ignoreCase;
  });
}

function problemWith(node: StructuralSchema): string | undefined {
  const unknown = Object.keys(node).find((key) => !KEYWORDS.has(key) && !key.startsWith('x-'));
  if (node['x-kubernetes-int-or-string']) return undefined;
  if (node.anyOf ?? node.oneOf) return 'a union. Use an enum, intOrString(), or one object with rules';
  if (node.allOf) return 'an intersection or several patterns. Use one object or one pattern';
  if (unknown) return `the keyword ${unknown}. Leave it out (.meta({ id }) makes a $ref)`;
  if (!node.type && !node['x-kubernetes-preserve-unknown-fields'])
    return 'a value of any type. Give it a type, or use openObject()';
  if (node.properties && node.additionalProperties) {
    return 'both named and free-form fields. Use z.object(), z.record() or openObject()';
  }
  if (LOOKAROUND_OR_BACKREFERENCE.test(node.pattern ?? '')) {
    return "a pattern that looks around or refers back, which Go's regular expressions cannot. Use withRules()";
  }
  if (node[LOST_CHECK] && !node['x-kubernetes-validations']) {
    return 'a .refine(), a check on keys or a case-insensitive pattern. Repeat it in withRules()';
  }
  const looseKey = node['x-kubernetes-list-map-keys']?.find((key) => !isAlwaysSet(node.items ?? {}, key));
  return looseKey && `the optional list key ${looseKey}. Require it or give it a default`;
}

function isAlwaysSet(parent: StructuralSchema, field: string): boolean {
  return Boolean(parent.required?.includes(field)) || parent.properties?.[field]?.default !== undefined;
}

/** Drops what zod adds unasked, and what the API server says in another way. */
function tidy(source: StructuralSchema): StructuralSchema {
  const node = { ...source };
  // The bounds of an int32 stay: the server does not hold a value to its format.
  if (node.minimum === Number.MIN_SAFE_INTEGER) delete node.minimum;
  if (node.maximum === Number.MAX_SAFE_INTEGER) delete node.maximum;
  if (node.format === 'date-time') delete node.pattern;
  if (!FORMATS.has(node.format ?? '')) delete node.format;
  if (node['x-kubernetes-int-or-string']) node.anyOf = [{ type: 'integer' }, { type: 'string' }];
  // A strict object has `false` here. The server refuses or prunes unknown fields without being told.
  if (!node.additionalProperties || node['x-kubernetes-preserve-unknown-fields']) {
    delete node.additionalProperties;
  }
  if (Object.keys(node.properties ?? {}).length === 0) delete node.properties;
  return node;
}

/** The server runs `self == oldSelf` only when both exist, so the parent has to watch an optional field. */
function presenceRules(parent: StructuralSchema): CelRule[] {
  return Object.entries(parent.properties ?? {})
    .filter(([, field]) => field['x-kubernetes-validations']?.some(({ rule }) => rule === UNCHANGED.rule))
    .filter(([name]) => !isAlwaysSet(parent, name))
    .map(([name]) => {
      const escaped = CEL_RESERVED.has(name) ? `__${name}__` : name.replaceAll('-', '__dash__');
      return {
        rule: `has(self.${escaped}) == has(oldSelf.${escaped})`,
        message: 'cannot be added or removed after creation; leave it as it was, or create a new object',
        fieldPath: `.${name}`,
      };
    });
}

function convert(source: StructuralSchema, path: string): StructuralSchema {
  const node = tidy(source);
  const problem = problemWith(node);
  if (problem) throw new Error(`A CRD cannot describe ${path}: it has ${problem}.`);
  delete node[LOST_CHECK];
  if (node.items) node.items = convert(node.items, `${path}[]`);
  if (node.additionalProperties) node.additionalProperties = convert(node.additionalProperties, `${path}.*`);
  if (node.properties) {
    const fields = Object.entries(node.properties);
    node.properties = Object.fromEntries(fields.map(([name, it]) => [name, convert(it, `${path}.${name}`)]));
  }
  const rules = [...(node['x-kubernetes-validations'] ?? []), ...presenceRules(node)];
  return rules.length > 0 ? { ...node, 'x-kubernetes-validations': rules } : node;
}

/** Throws, naming the field under `path`, on what the API server would reject or never check. */
export function structuralSchemaOf(schema: z.ZodType, path: string): StructuralSchema {
  const openApi = z.toJSONSchema(schema, {
    target: 'openapi-3.0',
    // What users write: a field with a default is optional.
    io: 'input',
    unrepresentable: 'any',
    override: ({ zodSchema, jsonSchema }) => {
      if (hasLostCheck(zodSchema)) jsonSchema[LOST_CHECK] = true;
    },
  });
  return convert(openApi as StructuralSchema, path);
}
