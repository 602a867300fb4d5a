import { type Listed, listBackups, type ListOptions, ownFolder } from '../../../backup/catalog.ts';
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
    return spec?.backup?.to ?? ownFolder(this.services.folder, { kind, ...metadata });
  }

  get lasting(): boolean {
    return this.resource.spec?.backup?.to !== undefined || this.services.lasting;
  }

  /** A bare name is of a backup in the plane's own folder. */
  locate(from: string): string {
    return from.includes('/') ? from : within(this.folder, from);
  }

  async has(name: string, signal: AbortSignal): Promise<boolean> {
    const storage = await (await this.storageAt(this.folder))(signal);
    return (await storage.list(this.folder, name)).some((file) => file.name === name);
  }

  async list(signal: AbortSignal, options: ListOptions = {}): Promise<Listed[]> {
    const { folder, resource } = this;
    const { kind, metadata, spec, status } = resource;
    const storage = await (await this.storageAt(folder))(signal);
    const plane = { kind, name: metadata.name, namespace: metadata.namespace, id: status?.id };
    return listBackups(storage, folder, plane, { ...options, isOwnFolder: spec?.backup?.to === undefined });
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
