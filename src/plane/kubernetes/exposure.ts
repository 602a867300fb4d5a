import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { BlockList, isIP } from 'node:net';
import { connect, type ConnectionOptions, type PeerCertificate } from 'node:tls';
import { type Address, hostPort, httpsUrl } from '../../base/address.ts';
import type { Part } from '../../engine/graph.ts';
import { withDeadline } from '../../kube/deadline.ts';
import type { PlaneContext, PlaneEnvironment, PlaneGraph } from '../../parts/environment.ts';
import type { Endpoint, ExposureFault, Front } from '../../runtime/contract.ts';
import type { Plane } from '../feature.ts';

const DIAL_TIMEOUT_MS = 2000;
// The plane is known to serve, but the way to it may be a port forward through a busy host.
const OWN_DIAL_TIMEOUT_MS = 10_000;
const FIRST_REDIAL_MS = 1000;
const LAST_REDIAL_MS = { faulty: 30_000, sound: 300_000 };

// These lead elsewhere for the operator than for users: a name under localtest.me is the operator's own pod.
const LOCAL = new BlockList();
for (const range of ['0.0.0.0/8', '127.0.0.0/8', '169.254.0.0/16', '::/127', 'fe80::/10']) {
  const [network = '', prefix] = range.split('/');
  LOCAL.addSubnet(network, Number(prefix), isIP(network) === 6 ? 'ipv6' : 'ipv4');
}

/** Who answered a TLS handshake for the plane's host name. */
export interface Answer {
  address: Address;
  isPlane: boolean;
  subject?: string;
}

interface Finding {
  /** The address and front that it is about. */
  key: string;
  fault?: ExposureFault;
  since: number;
  until: number;
}

const findings = new WeakMap<PlaneEnvironment, Finding>();

/**
 * Gives the address that status may claim, and warns if that is not the outside one. Ready does not depend on it: the
 * plane serves those inside the host all the same, and the operator may not be able to go where users can.
 */
export function addExposureCheck(
  graph: PlaneGraph,
  { entrance, roots }: Plane,
  serving: Part[],
): Part<Address> {
  return graph.add({
    name: 'exposure',
    summary: 'a check that the external address reaches the plane',
    needs: [entrance.outside, roots],
    after: serving,
    async converge(context) {
      const endpoint = context.use(entrance.outside);
      const { external, internal, front } = endpoint;
      if (!front) return external;
      const isServing = serving.every((part) => context.stateOf(part)?.state === 'Ready');
      const key = JSON.stringify([external, endpoint.spec.exposure, front]);
      if (isServing) await refresh(context, key, endpoint, front, context.use(roots).text('ca.crt'));
      const finding = findings.get(context.env);
      const fault = finding?.key === key ? finding.fault : undefined;
      if (!fault) return external;
      const isSure = fault.reason !== 'Unconfirmed';
      const message = `${httpsUrl(external)} ${isSure ? 'does' : 'may'} not lead to the plane. ${fault.message}`;
      context.notice({ type: 'Unreachable', reason: fault.reason, message });
      return isSure ? internal : external;
    },
  });
}

/** Nothing announces that a controller has caught up, so it is dialled again, less often as the result lasts. */
async function refresh(
  context: PlaneContext,
  key: string,
  endpoint: Endpoint,
  front: Front,
  ca: string,
): Promise<void> {
  const { env } = context;
  let finding = findings.get(env);
  if (finding?.key !== key || Date.now() >= finding.until) {
    const answers = await answersOf(context, endpoint, front, ca);
    // Silence does not show that a fault has gone.
    const standing = answers.length === 0 && finding?.key === key ? finding.fault : undefined;
    const fault = standing ?? faultOf(endpoint.external, front, answers);
    const now = Date.now();
    const since = finding?.key === key && finding.fault?.reason === fault?.reason ? finding.since : now;
    const pause = Math.min(
      Math.max(now - since, FIRST_REDIAL_MS),
      LAST_REDIAL_MS[fault ? 'faulty' : 'sound'],
    );
    findings.set(env, (finding = { key, fault, since, until: now + pause }));
  }
  context.wakeAt(new Date(finding.until));
}

/** No answer proves nothing, since a firewall or the users' own DNS may be why. */
export function faultOf({ port }: Address, front: Front, answers: Answer[]): ExposureFault | undefined {
  const atPort = answers.filter(({ address }) => address.port === port);
  if (atPort.some(({ isPlane }) => isPlane)) return undefined;
  if (front.fault) return front.fault;
  const elsewhere = answers.find(({ isPlane }) => isPlane)?.address;
  if (elsewhere) {
    const message = `It answers at ${hostPort(elsewhere)}. Set spec.exposure.port to ${elsewhere.port}, or to the port that is mapped to it.`;
    return { reason: 'WrongPort', message };
  }
  const [other] = atPort;
  if (other) {
    const message = `${hostPort(other.address)} ends TLS with a certificate of its own (${other.subject}), so no client certificate arrives. ${front.fix}`;
    return { reason: 'TlsTerminated', message };
  }
  return front.silence === undefined ? undefined : { reason: 'Unconfirmed', message: front.silence };
}

async function answersOf(
  { env, signal }: PlaneContext,
  endpoint: Endpoint,
  { addresses, ports = [] }: Front,
  ca: string,
): Promise<Answer[]> {
  const { external } = endpoint;
  const servername = isIP(external.host) ? undefined : external.host.toLowerCase();
  const shake = (timeoutMs: number, to: () => Promise<ConnectionOptions>): Promise<Shown | undefined> =>
    withDeadline(external.host, { signal, timeoutMs }, async (stop) =>
      handshake({ ...(await to()), servername, ca }, stop),
    ).catch(() => undefined);
  const answerOf = async (address: Address): Promise<Answer[]> => {
    const shown = await shake(DIAL_TIMEOUT_MS, async () => ({
      host: await remoteAddressOf(address.host),
      port: address.port,
    }));
    if (!shown) return [];
    if (shown.isOfPlanesCa) return [{ address, isPlane: true }];
    // The plane may serve this name with a certificate of the user's.
    const own = await shake(OWN_DIAL_TIMEOUT_MS, async () => {
      const route = await env.runtime.route(endpoint);
      return { ...route.address, socket: await route.dial?.() };
    });
    const { fingerprint256, subject } = shown.certificate;
    const name = String(subject?.CN ?? 'with no name').slice(0, 64);
    return own
      ? [{ address, isPlane: own.certificate.fingerprint256 === fingerprint256, subject: name }]
      : [];
  };
  const places = [...new Set([external.host, ...addresses.slice(0, 4)])].flatMap((host) =>
    [...new Set([external.port, ...ports])].map((port) => ({ host, port })),
  );
  return (await Promise.all(places.map(answerOf))).flat();
}

async function remoteAddressOf(host: string): Promise<string> {
  const { address, family } = await lookup(host);
  if (LOCAL.check(address, family === 6 ? 'ipv6' : 'ipv4')) throw new Error(`${host} is a local address`);
  return address;
}

interface Shown {
  certificate: PeerCertificate;
  isOfPlanesCa: boolean;
}

/** Sends no credential and no request. */
async function handshake(options: ConnectionOptions, signal: AbortSignal): Promise<Shown> {
  const socket = connect({
    ...options,
    // As kubectl does. Some proxies route by it.
    ALPNProtocols: ['h2', 'http/1.1'],
    rejectUnauthorized: false,
    checkServerIdentity: () => undefined,
  }).on('error', () => {});
  try {
    await once(socket, 'secureConnect', { signal });
    return { certificate: socket.getPeerCertificate(), isOfPlanesCa: socket.authorized };
  } finally {
    socket.destroy();
  }
}
