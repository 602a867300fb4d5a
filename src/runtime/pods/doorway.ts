import * as z from 'zod';
import { httpsUrl } from '../../base/address.ts';
import { Waiting } from '../../engine/errors.ts';
import { asJson } from '../../engine/facts.ts';
import type { PartScope } from '../../engine/graph.ts';
import type { ClusterTarget } from '../../engine/targets/cluster-target.ts';
import { type Secret, secretOf, secretRef, textOfSecret } from '../../kube/secrets.ts';
import type { Doorway, Endpoint, Route } from '../contract.ts';
import { DOOR_ANSWER, DOOR_PATH, type DoorSettings, doorSettingsSchema } from '../door.ts';
import { DIVERTED } from '../facts.ts';
import { Prober } from '../probe.ts';
import {
  CLOSED_LABEL,
  DOOR_LABEL,
  ENDPOINT_SLICE,
  type EndpointSlice,
  SERVICE,
  type Service,
  SERVICE_NAME_LABEL,
} from './kinds.ts';

// The leader says in a Secret how a plane's door is to stand. Every replica of the operator serves it from that, and
// annotates the Secret when a user knocks.

export const DOOR_SECRET = 'planeyard-door';
export const KNOCK_ANNOTATION = 'planeyard.dev/knocked';
const KEY = 'door-1.json';

const storedFormat = asJson(
  z.object({ service: z.string(), portName: z.string(), door: doorSettingsSchema }),
);
export type StoredDoor = z.output<typeof storedFormat>;

export function doorIn(secret: Secret | undefined): StoredDoor | undefined {
  return storedFormat.safeDecode(textOfSecret(secret)[KEY] ?? '').data;
}

const DIALS = 8;
const DIAL_TIMEOUT_MS = 2000;
const LOOK_AGAIN_MS = 50;

export class PodDoorway implements Doorway {
  /** Other nodes, and an ingress controller, follow the Service a little later than the one that was tried. */
  readonly settleMs = 2000;

  constructor(
    private readonly host: ClusterTarget,
    private readonly namespace: string,
    readonly replicas: (endpoint: Endpoint) => Promise<Route[]>,
  ) {}

  async keep(scope: PartScope, { spec }: Endpoint, wanted: DoorSettings): Promise<void> {
    const isOpening = wanted.state !== 'shut' && doorIn(await this.secret())?.door.state === 'shut';
    // A Service with no endpoint at all refuses connections.
    const isEarly = isOpening && !(await this.leadsToPod(spec.name));
    const door = isEarly ? { ...wanted, state: 'shut' as const } : wanted;
    const text = storedFormat.encode({ service: spec.name, portName: spec.ports[0].name, door });
    const secret = secretOf(this.namespace, DOOR_SECRET, { [KEY]: text });
    await this.host.apply(scope, {
      ...secret,
      metadata: { ...secret.metadata, labels: { [DOOR_LABEL]: 'true' } },
    });
    if (!isEarly) return;
    scope.wakeAt(new Date(Date.now() + LOOK_AGAIN_MS));
    throw new Waiting('Starting', `waits for Service ${spec.name} to lead to the API server`);
  }

  async wasKnockedAt(episode: string): Promise<boolean> {
    return (await this.secret())?.metadata.annotations?.[KNOCK_ANNOTATION] === episode;
  }

  async isInReach(endpoint: Endpoint): Promise<boolean> {
    return (await whoAnswers(await this.serviceOf(endpoint))) !== undefined;
  }

  /** The API server leaves the Service only once the door has answered through that. */
  async divert(scope: PartScope, endpoint: Endpoint): Promise<boolean> {
    const service = await this.serviceOf(endpoint);
    const answers = await Promise.all(Array.from({ length: DIALS }, () => whoAnswers(service)));
    if (answers.includes('door')) await DIVERTED.set(scope, true);
    return service?.spec.selector?.[CLOSED_LABEL] !== undefined && answers.every((who) => who === 'door');
  }

  private serviceOf({ spec }: Endpoint): Promise<Service | undefined> {
    return this.host.read<Service>({ ...SERVICE, namespace: this.namespace, name: spec.name });
  }

  private secret(): Promise<Secret | undefined> {
    return this.host.read<Secret>(secretRef(this.namespace, DOOR_SECRET));
  }

  private async leadsToPod(service: string): Promise<boolean> {
    const slices = await this.host.client.list<EndpointSlice>(ENDPOINT_SLICE, {
      namespace: this.namespace,
      labelSelector: `${SERVICE_NAME_LABEL}=${service},!${DOOR_LABEL}`,
    });
    return slices.some(({ endpoints }) => endpoints?.some(({ conditions }) => conditions?.ready));
  }
}

/** On a new connection, with no credential. */
async function whoAnswers(service: Service | undefined): Promise<'door' | 'server' | undefined> {
  const { clusterIP: host, ports: [first] = [] } = service?.spec ?? {};
  if (!host || !first) return undefined;
  const prober = new Prober();
  const url = httpsUrl({ host, port: first.port }) + DOOR_PATH;
  const problem = await prober.check(url, AbortSignal.timeout(DIAL_TIMEOUT_MS), new RegExp(DOOR_ANSWER));
  prober.close();
  if (problem === undefined) return 'door';
  return prober.wasAnswered ? 'server' : undefined;
}
