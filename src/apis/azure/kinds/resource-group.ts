import * as z from 'zod';
import { location, NAMES } from '../fields.ts';
import { azureKind } from '../kind.ts';
import { groupPath } from '../paths.ts';

export const resourceGroup = azureKind({
  kind: 'ResourceGroup',
  description: 'An Azure resource group. Deleting it deletes all that Azure holds in it.',
  spec: z.object({ location }),
  nameRule: NAMES.resourceGroup,
  apiVersion: '2020-06-01',
  tagged: true,
  path: (_, name) => groupPath(name),
  pieces: ({ spec }) => [{ body: { location: spec.location }, keeps: () => ['managedBy'] }],
});
