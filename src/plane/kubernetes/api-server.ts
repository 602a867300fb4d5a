import type { Part } from '../../engine/graph.ts';
import { addService, type ComponentDefinition } from '../../parts/components.ts';
import type { Credentials } from '../../parts/credentials.ts';
import type { PlaneGraph } from '../../parts/environment.ts';
import type { UserSettings } from '../../parts/settings.ts';
import { bindHost, type Flags, port, valuesOf } from '../../runtime/component.ts';
import type { Endpoint, Exposure, ServiceSpec } from '../../runtime/contract.ts';
import { KUBERNETES_VERSION } from '../facts.ts';
import type { Contribution, Foundation } from '../feature.ts';
import { hasSwitched, MOVE_RECORD } from '../operations/move/record.ts';
import { READY_BEFORE_HOOKS } from '../prepared/bootstrap.ts';
import type { PlaneSpec } from '../spec.ts';
import { API_SERVER_CLIENT } from '../stores/store.ts';
import { FRONT_PROXY_CLIENT } from './certificates.ts';
import { kubernetesProgram } from './programs.ts';

const DEFAULT_SERVICE_RANGE = '10.96.0.0/12';

/** While a lone etcd restarts, every replica fails its probe. Requests should wait for it, and not be refused. */
const STORE_RESTART_SECONDS = 20;

const ADMISSION_FLAGS = ['enable-admission-plugins', 'disable-admission-plugins'];

/** Our flags that cannot stand beside one of the user's. */
const EXCLUDED_BY = {
  'authorization-config': ['authorization-mode'],
  'admission-control': ADMISSION_FLAGS,
  'service-account-signing-endpoint': ['service-account-key-file', 'service-account-signing-key-file'],
};

/** How a server behind the aggregator, and the aggregator itself, learn who is calling. */
export function authenticationFlags(files: Credentials): Flags {
  return {
    'client-ca-file': files.file('ca.crt'),
    'requestheader-client-ca-file': files.file('front-proxy-ca.crt'),
    'requestheader-allowed-names': FRONT_PROXY_CLIENT,
    'requestheader-username-headers': 'X-Remote-User',
    'requestheader-group-headers': 'X-Remote-Group',
    'requestheader-extra-headers-prefix': 'X-Remote-Extra-',
  };
}

export function servingFlags(files: Credentials, stem: string): Flags {
  return {
    'bind-address': bindHost,
    'secure-port': port('https'),
    'tls-cert-file': files.file(`${stem}.crt`),
    'tls-private-key-file': files.file(`${stem}.key`),
    profiling: 'false',
  };
}

function shapeOf({
  layout,
  apiServer,
  features,
  sleepAfter,
  listenAddress,
}: PlaneSpec): ServiceSpec['component'] {
  const ports = { https: layout.apiService.containerPort };
  for (const feature of features) Object.assign(ports, feature.ports);
  return {
    ...layout.workload('kube-apiserver'),
    ports,
    replicas: apiServer?.replicas ?? 1,
    ...(sleepAfter && { behindDoor: true }),
    ...(listenAddress && { listenAddress }),
  };
}

export function addApiAddress(
  graph: PlaneGraph,
  spec: PlaneSpec,
  needs: Part[],
  exposure: Exposure | undefined,
): Part<Endpoint> {
  const { name, portName, port: number } = spec.layout.apiService;
  const component = shapeOf(spec);
  const { https: _, ...others } = component.ports;
  return addService(graph, 'address', needs, {
    name,
    component,
    ports: [
      { name: portName, port: number, target: 'https' },
      ...Object.entries(others).map(([target, other]) => ({ name: target, port: other, target })),
    ],
    exposure,
    turnsClientsAway: spec.turnsClientsAway,
  });
}

export function apiServerOf(
  { spec, inputs, version, endpoint, store }: Foundation,
  certificates: Part<Credentials>,
  contributions: Contribution[],
): ComponentDefinition {
  const shape = shapeOf(spec);
  const { replicas } = shape;
  return {
    name: 'kube-apiserver',
    summary: `kube-apiserver, ${replicas} ${replicas === 1 ? 'replica' : 'replicas'}`,
    needs: [
      version,
      endpoint,
      certificates,
      ...store.needs,
      ...contributions.flatMap(({ needs = [] }) => needs),
    ],
    overlaps: store.overlaps,
    settings: spec.apiServer,
    inputs,
    component(context, user) {
      const { use } = context;
      const files = use(certificates);
      const flags = apiServerFlags(files, replicas, spec.serviceRange);
      if (Number(use(version).split('.')[1]) < 27) delete flags['shutdown-watch-termination-grace-period'];
      for (const contribution of contributions) Object.assign(flags, contribution.flags?.(use));
      if (contributions.some((it) => it.checksKubelets))
        flags['kubelet-certificate-authority'] = files.file('ca.crt');
      Object.assign(flags, store.flags(use, API_SERVER_CLIENT));
      // The order of the flags is part of what restarts a component, and the gates stand here.
      if (user.hasGates) flags['feature-gates'] ??= undefined;
      for (const feature of spec.features) Object.assign(flags, feature.apiServerArgs);
      const operator = { cert: files.file('operator.crt'), key: files.file('operator.key') };
      return {
        ...shape,
        ports: Object.assign(
          {},
          shape.ports,
          ...spec.features.map((it) => it.privatePorts),
        ) as typeof shape.ports,
        ...(contributions.some((it) => it.sharesFolder) && { sharesFolder: true }),
        program: kubernetesProgram('kube-apiserver', use(version)),
        flags: { ...flags, ...givingWay(flags, user, files) },
        files: contributions.flatMap((contribution) => contribution.files?.(use) ?? []),
        sidecars: contributions.flatMap((contribution) => contribution.sidecars?.(use) ?? []),
        // A restart does not bring the store back.
        probe: {
          scheme: 'https',
          port: 'https',
          path: spec.preparation ? READY_BEFORE_HOOKS : '/readyz',
          livenessPath: '/livez?exclude=etcd',
          // A door passes requests only to pods that their kubelets call ready.
          askedEarly: spec.preparation && !spec.sleepAfter,
          patienceSeconds: STORE_RESTART_SECONDS,
          client: answersAnonymous(user) ? undefined : operator,
        },
        requests: { cpu: '50m', memory: '256Mi' },
        holdsBindCapability: true,
        // The one that runs has its store fenced, and as it stopped would tell clients to wait 5 s.
        urgent: hasSwitched(MOVE_RECORD.get(context)) || undefined,
        pod: spec.apiServer?.pod,
      };
    },
    // Only a version that has served may have written data, so one that never started can be undone.
    onRolledOut: (context) => KUBERNETES_VERSION.set(context, context.use(version)),
  };
}

/** The changes to our flags that the user's call for. The API server would refuse to start with both. */
function givingWay(ours: Flags, user: UserSettings, files: Credentials): Flags {
  const changes: Flags = {};
  for (const [flag, excluded] of Object.entries(EXCLUDED_BY))
    if (user.flag(flag) !== undefined) for (const name of excluded) changes[name] = undefined;
  // Endpoints may not have a loopback address.
  if ((user.flag('endpoint-reconciler-type') ?? 'none') !== 'none' || user.omits('endpoint-reconciler-type'))
    changes['advertise-address'] = undefined;
  for (const [flag, opposite] of [ADMISSION_FLAGS, ADMISSION_FLAGS.toReversed()] as [string, string][]) {
    const [plugins, theirs] = [ours[flag], user.flag(opposite)?.split(',')];
    if (typeof plugins === 'string' && theirs)
      changes[flag] =
        plugins
          .split(',')
          .filter((plugin) => !theirs.includes(plugin))
          .join(',') || undefined;
  }
  // The operator asks for this name, which the user's certificate may have too.
  if (user.fileOf('tls-sni-cert-key') !== undefined) {
    const own = [files.file('apiserver.crt'), ',', files.file('apiserver.key'), ':kubernetes'];
    changes['tls-sni-cert-key'] = { each: [own, ...valuesOf(ours['tls-sni-cert-key'])] };
  }
  return changes;
}

/** Whether a probe needs no credential. RBAC is what lets anyone read the health checks. */
function answersAnonymous(user: UserSettings): boolean {
  const modes = user.omits('authorization-mode')
    ? 'AlwaysAllow'
    : (user.flag('authorization-mode') ?? 'RBAC');
  const authorizers =
    user.flag('authorization-config') === undefined ? modes : (user.fileOf('authorization-config') ?? 'RBAC');
  return (
    !/^(false|f|0)$/i.test(user.flag('anonymous-auth') ?? '') &&
    !user.fileOf('authentication-config')?.includes('anonymous') &&
    authorizers.includes('RBAC') &&
    // With this, the API server turns anonymous requests off by itself.
    !authorizers.includes('AlwaysAllow')
  );
}

function apiServerFlags(files: Credentials, replicas: number, serviceRange = DEFAULT_SERVICE_RANGE): Flags {
  return {
    ...servingFlags(files, 'apiserver'),
    ...authenticationFlags(files),
    // No pod of the plane could reach the address that a replica would advertise.
    'advertise-address': '127.0.0.1',
    'endpoint-reconciler-type': 'none',
    'service-cluster-ip-range': serviceRange,
    'authorization-mode': 'Node,RBAC',
    'enable-admission-plugins': 'NodeRestriction',
    'enable-bootstrap-token-auth': 'true',
    'allow-privileged': 'true',
    'encryption-provider-config': files.file('encryption.json'),
    'service-account-issuer': 'https://kubernetes.default.svc.cluster.local',
    'service-account-key-file': files.file('sa.pub'),
    'service-account-signing-key-file': files.file('sa.key'),
    'proxy-client-cert-file': files.file(`${FRONT_PROXY_CLIENT}.crt`),
    'proxy-client-key-file': files.file(`${FRONT_PROXY_CLIENT}.key`),
    'kubelet-client-certificate': files.file('apiserver-kubelet-client.crt'),
    'kubelet-client-key': files.file('apiserver-kubelet-client.key'),
    // Without these, open watches hold up a stop for a minute.
    'shutdown-send-retry-after': 'true',
    'shutdown-watch-termination-grace-period': '1s',
    // Time for new connections to be sent to the other replicas.
    'shutdown-delay-duration': replicas > 1 ? '3s' : undefined,
  };
}
