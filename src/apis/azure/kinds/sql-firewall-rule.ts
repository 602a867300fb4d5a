import * as z from 'zod';
import { armPath } from '../../../azure/resource-manager.ts';
import { NAMES, resourceGroup, sqlServer, subscriptionId } from '../fields.ts';
import { azureKind } from '../kind.ts';
import { sqlServerPath } from '../paths.ts';

const numberOf = (ip: string): number => ip.split('.').reduce((sum, byte) => sum * 256 + Number(byte), 0);

export const sqlFirewallRule = azureKind({
  kind: 'AzureSqlFirewallRule',
  description: 'A range of addresses that may reach an Azure SQL server.',
  spec: z.object({
    resourceGroup,
    server: sqlServer,
    startIpAddress: z
      .ipv4()
      .describe("The first address. `0.0.0.0` at both ends means Azure's own services."),
    endIpAddress: z.ipv4().describe('The last address.'),
    subscriptionID: subscriptionId,
  }),
  nameRule: NAMES.inSqlServer,
  v1alpha1: { lowerCase: ['resourceGroup', 'startIpAddress', 'endIpAddress'] },
  apiVersion: '2021-11-01',
  path: (spec, name) => sqlServerPath(spec.resourceGroup, spec.server) + armPath`/firewallRules/${name}`,
  subscriptionId: (spec) => spec.subscriptionID,
  problems: ({ startIpAddress: start, endIpAddress: end }) =>
    numberOf(start) <= numberOf(end) ? [] : ['spec.endIpAddress: must not be below the first address'],
  pieces: ({ spec: { startIpAddress, endIpAddress } }) => [
    { body: { properties: { startIpAddress, endIpAddress } } },
  ],
});
