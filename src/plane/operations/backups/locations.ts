import { join } from 'node:path';
import { isS3, type Storage, storageOf, within } from '../../../backup/storage.ts';
import { readSecret } from '../../../backup/store-access.ts';
import type { BackupDefinition, BackupServices, S3Spec, SecretName } from './spec.ts';

/** Where one plane's backups go and come from, as its operator sees it. */
export class BackupLocations {
  constructor(
    private readonly resource: BackupDefinition['resource'],
    private readonly services: BackupServices,
    private readonly namespace: string,
  ) {}

  get folder(): string {
    const { kind, metadata, spec } = this.resource;
    return (
      spec?.backup?.to ??
      join(this.services.folder, kind.toLowerCase(), metadata.namespace ?? '', metadata.name)
    );
  }

  get lasting(): boolean {
    return this.resource.spec?.backup?.to !== undefined || this.services.lasting;
  }

  /** A bare name is of a backup in the plane's own folder. */
  locate(from: string): string {
    return from.includes('/') ? from : within(this.folder, from);
  }

  /** Reads the Secret now. The storage is opened once the signal is known. */
  async storageAt(
    location: string,
    { endpoint, region, secretRef }: S3Spec = this.resource.spec?.backup?.s3 ?? {},
  ): Promise<(signal: AbortSignal) => Promise<Storage>> {
    const keys =
      secretRef && isS3(location)
        ? await this.secret(secretRef, 'AWS_ACCESS_KEY_ID', 'AWS_SECRET_ACCESS_KEY')
        : undefined;
    const credentials = keys && {
      accessKeyId: keys.AWS_ACCESS_KEY_ID?.trim() ?? '',
      secretAccessKey: keys.AWS_SECRET_ACCESS_KEY?.trim() ?? '',
      sessionToken: keys.AWS_SESSION_TOKEN?.trim(),
    };
    return (signal) => storageOf(location, { endpoint, region, credentials, env: this.services.env }, signal);
  }

  async secret(
    { namespace = this.namespace, name }: SecretName,
    ...keys: string[]
  ): Promise<Record<string, string>> {
    const texts = await readSecret(this.services.client, namespace, name);
    const missing = keys.filter((key) => !texts[key]);
    if (missing.length > 0) throw new Error(`Secret ${namespace}/${name} has no ${missing.join(' and no ')}`);
    return texts;
  }
}
