import { setTimeout as delay } from 'node:timers/promises';
import { type CatalogGroup, groupOf, selectGroups } from '../apis/catalog.ts';
import { shellWord } from '../base/shell.ts';
import type { Kind } from '../kube/objects.ts';
import { crdRef } from '../operator/crds.ts';
import {
  choicesIn,
  helmReleaseOf,
  installedDeployment,
  installedNamespace,
} from '../operator/install/installed.ts';
import { recordedInstall } from '../operator/install/record.ts';
import { type Lease, liveHolder } from '../operator/leader.ts';
import { leaseRef, namespaceRef, OPERATOR_NAME } from '../operator/names.ts';
import { rivalAmong } from '../operator/upstream.ts';
import { DEPLOYMENT, type Deployment } from '../runtime/pods/kinds.ts';
import type { Call } from './call.ts';
import type { Host } from './host.ts';
import type { Subject } from './subject.ts';

const LOOK_MS = 5000;
/** An operator that is only being restarted is back by then. */
const PATIENCE_MS = 20_000;

export interface Unattended {
  /** A sentence, and the command that leads on. */
  message: string;
  /** It may end by itself. */
  passing?: boolean;
}

/** Why no operator would finish the deletion of an object of this kind. Undefined if one would. */
export async function whyUnattended(
  { signal }: Call,
  host: Host,
  kind: Kind,
): Promise<Unattended | undefined> {
  const group = groupOf(kind);
  if (host.local || !group) return undefined;
  const why = await whyNotByUs(host, group, signal);
  const rival = why && rivalAmong(await host.client.list(DEPLOYMENT, { signal }), await group.load());
  return rival ? undefined : why;
}

async function whyNotByUs(
  host: Host,
  group: CatalogGroup,
  signal: AbortSignal,
): Promise<Unattended | undefined> {
  const { client } = host;
  const namespace = await installedNamespace(client, signal);
  const stored = namespace === undefined ? undefined : await installedDeployment(client, namespace, signal);
  const deployment = stored?.metadata.deletionTimestamp ? undefined : stored;
  if (deployment?.spec.replicas) return whyNotServing(host, deployment, group);
  const leases = await client.list<Lease>(leaseRef(''), {
    fieldSelector: `metadata.name=${OPERATOR_NAME}`,
    signal,
  });
  if (leases.some((lease) => liveHolder(lease, Date.now()))) return undefined;
  if (deployment) {
    const command = `kubectl scale deployment ${OPERATOR_NAME} -n ${namespace} --replicas=1 --context ${shellWord(host.context)}`;
    return { message: `The operator is scaled to zero. Start it: ${command}` };
  }
  return { message: await howToBringBack(host, group, signal) };
}

function whyNotServing(host: Host, deployment: Deployment, group: CatalogGroup): Unattended | undefined {
  const context = shellWord(host.context);
  const { controllers = 'default' } = choicesIn(deployment).settings ?? {};
  if (!selectGroups(controllers).includes(group)) {
    const [release, wider] = [helmReleaseOf(deployment), `${controllers},${group.alias}`];
    const command = release
      ? `helm upgrade ${release} CHART --reuse-values --set 'controllers={${wider}}' --kube-context ${context}`
      : `planeyard init --host ${context} --controllers ${wider}`;
    return { message: `The operator does not serve ${group.name}. Add that group: ${command}` };
  }
  if (deployment.status?.availableReplicas) return undefined;
  const command = `kubectl describe pods -l app.kubernetes.io/name=planeyard -n ${deployment.metadata.namespace} --context ${context}`;
  return { message: `No pod of the operator is ready. See why: ${command}`, passing: true };
}

async function howToBringBack(
  { client, context }: Host,
  group: CatalogGroup,
  signal: AbortSignal,
): Promise<string> {
  const { definitions } = await group.load();
  // A CRD that was deleted and put back has no record until the next start.
  const crds = await Promise.all(definitions.map((it) => client.get(crdRef(it), { signal })));
  const recorded = crds.map(recordedInstall).find(Boolean);
  if (!recorded) {
    const command = `planeyard operator --host ${shellWord(context)}${group.optIn ? ' --controllers all' : ''}`;
    return `No operator runs there. Install it again, or run one here, with the settings that it had: ${command}`;
  }
  const namespace = await client.get(namespaceRef(recorded.namespace), { signal });
  const isGoing = namespace?.metadata.deletionTimestamp !== undefined;
  const flags = recorded.flags
    .filter(([flag]) => flag !== '--backup-claim' || (namespace && !isGoing))
    .flat();
  // The resource may be what keeps that namespace from going.
  const home = isGoing ? `${recorded.namespace}-2` : recorded.namespace;
  const command = ['planeyard', 'init', '--host', context, '--namespace', home, ...flags]
    .map(shellWord)
    .join(' ');
  return `The operator is not installed. Bring it back as it was: ${command}`;
}

/** Runs beside the wait for a deletion. It returns at the signal, and throws if no operator is there to finish it. */
export async function failIfUnattended(
  call: Call,
  host: Host,
  subject: Subject,
  signal: AbortSignal,
): Promise<void> {
  for (let since = Date.now(); !signal.aborted;) {
    // Whoever may delete a resource need not be allowed to look at the install.
    const why = await whyUnattended(call, host, subject.kind).catch(() => undefined);
    if (signal.aborted) return;
    if (why) call.step(subject.label, 'operator', why.message);
    if (!why || why.passing) since = Date.now();
    else if (Date.now() - since > PATIENCE_MS)
      throw new Error(
        `${subject.label} is marked for deletion, and goes once an operator serves it. ${why.message}`,
      );
    await delay(LOOK_MS, undefined, { signal }).catch(() => {});
  }
}
