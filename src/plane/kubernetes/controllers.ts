import { httpsUrl } from '../../base/address.ts';
import { Waiting } from '../../engine/errors.ts';
import type { Part } from '../../engine/graph.ts';
import { recheckLater } from '../../parts/checks.ts';
import { addComponent } from '../../parts/components.ts';
import { addCredentials, type Credentials } from '../../parts/credentials.ts';
import type { PlaneGraph } from '../../parts/environment.ts';
import { type ComponentSpec, UserSettings } from '../../parts/settings.ts';
import { isSilent } from '../../parts/silence.ts';
import type { Flags } from '../../runtime/component.ts';
import type { Running } from '../../runtime/contract.ts';
import type { Foundation, Plane } from '../feature.ts';
import type { PlaneSpec } from '../spec.ts';
import { authenticationFlags, servingFlags } from './api-server.ts';
import { clientIdentity, serverIdentity } from './certificates.ts';
import { kubernetesProgram } from './programs.ts';

/** What keeps an API tidy and usable, with nothing that would create or evict pods. */
export const API_CONTROLLERS = [
  'bootstrapsigner',
  'clusterrole-aggregation',
  'csrapproving',
  'csrcleaner',
  'csrsigning',
  'garbagecollector',
  'namespace',
  'pv-protection',
  'pvc-protection',
  'resourcequota',
  'root-ca-cert-publisher',
  'serviceaccount',
  'serviceaccount-token',
  'tokencleaner',
];

export const ALL_CONTROLLERS = ['*', 'bootstrapsigner', 'tokencleaner'];

export function aggregatesRoles({ controllers, controllerManager }: PlaneSpec): boolean {
  const isChosen =
    new UserSettings({ extraArgs: controllerManager?.extraArgs }).flag('controllers') !== undefined;
  return !isChosen && ['*', 'clusterrole-aggregation'].some((name) => controllers.includes(name));
}

/** A CA for one of these excludes a CA for all. */
const SIGNERS = ['kubelet-serving', 'kubelet-client', 'kube-apiserver-client', 'legacy-unknown'];

interface Client {
  program: 'kube-controller-manager' | 'kube-scheduler';
  summary: string;
  port: number;
  spec: ComponentSpec | undefined;
  flags(certificates: Credentials, user: UserSettings): Flags;
}

type Served = Foundation & Pick<Plane, 'certificates' | 'apiServer' | 'api'>;

/** The controller manager, whose kubeconfig it returns, and the scheduler if the spec has one. */
export function addControllers(graph: PlaneGraph, parts: Served): Part<Credentials> {
  const { spec } = parts;
  const { credentials, running } = addClient(graph, parts, {
    program: 'kube-controller-manager',
    summary: `kube-controller-manager, with ${spec.controllers.includes('*') ? 'all' : spec.controllers.length} controllers`,
    port: 10257,
    spec: spec.controllerManager,
    flags: (certificates, user) => ({
      controllers: spec.controllers.join(','),
      'use-service-account-credentials': 'true',
      'service-account-private-key-file': certificates.file('sa.key'),
      'root-ca-file': certificates.file('ca.crt'),
      'cluster-signing-cert-file': certificates.file('signer.crt'),
      'cluster-signing-key-file': certificates.file(
        'signer.key' in certificates.entries ? 'signer.key' : 'ca.key',
      ),
      ...(SIGNERS.some((signer) => user.flag(`cluster-signing-${signer}-cert-file`)) && {
        'cluster-signing-cert-file': undefined,
        'cluster-signing-key-file': undefined,
      }),
      // At the default of 20, starting the controllers takes seconds.
      'kube-api-qps': '200',
      'kube-api-burst': '400',
    }),
  });
  addStartCheck(graph, running, parts.api);
  if (spec.scheduler) {
    const scheduler = { program: 'kube-scheduler', summary: 'kube-scheduler', port: 10259 } as const;
    addClient(graph, parts, { ...scheduler, spec: spec.scheduler, flags: () => ({}) });
  }
  return credentials;
}

/** A younger one has time left of the 10 s for which it waits, and an older one has not given up. */
const DOUBTED_AGE_MS = { least: 6000, most: 120_000 };
/** It would have given up by then. It may have no controller to show, or be out of the operator's reach. */
const LONGEST_DOUBT_MS = 20_000;
/** Each controller adds its check once all have started. One that elects a leader waits for that without end. */
const HAS_STARTED = /^\[\+\](\S+-controller|leaderElection) ok/m;

/** A controller manager passes its probe while it waits, and may give up just as a slow API server gets ready. */
function addStartCheck(graph: PlaneGraph, manager: Part<Running>, api: Part): void {
  graph.add({
    name: 'controllers',
    summary: 'a check that kube-controller-manager has started its controllers',
    needs: [manager, api],
    async converge(context) {
      const { env, use } = context;
      const { live } = use(manager);
      if (!live || env.seenStarts.get('controllers') === live.startedAt) return;
      const age = Date.now() - live.startedAt;
      const isDoubted = age > DOUBTED_AGE_MS.least && age < DOUBTED_AGE_MS.most;
      if (
        isDoubted &&
        !isSilent(context, 'controllers', String(live.startedAt), LONGEST_DOUBT_MS) &&
        !(await live.answers('/healthz?verbose', HAS_STARTED))
      ) {
        recheckLater(context, 'controllers');
        throw new Waiting('Starting', 'kube-controller-manager is starting its controllers');
      }
      env.seenStarts.set('controllers', live.startedAt);
      env.failedChecks.delete('controllers');
    },
  });
}

function addClient(
  graph: PlaneGraph,
  parts: Served,
  client: Client,
): { credentials: Part<Credentials>; running: Part<Running> } {
  const { leaves, layout, features } = parts.spec;
  const { program, spec } = client;
  const { roots, endpoint, certificates, version } = parts;
  const { secret, key } = layout.kubeconfig(program);
  const credentials = addCredentials(graph, {
    name: `${program.replace('kube-', '')}-kubeconfig`,
    secret,
    needs: [roots, endpoint],
    content: (use) => ({
      leaves: { serving: serverIdentity(use(roots), leaves, program, ['localhost', '127.0.0.1']) },
      kubeconfigs: {
        [key]: {
          server: httpsUrl(use(endpoint).internal),
          identity: clientIdentity(use(roots), leaves, `system:${program}`),
          names: { cluster: 'plane', user: program, context: program },
        },
      },
    }),
  });
  const replicas = spec?.replicas ?? 1;
  const running = addComponent(graph, {
    name: program,
    summary: client.summary,
    needs: [credentials, certificates, version],
    // It waits 10 s for an API server that is starting. One that is being replaced is not under way, so a client is
    // never upgraded ahead of it.
    overlaps: [parts.apiServer],
    settings: spec,
    inputs: parts.inputs,
    component({ use }, user) {
      const kubeconfig = use(credentials).file(key);
      return {
        ...layout.workload(program),
        program: kubernetesProgram(program, use(version)),
        flags: {
          kubeconfig,
          'authentication-kubeconfig': kubeconfig,
          'authorization-kubeconfig': kubeconfig,
          'authentication-skip-lookup': 'true',
          ...authenticationFlags(use(certificates)),
          ...servingFlags(use(credentials), 'serving'),
          // A lone replica would only wait out its own lease after each restart.
          'leader-elect': String(replicas > 1 || spec?.alwaysElects === true),
          ...client.flags(use(certificates), user),
          ...Object.fromEntries(features.flatMap((it) => Object.entries(it.controllerArgs?.[program] ?? {}))),
        },
        ports: { https: client.port },
        probe: { scheme: 'https', port: 'https', path: '/healthz', livenessPath: '/healthz' },
        replicas,
        exclusive: replicas === 1,
        pod: spec?.pod,
      };
    },
  });
  return { credentials, running };
}
