import type * as z from 'zod';
import type { Manifest } from '../../kube/objects.ts';
import type { CelRule } from '../../kube/schema-fields.ts';
import { type StructuralSchema, structuralSchemaOf } from './structural.ts';

/** A column of `kubectl get`. One with a priority above 0 shows with `-o wide` only. */
export interface Column {
  name: string;
  type: 'string' | 'integer' | 'number' | 'boolean' | 'date';
  jsonPath: string;
  priority?: number;
}

/** A version that is served and never stored. It shares the stored one's status. */
export interface OlderVersion {
  version: string;
  spec: z.ZodType;
  /** Neither sets `apiVersion`. */
  fromStored(object: Manifest): Manifest;
  toStored(object: Manifest): Manifest;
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
  /** Optional fields beside `spec` and `status`. */
  otherFields?: Record<string, z.ZodType>;
  older?: OlderVersion[];
  /** Rules on the whole object, which can see `metadata.name`. */
  rules?: CelRule[];
  columns: Column[];
}

export function objectSchemaOf(definition: ResourceDefinition): StructuralSchema {
  const { kind, description, spec, specRequired, status, otherFields = {}, rules } = definition;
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
      ...Object.fromEntries(
        Object.entries(otherFields).map(([field, it]) => [field, structuralSchemaOf(it, `${kind}.${field}`)]),
      ),
    },
    ...(specRequired && { required: ['spec'] }),
    ...(rules && { 'x-kubernetes-validations': rules }),
  };
}

export function convert(definition: ResourceDefinition, object: Manifest, apiVersion: string): Manifest {
  const { group, version, kind, older = [] } = definition;
  const olderNamed = (name: string): OlderVersion | undefined => {
    const found = older.find((it) => name === `${group}/${it.version}`);
    if (!found && name !== `${group}/${version}`) throw new Error(`${kind} has no version ${name}.`);
    return found;
  };
  const stored = olderNamed(object.apiVersion)?.toStored(object) ?? object;
  return { ...(olderNamed(apiVersion)?.fromStored(stored) ?? stored), apiVersion };
}

/** `converter` is the `clientConfig` of the conversion webhook. Without one, older versions are not served. */
export function crdOf(definition: ResourceDefinition, converter?: object): Manifest {
  const { group, kind, plural, shortNames, categories, scope, columns, older = [] } = definition;
  const webhook = { clientConfig: converter, conversionReviewVersions: ['v1'] };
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
      versions: [definition, ...older].map(({ version, spec }, index) => ({
        name: version,
        served: index === 0 || converter !== undefined,
        storage: index === 0,
        subresources: { status: {} },
        ...(columns.length > 0 && { additionalPrinterColumns: columns }),
        schema: { openAPIV3Schema: objectSchemaOf({ ...definition, spec }) },
      })),
      ...(converter && older.length > 0 && { conversion: { strategy: 'Webhook', webhook } }),
    },
  };
}
