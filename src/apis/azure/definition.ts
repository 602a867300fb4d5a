import type * as z from 'zod';
import type { CelRule } from '../../kube/schema-fields.ts';
import type { ResourceDefinition } from '../schema/crd.ts';
import { v1alpha1Of } from './conversion.ts';
import type { AzureKind, AzureObject } from './kind.ts';
import { AZURE_GROUP, AZURE_KINDS, pluralOf } from './names.ts';
import { azureStatus } from './status-schema.ts';

function nameRuleOf({ nameRule: { pattern, length, allows }, nameField }: AzureKind): CelRule {
  const [[min, max], name] = [length, 'self.metadata.name'];
  const fits = `size(${name}) >= ${min} && size(${name}) <= ${max} && ${name}.matches(r'${pattern.source}')`;
  // Only at creation, so that an object from before this rule can still lose its finalizer.
  const exempt = ['oldSelf.hasValue()', ...(nameField ? [`has(self.spec.${nameField})`] : [])];
  return {
    rule: `${exempt.join(' || ')} || (${fits})`,
    optionalOldSelf: true,
    fieldPath: '.metadata.name',
    message: `Azure takes ${min} to ${max} ${allows}; choose another name${nameField ? `, or set spec.${nameField}` : ''}`,
  };
}

export function definitionOf(azureKind: AzureKind): ResourceDefinition {
  const { kind, description, spec, otherFields, v1alpha1 } = azureKind;
  const [version, shortName] = AZURE_KINDS[kind];
  return {
    group: AZURE_GROUP,
    version,
    kind,
    plural: pluralOf(kind),
    shortNames: [shortName],
    categories: ['azure'],
    scope: 'Namespaced',
    description,
    spec,
    specRequired: true,
    status: azureStatus,
    otherFields,
    older: v1alpha1 && [v1alpha1Of(spec as unknown as z.ZodObject, v1alpha1)],
    rules: [nameRuleOf(azureKind)],
    columns: [
      { name: 'Provisioned', type: 'string', jsonPath: '.status.provisioned' },
      { name: 'Message', type: 'string', jsonPath: '.status.message' },
    ],
  };
}

/** The schema is checked again, since the API server does not check what a conversion returns. */
export function problemsOf(kind: AzureKind, { spec }: AzureObject): string[] {
  const { data, error } = kind.spec.safeParse(spec);
  if (!error) return kind.problems?.(data) ?? [];
  return error.issues.map(({ path, message }) => `${['spec', ...path].join('.')}: ${message}`);
}
