import { credentialOf } from './credential.ts';
import { unlessAbsent } from './errors.ts';
import { networkOf } from './network.ts';
import { Providers } from './providers.ts';
import { ResourceManager } from './resource-manager.ts';
import { type Method, Service } from './service.ts';
import { type AzureSettings, GUID, VAULT_NAME } from './settings.ts';
import { Vault } from './vault.ts';

export type ServiceName = 'resource-manager' | 'key-vault' | 'graph';

export interface AzureOptions {
  signal: AbortSignal;
  /** For proxies. */
  env?: NodeJS.ProcessEnv;
  onRequest(service: ServiceName, method: Method, status: number | undefined): void;
  /** Gets the instructions of a device-code sign-in. */
  onPrompt(text: string): void;
}

/** One identity's way into one cloud. Making it sends nothing. */
export class Azure {
  readonly resources: ResourceManager;
  readonly providers: Providers;
  private readonly graph: Service;
  private readonly vaults = new Map<string, Vault>();
  private readonly open: (name: ServiceName, endpoint: string, audience?: string) => Service;

  constructor(
    readonly settings: AzureSettings,
    options: AzureOptions,
  ) {
    const { signal } = options;
    const network = networkOf(settings.ca, options.env ?? {}, signal);
    const credential = credentialOf(settings, network, signal, (text) => options.onPrompt(text));
    this.open = (name, endpoint, audience = endpoint) =>
      new Service(endpoint, audience, {
        credential,
        signal,
        network,
        onRequest: (method, status) => options.onRequest(name, method, status),
      });
    this.resources = new ResourceManager(
      this.open('resource-manager', settings.endpoints.resourceManager),
      signal,
    );
    this.providers = new Providers(this.resources);
    this.graph = this.open('graph', settings.endpoints.graph);
  }

  vault(name: string): Vault {
    if (!VAULT_NAME.test(name)) throw new Error(`"${name}" is not the name of a Key Vault.`);
    const { endpoints, cloud } = this.settings;
    const endpoint = endpoints.vault.replace('{vault}', name.toLowerCase());
    const vault =
      this.vaults.get(endpoint) ??
      new Vault(this.open('key-vault', endpoint, `https://${cloud.vaultSuffix}`), this.settings);
    this.vaults.set(endpoint, vault);
    return vault;
  }

  /** Sign-in also takes a tenant by its domain name, but a vault takes only the GUID. */
  async tenantGuid(): Promise<string> {
    const { tenantId, subscriptionId } = this.settings;
    if (GUID.test(tenantId)) return tenantId;
    const subscription = { id: `/subscriptions/${subscriptionId}`, apiVersion: '2021-01-01' };
    return (await this.resources.get<{ tenantId: string }>(subscription)).tenantId;
  }

  /** The object ID of an application's service principal, if the tenant has one. */
  async principalOf(clientId: string): Promise<string | undefined> {
    const path = `/v1.0/servicePrincipals(appId='${encodeURIComponent(clientId)}')?$select=id`;
    return (await this.graph.call<{ id: string }>('GET', path).catch(unlessAbsent))?.id;
  }
}
