import { z } from 'zod';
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

const component = z.strictObject({
  replicas: int32().min(0).default(1).describe('How many run.'),
  memory: quantity().optional(),
});

/** A kind that uses every helper. */
export const widget = {
  group: 'test.planeyard.dev',
  version: 'v1',
  kind: 'Widget',
  plural: 'widgets',
  shortNames: ['wd'],
  scope: 'Cluster',
  description: 'A widget in <name>-system.',
  specRequired: false,
  spec: z
    .object({
      type: immutable(z.enum(['a', 'b']).default('a')).describe('Either a | b.'),
      namespace: immutable(z.string().max(63).optional()),
      server: component.prefault({}).describe('The server.'),
      agent: component.optional().describe('The agent.'),
      port: intOrString().optional(),
      affinity: openObject().optional(),
      labels: z.record(z.string(), z.string()).optional(),
      hooks: listMap(z.object({ name: z.string().startsWith('h') }), 'name')
        .max(8)
        .optional(),
      size: withRules(z.number().positive(), { rule: 'self != 13.0', message: 'must not be 13' }).optional(),
    })
    .prefault({}),
  status: z.object({ observedGeneration: int64().optional(), since: timestamp().optional() }),
  rules: [
    {
      rule: "self.metadata.name.matches('^[a-z]+$')",
      message: 'use letters only',
      fieldPath: '.metadata.name',
    },
  ],
  columns: [{ name: 'Type', type: 'string', jsonPath: '.spec.type' }],
};
