import * as z from 'zod';
import { parseDuration } from '../../base/duration.ts';
import { int32, timestamp, withRules } from '../../kube/schema-fields.ts';
import { ROTATION_STAGES } from '../../pki/rotation.ts';
import type { PlaneSpec } from '../../plane/spec.ts';

export function duration(least: string, most: string): z.ZodString {
  return withRules(z.string().max(16), {
    rule: `self.matches('^([0-9]{1,6}[hms])+$') && duration(self) >= duration('${least}') && duration(self) <= duration('${most}')`,
    message: `must be a time from ${least} to ${most}, in hours, minutes and seconds, such as 1h30m`,
  });
}

/** Under `spec.certificates` of every kind of plane. */
export const certificateFields = {
  lifetime: duration('1m', '87600h')
    .optional()
    .describe('Of each certificate, which is renewed after two thirds of it. 8760h, a year, when unset.'),
  generation: int32()
    .min(0)
    .optional()
    .describe('Raise it to have every certificate but the CAs reissued now.'),
  caGeneration: int32().min(0).optional().describe('Raise it to have the CAs replaced, in stages.'),
  caOverlap: duration('0s', '8760h')
    .optional()
    .describe(
      'How long a CA rotation waits in each of the two stages that trust both CAs, for clients outside the plane. 0s when unset.',
    ),
};

export type CertificateSettings = z.input<z.ZodObject<typeof certificateFields>>;

export function lifetimeOf({ lifetime }: CertificateSettings = {}): { lifetimeMs?: number } {
  return lifetime === undefined ? {} : { lifetimeMs: parseDuration(lifetime) };
}

export function rotationOf({ caOverlap = '0s' }: CertificateSettings = {}): PlaneSpec['rotation'] {
  return { overlapMs: parseDuration(caOverlap) };
}

export const sleepField = z
  .boolean()
  .optional()
  .describe('While true, no component runs. Data, address and credentials stay.');

export const expiryStatusFields = {
  certificateExpiry: timestamp().optional().describe('When the first of its certificates expires.'),
  certificateRenewal: timestamp().optional().describe('When the first of its certificates is to be renewed.'),
  caExpiry: timestamp().optional().describe('When the first of its CAs expires.'),
  rotation: z
    .object({
      generation: int32().describe('The generation that every certificate has reached.'),
      caGeneration: int32().describe('That of the CAs, or of the rotation under way.'),
      stage: z.enum(ROTATION_STAGES).optional().describe('Set while the CAs are rotated.'),
    })
    .optional(),
};
