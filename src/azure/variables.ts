// The CLI loads this file whenever it starts the local host, so it imports nothing.

export type Variables = Partial<Record<string, string>>;

const SETTING = /^AZURE_|^POD_NAMESPACE$|_DELETED_KEYVAULT_SECRETS$/;

/** The variables that the Azure API reads. An empty one counts as unset. */
export function azureVariables(env: Variables): Variables {
  const trimmed = Object.entries(env).map(([name, value = '']) => [name, value.trim()] as const);
  return Object.fromEntries(trimmed.filter(([name, value]) => SETTING.test(name) && value !== ''));
}
