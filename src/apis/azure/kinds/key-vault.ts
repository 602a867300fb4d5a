import * as z from 'zod';
import type { Azure } from '../../../azure/azure.ts';
import { isAzureError } from '../../../azure/errors.ts';
import { armPath } from '../../../azure/resource-manager.ts';
import { Stalled } from '../../../engine/errors.ts';
import { actionOf, bypass, defaultAction, guid, location, NAMES, resourceGroup } from '../fields.ts';
import { azureKind, type Context } from '../kind.ts';
import { groupPath } from '../paths.ts';

const words = z.array(z.string()).optional();

const accessPolicy = z.object({
  tenantID: guid().optional().describe("The operator's tenant by default."),
  objectID: guid().optional().describe('The user, group or service principal.'),
  clientID: guid()
    .optional()
    .describe('In place of `objectID`: an application, looked up in Microsoft Graph.'),
  applicationID: guid().optional().describe('An application that must act on behalf of that principal.'),
  permissions: z.object({ keys: words, secrets: words, certificates: words, storage: words }).optional(),
});

async function policyOf(policy: z.output<typeof accessPolicy>, azure: Azure): Promise<object> {
  const { tenantID = await azure.tenantGuid(), objectID, clientID = '', applicationID } = policy;
  const objectId = objectID ?? (await azure.principalOf(clientID));
  if (!objectId) {
    const message = `spec.accessPolicies: no service principal has the clientID ${clientID}. Correct it, or give objectID.`;
    throw new Stalled('PrincipalNotFound', message);
  }
  const { keys = [], secrets = [], certificates = [], storage = [] } = policy.permissions ?? {};
  const permissions = { keys, secrets, certificates, storage };
  return { tenantId: tenantID, objectId, applicationId: applicationID, permissions };
}

/** A deleted vault keeps its name for up to 90 days. Only one that was at this very ID is brought back. */
async function isRecoverable({ azure, ref, subscription }: Context<unknown>): Promise<boolean> {
  const id = `${subscription}/providers/Microsoft.KeyVault/deletedVaults`;
  try {
    const deleted = await azure.resources.list<{ properties?: { vaultId?: string } }>({ ...ref, id });
    return deleted.some(({ properties }) => properties?.vaultId?.toLowerCase() === ref.id.toLowerCase());
  } catch (error) {
    // A role on one resource group cannot list them, and can still make a new vault.
    if (isAzureError(error, 403)) return false;
    throw error;
  }
}

export const keyVault = azureKind({
  kind: 'KeyVault',
  description: 'A Key Vault. Its name must be unique in all of Azure.',
  spec: z.object({
    location,
    resourceGroup,
    sku: z.object({ name: z.string().optional().describe('`premium`, or else standard.') }).optional(),
    enableSoftDelete: z
      .boolean()
      .optional()
      .describe('Azure turns it on for every new vault, even if false.'),
    networkPolicies: z
      .object({ bypass, defaultAction, ipRules: words, virtualNetworkRules: words })
      .optional()
      .describe("Who may connect: addresses or ranges, and subnets' IDs."),
    accessPolicies: z.array(accessPolicy).optional().describe('Once set, it replaces all others.'),
  }),
  nameRule: NAMES.vault,
  apiVersion: '2026-02-01',
  tagged: true,
  path: (spec, name) => groupPath(spec.resourceGroup) + armPath`/providers/Microsoft.KeyVault/vaults/${name}`,
  problems: ({ accessPolicies = [] }) =>
    accessPolicies.flatMap(({ objectID, clientID }, index) =>
      (objectID ?? clientID) ? [] : [`spec.accessPolicies[${index}]: needs objectID or clientID`],
    ),
  async pieces(context) {
    const { spec, azure } = context;
    const policies = context.managed('accessPolicies', spec.accessPolicies, []);
    const network = context.managed('networkPolicies', spec.networkPolicies, { defaultAction: 'Allow' });
    const properties = {
      sku: { family: 'A', name: spec.sku?.name?.toLowerCase() === 'premium' ? 'premium' : 'standard' },
      ...(spec.enableSoftDelete && { enableSoftDelete: true }),
      ...(policies && {
        enableRbacAuthorization: false,
        accessPolicies: await Promise.all(policies.map((policy) => policyOf(policy, azure))),
      }),
      ...(network && {
        networkAcls: {
          bypass: network.bypass ?? 'AzureServices',
          defaultAction: actionOf(network.defaultAction),
          // As Azure returns them.
          ipRules: (network.ipRules ?? []).map((range) => ({
            value: range.includes('/') ? range : `${range}/32`,
          })),
          virtualNetworkRules: (network.virtualNetworkRules ?? []).map((id) => ({ id })),
        },
      }),
    };
    const body = { location: spec.location, properties };
    const recovering = !(await context.observe()) && (await isRecoverable(context));
    return [
      {
        body,
        // It comes back with its old access policies, so another PUT must follow.
        revision: recovering ? 'recover' : undefined,
        async send(observed) {
          // A PUT resets what it leaves out, so what others have set is sent back.
          const {
            provisioningState: _,
            vaultUri: __,
            privateEndpointConnections: ___,
            ...kept
          } = observed?.properties ?? {
            tenantId: await azure.tenantGuid(),
            enableRbacAuthorization: false,
            accessPolicies: [],
            ...(recovering && { createMode: 'recover' }),
          };
          return { ...body, properties: { ...kept, ...properties } };
        },
      },
    ];
  },
});
