import * as z from 'zod';
import { asJson, Fact } from '../../../engine/facts.ts';
import type { PartScope } from '../../../engine/graph.ts';

// A plane that KubeFlex made is served as it is, until a migration moves it to etcd:
//
//   AsItIs ► Preparing ► Copying ► Starting ► Done
//     ▲                     └─────────┴─────────┴──► GoingBack ► AsItIs
//
// KubeFlex's API server serves up to `Copying`, and ours takes no client before `Done`. So until then, going back to
// the database loses nothing.

/** Of the parts that must not make a plane unready while KubeFlex's API server serves it. */
export const MIGRATION_CONDITION = 'MigrationReady';

/** What the migrated plane keeps of the old one, besides its keys and objects. */
const traits = z.object({
  version: z.string(),
  /** In its serving certificate. */
  names: z.array(z.string()),
  exposure: z.object({
    type: z.enum(['Ingress', 'Route', 'NodePort', 'LoadBalancer', 'ClusterIP']),
    serviceType: z.string(),
    hostname: z.string().optional(),
    port: z.int().optional(),
    ingressClassName: z.string().optional(),
  }),
});

const record = z.object({
  phase: z.enum(['AsItIs', 'Preparing', 'Copying', 'Starting', 'Done', 'GoingBack']),
  traits: traits.optional(),
  /** It is not tried again for this generation of the spec. */
  failure: z.object({ generation: z.int(), message: z.string() }).optional(),
  stoppedAt: z.iso.datetime().optional(),
  objects: z.int().optional(),
  downtimeSeconds: z.number().optional(),
});

export type Traits = z.output<typeof traits>;
export type KubeflexRecord = z.output<typeof record>;
export type Phase = KubeflexRecord['phase'];

export const KUBEFLEX_RECORD = new Fact('kubeflex.record', asJson(record));

export function enterPhase(
  scope: PartScope,
  phase: Phase,
  more: Partial<KubeflexRecord> = {},
): Promise<void> {
  return KUBEFLEX_RECORD.set(scope, { ...KUBEFLEX_RECORD.get(scope), ...more, phase });
}
