import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';
import { messageOf } from '../../base/errors.ts';
import { Waiting } from '../../engine/errors.ts';
import type { PartScope } from '../../engine/graph.ts';
import type { Doorway, Endpoint, Route } from '../contract.ts';
import { Door, type DoorSettings } from '../door.ts';
import { LOOPBACK } from './launches.ts';

const LOOK_AGAIN_MS = 1000;
const UNSET_PATIENCE_MS = 10_000;
const UNSET_REDIAL_MS = 50;

/**
 * Holds the port of a plane that may go idle. A port cannot change hands without refusing connections meanwhile, so the
 * API server listens on another, and the bytes are passed on while the door is not shut. It outlasts the plane's
 * environments, and does not keep the daemon running.
 */
export class LocalDoorway implements Doorway {
  /** For a client that has connected, and has not sent its request yet. */
  readonly settleMs = 300;
  wake: () => void = () => {};
  /** The one that it stands before. */
  component?: string;
  private readonly door = new Door((episode) => {
    if (this.knocked === episode) return;
    this.knocked = episode;
    this.wake();
  });
  private readonly listener = createServer({ noDelay: true, pauseOnConnect: true }, (socket) =>
    this.accept(socket.unref().on('error', () => {})),
  )
    .on('error', () => {})
    .unref();
  private knocked?: string;
  private behind = 0;
  private problem?: string;

  /** It fails while an API server from before still has the port, and must not keep that one from being replaced. */
  async listen(component: string, port: number, behind: number): Promise<void> {
    [this.component, this.behind, this.problem] = [component, behind, undefined];
    if (this.listener.listening) return;
    await once(this.listener.listen(port, LOOPBACK), 'listening').catch((error: unknown) => {
      this.problem = messageOf(error);
    });
  }

  /** The requests that are held stay so. */
  givePortUp(): void {
    this.problem = undefined;
    if (this.listener.listening) this.listener.close();
  }

  close(): void {
    this.givePortUp();
    this.door.close();
  }

  keep(scope: PartScope, _: Endpoint, settings: DoorSettings): Promise<void> {
    this.door.set(settings);
    if (this.problem === undefined) return Promise.resolve();
    scope.wakeAt(new Date(Date.now() + LOOK_AGAIN_MS));
    return Promise.reject(new Waiting('PortTaken', `waits for the plane's port: ${this.problem}`));
  }

  wasKnockedAt(episode: string): Promise<boolean> {
    return Promise.resolve(this.knocked === episode);
  }

  isInReach(): Promise<boolean> {
    return Promise.resolve(this.listener.listening);
  }

  divert(): Promise<boolean> {
    return Promise.resolve(this.listener.listening && this.door.settings?.state === 'shut');
  }

  replicas({ servers }: Endpoint): Promise<Route[]> {
    return Promise.resolve(servers.map((address) => ({ address })));
  }

  private accept(socket: Socket, arrivedAt = Date.now()): void {
    if (this.door.settings?.state === 'shut') return this.door.accept(socket);
    const server = connect({ host: LOOPBACK, port: this.behind, noDelay: true }).unref();
    const onRefusal = (): void => {
      // A daemon that has just started does not know yet whether the plane is idle.
      const mayBeIdle = (this.door.settings?.state ?? 'shut') === 'shut';
      if (!mayBeIdle || Date.now() - arrivedAt > UNSET_PATIENCE_MS) socket.destroy();
      else setTimeout(() => this.accept(socket, arrivedAt), UNSET_REDIAL_MS).unref();
    };
    server.once('error', onRefusal).once('connect', () => {
      server.off('error', onRefusal).on('error', () => socket.destroy());
      if (socket.destroyed) return void server.destroy();
      socket.once('close', () => server.destroySoon());
      socket.pipe(server).pipe(socket);
    });
  }
}
