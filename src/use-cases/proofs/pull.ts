import { setTimeout as delay } from 'node:timers/promises';
import type { IContainerStatus } from 'kubernetes-models/v1';
import type { ApiGroup } from '../../apis/api-group.ts';
import { parseImage, withRegistry } from '../../artifacts/image-reference.ts';
import { messageOf } from '../../base/errors.ts';
import type { KubeClient } from '../../kube/client.ts';
import { conditionOf } from '../../kube/conditions.ts';
import { type KubeObject, type Manifest, refOf } from '../../kube/objects.ts';
import { choicesIn } from '../../operator/install/installed.ts';
import { MADE_BY_US } from '../../operator/names.ts';
import { type Deployment, POD, type Pod } from '../../runtime/pods/kinds.ts';
import type { Call } from '../call.ts';
import { notChecked, type Proof } from './proof.ts';

const POD_NAME = 'planeyard-pull-check';
const POLL_MS = 300;
const CLEANUP_MS = 10_000;
// A new node or a slow registry may take many minutes, and a first plane may as well wait for those itself.
const PATIENCE_MS = 60_000;

const check = 'images';

interface PullOptions {
  patienceMs?: number;
  /** Ends the wait early, as the call's own signal does. */
  stop?: AbortSignal;
}

/** One image of each registry that the groups use. All of them would be gigabytes, and most are never needed. */
function sampleImages(apis: ApiGroup[], mirror: string | undefined): string[] {
  const all = apis.flatMap((api) => api.images());
  const registries = all.map((image) => parseImage(image).registry);
  return all
    .filter((_, index) => registries.indexOf(registries[index] ?? '') === index)
    .map((image) => withRegistry(image, mirror));
}

/**
 * Has a node pull images of the planes, by a pod beside the operator's. It only warns, since a plane may bring its own
 * images and pull secrets. Undefined if the groups run no pods.
 */
export async function provePull(
  call: Call,
  client: KubeClient,
  apis: ApiGroup[],
  operator: Deployment,
  { patienceMs = PATIENCE_MS, stop = call.signal }: PullOptions = {},
): Promise<Proof | undefined> {
  const images = sampleImages(apis, choicesIn(operator).settings?.registry);
  if (images.length === 0) return undefined;
  const pod = podFor(images, operator);
  // It takes no signal, so that it follows a timeout or an interrupt too.
  const remove = (): Promise<unknown> =>
    client.delete(refOf(pod), { gracePeriodSeconds: 0, timeoutMs: CLEANUP_MS });
  try {
    // A killed command may have left one. And a user who could not remove the pod makes none.
    await remove();
    try {
      await client.create(pod);
      const signal = AbortSignal.any([call.signal, stop]);
      const { failures, awaited } = await watchPulls(call, client, pod, images, { signal, patienceMs });
      return judgePulls(images, failures, awaited, operator);
    } finally {
      await remove().catch((error: unknown) =>
        call.note(`warning: pod ${POD_NAME} was not removed: ${messageOf(error)}`),
      );
    }
  } catch (error) {
    return notChecked(check, error, 'The first plane shows whether its images can be pulled.');
  }
}

function podFor(images: string[], operator: Deployment): Manifest {
  const { apiVersion, kind, metadata, spec } = operator;
  const { securityContext, tolerations, imagePullSecrets } = spec.template.spec ?? {};
  const ownerReferences = [{ apiVersion, kind, name: metadata.name, uid: metadata.uid ?? '' }];
  const containers = images.map((image, index) => ({
    name: `image-${index}`,
    image,
    // As a plane's, so that a node which was given its images by hand passes.
    imagePullPolicy: 'IfNotPresent',
    // There is no such file, so nothing of the image runs.
    command: [`/${POD_NAME}`],
    resources: { requests: { cpu: '10m', memory: '32Mi' } },
    securityContext: {
      allowPrivilegeEscalation: false,
      readOnlyRootFilesystem: true,
      capabilities: { drop: ['ALL'] },
    },
  }));
  return {
    ...POD,
    metadata: { name: POD_NAME, namespace: metadata.namespace, labels: MADE_BY_US, ownerReferences },
    spec: {
      containers,
      restartPolicy: 'Never',
      activeDeadlineSeconds: 600,
      automountServiceAccountToken: false,
      nodeSelector: { 'kubernetes.io/os': 'linux' },
      securityContext,
      tolerations,
      imagePullSecrets,
    },
  };
}

/** The cause if the pull failed, true if it worked, and undefined until then. */
function outcomeOf({ containerID, state }: Partial<IContainerStatus> = {}): string | true | undefined {
  const { reason = '', message = reason } = state?.waiting ?? {};
  if (containerID || /^(Create|Run)Container/.test(reason)) return true;
  if (!/Image|Registry|Signature/.test(reason)) return undefined;
  return message.replace(/^Back-off pulling image "[^"]*": (ErrImagePull: )?/, '');
}

/** Gives the cause for each image that failed, and what the rest still wait for if the wait ended first. */
async function watchPulls(
  call: Call,
  client: KubeClient,
  made: Manifest,
  images: string[],
  { signal, patienceMs }: { signal: AbortSignal; patienceMs: number },
): Promise<{ failures: Map<string, string>; awaited?: string }> {
  const failures = new Map<string, string>();
  for (const deadline = performance.now() + patienceMs; ; await delay(POLL_MS)) {
    const pod = await client.get<Pod>(refOf(made));
    if (!pod) throw new Error(`pod ${POD_NAME} was deleted`);
    const outcomes = images.map((image, index) => {
      // A mesh may have added containers.
      const outcome = outcomeOf(pod.status?.containerStatuses?.find(({ name }) => name === `image-${index}`));
      if (typeof outcome !== 'string') failures.delete(image);
      // An older kubelet leaves the cause out of a back-off, so the first words are the best.
      else if (!failures.has(image)) failures.set(image, outcome);
      return outcome;
    });
    if (!outcomes.includes(undefined)) return { failures };
    const awaited = await whatItWaitsFor(client, pod);
    if (signal.aborted || performance.now() >= deadline || pod.status?.phase === 'Failed')
      return { failures, awaited };
    call.step('planeyard', check, awaited);
  }
}

async function whatItWaitsFor(client: KubeClient, pod: Pod): Promise<string> {
  const { status, message } = conditionOf(pod, 'PodScheduled') ?? {};
  if (status !== 'True') return `the pod has not been scheduled${message ? `: ${message}` : ''}`;
  // A kubelet writes no status until it has tried every image.
  const events = await client
    .list<KubeObject & { reason?: string; message?: string }>(
      { apiVersion: 'v1', kind: 'Event' },
      { namespace: pod.metadata.namespace, fieldSelector: `involvedObject.uid=${pod.metadata.uid}` },
    )
    .catch(() => []);
  const pulling = events.findLast(({ reason }) => reason === 'Pulling');
  return (
    pod.status?.message ??
    `the node is not done: ${(pulling ?? events.at(-1))?.message ?? 'it has not begun'}`
  );
}

function judgePulls(
  images: string[],
  failures: Map<string, string>,
  awaited: string | undefined,
  operator: Deployment,
): Proof {
  const mirror = 'copy what planeyard images lists to a mirror, and run: planeyard init --registry HOST';
  const secrets = 'give each plane imagePullSecrets';
  if (failures.size > 0) {
    const causes = [...failures].map(([image, cause]) => `${image}: ${cause}`);
    return {
      check,
      status: 'warning',
      message: `a node cannot pull ${failures.size} of the ${images.length} images tried, so planes that need them will not start:\n  ${causes.join('\n  ')}`,
      fix: `If the registry asks for a login, ${secrets}. Otherwise let the nodes reach it, or ${mirror}`,
    };
  }
  if (awaited)
    return notChecked(
      check,
      awaited,
      `A new node or a slow registry needs only time. If the nodes cannot reach the registry, ${mirror}`,
    );
  const names = operator.spec.template.spec?.imagePullSecrets?.map(({ name }) => name) ?? [];
  const caveat = `, with the operator's pull secrets (${names.join(', ')}). Planes do not inherit those: if they are needed, ${secrets}`;
  return { check, status: 'ok', message: `a node has ${images.join(', ')}${names.length > 0 ? caveat : ''}` };
}
