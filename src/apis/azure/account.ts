import { EventEmitter } from 'node:events';
import type { Azure, AzureOptions } from '../../azure/azure.ts';
import { isInScope, parseAzureSettings } from '../../azure/settings.ts';
import { azureVariables, type Variables } from '../../azure/variables.ts';
import { sameJson } from '../../base/digest.ts';
import { messageOf } from '../../base/errors.ts';
import { Stalled } from '../../engine/errors.ts';
import { startInformer } from '../../engine/targets/owned-objects.ts';
import { type Secret, secretRef, textOfSecret } from '../../kube/secrets.ts';
import type { Hosting } from '../api-group.ts';
import { SETTINGS_SECRET } from './names.ts';

const REQUESTS = { name: 'azure_requests_total', help: 'Requests to Azure, by the status of the answer.' };
const ERRORS = { name: 'azure_errors_total', help: 'Requests to Azure that failed, besides 404s and 429s.' };
const THROTTLED = { name: 'azure_throttled_total', help: 'Requests that Azure answered with 429.' };

/** The operator's Azure settings, from its environment and its Secret, and the connection that they give. */
export class Account {
  private readonly changes = new EventEmitter().setMaxListeners(0);
  private variables: Variables;
  private connection?: Promise<Azure>;

  constructor(private readonly hosting: Hosting) {
    this.variables = azureVariables(hosting.settings.env);
    for (const counter of [ERRORS, THROTTLED])
      hosting.observer?.count(counter, { service: 'resource-manager' }, 0);
  }

  /** What marks an object as this operator's. */
  get operatorNamespace(): string {
    return this.variables.POD_NAMESPACE ?? this.hosting.namespace;
  }

  get subscriptionId(): string | undefined {
    return this.variables.AZURE_SUBSCRIPTION_ID;
  }

  /** Returns once the Secret has been read, and follows it from then on. */
  async start(): Promise<void> {
    const { client, namespace, log, signal } = this.hosting;
    const onError = (error: Error): void => log.warn({ error: messageOf(error) }, 'watch failed');
    const only = { namespace, fieldSelector: `metadata.name=${SETTINGS_SECRET}`, onError };
    await startInformer(client, secretRef(namespace, SETTINGS_SECRET), only, signal, ({ current }) =>
      this.take(current),
    );
  }

  onChange(listener: () => void): void {
    this.changes.on('change', listener);
  }

  covers(namespace: string): boolean {
    return isInScope(this.variables, namespace);
  }

  /** Throws `Stalled` while the settings are at fault. */
  connect(): Promise<Azure> {
    return (this.connection ??= this.open(this.variables));
  }

  private take(secret: Secret | undefined): void {
    // A Secret may not make the operator read one of its own files.
    const { AZURE_FEDERATED_TOKEN_FILE: _, ...stored } = azureVariables(textOfSecret(secret));
    const variables = { ...stored, ...azureVariables(this.hosting.settings.env) };
    if (sameJson(variables, this.variables)) return;
    this.variables = variables;
    this.connection = undefined;
    this.changes.emit('change');
  }

  private async open(variables: Variables): Promise<Azure> {
    const { namespace, log, signal } = this.hosting;
    // Microsoft's libraries are large, so they wait for the first object.
    const { Azure } = await import('../../azure/azure.ts');
    try {
      return new Azure(parseAzureSettings(variables), {
        signal,
        env: this.hosting.settings.env,
        onRequest: (...request) => this.count(...request),
        onPrompt: (detail) => log.warn({ detail }, 'sign in to Azure'),
      });
    } catch (error) {
      const places = `Settings come from the operator's environment, or else Secret ${namespace}/${SETTINGS_SECRET}.`;
      throw new Stalled('NotConfigured', `${messageOf(error)} ${places}`);
    }
  }

  private count(...[service, method, status]: Parameters<AzureOptions['onRequest']>): void {
    const { observer } = this.hosting;
    observer?.count(REQUESTS, { service, method, code: String(status ?? 'none') });
    if (status === 429) observer?.count(THROTTLED, { service });
    else if (status === undefined || (status >= 300 && status !== 404)) observer?.count(ERRORS, { service });
  }
}
