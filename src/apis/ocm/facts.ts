import * as z from 'zod';
import { asCount, asFlag, asJson, asText, Fact } from '../../engine/facts.ts';

/** The name that upstream's agent made up for a Klusterlet that gives none. */
export const INHERITED_NAME = new Fact('ocm.clusterName', asText);

/** Where a Klusterlet's agents began. Their certificate is there. */
export const HOME = new Fact('ocm.namespace', asText);

/** The generation for which a resource keeps the pods that an earlier release made. 0 if it has none of those. */
export const RELEASED_GENERATION = new Fact('ocm.releasedGeneration', asCount);

/** Pods of upstream's operator may still run. */
export const TAKING_OVER = new Fact('ocm.takingOver', asFlag);

const operatorFlags = z.object({
  replicas: z.int().optional(),
  syncLabels: z.boolean().optional(),
  nodeSelector: z.string().optional(),
});

export type OperatorFlags = z.output<typeof operatorFlags>;

/** What upstream's operator was last seen to be told, so that deleting its Deployment restarts nothing. */
export const OPERATOR_FLAGS = new Fact('ocm.operatorFlags', asJson(operatorFlags));
