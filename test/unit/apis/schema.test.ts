import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { crdOf } from '../../../src/apis/schema/crd.ts';
import {
  immutable,
  int32,
  int64,
  intOrString,
  listMap,
  openObject,
  quantity,
  timestamp,
  withRules,
} from '../../../src/kube/schema-fields.ts';
import { referencePageOf } from '../../../src/apis/schema/reference.ts';
import { widget } from './widget.ts';

const rule = { rule: 'true', message: 'never' };

function fieldOf(schema) {
  const crd = crdOf({ ...widget, spec: z.object({ field: schema }) });
  return crd.spec.versions[0].schema.openAPIV3Schema.properties.spec.properties.field;
}

describe('crdOf', () => {
  it("keeps formats and the author's bounds, and drops zod's own", () => {
    expect(fieldOf(z.int())).toEqual({ type: 'integer' });
    expect(fieldOf(int64())).toEqual({ type: 'integer', format: 'int64' });
    expect(fieldOf(int32().min(1))).toEqual({
      type: 'integer',
      format: 'int32',
      minimum: 1,
      maximum: 2 ** 31 - 1,
    });
    expect(fieldOf(timestamp())).toEqual({ type: 'string', format: 'date-time' });
  });

  it.each([int32, int64, intOrString, quantity, openObject, timestamp])(
    'keeps what %o says through describe()',
    (helper) => {
      const plain = fieldOf(helper());
      expect(fieldOf(helper().describe('d').optional())).toEqual({ ...plain, description: 'd' });
      expect(fieldOf(helper().optional().describe('d'))).toEqual({ ...plain, description: 'd' });
      expect(fieldOf(withRules(helper().describe('d'), rule))).toEqual({
        ...plain,
        description: 'd',
        'x-kubernetes-validations': [rule],
      });
    },
  );

  it('adds rules up, through wrappers and checks', () => {
    const field = fieldOf(immutable(withRules(z.string(), rule).max(3).describe('d').optional()));
    expect(field).toMatchObject({
      description: 'd',
      maxLength: 3,
      'x-kubernetes-validations': [rule, { rule: 'self == oldSelf' }],
    });
  });

  it('takes a refinement that is repeated as a rule', () => {
    expect(fieldOf(withRules(z.string().refine(Boolean).optional(), rule))).toEqual({
      type: 'string',
      'x-kubernetes-validations': [rule],
    });
  });

  it.each([
    ['a union', z.union([z.string(), z.boolean()])],
    [
      'a union',
      z.discriminatedUnion('k', [z.object({ k: z.literal('a') }), z.object({ k: z.literal('b') })]),
    ],
    ['a value of any type', z.unknown()],
    ['a value of any type', z.date()],
    ['a value of any type', z.record(z.string(), z.unknown())],
    ['both named and free-form', z.looseObject({ a: z.string() })],
    ['$ref', z.object({}).meta({ id: 'Shared' })],
    ['looks around', z.hostname()],
    ['several patterns', z.string().regex(/a/).regex(/b/)],
    ['.refine()', z.string().refine(Boolean).describe('d')],
    ['a check on keys', z.record(z.string().max(3), z.string())],
    ['case-insensitive', z.string().regex(/a/i)],
    ['optional list key', listMap(z.object({ name: z.string().optional() }), 'name')],
  ])('refuses what has %s, by path (%#)', (problem, schema) => {
    expect(() => fieldOf(z.array(z.object({ inner: schema })))).toThrow(problem);
    expect(() => fieldOf(z.array(z.object({ inner: schema })))).toThrow('Widget.spec');
  });
});

describe('referencePageOf', () => {
  const page = referencePageOf(widget);

  it('gives each field its type, default, need, description and rules', () => {
    expect(page).toContain(
      '| `spec.server.replicas` | integer (int32) | `1` |  | How many run. | Minimum 0. |',
    );
    expect(page).toContain('| `spec.hooks[].name` | string |  | yes |');
    expect(page).toContain('| `status.since` | string (date-time) |');
    expect(page).toContain('One of `a`, `b`.<br>It cannot be changed after creation');
    expect(page).toContain('- `metadata.name`: use letters only.');
  });

  it('shows a repeated group of fields once', () => {
    expect(page).toContain('The agent. Same fields as `spec.server`.');
    expect(page).not.toContain('spec.agent.');
  });

  it('escapes what Markdown would misread', () => {
    expect(page).toContain('Either a \\| b.');
    expect(page).toContain('&lt;name>-system');
  });
});
