import { createSecureServer, type ServerHttp2Stream } from 'node:http2';
import { Readable } from 'node:stream';
import { expect, onTestFinished, test } from 'vitest';
import { EtcdClient } from '../../../src/etcd/etcd-client.ts';
import { GrpcChannel } from '../../../src/etcd/grpc.ts';
import { encode } from '../../../src/etcd/messages.ts';
import { keysAt } from '../../../src/etcd/snapshot.ts';
import { selfSigned } from '../../support/bare-server.ts';
import { listenOnLoopback } from '../../support/free-port.ts';

/** A peer that answers as no etcd does. `reply` goes on from the frame's header. */
async function peer(reply: (stream: ServerHttp2Stream) => unknown) {
  const pair = await selfSigned('CN=test');
  const server = createSecureServer(pair).on('stream', (stream) => {
    stream.on('error', () => {}).on('wantTrailers', () => stream.sendTrailers({ 'grpc-status': '0' }));
    stream.respond({ ':status': 200 }, { waitForTrailers: true });
    stream.resume().write(Buffer.alloc(5));
    reply(stream);
  });
  const address = { host: '127.0.0.1', port: await listenOnLoopback(server) };
  const member = { name: 'peer', locate: async () => ({ address }) };
  const tls = { ...pair, ca: pair.cert };
  const stop = new AbortController();
  const etcd = new EtcdClient([member], tls);
  onTestFinished(() => {
    stop.abort();
    etcd.close();
    server.close();
  });
  return { etcd, channel: new GrpcChannel(member, tls, stop.signal) };
}

const endless = (piece: Uint8Array) => (stream: ServerHttp2Stream) =>
  new Readable({
    read() {
      this.push(piece);
    },
  }).pipe(stream);

test('a reply that never ends is cut off', async () => {
  const { etcd } = await peer(endless(Buffer.alloc(1 << 20)));
  await expect(etcd.alarms()).rejects.toThrow('etcd sent more than 32 MiB in one reply');
});

test('a short reply of countless entries is not decoded', async () => {
  const { etcd } = await peer((stream) => stream.end(Buffer.alloc(4 << 20, Buffer.of(0x12, 0))));
  await expect(etcd.alarms()).rejects.toThrow('more than 250,000 fields');
});

test('a reply that trickles has one deadline', async () => {
  const { channel } = await peer((stream) => {
    const timer = setInterval(() => stream.write('x'), 10);
    stream.on('close', () => clearInterval(timer));
  });
  await expect(channel.call('/any', Buffer.of(), 300)).rejects.toThrow(/peer: no (whole )?answer in 0.3 s/);
});

test.for<[string, (stream: ServerHttp2Stream) => unknown]>([
  ['a key of more than 32 MiB', endless(Buffer.of(0x12, 0xff, 0xff, 0xff, 0x7f))],
  ['more keys in a page than were asked for', endless(encode('Page', { entries: [{ key: 'AAAA' }] }))],
  ['more keys, and sends none', (stream) => stream.end(encode('Page', { more: true }))],
])("a backup's read ends at %s", async ([cause, reply]) => {
  const { etcd } = await peer(reply);
  await expect(Readable.from(keysAt(etcd, '/a/', 1)).toArray()).rejects.toThrow(cause);
});
