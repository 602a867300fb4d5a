import { inspect } from 'node:util';
import * as z from 'zod';
import { parseDuration } from '../base/duration.ts';

// JavaScript has no compiler to refuse a wrong option. The host checks what is inside a spec.

/** Each description ends the sentence "it must be". */
const text = z.string().describe('a string');
const texts = z.array(z.string()).describe('a list of strings');
const flag = z.boolean().describe('true or false');
const count = z.int().min(0).describe('a whole number');
const map = z.record(z.string(), z.unknown()).describe('an object');

function isDuration(value: string): boolean {
  try {
    return parseDuration(value) >= 0;
  } catch {
    return false;
  }
}
const duration = z.string().refine(isDuration);
const scalar = z.union([z.string(), z.number(), z.boolean()]);

type Shape = Record<string, z.ZodType>;

const COMMON: Shape = {
  type: text,
  version: text.describe("a string, such as '1.34'"),
  workloads: flag,
  nodes: z
    .union([count, z.looseObject({ count })])
    .describe('a number of nodes, or an object with that as its count'),
  apiServerArgs: z
    .record(z.string(), z.union([scalar, z.array(scalar)]))
    .describe("an object of flags, such as { 'event-ttl': '5m' }"),
  featureGates: z.record(z.string(), z.boolean()).describe('an object of gates, each true or false'),
  spec: map,
  host: text,
  prefix: text,
  timeout: z.union([duration, z.number().min(0)]).describe("a duration such as '90s', or milliseconds"),
};

export const MANIFESTS = z
  .array(z.union([z.string(), z.looseObject({})]))
  .describe('a list of paths and objects');

export const PLANE_OPTIONS: Shape = {
  ...COMMON,
  pool: text.describe("a pool's name"),
  members: count,
  manifests: MANIFESTS,
  webhooks: z.union([flag, map]).describe('true, or an object such as { handler }'),
  ttl: duration.describe("a duration such as '30m'"),
};

export const POOL_OPTIONS: Shape = { ...COMMON, size: count };

export const WEBHOOK_OPTIONS: Shape = {
  handler: z.instanceof(Function).describe('a function of a request and a response'),
  host: text,
  port: z.int().min(1).max(65_535).describe('a port number'),
  convert: texts,
};

export const USER_OPTIONS: Shape = {
  name: text,
  groups: texts,
  serviceAccount: z
    .string()
    .regex(/^[a-z0-9-]+\/[a-z0-9.-]+$/)
    .describe('NAMESPACE/NAME'),
  rules: z.array(map).describe('a list of RBAC rules'),
  clusterRoles: texts,
  namespace: text,
};

export const LOG_OPTIONS: Shape = { tail: count };

const shown = (value: unknown): string =>
  inspect(value, { depth: 1, maxStringLength: 80, breakLength: Infinity });

/** `taker` is what the user called, such as `createPlane`. */
export function checkOptions(taker: string, shape: Shape, options: unknown): void {
  if (!map.safeParse(options).success)
    throw new TypeError(`${taker} takes an object of options, and not ${shown(options)}.`);
  for (const [name, value] of Object.entries(options as object)) {
    const schema = Object.hasOwn(shape, name) ? shape[name] : undefined;
    if (!schema) {
      const hint = 'spec' in shape ? ' A field of a ControlPlane goes in spec.' : '';
      throw new TypeError(
        `${taker} has no option "${name}". It takes ${Object.keys(shape).join(', ')}.${hint}`,
      );
    }
    if (value !== undefined && !schema.safeParse(value).success)
      throw new TypeError(
        `The option "${name}" of ${taker} must be ${schema.description}, and not ${shown(value)}.`,
      );
  }
}
