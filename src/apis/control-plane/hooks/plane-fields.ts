import * as z from 'zod';
import { asJson, FactFamily } from '../../../engine/facts.ts';
import { strings } from '../../schema/components.ts';

const HOOK_NAME = '^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$';

const hookName = (): z.ZodString => z.string().max(253).regex(new RegExp(HOOK_NAME));

export const dependsOn = (): z.ZodOptional<z.ZodArray<z.ZodString>> =>
  z
    .array(hookName())
    .optional()
    .describe("Other hooks of the plane, whose objects must be ready before this one's are applied.");

/** What a ControlPlane says of its hooks. */
export const hookFields = {
  postCreateHook: z.string().optional().describe('A hook that goes before those of `postCreateHooks`.'),
  postCreateHookVars: strings().optional().describe('The variables of `postCreateHook`.'),
  postCreateHooks: z
    .array(
      z.object({
        hookName: z.string(),
        vars: strings().optional().describe("They outrank `globalVars` and the hook's defaults."),
        dependsOn: dependsOn(),
      }),
    )
    .optional()
    .describe('The hooks to apply once the plane answers. An empty or repeated name is skipped.'),
  globalVars: strings().optional().describe("Variables for every hook. They outrank the hook's defaults."),
  waitForPostCreateHooks: z
    .boolean()
    .default(false)
    .describe("Whether Ready waits for the hooks' objects to be ready, and not only to be applied."),
  hookRetries: strings()
    .optional()
    .describe('By hook. Any new value applies that hook again, and runs its Jobs anew.'),
};

const appliedObject = z.object({
  target: z.string(),
  apiVersion: z.string(),
  kind: z.string(),
  namespace: z.string().optional(),
  name: z.string(),
  digest: z.string().describe('Of what was applied.'),
  borrowed: z.boolean().optional().describe('It existed before the hook, so it is never removed.'),
  dropped: z.boolean().optional().describe('The hook no longer has it. It stays until the plane goes.'),
  heldTtl: z.int().optional().describe("A Job's TTL, which it gets once its ending is recorded here."),
  expires: z.boolean().optional().describe('A Job that its TTL removes when it has finished.'),
  succeeded: z.boolean().optional().describe('A Job or pod that has run to its end.'),
  failure: z.string().optional(),
  warning: z
    .string()
    .optional()
    .describe('A fault in it that the API server passed over, such as an unknown field.'),
});

const hookStatus = z.object({
  name: z.string(),
  state: z.enum(['Pending', 'Applied', 'Ready', 'Failed']),
  message: z.string().optional().describe('What it waits for, or why it failed.'),
  retry: z.string().optional().describe('The value in `spec.hookRetries` that it was applied for.'),
  done: z.boolean().optional().describe('Without `reapply` or a retry, it is not applied again.'),
  reapply: z.boolean().optional(),
  warning: z.string().optional().describe('Where it wrote out a variable that was not set.'),
  objects: z.array(appliedObject).optional(),
});

/** By hook, what it has applied. Without it, a plane that lost its status would prune that, or run it again. */
export const HOOK_RECORDS = new FactFamily(
  'hook.*.record',
  asJson(hookStatus.omit({ state: true, message: true })),
);

export const hookStatusFields = {
  postCreateHooks: z.record(z.string(), z.boolean()).optional().describe('The hooks that are done.'),
  postCreateHookCompleted: z.boolean().optional().describe('Whether every hook is done.'),
  hooks: z.array(hookStatus).optional().describe('Each hook with its state.'),
};

export type AppliedObject = z.output<typeof appliedObject>;
export type HookStatus = z.output<typeof hookStatus>;
