// The test cluster's network enforces no policy, so this works out what one that does would let through.

type Labels = Record<string, string>;

export interface Peer {
  namespace: string;
  namespaceLabels?: Labels;
  labels: Labels;
}

function selects({ matchLabels = {}, matchExpressions = [] }: any, labels: Labels): boolean {
  const holds = ({ key, operator, values }: any): boolean =>
    ({ In: values?.includes(labels[key]), Exists: key in labels, DoesNotExist: !(key in labels) })[operator];
  return (
    Object.entries(matchLabels).every(([key, value]) => labels[key] === value) &&
    matchExpressions.every(holds)
  );
}

/** `from` is undefined for what is no pod, such as a load balancer. */
export function admits(policies: any[], from: Peer | undefined, to: Peer, port: number): boolean {
  const own = policies.filter(
    ({ metadata, spec }) => metadata.namespace === to.namespace && selects(spec.podSelector, to.labels),
  );
  const isPeer = ({ namespaceSelector, podSelector = {} }: any): boolean =>
    from !== undefined &&
    selects(podSelector, from.labels) &&
    (namespaceSelector
      ? selects(namespaceSelector, { 'kubernetes.io/metadata.name': from.namespace, ...from.namespaceLabels })
      : from.namespace === to.namespace);
  const opens = ({ from: peers, ports }: any): boolean =>
    (!peers?.length || peers.some(isPeer)) && (!ports?.length || ports.some((it: any) => it.port === port));
  return own.length === 0 || own.some(({ spec }) => spec.ingress?.some(opens));
}
