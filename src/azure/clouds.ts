/** The hosts of one of Microsoft's clouds. */
export interface Cloud {
  resourceManager: string;
  login: string;
  graph: string;
  sqlSuffix: string;
  storageSuffix: string;
  vaultSuffix: string;
}

const PUBLIC_CLOUD = 'AzurePublicCloud';
/** As the guide of Azure Service Operator prints it. */
const MISSPELT_PUBLIC_CLOUD = 'AzurePubliCloud';

const CLOUDS: Record<string, Cloud> = {
  [PUBLIC_CLOUD]: {
    resourceManager: 'management.azure.com',
    login: 'login.microsoftonline.com',
    graph: 'graph.microsoft.com',
    sqlSuffix: 'database.windows.net',
    storageSuffix: 'core.windows.net',
    vaultSuffix: 'vault.azure.net',
  },
  AzureUSGovernmentCloud: {
    resourceManager: 'management.usgovcloudapi.net',
    login: 'login.microsoftonline.us',
    graph: 'graph.microsoft.us',
    sqlSuffix: 'database.usgovcloudapi.net',
    storageSuffix: 'core.usgovcloudapi.net',
    vaultSuffix: 'vault.usgovcloudapi.net',
  },
  AzureChinaCloud: {
    resourceManager: 'management.chinacloudapi.cn',
    login: 'login.chinacloudapi.cn',
    graph: 'microsoftgraph.chinacloudapi.cn',
    sqlSuffix: 'database.chinacloudapi.cn',
    storageSuffix: 'core.chinacloudapi.cn',
    vaultSuffix: 'vault.azure.cn',
  },
  AzureGermanCloud: {
    resourceManager: 'management.microsoftazure.de',
    login: 'login.microsoftonline.de',
    graph: 'graph.microsoft.de',
    sqlSuffix: 'database.cloudapi.de',
    storageSuffix: 'core.cloudapi.de',
    vaultSuffix: 'vault.microsoftazure.de',
  },
};

export function cloudNamed(name = PUBLIC_CLOUD): Cloud {
  const wanted = name.toLowerCase() === MISSPELT_PUBLIC_CLOUD.toLowerCase() ? PUBLIC_CLOUD : name;
  const found = Object.entries(CLOUDS).find(([known]) => known.toLowerCase() === wanted.toLowerCase());
  if (!found) throw new Error(`there is no cloud "${name}". Choose from ${Object.keys(CLOUDS).join(', ')}.`);
  return found[1];
}
