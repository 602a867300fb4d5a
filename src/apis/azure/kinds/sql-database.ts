import * as z from 'zod';
import type { ArmBody } from '../../../azure/resource-manager.ts';
import { amountOf } from '../../../kube/quantity.ts';
import { int32, quantity } from '../../../kube/schema-fields.ts';
import { agrees, inProperties } from '../compare.ts';
import { address, location, NAMES, resourceGroup, sqlServer, subscriptionId } from '../fields.ts';
import { azureKind, type Piece } from '../kind.ts';
import { databasePath } from '../paths.ts';

const EDITIONS: Partial<Record<number, string>> = {
  0: 'Basic',
  3: 'DataWarehouse',
  4: 'Free',
  5: 'GP_Gen5_2',
  6: 'HS_Gen5_2',
  7: 'Premium',
  9: 'Standard',
  10: 'Stretch',
};
const EDITION_LIST = Object.entries(EDITIONS)
  .map(([number, name]) => `${number} (${name})`)
  .join(', ');
const NO_RETENTION = 'PT0S';

const KEPT = inProperties('requestedBackupStorageRedundancy');
/** Another SKU may refuse their values, so Azure decides them when the SKU changes. */
const KEPT_WITH_SKU = [
  ...inProperties(
    'maxSizeBytes',
    'elasticPoolId',
    'zoneRedundant',
    'licenseType',
    'maintenanceConfigurationId',
  ),
  ...inProperties('readScale', 'highAvailabilityReplicaCount', 'autoPauseDelay', 'minCapacity'),
];
const SKU = ['sku', 'sku.tier', 'sku.family', 'sku.capacity'];

const retention = (which: string): z.ZodOptional<z.ZodString> =>
  z
    .string()
    .regex(/^P[0-9YMWDTHS]+$/)
    .optional()
    .describe(`How long ${which} backups are kept, such as \`P4W\`.`);

export const sqlDatabase = azureKind({
  kind: 'AzureSqlDatabase',
  description: 'A database on an Azure SQL server.',
  spec: z.object({
    location,
    resourceGroup,
    server: sqlServer,
    subscriptionId,
    dbName: address(NAMES.inSqlServer, 'Its name in Azure, if not `metadata.name`.').optional(),
    edition: int32().optional().describe(`${EDITION_LIST}. \`sku\` and \`elasticPoolId\` win over it.`),
    sku: z
      .object({
        name: z.string(),
        tier: z.string().optional(),
        size: z.string().optional(),
        family: z.string().optional(),
        capacity: int32().optional(),
      })
      .optional(),
    maxSize: quantity().optional().describe('Such as `250Gi`.'),
    elasticPoolId: z.string().optional().describe("The pool's ID in Azure."),
    weeklyRetention: retention('weekly'),
    monthlyRetention: retention('monthly'),
    yearlyRetention: retention('yearly'),
    weekOfYear: int32().min(0).max(52).optional().describe('The week of the yearly backup.'),
    shortTermRetentionPolicy: z.object({ retentionDays: int32().min(1) }).optional(),
  }),
  nameRule: NAMES.inSqlServer,
  nameField: 'dbName',
  v1alpha1: {
    lowerCase: ['resourceGroup'],
    only: ['location', 'resourceGroup', 'server', 'edition', 'dbName'],
  },
  apiVersion: '2021-11-01',
  tagged: true,
  path: (spec, name) => databasePath(spec.resourceGroup, spec.server, spec.dbName ?? name),
  subscriptionId: (spec) => spec.subscriptionId,
  problems: ({ edition = 0, sku, maxSize = 1, yearlyRetention = NO_RETENTION, weekOfYear }) => [
    ...(sku || EDITIONS[edition] ? [] : [`spec.edition: must be one of ${EDITION_LIST}; or set spec.sku`]),
    ...(amountOf(maxSize) >= 1 ? [] : ['spec.maxSize: must be a number of bytes, such as 250Gi']),
    ...(yearlyRetention === NO_RETENTION || weekOfYear ? [] : ['spec.weekOfYear: yearlyRetention needs it']),
  ],
  pieces(context) {
    const { spec } = context;
    const { edition, maxSize, elasticPoolId, weeklyRetention, monthlyRetention, yearlyRetention } = spec;
    const sku =
      spec.sku ?? (edition === undefined || elasticPoolId ? undefined : { name: EDITIONS[edition] });
    const maxSizeBytes = maxSize === undefined ? undefined : Math.ceil(amountOf(maxSize));
    // Asked for GP_Gen5_2, Azure names the SKU GP_Gen5 and keeps the whole in the service objective.
    const normalize = (observed: ArmBody): ArmBody => {
      const objective = String(observed.properties?.currentServiceObjectiveName);
      const isAsked = objective.toLowerCase() === sku?.name?.toLowerCase();
      return isAsked ? { ...observed, sku: { ...observed.sku, name: objective } } : observed;
    };
    const pieces: Piece[] = [
      {
        body: { location: spec.location, sku, properties: { maxSizeBytes, elasticPoolId } },
        normalize,
        keeps(observed) {
          if (!agrees(normalize(observed), { sku, properties: { elasticPoolId } })) return KEPT;
          // In a pool, the SKU is the pool's.
          return [...KEPT, ...KEPT_WITH_SKU, ...(observed.properties?.elasticPoolId ? [] : SKU)];
        },
      },
    ];
    const asked = weeklyRetention ?? monthlyRetention ?? yearlyRetention;
    if (context.managed('longTermRetention', asked, NO_RETENTION)) {
      const properties = {
        weeklyRetention: weeklyRetention ?? NO_RETENTION,
        monthlyRetention: monthlyRetention ?? NO_RETENTION,
        yearlyRetention: yearlyRetention ?? NO_RETENTION,
        weekOfYear: spec.weekOfYear || undefined,
      };
      pieces.push({ path: '/backupLongTermRetentionPolicies/default', body: { properties } });
    }
    const shortTerm = context.managed('shortTermRetention', spec.shortTermRetentionPolicy, {
      retentionDays: 7,
    });
    if (shortTerm)
      pieces.push({ path: '/backupShortTermRetentionPolicies/default', body: { properties: shortTerm } });
    return pieces;
  },
});
