import * as z from 'zod';
import { armPath } from '../../../azure/resource-manager.ts';
import { inProperties } from '../compare.ts';
import { address, NAMES, parentsLocation, resourceGroup } from '../fields.ts';
import { azureKind } from '../kind.ts';
import { storageAccountPath } from '../paths.ts';

const KEPT = inProperties('metadata', 'defaultEncryptionScope', 'denyEncryptionScopeOverride');

export const blobContainer = azureKind({
  kind: 'BlobContainer',
  description: 'A container of blobs in a storage account.',
  spec: z.object({
    location: parentsLocation,
    resourceGroup,
    accountName: address(NAMES.storageAccount, 'The storage account that holds it.'),
    accessLevel: z
      .enum(['Container', 'Blob', 'None'])
      .optional()
      .describe(
        "What anyone may read without a key. `None` by default; others need the account's `allowBlobPublicAccess`.",
      ),
  }),
  nameRule: NAMES.container,
  v1alpha1: { lowerCase: ['resourceGroup', 'accountName', 'accessLevel'] },
  apiVersion: '2021-04-01',
  path: (spec, name) =>
    storageAccountPath(spec.resourceGroup, spec.accountName) +
    armPath`/blobServices/default/containers/${name}`,
  pieces: ({ spec }) => [
    { body: { properties: { publicAccess: spec.accessLevel ?? 'None' } }, keeps: () => KEPT },
  ],
});
