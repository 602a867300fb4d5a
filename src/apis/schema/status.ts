import * as z from 'zod';
import { PART_PHASES } from '../../engine/part-state.ts';
import { int32, int64, timestamp } from '../../kube/schema-fields.ts';
import { inventoryEntrySchema } from '../../plane/state.ts';
import { backupStatusFields } from './backups.ts';
import { expiryStatusFields } from './day-two.ts';

const condition = z.object({
  type: z.string(),
  status: z.string(),
  reason: z.string(),
  message: z.string(),
  observedGeneration: int64().optional(),
  lastTransitionTime: timestamp().describe('When the status last changed.'),
  lastUpdateTime: timestamp().optional().describe('When anything in the condition last changed.'),
});

const part = z.object({
  name: z.string(),
  state: z.enum(PART_PHASES),
  reason: z.string().optional(),
  message: z.string().optional().describe('What the part waits for, or why it failed.'),
  needs: z.array(z.string()).optional().describe('The parts that it depends on.'),
  condition: z.string().optional().describe('The condition that it counts towards, if that is not `Ready`.'),
});

/** The fields of `ManagedStatus`, for every kind to spread into its own status. */
export const managedStatusFields = {
  id: z
    .string()
    .optional()
    .describe('Random and never changed. Data folders, ports and key prefixes are derived from it.'),
  observedGeneration: int64().optional().describe('The generation of the spec that this status describes.'),
  conditions: z
    .array(condition)
    .optional()
    .describe('`Ready`, `Synced`, `Stalled` when a person must act, and warnings.'),
  parts: z.array(part).optional().describe('The graph of parts, each with its state.'),
  record: z
    .object({
      formatVersion: int32(),
      inventory: z
        .array(inventoryEntrySchema)
        .optional()
        .describe('What was made. It drives pruning and deletion.'),
      facts: z
        .record(z.string(), z.string())
        .optional()
        .describe('What was decided once and must not change.'),
    })
    .optional()
    .describe("A mirror of the operator's state, which is in a Secret. Editing it has no effect."),
};

export const usageField = z
  .object({
    percent: int32().describe("The fullest member's part of the quota, rounded down to a multiple of 5."),
    quota: z.string(),
  })
  .optional();

export const planeStatusFields = {
  ...managedStatusFields,
  ...expiryStatusFields,
  ...backupStatusFields,
  firstStart: z
    .object({
      began: timestamp(),
      readyAfter: z
        .record(z.string(), int64())
        .optional()
        .describe('By part, the milliseconds until it was ready.'),
      done: z.boolean().optional(),
    })
    .optional()
    .describe('How long its first start took.'),
  usage: usageField.describe("Of the plane's own etcd, when it last answered."),
  apiServerService: z
    .object({ name: z.string(), namespace: z.string().optional() })
    .optional()
    .describe("The API server's Service. Its namespace is given if it is not that of `secretRef`."),
  url: z.string().optional().describe('The address of the API, as in its kubeconfig.'),
};
