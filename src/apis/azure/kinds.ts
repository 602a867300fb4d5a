import type { AzureKind } from './kind.ts';
import { blobContainer } from './kinds/blob-container.ts';
import { consumerGroup } from './kinds/consumer-group.ts';
import { eventhubNamespace } from './kinds/eventhub-namespace.ts';
import { eventhub } from './kinds/eventhub.ts';
import { keyVault } from './kinds/key-vault.ts';
import { resourceGroup } from './kinds/resource-group.ts';
import { sqlDatabase } from './kinds/sql-database.ts';
import { sqlFailoverGroup } from './kinds/sql-failover-group.ts';
import { sqlFirewallRule } from './kinds/sql-firewall-rule.ts';
import { sqlServer } from './kinds/sql-server.ts';
import { storageAccount } from './kinds/storage-account.ts';

export const KINDS: AzureKind[] = [
  resourceGroup,
  eventhubNamespace,
  eventhub,
  consumerGroup,
  sqlServer,
  sqlDatabase,
  sqlFirewallRule,
  sqlFailoverGroup,
  storageAccount,
  blobContainer,
  keyVault,
];
