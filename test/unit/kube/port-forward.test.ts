import { once } from 'node:events';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { expect, it, onTestFinished } from 'vitest';
import { type WebSocket, WebSocketServer } from 'ws';
import { dialPod } from '../../../src/kube/port-forward.ts';
import { serve } from './https-server.ts';

const [DATA, ERROR] = [0, 1];
const POD = { namespace: 'demo', name: 'etcd-0', port: 2379 };

const frame = (channel: number, payload: string | Buffer) =>
  Buffer.concat([Buffer.of(channel), Buffer.from(payload)]);

/** Frames messages as a kubelet does. */
async function forwarder(onOpen: (socket: WebSocket) => void) {
  const { server, clientOf } = await serve();
  const requests: unknown[] = [];
  new WebSocketServer({ server }).on('connection', (socket, request) => {
    onTestFinished(() => socket.terminate());
    requests.push([request.url, socket.protocol, request.headers.authorization]);
    for (const channel of [DATA, ERROR])
      socket.send(frame(channel, Buffer.of(POD.port % 256, POD.port >> 8)));
    onOpen(socket);
  });
  const client = clientOf({ token: 'mine' });
  return { requests, dial: () => dialPod(client, POD) };
}

it('carries bytes both ways, and ends with the connection', async () => {
  const { dial, requests } = await forwarder((socket) =>
    socket.on('message', (message: Buffer) => {
      socket.send(message);
      socket.close();
    }),
  );
  const stream = await dial();
  stream.write('hello');
  expect(await text(stream)).toBe('hello');
  expect(requests).toEqual([
    ['/api/v1/namespaces/demo/pods/etcd-0/portforward?ports=2379', 'v4.channel.k8s.io', 'Bearer mine'],
  ]);
});

it('fails with the words on the error channel, also as a dial', async () => {
  const { dial } = await forwarder((socket) => socket.send(frame(ERROR, 'connection refused')));
  const message = 'port 2379 of Pod demo/etcd-0 failed: connection refused';
  await expect(text(await dial())).rejects.toThrow(message);
  await expect((await serve()).clientOf({ dial }).request({ path: '/' })).rejects.toThrow(message);
});

it('stops reading from the server until its own reader catches up', async () => {
  const [size, count] = [64 * 1024, 256];
  const { dial } = await forwarder((socket) => {
    for (let sent = 0; sent < count; sent++) socket.send(frame(DATA, Buffer.alloc(size)));
    socket.close();
  });
  const stream = await dial();
  let [received, mostBuffered] = [0, 0];
  for await (const chunk of stream) {
    received += chunk.length;
    await new Promise(setImmediate);
    mostBuffered = Math.max(mostBuffered, stream.readableLength);
  }
  expect(received).toBe(size * count);
  expect(mostBuffered).toBeLessThanOrEqual(size * 4);
});

it('carries TLS requests on one tunnel, and closes it with the client', async () => {
  const pod = await serve((_, response) => response.end('from the pod'));
  const closings: Promise<unknown>[] = [];
  const { dial } = await forwarder((socket) => {
    const target = connect(pod.port, '127.0.0.1').on('data', (data) => socket.send(frame(DATA, data)));
    socket.on('message', (message: Buffer) => target.write(message.subarray(1)));
    closings.push(once(socket, 'close').then(() => target.destroy()));
  });
  const client = pod.clientOf({ dial });
  for (const path of ['/a', '/b']) expect(await client.request({ path })).toBe('from the pod');
  client.close();
  expect(await Promise.all(closings)).toHaveLength(1);
});
