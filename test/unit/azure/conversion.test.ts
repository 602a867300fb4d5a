import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import type { Manifest } from '../../../src/kube/objects.ts';
import { azure } from '../../../src/apis/azure/group.ts';
import { STASH_ANNOTATION } from '../../../src/apis/azure/names.ts';
import { convert, crdOf } from '../../../src/apis/schema/crd.ts';
import { type StructuralSchema, structuralSchemaOf } from '../../../src/apis/schema/structural.ts';

const OLD = 'azure.microsoft.com/v1alpha1';
const converting = azure.definitions.filter(({ older }) => older);

/** Any value of the schema's shape, so that a new field is covered without being named here. */
function valuesOf({ type, properties, items }: StructuralSchema): fc.Arbitrary<unknown> {
  if (items) return fc.array(valuesOf(items), { maxLength: 3 });
  if (!properties) return type === 'integer' ? fc.integer() : fc.string({ unit: 'grapheme', maxLength: 5 });
  const fields = Object.entries(properties).map(([name, field]) => [name, valuesOf(field)] as const);
  return fc.record(Object.fromEntries(fields), { requiredKeys: [], noNullPrototype: true });
}

function objectsOf(apiVersion: string, spec: StructuralSchema, stashes: string[]) {
  const annotations = fc
    .record({ note: fc.string(), [STASH_ANNOTATION]: fc.constantFrom(...stashes) }, { requiredKeys: [] })
    .filter((it) => Object.keys(it).length > 0);
  return fc.record({
    apiVersion: fc.constant(apiVersion),
    kind: fc.constant('Kind'),
    metadata: fc.record({ name: fc.string(), annotations }, { requiredKeys: ['name'] }),
    spec: valuesOf(spec),
    status: fc.record({ message: fc.string() }),
  }) as fc.Arbitrary<Manifest>;
}

describe.each(converting)('$kind', (definition) => {
  const stored = `${definition.group}/${definition.version}`;
  const [newSpec, oldSpec] = [definition, ...definition.older!].map(({ spec }) =>
    structuralSchemaOf(spec, 'spec'),
  );
  const strangers = ['', 'not JSON', '{"formatVersion":2,"spec":{}}'];

  it('loses nothing on the way to v1alpha1 and back, where the API server prunes', () => {
    const stashes = [...strangers, '{"formatVersion":1,"spec":{"maxSize":"1"}}'];
    const property = fc.property(objectsOf(stored, newSpec!, stashes), (object) => {
      const old = convert(definition, object, OLD);
      expect(Object.keys(oldSpec!.properties!)).toEqual(
        expect.arrayContaining(Object.keys(old.spec as object)),
      );
      expect(convert(definition, JSON.parse(JSON.stringify(old)), stored)).toEqual(object);
    });
    fc.assert(property, { seed: 7 });
  });

  it('loses nothing on the way from v1alpha1 and back', () => {
    const property = fc.property(objectsOf(OLD, oldSpec!, strangers), (old) => {
      const object = convert(definition, old, stored);
      expect(Object.keys(newSpec!.properties!)).toEqual(
        expect.arrayContaining(Object.keys(object.spec as object)),
      );
      expect(convert(definition, object, OLD)).toEqual(old);
    });
    fc.assert(property, { seed: 7 });
  });

  it('refuses a version that it does not have', () => {
    const object = { apiVersion: stored, kind: definition.kind, metadata: { name: 'n' } };
    expect(() => convert(definition, object, 'azure.microsoft.com/v2')).toThrow('has no version');
  });

  it('serves v1alpha1 only where it can be converted', () => {
    const served = (converter?: object) =>
      (crdOf(definition, converter).spec as any).versions.map((it) => it.served);
    expect(served({ url: 'https://127.0.0.1:1/convert' })).toEqual([true, true]);
    expect(served()).toEqual([true, false]);
  });
});

it("spells v1alpha1's fields as Azure Service Operator does", () => {
  const lowered = converting.map(({ kind, spec, older }) => {
    const fields = (schema) => Object.keys(structuralSchemaOf(schema, 'spec').properties!);
    return [
      kind,
      fields(older![0]!.spec)
        .filter((name) => !fields(spec).includes(name))
        .join(' '),
    ];
  });
  expect(Object.fromEntries(lowered)).toEqual({
    AzureSqlServer: 'resourcegroup',
    AzureSqlDatabase: 'resourcegroup',
    AzureSqlFirewallRule: 'resourcegroup startipaddress endipaddress',
    AzureSqlFailoverGroup:
      'resourcegroup failoverpolicy failovergraceperiod secondaryserver secondaryserverresourcegroup databaselist',
    BlobContainer: 'resourcegroup accountname accesslevel',
  });
});
