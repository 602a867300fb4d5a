import { randomUUID } from 'node:crypto';
import { refusal, type Request, type Response } from './exchange.ts';

/** The secrets of vaults with soft delete, by `<vault>/<name>`. */
export class VaultSecrets {
  readonly live = new Map<string, { id: string; value: string }>();
  readonly deleted = new Map<string, { id: string; value: string }>();

  answer({ method, url, body }: Request): Response {
    const [, , vault, collection, name] = url.pathname.split('/');
    const key = `${vault}/${name}`;
    if (method === 'PUT') {
      if (this.deleted.has(key)) return refusal(409, 'Conflict', 'It is in a deleted but recoverable state.');
      this.live.set(key, { ...body, id: `${url.origin}${url.pathname}/${randomUUID()}` });
    }
    const [from, to] = collection === 'secrets' ? [this.live, this.deleted] : [this.deleted, this.live];
    const secret = from.get(key);
    if (!secret) return refusal(404, 'SecretNotFound');
    if (method === 'DELETE' || method === 'POST') {
      from.delete(key);
      const isPurge = method === 'DELETE' && from === this.deleted;
      if (isPurge) return { status: 204 };
      to.set(key, secret);
    }
    return { status: 200, body: secret };
  }
}
