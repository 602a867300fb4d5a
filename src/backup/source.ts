import { createPrivateKey, X509Certificate } from 'node:crypto';
import { hasCode, messageOf } from '../base/errors.ts';
import type { StoredKey } from '../etcd/snapshot.ts';
import { decrypted } from './encryption.ts';
import { BackupDecoder, BadBackup } from './format.ts';
import type { Header } from './header.ts';
import type { Storage } from './storage.ts';

export interface Source {
  storage: Storage;
  location: string;
  /** The text of an age key file. */
  identities?: string;
}

/** A backup that has been read to its end and found whole. */
export interface VerifiedBackup {
  header: Header;
  count: number;
  /** Of its keys and values. */
  bytes: number;
  /** Reads it again, and throws before its end if it is no longer the same. */
  keys(): AsyncGenerator<StoredKey>;
}

export async function verifyBackup(source: Source): Promise<VerifiedBackup> {
  const { storage, location, identities } = source;
  const open = (): BackupDecoder => new BackupDecoder(decrypted(storage.read(location), identities));
  const first = open();
  let header: Header;
  let [count, bytes] = [0, 0];
  try {
    header = await first.header();
    for await (const { key, value } of first.keys()) {
      count++;
      bytes += key.length + value.length;
    }
    checkRoots(header.roots);
  } catch (error) {
    throw explained(location, error);
  } finally {
    await first.close();
  }
  return {
    header,
    count,
    bytes,
    async *keys() {
      const again = open();
      try {
        await again.header();
        yield* again.keys();
        if (again.checksum !== first.checksum)
          throw new BadBackup('was replaced while it was being restored.');
      } catch (error) {
        throw explained(location, error);
      } finally {
        await again.close();
      }
    },
  };
}

function explained(location: string, error: unknown): Error {
  const sentence = (text: string): Error => new Error(`${location} ${text}`, { cause: error });
  if (error instanceof BadBackup) return sentence(error.message);
  if (hasCode(error, 'ENOENT')) return sentence('does not exist.');
  if (hasCode(error, 'EISDIR')) return sentence('is a folder. Name one backup in it.');
  return sentence(`cannot be read: ${messageOf(error)}`);
}

/** A checksum shows only that the file is as it was written. Keys that do not work would stop the plane for good. */
export function checkRoots(roots: Record<string, string>): void {
  const stems = Object.keys(roots).flatMap((key) => /^(.+)\.crt$/.exec(key)?.[1] ?? []);
  const keyOf = (stem: string): ReturnType<typeof createPrivateKey> =>
    createPrivateKey(roots[`${stem}.key`] ?? '');
  try {
    keyOf('sa');
    const fits = (stem: string): boolean =>
      new X509Certificate(roots[`${stem}.crt`] ?? '').checkPrivateKey(keyOf(stem));
    const namesFit = Object.keys(roots).every((key) => /^[-.\w]+$/.test(key));
    const hasKey = Buffer.from(roots['encryption.key'] ?? '', 'base64').length === 32;
    if (namesFit && hasKey && ['ca', 'front-proxy-ca', ...stems].every(fits)) return;
  } catch {
    // OpenSSL's message would say nothing more.
  }
  throw new BadBackup('has root keys that are incomplete or cannot be read.');
}
