import { rm, stat } from 'node:fs/promises';
import { networkInterfaces } from 'node:os';
import ipaddr from 'ipaddr.js';
import type { Address } from '../../base/address.ts';
import { Stalled } from '../../engine/errors.ts';
import type { PartScope } from '../../engine/graph.ts';
import type { Item } from '../../engine/ledger.ts';
import { type Component, memberName } from '../component.ts';
import {
  type Endpoint,
  type Members,
  PROCESSES,
  type Route,
  type Running,
  type Runtime,
  type RuntimeFactory,
  type ServiceSpec,
  type StopOptions,
  unsupported,
} from '../contract.ts';
import { ComponentProcesses, replicaNames } from './component-processes.ts';
import { LocalDoorway } from './doorway.ts';
import type { Downloads } from './downloads.ts';
import { LOOPBACK } from './launches.ts';
import { ProcessMembers } from './members.ts';
import { PlaneProcesses } from './plane-processes.ts';
import type { Supervisor } from './supervisor.ts';

export function processRuntime(supervisor: Supervisor, downloads: Downloads): RuntimeFactory {
  const doorways = new Map<string, LocalDoorway>();
  return ({ id }, targets, wake) => {
    const doorway = doorways.get(id) ?? new LocalDoorway();
    const runtime = new ProcessRuntime(
      new PlaneProcesses(id, supervisor, downloads, wake, doorway),
      doorways,
    );
    targets.register(PROCESSES, runtime);
    return runtime;
  };
}

const ADDRESS_LOOK_MS = 3000;

/** A VM's bridge may come and go with the VM, and that gives no event. */
function requireOwnAddress(scope: PartScope, address: string): void {
  const all = Object.values(networkInterfaces()).flatMap((it = []) => it);
  if (all.some((it) => ipaddr.parse(it.address).toString() === ipaddr.parse(address).toString())) return;
  scope.wakeAt(new Date(Date.now() + ADDRESS_LOOK_MS));
  const usable = all.filter((it) => !it.internal && !it.scopeid).map((it) => it.address);
  throw new Stalled(
    'NoSuchAddress',
    `it is to listen on ${address}, and this machine has ${usable.join(', ') || 'only loopback'}. Bring that interface up, or change listenAddress.`,
  );
}

class ProcessRuntime implements Runtime {
  constructor(
    private readonly plane: PlaneProcesses,
    /** Of all planes, by id. */
    private readonly doorways: Map<string, LocalDoorway>,
  ) {}

  get doorway(): LocalDoorway {
    return this.plane.doorway;
  }

  async serve(scope: PartScope, spec: ServiceSpec): Promise<Endpoint> {
    if (spec.exposure?.type && spec.exposure.type !== 'ClusterIP') {
      scope.notice(
        unsupported(`Exposure by ${spec.exposure.type} needs a cluster; this plane is on loopback.`),
      );
    }
    if (spec.exposure?.annotations)
      scope.notice(unsupported('A process has no Service to put annotations on.'));
    if (spec.exposure?.ipFamilies?.includes('IPv6'))
      scope.notice(unsupported(`A process has no IPv6 address; this plane is on ${LOOPBACK}.`));
    const { name, replicas, stateful = false, listenAddress } = spec.component;
    if (listenAddress) requireOwnAddress(scope, listenAddress);
    const names = replicaNames(name, replicas, stateful);
    const portOf = await this.plane.reservePorts(scope, names, spec.component.ports);
    const [{ target }, ...others] = spec.ports;
    const addressOf = (replica: string, port = target): Address => ({
      host: listenAddress ?? LOOPBACK,
      port: portOf(replica, port),
    });
    const first = addressOf(names[0] ?? name);
    const behind = spec.component.behindDoor && (await this.openDoorway(scope, spec, first));
    const otherPorts = others.map((port) => {
      const address = addressOf(names[0] ?? name, port.target);
      return [port.name, { internal: address, external: address }] as const;
    });
    return {
      spec,
      internal: first,
      external: first,
      otherPorts: others.length > 0 && !spec.members ? Object.fromEntries(otherPorts) : undefined,
      servers: behind ? [behind] : names.map((replica) => addressOf(replica)),
      names: [LOOPBACK, 'localhost', ...(listenAddress ? [listenAddress] : [])],
    };
  }

  /** Returns the address of the component itself. */
  private async openDoorway(
    scope: PartScope,
    { component, ports }: ServiceSpec,
    door: Address,
  ): Promise<Address> {
    const { plane, doorway } = this;
    const { name } = component;
    const port = (await plane.reservePorts(scope, [name], component.ports, true))(name, ports[0].target);
    this.doorways.set(plane.folder.id, doorway);
    doorway.wake = plane.wake;
    await doorway.listen(name, door.port, port);
    return { host: LOOPBACK, port };
  }

  async obtain(program: Component['program']): Promise<string> {
    const { path, version } = await this.plane.program(program);
    // A program in PLANEYARD_BIN_DIR may be built again.
    return `${path} ${version} ${(await stat(path)).mtimeMs}`;
  }

  run(scope: PartScope, component: Component): Promise<Running> {
    return new ComponentProcesses(scope, this.plane, component).run();
  }

  stop({ keepStores }: StopOptions): Promise<void> {
    return this.plane.supervisor.stop(this.plane.folder, keepStores);
  }

  members(scope: PartScope, store: Component): Members {
    return new ProcessMembers(scope, store, this.plane, async (member, port) => {
      const name = memberName(store.name, member);
      return `https://${LOOPBACK}:${(await this.plane.reservePorts(scope, [name], store.ports))(name, port)}`;
    });
  }

  pathOf(member: string): string {
    return this.plane.folder.dataFolder(member);
  }

  route(endpoint: Endpoint, member?: number): Promise<Route> {
    const { name, replicas, stateful = false } = endpoint.spec.component;
    const phases = replicaNames(name, replicas, stateful).map(
      (replica) => this.plane.supervisor.at(this.plane.folder.runFolder(replica)).health.phase,
    );
    return Promise.resolve({
      address:
        endpoint.servers[member ?? phases.indexOf('ready')] ?? endpoint.servers[0] ?? endpoint.internal,
    });
  }

  async remove(item: Item): Promise<void> {
    const { folder, supervisor, ports } = this.plane;
    const isOne = item.kind === 'Process';
    if (!isOne || item.name === this.doorway.component) {
      this.doorway.close();
      this.doorways.delete(folder.id);
    }
    await (isOne ? supervisor.trials.end(folder.trialFolder(item.name)) : supervisor.trials.endAll(folder));
    const replicas = (await supervisor.replicasOf(folder)).filter((name) => !isOne || name === item.name);
    await Promise.all(replicas.map((name) => supervisor.remove(folder.runFolder(name))));
    if (isOne) return;
    await ports.release();
    await rm(folder.path, { recursive: true, force: true });
  }

  close(): void {}
}
