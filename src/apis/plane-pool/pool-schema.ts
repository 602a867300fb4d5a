import * as z from 'zod';
import type { KubeObject } from '../../kube/objects.ts';
import { int32, withRules } from '../../kube/schema-fields.ts';
import { controlPlaneFields, type ControlPlaneSpec } from '../control-plane/control-plane-schema.ts';
import { POOL_NAME_PATTERN, POOL_NAME_RULE } from '../control-plane/names.ts';
import { PLANE_TYPES } from '../control-plane/types.ts';
import { PLANEYARD_GROUP } from '../data-store/names.ts';
import type { ResourceDefinition } from '../schema/crd.ts';
import { managedStatusFields } from '../schema/status.ts';
import { POOLED_FIELDS } from './membership.ts';

const template = withRules(
  z.object({
    ...Object.fromEntries(
      Object.entries(controlPlaneFields).filter(([field]) => POOLED_FIELDS.some((it) => it === field)),
    ),
    type: z.enum(PLANE_TYPES.map(({ name }) => name)),
  }),
  {
    rule: '!has(self.exposure) || !(has(self.exposure.hostname) || has(self.exposure.nodePort))',
    fieldPath: '.exposure',
    message: 'planes cannot share a hostname or a nodePort; set that on each plane once it is claimed',
  },
);

const spec = z.object({
  size: int32().min(0).max(1000).describe('How many unclaimed planes to keep ready.'),
  template: template.describe(
    "These fields of a ControlPlane's spec. A change replaces the unclaimed planes.",
  ),
});

const status = z.object({
  ...managedStatusFields,
  available: int32().optional().describe('How many planes can be claimed now.'),
});

export interface PlanePool extends KubeObject {
  spec: { size: number; template: ControlPlaneSpec };
  status?: z.output<typeof status>;
}

export const poolDefinition: ResourceDefinition = {
  group: PLANEYARD_GROUP,
  version: 'v1alpha1',
  kind: 'PlanePool',
  plural: 'planepools',
  shortNames: ['pool', 'pools'],
  scope: 'Cluster',
  description:
    'Planes that are started ahead of need. A ControlPlane takes one by naming the pool in `spec.pool`.',
  spec,
  specRequired: true,
  status,
  rules: [
    {
      rule: `self.metadata.name.matches('${POOL_NAME_PATTERN}')`,
      message: POOL_NAME_RULE,
      fieldPath: '.metadata.name',
    },
  ],
  columns: [
    { name: 'TYPE', type: 'string', jsonPath: '.spec.template.type' },
    { name: 'SIZE', type: 'integer', jsonPath: '.spec.size' },
    { name: 'AVAILABLE', type: 'integer', jsonPath: '.status.available' },
    { name: 'READY', type: 'string', jsonPath: ".status.conditions[?(@.type=='Ready')].status" },
    { name: 'AGE', type: 'date', jsonPath: '.metadata.creationTimestamp' },
  ],
};
