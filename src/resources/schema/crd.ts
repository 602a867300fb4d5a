import type { z } from 'zod';
import type { Manifest } from '../../kube/objects.ts';
import type { CelRule } from './fields.ts';
import { type StructuralSchema, structuralSchemaOf } from './structural.ts';

/** A column of `kubectl get`. One with a priority above 0 shows with `-o wide` only. */
export interface Column {
  name: string;
  type: 'string' | 'integer' | 'number' | 'boolean' | 'date';
  jsonPath: string;
  priority?: number;
}

/** One kind: the source of its type, its CRD, its validation and its reference page. */
export interface ResourceDefinition {
  group: string;
  version: string;
  kind: string;
  plural: string;
  shortNames?: string[];
  categories?: string[];
  scope: 'Cluster' | 'Namespaced';
  description: string;
  /** Where it is not required, `.prefault({})` lets its fields' defaults reach an object that omits it. */
  spec: z.ZodType;
  specRequired: boolean;
  status: z.ZodType;
  /** Rules on the whole object, which can see `metadata.name`. */
  rules?: CelRule[];
  columns: Column[];
}

export function objectSchemaOf(definition: ResourceDefinition): StructuralSchema {
  const { kind, description, spec, specRequired, status, rules } = definition;
  // Declared so that a rule's `fieldPath` can name it, and bounded so that a rule's estimated cost is small.
  const name = { type: 'string', maxLength: 253 };
  return {
    type: 'object',
    description,
    properties: {
      apiVersion: { type: 'string' },
      kind: { type: 'string' },
      metadata: { type: 'object', properties: { name, generateName: name } },
      spec: structuralSchemaOf(spec, `${kind}.spec`),
      status: structuralSchemaOf(status, `${kind}.status`),
    },
    ...(specRequired && { required: ['spec'] }),
    ...(rules && { 'x-kubernetes-validations': rules }),
  };
}

export function crdOf(definition: ResourceDefinition): Manifest {
  const { group, version, kind, plural, shortNames, categories, scope, columns } = definition;
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope,
      names: {
        kind,
        listKind: `${kind}List`,
        plural,
        singular: kind.toLowerCase(),
        ...(shortNames && { shortNames }),
        ...(categories && { categories }),
      },
      versions: [
        {
          name: version,
          served: true,
          storage: true,
          subresources: { status: {} },
          ...(columns.length > 0 && { additionalPrinterColumns: columns }),
          schema: { openAPIV3Schema: objectSchemaOf(definition) },
        },
      ],
    },
  };
}
