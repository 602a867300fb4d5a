// The CLI loads this file for every command, so it imports nothing.

export const AZURE_GROUP = 'azure.microsoft.com';

/** Each kind's stored version and short name. */
export const AZURE_KINDS = {
  ResourceGroup: ['v1alpha1', 'rg'],
  EventhubNamespace: ['v1alpha1', 'ehns'],
  Eventhub: ['v1alpha1', 'eh'],
  ConsumerGroup: ['v1alpha1', 'cg'],
  AzureSqlServer: ['v1beta1', 'asqls'],
  AzureSqlDatabase: ['v1beta1', 'asqldb'],
  AzureSqlFirewallRule: ['v1beta1', 'asqlfwr'],
  AzureSqlFailoverGroup: ['v1beta1', 'asqlfog'],
  StorageAccount: ['v1alpha1', 'sacct'],
  BlobContainer: ['v1alpha2', 'bc'],
  KeyVault: ['v1alpha1', 'kv'],
} as const;

export const FINALIZER = 'azure.microsoft.com/finalizer';
export const OPERATOR_ANNOTATION = 'azure.microsoft.com/operator-namespace';
export const STASH_ANNOTATION = 'azure.microsoft.com/convert-stash';
export const SKIP_ANNOTATION = 'skipreconcile';
export const SETTINGS_SECRET = 'azureoperatorsettings';

export function pluralOf(kind: string): string {
  return `${kind.toLowerCase()}s`;
}
