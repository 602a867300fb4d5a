import { createServer } from 'node:http';
import { pino } from 'pino';
import { describe, expect, it, onTestFinished } from 'vitest';
import { renewAuthorities } from '../../../src/operator/webhooks/authorities.ts';
import { reviewListener, type Validate } from '../../../src/operator/webhooks/review.ts';
import { createAuthority } from '../../../src/pki/certificates.ts';
import { listenOnLoopback } from '../../support/free-port.ts';

const YEAR_MS = 365 * 24 * 3_600_000;

describe("the webhooks' CAs", () => {
  it('trust a successor before it signs, and drop its predecessor only when that has expired', async () => {
    const old = await createAuthority({
      commonName: 'old',
      algorithm: 'ECDSA-P256',
      lifetimeMs: 3 * YEAR_MS,
    });
    const after = (years: number) => Date.now() + years * YEAR_MS;
    expect(await renewAuthorities([old], after(0))).toEqual({ trusted: [old], signer: old });

    const { trusted, signer } = await renewAuthorities([old], after(1.5));
    const [, next] = trusted;
    expect([trusted.length, signer]).toEqual([2, old]);
    expect(await renewAuthorities(trusted, after(2.5))).toEqual({ trusted, signer: next });
    expect(await renewAuthorities(trusted, after(3.5))).toEqual({ trusted: [next], signer: next });
  });
});

describe('a review', () => {
  async function send(validate: Validate, body: unknown) {
    const server = createServer(reviewListener(validate, pino({ enabled: false })));
    onTestFinished(() => server.close().closeAllConnections());
    const url = `http://127.0.0.1:${await listenOnLoopback(server)}/validate?timeout=10s`;
    const reply = await fetch(url, {
      method: 'POST',
      body: typeof body === 'string' ? body : JSON.stringify(body),
    });
    return { code: reply.status, ...((await reply.json()) as object) };
  }
  const object = { kind: 'Widget', metadata: { name: 'w', generation: 2 } };
  const refuse = async () => ['spec.size: must be small: 3 at most'];

  it('refuses by field', async () => {
    expect(await send(refuse, { request: { uid: 'u', object } })).toMatchObject({
      response: {
        uid: 'u',
        allowed: false,
        status: {
          code: 422,
          details: { causes: [{ field: 'spec.size', message: 'must be small: 3 at most' }] },
        },
      },
    });
  });

  it('lets an update through that leaves the spec alone', async () => {
    const reply = await send(refuse, { request: { uid: 'u', object, oldObject: object } });
    expect(reply).toMatchObject({ response: { allowed: true } });
  });

  it('refuses what could not be checked', async () => {
    const reply = await send(() => Promise.reject(new Error('no answer')), { request: { uid: 'u', object } });
    expect(reply).toMatchObject({
      response: { allowed: false, status: { message: expect.stringContaining('no answer') } },
    });
  });

  it.each(['', '{', 'null', '{"request":{"uid":"u"}}'])('answers 400 to %j', async (body) => {
    expect(await send(refuse, body)).toMatchObject({ code: 400 });
  });
});
