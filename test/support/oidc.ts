import { generateKeyPairSync, sign } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { createAuthority, issueLeaf } from '../../src/pki/certificates.ts';

/** A stand-in for an OpenID Connect provider: its two documents, and tokens for anyone. */
export async function startIssuer(host: string) {
  const algorithm = 'ECDSA-P256';
  const ca = await createAuthority({ commonName: 'issuer', algorithm });
  const request = { commonName: 'issuer', algorithm, lifetimeMs: 3_600_000 } as const;
  const tls = await issueLeaf(ca, { ...request, usages: ['server'], names: [host] });
  const { publicKey, privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const server = createServer(tls, ({ url: path }, response) => {
    const keys = [{ ...publicKey.export({ format: 'jwk' }), alg: 'RS256', use: 'sig' }];
    response.setHeader('content-type', 'application/json');
    response.end(JSON.stringify(path === '/keys' ? { keys } : { issuer: url, jwks_uri: `${url}/keys` }));
  }).listen(0, host);
  await once(server, 'listening');
  const url = `https://${host}:${(server.address() as AddressInfo).port}`;
  return {
    url,
    ca: ca.cert,
    tokenOf(claims: object) {
      const signed = [{ alg: 'RS256' }, { iss: url, exp: Math.floor(Date.now() / 1000) + 3600, ...claims }]
        .map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'))
        .join('.');
      return `${signed}.${sign('sha256', Buffer.from(signed), privateKey).toString('base64url')}`;
    },
    close: () => server.close().closeAllConnections(),
  };
}
