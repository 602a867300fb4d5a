import { sign } from 'node:crypto';
import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { request, type RequestOptions } from 'node:https';
import { type AddressInfo, connect, createServer } from 'node:net';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { createAuthority, issueLeaf, type KeyPair } from '../../../src/pki/certificates.ts';
import { generateKey, publicKeyOf } from '../../../src/pki/keys.ts';
import { countsIn } from '../../../src/plane/operations/idle/usage.ts';
import { Door, type DoorSettings } from '../../../src/runtime/door.ts';

const algorithm = 'ECDSA-P256';
const ca = await createAuthority({ commonName: 'ca', algorithm });
const otherCa = await createAuthority({ commonName: 'ca', algorithm });
const [accountKey, otherKey] = [await generateKey(algorithm), await generateKey(algorithm)];

const leaf = (signer: KeyPair, commonName: string, names?: string[]) =>
  issueLeaf(signer, {
    commonName,
    names,
    usages: [names ? 'server' : 'client'],
    algorithm,
    lifetimeMs: 3_600_000,
  });
const [serving, usersOwn] = [
  await leaf(ca, 'api', ['127.0.0.1']),
  await leaf(otherCa, 'api', ['api.example.test']),
];
const ana = await leaf(ca, 'ana');

function bearer(key: string, claims: object): RequestOptions {
  const signed = [{ alg: 'ES256' }, claims]
    .map((it) => Buffer.from(JSON.stringify(it)).toString('base64url'))
    .join('.');
  const signature = sign('sha256', Buffer.from(signed), { key, dsaEncoding: 'ieee-p1363' });
  return { headers: { authorization: `Bearer ${signed}.${signature.toString('base64url')}` } };
}

async function shutDoor(takesOtherTokens = false) {
  const knock = vi.fn<(episode: string) => void>();
  const door = new Door(knock);
  const trust = {
    serving,
    named: [{ ...usersOwn, names: [] }],
    clientCas: ca.cert,
    accountKeys: [publicKeyOf(accountKey)],
    takesOtherTokens,
    ownUsers: ['controller'],
  };
  const set = (change: Partial<DoorSettings>) =>
    door.set({ state: 'shut', episode: 'first', plane: 'nap', trust, ...change });
  set({});
  const listener = createServer((socket) => door.accept(socket)).listen(0, '127.0.0.1');
  onTestFinished(() => void listener.close());
  await once(listener, 'listening');
  const ask = async (options: RequestOptions) => {
    const { port } = listener.address() as AddressInfo;
    const asked = request({ host: '127.0.0.1', port, ca: ca.cert, agent: false, path: '/api', ...options });
    const [response] = (await once(asked.end(), 'response')) as [IncomingMessage];
    return { code: response.statusCode, headers: response.headers, body: await text(response) };
  };
  const untilKnocked = () => vi.waitFor(() => expect(knock).toHaveBeenCalledWith('first'), 15_000);
  return { knock, trust, set, ask, untilKnocked, port: (listener.address() as AddressInfo).port };
}

describe('the door of an idle plane', () => {
  it.each<[string, RequestOptions]>([
    ['a certificate', ana],
    ['a token', bearer(accountKey, { sub: 'robot' })],
    ["a name of the user's own certificate", { ...ana, servername: 'api.example.test', ca: otherCa.cert }],
  ])('holds a request with %s, and sends it back to the same address', async (_, options) => {
    const { set, ask, untilKnocked } = await shutDoor();
    const answer = ask({ ...options, method: 'POST', path: '//elsewhere.test/api?a=b' });
    await untilKnocked();
    set({ state: 'open' });
    expect(await answer).toMatchObject({
      code: 307,
      headers: { location: '/elsewhere.test/api?a=b', connection: 'close' },
    });
  });

  it('wakes nothing for a stranger, a health check or a program of the plane', async () => {
    const { knock, ask } = await shutDoor();
    const strangers = [
      {},
      await leaf(otherCa, 'ana'),
      bearer(otherKey, { sub: 'robot' }),
      bearer(accountKey, { sub: 'robot', exp: 1 }),
      { headers: { authorization: 'Bearer nonsense' } },
    ];
    for (const options of strangers) expect((await ask(options)).code).toBe(401);
    expect(await ask({ ...ana, path: '/readyz' })).toMatchObject({ code: 200, body: 'ok' });
    expect((await ask({ ...(await leaf(ca, 'controller')), path: '/healthz' })).code).toBe(307);
    expect(knock).not.toHaveBeenCalled();
  });

  it('names a lasting cause, but only to a caller whom it knows', async () => {
    const { set, ask } = await shutDoor(true);
    set({ cause: { message: 'etcd: its data\nis gone', lasts: true } });
    const { code, headers, body } = await ask(ana);
    expect([code, headers['retry-after'], headers.warning]).toEqual([
      503,
      undefined,
      '299 - "nap cannot wake: etcd: its data is gone"',
    ]);
    expect(JSON.parse(body)).toMatchObject({
      kind: 'Status',
      code: 503,
      message: expect.stringContaining('etcd'),
    });
    const unproven = await ask({ headers: { authorization: 'Bearer from-a-provider' } });
    expect(JSON.parse(unproven.body).message).toBe('nap cannot wake. See why with: planeyard describe nap');
  });

  it('drops a connection while its keys are damaged', async () => {
    const { set, ask, trust } = await shutDoor();
    set({ trust: { ...trust, serving: { cert: 'damaged', key: 'damaged' } } });
    await expect(ask(ana)).rejects.toMatchObject({ code: 'ECONNRESET' });
    set({});
    expect((await ask({})).code).toBe(401);
  });

  it('drops the oldest silent connection when there are many, and no held request', async () => {
    const { set, ask, untilKnocked, port } = await shutDoor();
    const held = ask(ana);
    await untilKnocked();
    const silent = [];
    onTestFinished(() => silent.forEach((socket) => socket.destroy()));
    for (let count = 0; count <= 500; count++) {
      silent.push(
        connect(port, '127.0.0.1')
          .on('error', () => {})
          .resume(),
      );
      await once(silent[count], 'connect');
    }
    await vi.waitFor(() => expect(silent[0].destroyed).toBe(true), 10_000);
    expect(silent[500].destroyed).toBe(false);
    set({ state: 'open' });
    expect((await held).code).toBe(307);
  });

  it("gives what it waits for before the client's own time is up", async () => {
    const { set, ask } = await shutDoor();
    set({ state: 'ajar', cause: { message: 'webhook: its image cannot be pulled', lasts: false } });
    expect(await ask({ ...ana, path: '/api?timeout=0.1s' })).toMatchObject({
      code: 504,
      body: expect.stringContaining('nap has not woken in time: webhook: its image cannot be pulled'),
    });
  });
});

describe("the counts of users' requests", () => {
  const read = (...lines: string[]) => countsIn(Readable.from(lines.map((line) => Buffer.from(`${line}\n`))));
  const passedOver = 'apiserver_audit_level_total{level="None"} 9';

  it('are read from the metrics', async () => {
    const begun = 'apiserver_audit_level_total{level="Metadata"} 1.000001e+06';
    expect(await read('apiserver_audit_event_total 1e+06', begun, passedOver)).toEqual({
      begun: 1_000_001,
      ended: 1e6,
    });
    expect(await read('apiserver_audit_event_total 0', passedOver)).toEqual({ begun: 0, ended: 0 });
  });

  it('are not taken for zero where the API server does not count', async () => {
    await expect(read('apiserver_audit_event_total 0')).rejects.toThrow('its metrics lack');
    await expect(read(passedOver)).rejects.toThrow('its metrics lack');
  });
});
