import { randomUUID } from 'node:crypto';
import { refusal, type Request, type Response } from './exchange.ts';

export const TENANT = '11111111-1111-1111-1111-111111111111';
export const CLIENT = '22222222-2222-2222-2222-222222222222';
export const CLIENT_SECRET = 'stand-in-client-secret';
export const FEDERATED_TOKEN = 'stand-in-federated-token';
/** The object ID of `CLIENT`'s service principal. */
export const PRINCIPAL = '33333333-3333-3333-3333-333333333333';

const LIFETIME_SECONDS = 3600;

/** The sign-in endpoints of one tenant, and its directory. */
export class Identity {
  private readonly audiences = new Map<string, string>();

  audienceOf({ authorization = '' }: Request): string | undefined {
    return this.audiences.get(authorization.replace('Bearer ', ''));
  }

  signIn({ url, body }: Request): Response {
    const base = `${url.origin}/${TENANT}`;
    if (url.pathname.endsWith('/openid-configuration')) {
      const endpoints = {
        issuer: `${base}/v2.0`,
        authorization_endpoint: `${base}/oauth2/v2.0/authorize`,
        token_endpoint: `${base}/oauth2/v2.0/token`,
        jwks_uri: `${base}/discovery/v2.0/keys`,
      };
      return { status: 200, body: endpoints };
    }
    const isProven = body.client_secret === CLIENT_SECRET || body.client_assertion === FEDERATED_TOKEN;
    if (body.client_id !== CLIENT || !isProven)
      return {
        status: 401,
        body: { error: 'invalid_client', error_description: 'AADSTS7000215: Invalid secret.' },
      };
    return this.token(body.scope.split(' ')[0].replace('/.default', ''));
  }

  /** As App Service gives it, which unlike a virtual machine's can be at any address. */
  managedToken({ url }: Request): Response {
    return this.token(url.searchParams.get('resource') ?? '');
  }

  principal({ url }: Request): Response {
    const isKnown = url.pathname.includes(CLIENT);
    return isKnown ? { status: 200, body: { id: PRINCIPAL } } : refusal(404, 'Request_ResourceNotFound');
  }

  private token(resource: string): Response {
    const token = `stand-in-token-${randomUUID()}`;
    this.audiences.set(token, resource);
    const times = {
      expires_in: LIFETIME_SECONDS,
      expires_on: Math.floor(Date.now() / 1000) + LIFETIME_SECONDS,
    };
    return { status: 200, body: { token_type: 'Bearer', access_token: token, resource, ...times } };
  }
}
