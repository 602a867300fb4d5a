import { once } from 'node:events';
import { createServer, type Socket } from 'node:net';
import { json } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { setTimeout as delay } from 'node:timers/promises';
import { messageOf } from '../../base/errors.ts';
import { tryLock } from '../../base/lock.ts';
import { KubeClient } from '../../kube/client.ts';
import { connectionOf, type Kubeconfig } from '../../kube/kubeconfig.ts';
import { SERVICE } from '../../runtime/pods/kinds.ts';
import { dialService } from '../../runtime/pods/pod-access.ts';
import { ForwarderFolder } from '../../use-cases/forwarder.ts';
import type { Session } from '../session.ts';

const CHECK_EVERY_MS = 30_000;
const GIVE_UP_AFTER_CHECKS = 120;

/** Runs in the background until the plane is gone, or its host has not answered for an hour. */
export async function run(session: Session, id: string): Promise<void> {
  const folder = new ForwarderFolder(session.settings.home, id);
  const task = await folder.task.read();
  if (!task) throw new Error(`There is nothing to forward in ${folder.path}.`);
  const { context, namespace, service, port } = task;
  const client = new KubeClient(
    await connectionOf((await json(process.stdin)) as Kubeconfig, session.settings.env, context),
  );
  session.defer(() => client.close());

  const relay = async (socket: Socket): Promise<void> => {
    // A client that hangs up before the tunnel is open is no error of ours.
    socket.on('error', () => {});
    const tunnel = await dialService(client, namespace, service).catch((error: unknown) =>
      session.note(messageOf(error)),
    );
    if (tunnel) await pipeline(socket, tunnel, socket, { signal: session.signal }).catch(() => {});
    tunnel?.destroy();
    socket.destroy();
  };
  const server = createServer({ noDelay: true }, (socket) => void relay(socket)).listen(port, '127.0.0.1');
  await once(server, 'listening');
  session.defer(() => server.close());
  if (!(await tryLock(folder.lock))) return;

  // One miss may be a Service that is about to come back.
  let [missing, silent] = [0, 0];
  while (missing < 2 && silent < GIVE_UP_AFTER_CHECKS && (await folder.task.read())) {
    await delay(CHECK_EVERY_MS);
    const found = await client.get({ ...SERVICE, namespace, name: service }).catch(() => null);
    [missing, silent] = [found === undefined ? missing + 1 : 0, found === null ? silent + 1 : 0];
  }
  if (missing >= 2) await folder.remove();
}
