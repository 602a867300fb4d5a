import * as z from 'zod';
import type { KubeObject, Manifest } from '../../../kube/objects.ts';
import { MOST_PROBLEMS, templateProblems } from '../../../template/objects.ts';
import type { ResourceDefinition } from '../../schema/crd.ts';
import { managedStatusFields } from '../../schema/status.ts';
import { KUBEFLEX_GROUP } from '../names.ts';
import { dependsOn } from './plane-fields.ts';

// Not an embedded resource, whose labels and names the API server would check before they are rendered.
const template = z
  .looseObject({ apiVersion: z.string().optional(), kind: z.string().optional() })
  .meta({ 'x-kubernetes-preserve-unknown-fields': true });

const spec = z.object({
  templates: z.array(template).optional().describe('Objects whose keys and strings are Go templates.'),
  defaultVars: z
    .array(z.object({ name: z.string(), value: z.string() }))
    .optional()
    .describe('For variables that the plane does not set.'),
  target: z
    .enum(['Host', 'Plane'])
    .optional()
    .describe(
      "`Host`, the default, applies the objects in the plane's namespace of the host. `Plane` applies them inside the plane.",
    ),
  dependsOn: dependsOn(),
  reapply: z
    .boolean()
    .optional()
    .describe(
      'Applies the hook again when it or its variables change, puts back what was deleted, and removes what it dropped. Off when unset.',
    ),
});

const status = z
  .object({
    conditions: managedStatusFields.conditions.describe('Never written.'),
    observedGeneration: managedStatusFields.observedGeneration.describe('Never written.'),
    secretRef: z
      .object({
        namespace: z.string(),
        name: z.string(),
        key: z.string().optional(),
        inClusterKey: z.string(),
      })
      .optional(),
  })
  .describe("Never written. A hook's state is in the status of each plane that names it.");

export interface PostCreateHook extends KubeObject {
  spec?: Omit<z.input<typeof spec>, 'templates'> & { templates?: Manifest[] };
}

export const hookDefinition: ResourceDefinition = {
  group: KUBEFLEX_GROUP,
  version: 'v1alpha1',
  kind: 'PostCreateHook',
  plural: 'postcreatehooks',
  shortNames: ['pch', 'pchs'],
  scope: 'Cluster',
  description: 'Objects to apply for each plane that names this hook, once that plane answers.',
  spec,
  specRequired: false,
  status,
  columns: [
    { name: 'TARGET', type: 'string', jsonPath: '.spec.target' },
    { name: 'AGE', type: 'date', jsonPath: '.metadata.creationTimestamp' },
  ],
};

export async function hookProblems(
  { metadata, spec = {} }: PostCreateHook,
  signal?: AbortSignal,
): Promise<string[]> {
  const { templates = [] } = spec;
  const lacking = templates.flatMap((object: Partial<Manifest>, index) => {
    const required = {
      apiVersion: object.apiVersion,
      kind: object.kind,
      'metadata.name': object.metadata?.name,
    };
    return Object.entries(required)
      .filter(([, value]) => typeof value !== 'string' || value === '')
      .map(([path]) => ({
        index,
        path,
        message: 'is required, as text. Put quotes around a value that starts with {{',
      }));
  });
  const problems = [...lacking, ...(await templateProblems(templates, signal))]
    .sort((a, b) => a.index - b.index)
    .slice(0, MOST_PROBLEMS)
    .map(({ index, path, message }) => `spec.templates[${index}].${path}: ${message}`);
  if (spec.dependsOn?.includes(metadata.name))
    problems.push('spec.dependsOn: a hook cannot depend on itself');
  return problems;
}
