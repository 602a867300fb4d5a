import { verify, X509Certificate } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { createServer, type Server } from 'node:https';
import type { Socket } from 'node:net';
import { finished } from 'node:stream';
import { createSecureContext, type SecureContext, type TLSSocket } from 'node:tls';
import * as z from 'zod';
import { sameJson } from '../base/digest.ts';

// The door answers at the address of a plane whose API server does not run. It holds a request until that server is
// ready, and then redirects it to the same address, so the client's own credentials reach the server.

const keyPair = z.object({ cert: z.string(), key: z.string() });

const trustSchema = z.object({
  serving: keyPair,
  /** Served to a client that asks for one of these names, or with none for one that the certificate has. */
  named: z.array(keyPair.extend({ names: z.array(z.string()) })),
  clientCas: z.string(),
  accountKeys: z.array(z.string()),
  /** The API server takes tokens that only it can check. */
  takesOtherTokens: z.boolean(),
  /** The plane's own programs, whose requests wake nothing. */
  ownUsers: z.array(z.string()),
});

export const doorSettingsSchema = z.object({
  /** While it is `ajar`, new connections go to the API server, and the requests that are held wait for more of the plane. */
  state: z.enum(['shut', 'ajar', 'open']),
  /** Tells one time of idleness from the next, so that a late knock wakes nothing. */
  episode: z.string(),
  plane: z.string(),
  /** What keeps the plane from serving. If it `lasts`, requests are refused with it, and not held. */
  cause: z.object({ message: z.string(), lasts: z.boolean() }).optional(),
  trust: trustSchema,
});

export type DoorSettings = z.output<typeof doorSettingsSchema>;
export type DoorTrust = DoorSettings['trust'];

/** Anyone may ask this, to learn whether the door or the API server has answered. */
export const DOOR_PATH = '/planeyard-door';
export const DOOR_ANSWER = 'planeyard door';

export const HEALTH_PATHS = ['/healthz', '/livez', '/readyz'];
export const LONGEST_WAKE_MS = 120_000;

const SILENT_CONNECTION_MS = 15_000;
const MOST_UNPROVEN = 500;
const OWN_HOLD_MS = 1000;
/** A client follows ten redirects, and these pauses make them last until its node has learnt the new way. */
const LATE_PAUSE_MS = { least: 100, most: 2000 };

/** `unproven` has a token that may be good. */
type Caller = 'stranger' | 'own' | 'user' | 'unproven';

export class Door {
  private current?: DoorSettings;
  /** Made on first use, since most idle planes are never dialled. */
  private server?: Server;
  private openedAt = 0;
  /** Connections that have shown no credential yet, the oldest first. They must not crowd out those that will. */
  private readonly unproven = new Map<string, Socket>();
  private readonly held = new Map<ServerResponse, Caller>();

  /** `knock` may be called many times in an episode. */
  constructor(private readonly knock: (episode: string) => void) {}

  get settings(): DoorSettings | undefined {
    return this.current;
  }

  set(settings: DoorSettings): void {
    if (!sameJson(settings.trust, this.current?.trust)) this.server = undefined;
    if (settings.state === 'open' && this.current?.state !== 'open') this.openedAt = Date.now();
    this.current = settings;
    for (const [response, caller] of this.held) this.review(response, caller, settings);
  }

  accept(socket: Socket): void {
    if (!this.current) return void socket.destroy();
    // A server that does not listen itself enforces none of its time limits.
    const peer = peerOf(socket);
    this.unproven.set(peer, socket);
    const ends = [
      setTimeout(() => this.unproven.get(peer)?.destroy(), SILENT_CONNECTION_MS).unref(),
      setTimeout(() => socket.destroy(), LONGEST_WAKE_MS + 2 * SILENT_CONNECTION_MS).unref(),
    ];
    socket.once('close', () => {
      for (const end of ends) clearTimeout(end);
      this.unproven.delete(peer);
    });
    const [oldest] = this.unproven;
    if (oldest && this.unproven.size > MOST_UNPROVEN) {
      this.unproven.delete(oldest[0]);
      oldest[1].destroy();
    }
    try {
      this.server ??= this.serverFor(this.current);
    } catch {
      // Keys that were damaged in their Secret, which the plane's next reconcile puts right.
      return void socket.destroy();
    }
    this.server.emit('connection', socket);
  }

  /** Whoever answers at the address next gets the requests that are held. */
  close(): void {
    for (const response of this.held.keys()) this.sendBack(response);
  }

  private serverFor(first: DoorSettings): Server {
    const { serving, named, clientCas: ca } = first.trust;
    const contexts = new Map<object, SecureContext>();
    const server = createServer(
      {
        ...serving,
        ca,
        requestCert: true,
        rejectUnauthorized: false,
        handshakeTimeout: SILENT_CONNECTION_MS,
        SNICallback(name, done) {
          try {
            const pair = named.findLast((it) => servesName(it, name)) ?? serving;
            const context = contexts.get(pair) ?? createSecureContext({ cert: pair.cert, key: pair.key, ca });
            done(null, contexts.set(pair, context).get(pair));
          } catch (error) {
            done(error as Error);
          }
        },
      },
      (request, response) => this.receive(request, response, this.current ?? first),
    );
    return server.setTimeout(SILENT_CONNECTION_MS);
  }

  private receive(request: IncomingMessage, response: ServerResponse, settings: DoorSettings): void {
    const { plane, state, cause, trust } = settings;
    const [path = '', query] = (request.url ?? '').split('?');
    const caller = callerOf(request, trust);
    response.setHeader('Connection', 'close');
    request.on('error', () => {}).resume();
    if (path === DOOR_PATH) return void response.end(DOOR_ANSWER);
    // A load balancer must go on sending requests here. The plane's own programs wait for the real thing.
    if (caller !== 'own' && HEALTH_PATHS.some((it) => path.startsWith(it)))
      return cause?.lasts ? refuse(response, 503, `${plane} does not serve.`) : void response.end('ok');
    if (caller === 'stranger' && state === 'shut') {
      const message = `${plane} is idle, and wakes only for a valid client certificate or service-account token. Wake it with: planeyard wake ${plane}`;
      return refuse(response, 401, message);
    }

    request.socket.setTimeout(0);
    if (caller !== 'stranger') this.unproven.delete(peerOf(request.socket));
    this.held.set(response, caller);
    const isLate = state === 'open' || caller === 'stranger';
    const timer =
      isLate || caller === 'own'
        ? setTimeout(() => this.sendBack(response), isLate ? this.latePauseMs() : OWN_HOLD_MS)
        : setTimeout(() => this.giveUp(response, caller, 504), patienceOf(query));
    timer.unref();
    response.once('close', () => {
      clearTimeout(timer);
      this.held.delete(response);
    });
    if (!isLate) this.review(response, caller, settings);
  }

  private latePauseMs(): number {
    return Math.min(Math.max(Date.now() - this.openedAt, LATE_PAUSE_MS.least), LATE_PAUSE_MS.most);
  }

  private review(response: ServerResponse, caller: Caller, { state, cause, episode }: DoorSettings): void {
    if (caller === 'stranger') return;
    if (state === 'open' || (state === 'ajar' && caller === 'own')) return this.sendBack(response);
    if (caller === 'own') return;
    this.knock(episode);
    if (cause?.lasts) this.giveUp(response, caller, 503);
  }

  /** More clients follow a 307 with any verb than repeat a request after a 429. */
  private sendBack(response: ServerResponse): void {
    if (!this.held.delete(response)) return;
    const location = (response.req.url ?? '').replace(/^[/\\]*/, '/').replace(/[^!-~]/g, encodeURIComponent);
    response.setHeader('Location', location).setHeader('Retry-After', '0');
    const message = `${this.current?.plane} was idle, and is awake now. Send the request again.`;
    finished(response.req, () => answer(response, 307, message));
  }

  private giveUp(response: ServerResponse, caller: Caller, code: 503 | 504): void {
    if (!this.held.delete(response) || !this.current) return;
    const { plane, cause } = this.current;
    const what = `${plane} ${code === 503 ? 'cannot wake' : 'has not woken in time'}`;
    const why =
      cause && caller === 'user' ? `: ${cause.message}` : `. See why with: planeyard describe ${plane}`;
    finished(response.req, () => refuse(response, code, what + why));
  }
}

const peerOf = ({ remoteAddress, remotePort }: Socket): string => `${remoteAddress} ${remotePort}`;

/** A little less than the client's own limit, if it names one, so that it gets the cause. */
function patienceOf(query = ''): number {
  const [, minutes = 0, seconds = 0] =
    /^(?:(\d+)m)?([\d.]+)s$/.exec(new URLSearchParams(query).get('timeout') ?? '') ?? [];
  const askedMs = (Number(minutes) * 60 + Number(seconds)) * 1000;
  return Math.min(askedMs * 0.95 || Infinity, LONGEST_WAKE_MS);
}

const REASONS = { 307: 'ServiceUnavailable', 401: 'Unauthorized', 503: 'ServiceUnavailable', 504: 'Timeout' };

function answer(response: ServerResponse, code: keyof typeof REASONS, message: string): void {
  const status = { kind: 'Status', apiVersion: 'v1', metadata: {}, status: 'Failure' };
  response.writeHead(code, { 'Content-Type': 'application/json' });
  response.end(JSON.stringify({ ...status, message, reason: REASONS[code], code }));
}

/** kubectl drops the body of a discovery request that fails, and prints any warning. */
function refuse(response: ServerResponse, code: keyof typeof REASONS, message: string): void {
  response.setHeader('Warning', `299 - ${JSON.stringify(message.replace(/[^ -~]+/g, ' '))}`);
  answer(response, code, message);
}

function servesName({ cert, names }: DoorTrust['named'][number], name: string): boolean {
  if (names.length === 0) return new X509Certificate(cert).checkHost(name) !== undefined;
  return names.includes(name) || names.includes(name.replace(/^[^.]+/, '*'));
}

function callerOf({ socket, headers }: IncomingMessage, trust: DoorTrust): Caller {
  const tls = socket as TLSSocket;
  const token = /^bearer +(\S+)/i.exec(headers.authorization ?? '')?.[1];
  // A resumed session counts as authorized even if it had no certificate.
  const certified = tls.authorized ? tls.getPeerCertificate()?.subject?.CN : undefined;
  const name = certified ?? (token && accountOf(token, trust.accountKeys));
  if (name) return trust.ownUsers.includes(String(name)) ? 'own' : 'user';
  return token && trust.takesOtherTokens ? 'unproven' : 'stranger';
}

/** The user of a service-account token that one of these keys has signed, and that has not expired. */
function accountOf(token: string, keys: string[]): string | undefined {
  const [header = '', payload = '', signature = ''] = token.split('.');
  const decode = (part: string): unknown => JSON.parse(Buffer.from(part, 'base64url').toString());
  try {
    const { alg } = decode(header) as { alg: string };
    const { sub, exp = Infinity } = decode(payload) as { sub?: string; exp?: number };
    const [signed, proof] = [Buffer.from(`${header}.${payload}`), Buffer.from(signature, 'base64url')];
    const isSigned = keys.some((key) =>
      verify(`sha${alg.slice(2)}`, signed, { key, dsaEncoding: 'ieee-p1363' }, proof),
    );
    return isSigned && exp * 1000 > Date.now() ? sub : undefined;
  } catch {
    return undefined;
  }
}
