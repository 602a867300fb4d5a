import type { IContainer, IVolume } from 'kubernetes-models/v1';
import { parseImage } from '../artifacts/image-reference.ts';
import { messageOf } from '../base/errors.ts';
import type { Claim, KeyHolder, Pod } from './kinds.ts';

// What keeps a kubelet from starting a pod or a container, in the kubelet's own words, since users' tests look for them.

/** The objects of a pod's namespace, by name. */
export interface Surroundings {
  Secret(name: string): KeyHolder | undefined;
  ConfigMap(name: string): KeyHolder | undefined;
  claim(name: string): Claim | undefined;
}

type HolderKind = 'Secret' | 'ConfigMap';

interface Source {
  name?: string;
  optional?: boolean;
  items?: { key: string }[];
}

const notFound = (kind: HolderKind, name: string): string => `${kind.toLowerCase()} "${name}" not found`;

function sourceProblem(around: Surroundings, kind: HolderKind, source?: Source): string | undefined {
  if (!source?.name || source.optional) return undefined;
  const { data, binaryData } = around[kind](source.name) ?? {};
  if (!data) return notFound(kind, source.name);
  const missing = source.items?.find(({ key }) => !Object.hasOwn({ ...data, ...binaryData }, key));
  const words =
    kind === 'Secret' ? 'references non-existent secret key' : 'configmap references non-existent config key';
  return missing && `${words}: ${missing.key}`;
}

function volumeProblem(pod: Pod, volume: IVolume, around: Surroundings): string | undefined {
  const { name, secret, configMap, projected, persistentVolumeClaim, ephemeral } = volume;
  const claimName = ephemeral ? `${pod.metadata.name}-${name}` : persistentVolumeClaim?.claimName;
  if (claimName !== undefined) {
    const claim = around.claim(claimName);
    if (claim?.status.phase === 'Bound') return undefined;
    const cause = claim
      ? 'PVC is not bound'
      : `failed to fetch PVC from API server: persistentvolumeclaims "${claimName}" not found`;
    return `Unable to attach or mount volumes: error processing PVC ${pod.metadata.namespace}/${claimName}: ${cause}`;
  }
  const sources = projected?.sources ?? [
    { secret: secret && { ...secret, name: secret.secretName }, configMap },
  ];
  const problem = sources
    .map(
      (it) => sourceProblem(around, 'Secret', it.secret) ?? sourceProblem(around, 'ConfigMap', it.configMap),
    )
    .find(Boolean);
  return problem && `MountVolume.SetUp failed for volume "${name}" : ${problem}`;
}

/** A kubelet sets up only the volumes that a container uses. */
export function mountProblems(pod: Pod, around: Surroundings): string[] {
  const { volumes = [], containers, initContainers = [] } = pod.spec;
  const mounts = [...containers, ...initContainers].flatMap(({ volumeMounts = [] }) => volumeMounts);
  return volumes
    .filter((volume) => mounts.some(({ name }) => name === volume.name))
    .flatMap((volume) => volumeProblem(pod, volume, around) ?? []);
}

function keyProblem(
  { metadata }: Pod,
  around: Surroundings,
  kind: HolderKind,
  ref?: Source & { key: string },
): string | undefined {
  if (!ref?.name || ref.optional) return undefined;
  const { data } = around[kind](ref.name) ?? {};
  if (!data) return notFound(kind, ref.name);
  return Object.hasOwn(data, ref.key)
    ? undefined
    : `couldn't find key ${ref.key} in ${kind} ${metadata.namespace}/${ref.name}`;
}

export function describeForKubelet({ metadata: { name, namespace, uid } }: Pod): string {
  return `${name}_${namespace}(${uid})`;
}

function rootProblem(pod: Pod, { name, securityContext: own }: IContainer): string | undefined {
  const shared = pod.spec.securityContext;
  return (own?.runAsNonRoot ?? shared?.runAsNonRoot) && (own?.runAsUser ?? shared?.runAsUser) === 0
    ? `container's runAsUser breaks non-root policy (pod: "${describeForKubelet(pod)}", container: ${name})`
    : undefined;
}

/** The message of a CreateContainerConfigError. */
export function configProblem(pod: Pod, container: IContainer, around: Surroundings): string | undefined {
  const { envFrom = [], env = [] } = container;
  return [
    ...envFrom.map(
      (it) =>
        sourceProblem(around, 'ConfigMap', it.configMapRef) ?? sourceProblem(around, 'Secret', it.secretRef),
    ),
    ...env.map(
      ({ valueFrom }) =>
        keyProblem(pod, around, 'ConfigMap', valueFrom?.configMapKeyRef) ??
        keyProblem(pod, around, 'Secret', valueFrom?.secretKeyRef),
    ),
    rootProblem(pod, container),
  ].find(Boolean);
}

/** The message of an InvalidImageName, as a chart gives with an empty tag. */
export function imageProblem({ image = '' }: IContainer): string | undefined {
  try {
    parseImage(image);
    return undefined;
  } catch (error) {
    return `Failed to apply default image tag "${image}": ${messageOf(error)}`;
  }
}
