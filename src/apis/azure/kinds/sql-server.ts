import { randomBytes, randomInt } from 'node:crypto';
import * as z from 'zod';
import { Stalled } from '../../../engine/errors.ts';
import { inProperties } from '../compare.ts';
import { keyVaultToStoreSecrets, location, NAMES, resourceGroup, subscriptionId } from '../fields.ts';
import { azureKind, type Context } from '../kind.ts';
import { sqlServerPath } from '../paths.ts';

const KEPT = [
  'identity',
  ...inProperties('primaryUserAssignedIdentityId', 'federatedClientId', 'keyId'),
  ...inProperties('minimalTlsVersion', 'publicNetworkAccess', 'restrictOutboundNetworkAccess'),
];

interface Login {
  username: string;
  password: string;
}

const newUsername = (): string =>
  String.fromCodePoint(...Array.from({ length: 8 }, () => randomInt(97, 123)));
/** The prefix gives it the kinds of character that Azure asks for. None needs quoting in a connection string. */
const newPassword = (): string => `Aa1${randomBytes(24).toString('base64url')}`;

async function chooseLogin(context: Context<unknown>): Promise<Login> {
  const { name, secret, wasApplied } = context;
  const saved = await secret.read();
  const { username, password } = saved?.values ?? {};
  const login = username && password ? { username, password } : undefined;
  if (login && wasApplied) return login;
  const server = await context.observe();
  if (!server)
    return login && !saved?.inherited ? login : { username: newUsername(), password: newPassword() };
  const administrator = String(server.properties?.administratorLogin);
  if (login?.username === administrator) return login;
  // Azure never returns a password, so one that was lost can only be replaced.
  if (wasApplied) return { username: administrator, password: newPassword() };
  throw new Stalled(
    'NotAdopted',
    `The server ${name} exists in Azure, and ${secret.place} does not hold its login. Put its username and password there, or choose another name.`,
  );
}

export const sqlServer = azureKind({
  kind: 'AzureSqlServer',
  description:
    "An Azure SQL server, with a generated administrator's login. Its name must be unique in all of Azure.",
  spec: z.object({ location, resourceGroup, subscriptionId, keyVaultToStoreSecrets }),
  nameRule: NAMES.sqlServer,
  v1alpha1: { lowerCase: ['resourceGroup'] },
  apiVersion: '2021-11-01',
  tagged: true,
  appearsLate: true,
  keepsPassword: true,
  path: (spec, name) => sqlServerPath(spec.resourceGroup, name),
  subscriptionId: (spec) => spec.subscriptionId,
  async pieces(context) {
    const { name, spec, azure, secret } = context;
    const { username, password } = await chooseLogin(context);
    // Saved before it is sent.
    const revision = await secret.write({
      username,
      password,
      fullyQualifiedUsername: `${username}@${name}`,
      azureSqlServerName: name,
      fullyQualifiedServerName: `${name}.${azure.settings.cloud.sqlSuffix}`,
    });
    const body = { location: spec.location, properties: { administratorLogin: username } };
    const properties = { ...body.properties, administratorLoginPassword: password, version: '12.0' };
    return [{ body, revision, send: () => ({ ...body, properties }), keeps: () => KEPT }];
  },
});
