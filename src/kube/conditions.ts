import type { KubeObject } from './objects.ts';

export interface ObjectCondition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
}

/** A condition of any object that has them. */
export function conditionOf(object: KubeObject | undefined, type: string): ObjectCondition | undefined {
  const { status } = (object ?? {}) as { status?: { conditions?: ObjectCondition[] | null } };
  return status?.conditions?.find((condition) => condition.type === type);
}

export function holds(object: KubeObject | undefined, type: string): boolean {
  return conditionOf(object, type)?.status === 'True';
}
