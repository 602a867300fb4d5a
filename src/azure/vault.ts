import { AzureError, isAzureError, unlessAbsent } from './errors.ts';
import type { Service } from './service.ts';
import type { AzureSettings } from './settings.ts';

export interface VaultSecret {
  /** Ends in the version. */
  id: string;
  value: string;
  tags?: Record<string, string>;
}

const QUERY = '?api-version=7.4';

/** The secrets of one Key Vault. */
export class Vault {
  constructor(
    private readonly service: Service,
    private readonly settings: Pick<AzureSettings, 'purgeSecrets' | 'recoverSecrets'>,
  ) {}

  get url(): string {
    return this.service.endpoint;
  }

  read(name: string): Promise<VaultSecret | undefined> {
    return this.service.call<VaultSecret>('GET', `/secrets/${name}${QUERY}`).catch(unlessAbsent);
  }

  /** Returns the new version's id. Freeing a deleted secret's name takes a moment, so that throws for a retry. */
  async write(name: string, secret: Omit<VaultSecret, 'id'>): Promise<string> {
    try {
      return (await this.service.call<VaultSecret>('PUT', `/secrets/${name}${QUERY}`, secret))?.id ?? '';
    } catch (error) {
      if (!isAzureError(error, 409)) throw error;
    }
    const deleted = `${this.url} has a deleted secret ${name}`;
    if (this.settings.recoverSecrets) {
      await this.service.call('POST', `/deletedsecrets/${name}/recover${QUERY}`).catch(unlessAbsent);
    } else if (this.settings.purgeSecrets) {
      await this.purge(name);
    } else {
      const message = `${deleted}. Recover or purge it, or set RECOVER_SOFT_DELETED_KEYVAULT_SECRETS=true.`;
      throw new AzureError(403, { code: 'SecretSoftDeleted', message });
    }
    throw new AzureError(409, { code: 'SecretBusy', message: `${deleted}, whose name is being freed.` });
  }

  async delete(name: string): Promise<void> {
    await this.service.call('DELETE', `/secrets/${name}${QUERY}`).catch(unlessAbsent);
    if (this.settings.purgeSecrets) await this.purge(name);
  }

  private async purge(name: string): Promise<void> {
    await this.service.call('DELETE', `/deletedsecrets/${name}${QUERY}`).catch(unlessAbsent);
  }
}
