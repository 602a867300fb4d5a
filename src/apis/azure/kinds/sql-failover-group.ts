import * as z from 'zod';
import { armPath } from '../../../azure/resource-manager.ts';
import { int32 } from '../../../kube/schema-fields.ts';
import {
  address,
  keyVaultToStoreSecrets,
  named,
  NAMES,
  parentsLocation,
  resourceGroup,
  sqlServer,
  subscriptionId,
} from '../fields.ts';
import { azureKind } from '../kind.ts';
import { databasePath, sqlServerPath } from '../paths.ts';

const groupSpec = z.object({
  location: parentsLocation,
  resourceGroup,
  server: sqlServer,
  failoverPolicy: z.enum(['Automatic', 'Manual']),
  failoverGracePeriod: int32().min(0).describe('Minutes before an automatic failover that may lose data.'),
  secondaryServer: address(NAMES.sqlServer, 'The server to fail over to, in another region.'),
  secondaryServerResourceGroup: address(NAMES.resourceGroup, "That server's resource group."),
  databaseList: z.array(named(NAMES.inSqlServer)).describe('Databases of `server`, by their names in Azure.'),
  subscriptionId,
  SecondaryServerSubscriptionId: subscriptionId.describe("The group's own by default."),
  keyVaultToStoreSecrets,
});
type GroupSpec = z.output<typeof groupSpec>;

const partnerOf = (spec: GroupSpec): string =>
  sqlServerPath(spec.secondaryServerResourceGroup, spec.secondaryServer);
const databasesOf = (spec: GroupSpec): string[] =>
  [...new Set(spec.databaseList)].map((name) => databasePath(spec.resourceGroup, spec.server, name));

export const sqlFailoverGroup = azureKind({
  kind: 'AzureSqlFailoverGroup',
  description:
    'Databases that fail over together to another server. Its name must be unique in all of Azure.',
  spec: groupSpec,
  nameRule: NAMES.sqlServer,
  v1alpha1: {
    lowerCase: [
      'resourceGroup',
      'failoverPolicy',
      'failoverGracePeriod',
      'secondaryServer',
      'secondaryServerResourceGroup',
      'databaseList',
    ],
  },
  apiVersion: '2021-11-01',
  tagged: true,
  path: (spec, name) => sqlServerPath(spec.resourceGroup, spec.server) + armPath`/failoverGroups/${name}`,
  subscriptionId: (spec) => spec.subscriptionId,
  needs: (spec) => [partnerOf(spec), ...databasesOf(spec)],
  problems: ({ server, secondaryServer }) =>
    server === secondaryServer ? ['spec.secondaryServer: must be another server than spec.server'] : [],
  pieces({ spec, subscription }) {
    const { failoverPolicy, failoverGracePeriod, SecondaryServerSubscriptionId: other } = spec;
    const properties = {
      readWriteEndpoint: {
        failoverPolicy,
        // Azure refuses one with a manual policy.
        failoverWithDataLossGracePeriodMinutes: failoverPolicy === 'Manual' ? undefined : failoverGracePeriod,
      },
      partnerServers: [{ id: (other ? `/subscriptions/${other}` : subscription) + partnerOf(spec) }],
      databases: databasesOf(spec).map((path) => decodeURIComponent(subscription + path)),
    };
    return [{ body: { properties }, keeps: () => ['properties.readOnlyEndpoint'] }];
  },
  credentials: ({ name, spec, azure: { settings } }) => ({
    azureSqlPrimaryServer: spec.server,
    azureSqlSecondaryServer: spec.secondaryServer,
    readWriteListenerEndpoint: `${name}.${settings.cloud.sqlSuffix}`,
    readOnlyListenerEndpoint: `${name}.secondary.${settings.cloud.sqlSuffix}`,
  }),
});
