import { digestOf } from '../../../src/base/digest.ts';
import type { KubeClient } from '../../../src/kube/client.ts';

// What an operator has made, as lines that can be compared.

const RBAC = 'rbac.authorization.k8s.io/v1';
const ADMISSION = 'admissionregistration.k8s.io/v1';

/** To give one of these is to give none. */
const DEFAULT_FLAGS = [
  'kube-api-qps=50',
  'kube-api-burst=100',
  'hub-kube-api-qps=50',
  'hub-kube-api-burst=100',
  'disable-leader-election=false',
  'enabled-registration-drivers=csr',
  'feature-gates=DefaultClusterSet=true',
  'work-driver=kube',
];
const LISTS = ['feature-gates', 'spoke-external-server-urls', 'cluster-annotations'];

function flagsOf(words: string[]) {
  const flags: Record<string, string[]> = {};
  for (const word of words.filter((it) => it.startsWith('--'))) {
    const [, given, value = 'true'] = /^--([^=]+)(?:=(.*))?$/s.exec(word)!;
    // The program takes either name, and prefers the second.
    const name = given.replace('cluster-auto-approval-users', 'auto-approved-csr-users');
    if (DEFAULT_FLAGS.includes(`${name}=${value}`)) continue;
    const canonical =
      name === 'agent-id' ? 'its UID' : value.replace(/^1m0s$/, '60s').replace(/(?<=[hm])0[ms](0s)?$/, '');
    flags[name] = LISTS.includes(name)
      ? [...(flags[name] ?? []), ...canonical.split(',')].sort()
      : [canonical];
  }
  return Object.fromEntries(Object.entries(flags).map(([name, values]) => [`--${name}`, values.join()]));
}

function containerOf({ command = [], args = [], image, resources, ports = [], readinessProbe }) {
  const words: string[] = [...command, ...args];
  const port = readinessProbe?.httpGet?.port;
  return {
    // The tests' registry is a closed port.
    image: image.split('/').at(-1),
    resources,
    program: words.filter((word) => !word.startsWith('--')).join(' '),
    probe: ports.find(({ name }) => name && name === port)?.containerPort ?? port,
    ...flagsOf(words),
  };
}

function deploymentOf({ spec: { replicas, selector, template } }) {
  const { containers, nodeSelector, tolerations, priorityClassName, hostAliases, hostNetwork } =
    template.spec;
  const { serviceAccountName, imagePullSecrets, affinity } = template.spec;
  return {
    replicas,
    selector,
    pod: { ...template.metadata, nodeSelector, tolerations, priorityClassName, hostAliases, hostNetwork },
    serviceAccountName,
    imagePullSecrets,
    affinity: affinity && 'set',
    containers: Object.fromEntries(containers.map((container) => [container.name, containerOf(container)])),
  };
}

const webhooksOf = ({ webhooks }) => ({
  webhooks: webhooks.map(({ name, rules, failurePolicy, clientConfig: { service, url } }) => ({
    name,
    rules,
    failurePolicy,
    route: service ?? url,
  })),
});
const bindingOf = ({ roleRef, subjects }) => ({ role: roleRef.name, subjects });
const nameOnly = () => ({});

const VIEWS: [apiVersion: string, kind: string, view: (object: any) => object][] = [
  ['apps/v1', 'Deployment', deploymentOf],
  ['v1', 'Service', ({ spec: { type, selector, ports } }) => ({ type, selector, ports })],
  ['v1', 'Namespace', nameOnly],
  ['v1', 'ServiceAccount', nameOnly],
  ['v1', 'Secret', nameOnly],
  ['v1', 'ConfigMap', nameOnly],
  [RBAC, 'ClusterRole', nameOnly],
  [RBAC, 'Role', nameOnly],
  [RBAC, 'ClusterRoleBinding', bindingOf],
  [RBAC, 'RoleBinding', bindingOf],
  [ADMISSION, 'ValidatingWebhookConfiguration', webhooksOf],
  [ADMISSION, 'MutatingWebhookConfiguration', webhooksOf],
  [
    'apiextensions.k8s.io/v1',
    'CustomResourceDefinition',
    ({ spec }) => ({ schema: digestOf(spec.versions) }),
  ],
];

function flatten(value: unknown, path: string): [string, string][] {
  if (value === undefined || value === null || path.includes('planeyard.dev/')) return [];
  if (typeof value !== 'object') return [[path, `${value as string}`]];
  return Object.entries(value).flatMap(([key, field]) => flatten(field, `${path}.${key}`));
}

async function objectsIn(client: KubeClient) {
  const objects = new Map<string, Map<string, string>>();
  for (const [apiVersion, kind, view] of VIEWS) {
    for (const object of await client.list({ apiVersion, kind })) {
      const { namespace = '', name, labels } = object.metadata;
      if (/^planeyard|^default$|\.operator\./.test(namespace || name)) continue;
      objects.set(`${kind} ${namespace}/${name}`, new Map(flatten({ labels, ...view(object) }, '')));
    }
  }
  return objects;
}

/** Each is `KIND NAMESPACE/NAME: only ours`, or `KIND NAMESPACE/NAME .PATH: THEIRS -> OURS`. */
export async function differencesBetween(theirs: KubeClient, ours: KubeClient, { parts, record }: any) {
  const [before, after] = await Promise.all([theirs, ours].map(objectsIn));
  // What a dropped part made is removed once the rest is ready, and here nothing gets ready.
  for (const { kind, namespace = '', name, part } of record.inventory) {
    const key = `${kind} ${namespace}/${name}`;
    if (!before.has(key) && !parts.some((it) => it.name === part)) after.delete(key);
  }
  return [...new Set([...before.keys(), ...after.keys()])].flatMap((name) => {
    const [one, other] = [before.get(name), after.get(name)];
    if (!one || !other) return [`${name}: only ${one ? 'theirs' : 'ours'}`];
    return [...new Set([...one.keys(), ...other.keys()])]
      .filter((path) => one.get(path) !== other.get(path))
      .map((path) => `${name} ${path}: ${one.get(path) ?? 'none'} -> ${other.get(path) ?? 'none'}`);
  });
}
