import { posix } from 'node:path';
import type { IContainer, IEnvVar, IProbe, IVolume, IVolumeMount } from 'kubernetes-models/v1';
import { withRegistry } from '../../artifacts/image-reference.ts';
import { Stalled } from '../../engine/errors.ts';
import {
  argumentsOf,
  type Component,
  containerNameOf,
  filesOf,
  namedSidecars,
  pathOf,
  POD_FILES_FOLDER,
  portOf,
  type Probe,
  type Sidecar,
  startsAmongFiles,
} from '../component.ts';
import { memberHost, serviceHost, type Site } from './site.ts';

const SCRATCH_FOLDER = '/tmp/data';
const OWN_STEM = 'planeyard';
const SHARED = { name: 'planeyard-shared', mountPath: '/run/planeyard' };

export interface ContainerWithVolumes {
  container: IContainer;
  volumes: IVolume[];
}

export function imageOf({ pod, program }: Pick<Component, 'pod' | 'program'>, site: Site): string {
  return withRegistry(pod?.image ?? program.image, site.registry);
}

export function dataVolumeName({ program, storage }: Component): string {
  return (
    (storage?.volume && 'claim' in storage.volume && storage.volume.metadata?.name) || `${program.name}-data`
  );
}

export function dataMountPath(container: string): string {
  return `/var/lib/${container}`;
}

/** The component's own first, and then its sidecars. */
export function containersOf(component: Component, site: Site): ContainerWithVolumes[] {
  const sidecars = namedSidecars(component).map(({ name, sidecar }, index) => {
    const stem = index === 0 ? 'planeyard-companion' : `planeyard-companion-${index + 1}`;
    const { container, volumes } = plainContainer(sidecar, component, site, stem, SCRATCH_FOLDER);
    // A probe finds a port by name only among those of its own container.
    const probes = sidecar.probe && probesOf(sidecar.probe, portOf(component, sidecar.probe.port));
    return { container: { ...container, name: sidecar.containerName ?? name, ...probes }, volumes };
  });
  return [mainContainer(component, site), ...sidecars];
}

/** The component's own, for one who does not know its name. A service mesh may have put another first. */
export function ownContainerIn(containers: IContainer[]): IContainer | undefined {
  return (
    containers.find(({ volumeMounts }) => volumeMounts?.some(({ name }) => name === `${OWN_STEM}-files`)) ??
    containers[0]
  );
}

function mainContainer(component: Component, site: Site): ContainerWithVolumes {
  const { program, probe, ports, storage, pod = {} } = component;
  if (storage && component.env?.POD_NAME !== undefined)
    throw new Stalled(
      'NameTaken',
      'its variable POD_NAME holds the name of each member. Remove it from env.',
    );
  const mountPath = dataMountPath(program.name);
  const dataFolder = storage ? posix.join(mountPath, storage.folder ?? '') : SCRATCH_FOLDER;
  const { container, volumes } = plainContainer(component, component, site, OWN_STEM, dataFolder);
  const extraMounts = (pod.volumeMounts ?? []) as unknown as IVolumeMount[];
  const hasOwnTmp = extraMounts.some((mount) => mount.mountPath === '/tmp');
  const volume = storage?.volume;
  const shown = (port: string): string => pod.portNames?.[port] ?? port;
  return {
    container: {
      ...container,
      image: imageOf(component, site),
      imagePullPolicy: (pod.imagePullPolicy as IContainer['imagePullPolicy']) ?? container.imagePullPolicy,
      ports: Object.entries(ports).map(([name, containerPort]) => ({
        name: shown(name),
        containerPort,
        protocol: 'TCP',
      })),
      resources: pod.resources ?? container.resources,
      ...probesOf(probe, shown(probe.port)),
      volumeMounts: [
        ...(container.volumeMounts ?? []).filter((mount) => !(hasOwnTmp && mount.mountPath === '/tmp')),
        ...(storage ? [{ name: dataVolumeName(component), mountPath }] : []),
        ...extraMounts,
      ],
      securityContext: {
        ...container.securityContext,
        capabilities: {
          drop: ['ALL'],
          add: component.holdsBindCapability ? ['NET_BIND_SERVICE'] : undefined,
        },
      },
    },
    volumes: [
      ...volumes,
      ...(component.sharesFolder ? [{ name: SHARED.name, emptyDir: {} }] : []),
      ...(volume && !('claim' in volume) ? [{ name: dataVolumeName(component), ...volume } as IVolume] : []),
    ],
  };
}

/** What a component's own container and its sidecars have in common. The names of its volumes start with the stem. */
function plainContainer(
  own: Sidecar,
  component: Component,
  site: Site,
  stem: string,
  dataFolder: string,
): ContainerWithVolumes {
  const { program, subcommand, flags } = own;
  const args = argumentsOf(
    { ...component, subcommand, flags },
    {
      filesFolder: POD_FILES_FOLDER,
      dataFolder,
      // Go takes this for IPv6 as well. A port-forward arrives on loopback, so the pod's own address would not do.
      bindHost: '0.0.0.0',
      memberName: '$(POD_NAME)',
      port: (name) => portOf(component, name),
      memberUrl(port, index) {
        const service = component.storage?.service ?? component.name;
        const host =
          index === undefined
            ? `$(POD_NAME).${serviceHost(site, service)}`
            : memberHost(site, service, component.name, index);
        return `https://${host}:${portOf(component, port)}`;
      },
    },
  );
  const files = filesOf(own);
  const sources = [...new Set(files.map(({ secret }) => secret))].map((name) => ({
    secret: {
      name,
      items: files.filter(({ secret }) => secret === name).map((it) => ({ key: it.key, path: pathOf(it) })),
    },
  }));
  return {
    container: {
      name: containerNameOf(own),
      image: imageOf({ program }, site),
      imagePullPolicy: 'IfNotPresent',
      command: [program.pathInImage, ...args],
      workingDir: component.sharesFolder
        ? SHARED.mountPath
        : startsAmongFiles(own)
          ? POD_FILES_FOLDER
          : undefined,
      env: environmentOf(own),
      resources: own.resources ?? { requests: own.requests ?? { cpu: '10m', memory: '64Mi' } },
      terminationMessagePolicy: 'FallbackToLogsOnError',
      volumeMounts: [
        { name: `${stem}-files`, mountPath: POD_FILES_FOLDER, readOnly: true },
        { name: `${stem}-tmp`, mountPath: '/tmp' },
        ...(component.sharesFolder ? [SHARED] : []),
      ],
      securityContext: {
        allowPrivilegeEscalation: false,
        readOnlyRootFilesystem: true,
        capabilities: { drop: ['ALL'] },
      },
    },
    volumes: [
      { name: `${stem}-files`, projected: { defaultMode: 0o440, sources } },
      { name: `${stem}-tmp`, emptyDir: {} },
    ],
  };
}

function environmentOf({ env = {} }: Sidecar): IEnvVar[] {
  const ours = Object.entries({ POD_NAME: 'metadata.name', POD_IP: 'status.podIP' })
    .filter(([name]) => env[name] === undefined)
    .map(([name, fieldPath]) => ({ name, valueFrom: { fieldRef: { apiVersion: 'v1', fieldPath } } }));
  const asked = Object.entries(env).map(([name, value]) =>
    typeof value === 'string'
      ? // A kubelet would expand `$(NAME)` in it, and makes one `$` of two.
        { name, value: value.replaceAll('$', () => '$$') }
      : { name, valueFrom: { secretKeyRef: { name: value.secret, key: value.key } } },
  );
  return [...ours, ...asked];
}

function probesOf(probe: Probe, port: string | number): Pick<IContainer, 'readinessProbe' | 'livenessProbe'> {
  const check = (path: string): IProbe => ({
    ...(probe.client || probe.portOnly
      ? { tcpSocket: { port } }
      : { httpGet: { path, port, scheme: probe.scheme === 'https' ? 'HTTPS' : 'HTTP' } }),
    timeoutSeconds: 5,
  });
  return {
    // No delay and the shortest period: every second here is a second until Ready.
    readinessProbe: { ...check(probe.path), periodSeconds: 1, failureThreshold: probe.patienceSeconds ?? 3 },
    livenessProbe: probe.livenessPath
      ? { ...check(probe.livenessPath), initialDelaySeconds: 60, periodSeconds: 10, failureThreshold: 12 }
      : undefined,
  };
}
