import * as z from 'zod';
import { int32, timestamp } from '../../kube/schema-fields.ts';
import { managedStatusFields } from '../schema/status.ts';

const text = (description: string): z.ZodOptional<z.ZodString> => z.string().optional().describe(description);
const flag = (description: string): z.ZodOptional<z.ZodBoolean> =>
  z.boolean().optional().describe(description);

const record = z.object({
  formatVersion: int32(),
  claimed: flag('Azure may hold this resource, so deletion must ask it.'),
  sentAt: timestamp().optional().describe('When a create was sent whose resource has not been seen yet.'),
  sentFor: text('The `specHash` of the last write to Azure.'),
  running: z
    .object({ piece: z.string(), digest: z.string() })
    .optional()
    .describe('What the operation at `pollingUrl` applies.'),
  applied: z
    .record(z.string(), z.string())
    .optional()
    .describe('A digest of what Azure last took, for the resource and each of its sub-resources.'),
  tags: z.array(z.string()).optional().describe('The tags that came from labels.'),
  managed: z
    .array(z.string())
    .optional()
    .describe('The settings that the spec has held, which are reset when it drops them.'),
  secret: z
    .object({ name: z.string(), vault: z.string().optional() })
    .optional()
    .describe('Where the credentials are.'),
});

const { observedGeneration, conditions, parts } = managedStatusFields;

export const azureStatus = z.object({
  provisioning: flag('A create or an update is under way, or waits for its turn.'),
  provisioned: flag('Azure has finished applying this spec.'),
  failedProvisioning: flag('Azure refused this spec for good. Nothing is sent until it changes.'),
  state: text('`Waiting`, `Creating`, `Updating`, `Succeeded`, `Failed` or `Deleting`.'),
  message: text('`successfully provisioned`, or what is awaited or wrong.'),
  resourceId: text("The resource's ID in Azure."),
  pollingUrl: text('The running operation.'),
  pollingUrlKind: text('`CreateOrUpdate` or `Delete`.'),
  specHash: text('A digest of the spec and the labels that this status describes.'),
  containsUpdate: flag('The work under way changes a resource that exists.'),
  requested: timestamp().optional().describe('When work on this spec began.'),
  completed: timestamp().optional().describe('When it ended.'),
  flattenedSecrets: flag('Only kinds that planeyard does not serve set it.'),
  output: text('Only kinds that planeyard does not serve set it.'),
  observedGeneration,
  conditions,
  parts,
  record: record.optional().describe("The operator's memory. Do not edit it."),
});

export type AzureStatus = z.output<typeof azureStatus>;
export type AzureRecord = z.output<typeof record>;
