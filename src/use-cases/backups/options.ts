import { resolve } from 'node:path';
import { whyNotBackedUp } from '../../apis/karmada/backups.ts';
import { isS3, type Storage, storageOf } from '../../backup/storage.ts';
import type { StoredPlane } from '../../plane/operations/backups/origin.ts';
import type { Call } from '../call.ts';
import { runsElsewhere } from '../kinds.ts';
import type { Resource, Subject } from '../subject.ts';

export interface LocationOptions {
  s3Endpoint?: string;
  s3Region?: string;
  /** From now on, a call that fails or is aborted has something to remove before it returns. */
  onBegin?: () => void;
}

export interface BackupLocation {
  location: string;
  storage: Storage;
}

/** A file of this machine, or an object in S3 with the user's own AWS settings. */
export async function openLocation(
  call: Call,
  text: string,
  options: LocationOptions,
): Promise<BackupLocation> {
  const { env } = call.settings;
  if (text === '' || text === '-' || (/^\w+:\/\//.test(text) && !isS3(text)))
    throw new Error(`"${text}" is not a backup location. Give a file's path or s3://BUCKET/KEY.`);
  if (!isS3(text)) {
    if (options.s3Endpoint ?? options.s3Region)
      throw new Error('--s3-endpoint and --s3-region apply only to an s3:// URL.');
    const location = resolve(text) + (text.endsWith('/') ? '/' : '');
    return { location, storage: await storageOf(location, { env }, call.signal) };
  }
  const endpoint = options.s3Endpoint ?? (env.AWS_ENDPOINT_URL_S3 || env.AWS_ENDPOINT_URL || undefined);
  if (endpoint !== undefined && !/^https?:$/.test(URL.parse(endpoint)?.protocol ?? ''))
    throw new Error('The S3 endpoint must be a URL, such as https://s3.example.com.');
  const region = options.s3Region ?? (env.AWS_REGION || env.AWS_DEFAULT_REGION || undefined);
  return { location: text, storage: await storageOf(text, { endpoint, region, env }, call.signal) };
}

/** `cannot` ends the sentence "… so it cannot". `direct` is for what reads or writes the store through the host. */
export function requireStore(
  subject: Subject,
  resource: Resource & StoredPlane,
  cannot: string,
  direct: boolean,
): void {
  const cause = whyNotBackedUp(resource.spec);
  if (cause) throw new Error(`${subject.label} ${cause}, so it cannot ${cannot}.`);
  if (direct && runsElsewhere(resource)) {
    throw new Error(
      `${subject.label} runs on a remote host, so it cannot ${cannot} from here. Have the operator do it, with spec.backup and spec.restore.from.`,
    );
  }
}

export function sizeOf(bytes: number): string {
  return bytes < 2 ** 20 ? `${Math.ceil(bytes / 1024)} KiB` : `${(bytes / 2 ** 20).toFixed(1)} MiB`;
}
