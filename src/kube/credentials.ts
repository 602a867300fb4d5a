import { readFile } from 'node:fs/promises';
import { messageOf } from '../base/errors.ts';
import type { Credentials, CredentialSource } from './connection.ts';

export interface Lease {
  credentials: Credentials;
  /** Milliseconds since the epoch. */
  expires: number;
}

/** Fetches when the last credentials expire or are refused, once for all callers that wait. */
export class RenewingCredentials implements CredentialSource {
  #lease?: Lease;
  #renewing?: Promise<Lease>;

  constructor(private readonly renew: () => Promise<Lease>) {}

  async get(): Promise<Credentials> {
    if (this.#lease && Date.now() < this.#lease.expires) return this.#lease.credentials;
    this.#renewing ??= this.renew()
      .then((lease) => (this.#lease = lease))
      .finally(() => (this.#renewing = undefined));
    return (await this.#renewing).credentials;
  }

  reject(credentials: Credentials): void {
    // A late refusal of older credentials says nothing about the present ones.
    if (this.#lease?.credentials === credentials) this.#lease = undefined;
  }
}

const TOKEN_FILE_LIFETIME_MS = 60_000;

/** A token that someone else rotates. While the file cannot be read, the last token stays in use. */
export function tokenFileCredentials(path: string, fallback?: string): CredentialSource {
  let token = fallback;
  return new RenewingCredentials(async () => {
    try {
      token = (await readFile(path, 'utf8')).trim() || token;
    } catch (error) {
      if (!token)
        throw new Error(`Cannot read the token file ${path}: ${messageOf(error)}`, { cause: error });
    }
    if (!token) throw new Error(`The token file ${path} is empty. Put a bearer token in it.`);
    return { credentials: { token }, expires: Date.now() + TOKEN_FILE_LIFETIME_MS };
  });
}

function expiryOfJwt(token: string): number {
  try {
    const claims = Buffer.from(token.split('.')[1] ?? '', 'base64url').toString();
    return ((JSON.parse(claims) as { exp?: number }).exp ?? Infinity) * 1000;
  } catch {
    return 0;
  }
}

/**
 * Uses the ID token that kubectl keeps in the kubeconfig, and never spends the refresh token:
 * many issuers honour one only once, so that would log kubectl out.
 */
export function oidcCredentials(user: string, token = ''): CredentialSource {
  return new RenewingCredentials(async () => {
    const expires = expiryOfJwt(token);
    if (Date.now() < expires) return { credentials: { token }, expires };
    throw new Error(
      `The OIDC id-token of user "${user}" is missing or has expired. Run any kubectl command against this context to renew it, or use an exec plugin such as kubelogin.`,
    );
  });
}
