import { Waiting } from '../../engine/errors.ts';
import type { PartScope } from '../../engine/graph.ts';
import { isApiError } from '../../kube/api-error.ts';
import type { KubeClient } from '../../kube/client.ts';
import type { KubeObject } from '../../kube/objects.ts';
import type { Component } from '../component.ts';
import { unsupported } from '../contract.ts';
import { PRIORITY_REFUSED } from '../facts.ts';

// Nobody asked for a component's default priority class, so where the host refuses it, the component does without.

const NEVER = 'never';

type Quota = KubeObject & {
  spec?: {
    scopeSelector?: { matchExpressions?: { scopeName: string; operator: string; values?: string[] }[] };
  };
};

interface Refusal {
  reason: string;
  message: string;
}

/** GKE admits the system classes only where a quota names them, and so does any cluster with `limitedResources`. */
export function lacksPriorityQuota({ reason, message }: Refusal): boolean {
  return reason === 'PodsRefused' && /insufficient quota to match these scopes.*PriorityClass/.test(message);
}

export function withoutRefusedPriority(scope: PartScope, asked: Component, namespace: string): Component {
  const { name, pod, restartedAt = NEVER } = asked;
  const { priorityClassName, ...defaults } = pod?.defaults ?? {};
  if (!priorityClassName || pod?.priorityClassName || PRIORITY_REFUSED.of(name).get(scope) !== restartedAt)
    return asked;
  scope.notice(
    unsupported(
      `Its pods run without the priority class ${priorityClassName}, which namespace ${namespace} has no ResourceQuota for. To give it to them, add one with that scope and run planeyard restart.`,
    ),
  );
  return { ...asked, pod: { ...pod, defaults } };
}

/** Throws `Waiting` if it is the default class that keeps the pods from being made. */
export async function giveUpRefusedPriority(
  scope: PartScope,
  { name, pod, restartedAt = NEVER }: Component,
  why: Refusal,
  { client, namespace }: { client: KubeClient; namespace: string },
): Promise<void> {
  const defaultClass = !pod?.priorityClassName && pod?.defaults?.priorityClassName;
  if (!defaultClass || !lacksPriorityQuota(why) || (await hasQuota(client, namespace, defaultClass))) return;
  await PRIORITY_REFUSED.of(name).set(scope, restartedAt);
  throw new Waiting('Starting', 'its pods are made again, with no priority class');
}

/** A refusal may be that of an earlier revision, from before the quota was made. Without the right to look, it stands. */
async function hasQuota(client: KubeClient, namespace: string, name: string): Promise<boolean> {
  const quotas = await client
    .list<Quota>({ apiVersion: 'v1', kind: 'ResourceQuota' }, { namespace })
    .catch((error: unknown) => {
      if (isApiError(error, 403)) return [];
      throw error;
    });
  return quotas
    .flatMap(({ spec }) => spec?.scopeSelector?.matchExpressions ?? [])
    .some(
      ({ scopeName, operator, values = [] }) =>
        scopeName === 'PriorityClass' &&
        (operator === 'Exists' || (operator === 'In' && values.includes(name))),
    );
}
