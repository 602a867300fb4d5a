import { armPath } from '../../azure/resource-manager.ts';

// The paths of resources that others are below or refer to.

export function groupPath(group: string): string {
  return armPath`/resourceGroups/${group}`;
}

export function sqlServerPath(group: string, server: string): string {
  return groupPath(group) + armPath`/providers/Microsoft.Sql/servers/${server}`;
}

export function databasePath(group: string, server: string, database: string): string {
  return sqlServerPath(group, server) + armPath`/databases/${database}`;
}

export function storageAccountPath(group: string, account: string): string {
  return groupPath(group) + armPath`/providers/Microsoft.Storage/storageAccounts/${account}`;
}

export function eventhubNamespacePath(group: string, namespace: string): string {
  return groupPath(group) + armPath`/providers/Microsoft.EventHub/namespaces/${namespace}`;
}

export function eventhubPath(group: string, namespace: string, hub: string): string {
  return eventhubNamespacePath(group, namespace) + armPath`/eventhubs/${hub}`;
}
