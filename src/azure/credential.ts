import {
  ClientSecretCredential,
  DeviceCodeCredential,
  ManagedIdentityCredential,
  type TokenCredential,
  WorkloadIdentityCredential,
} from '@azure/identity';
import { messageOf } from '../base/errors.ts';
import { withDeadline } from '../kube/deadline.ts';
import { AzureError } from './errors.ts';
import type { Network } from './network.ts';
import type { AzureSettings } from './settings.ts';

const UNREACHABLE = /network_error|endpoints_resolution_error|temporarily_unavailable|gave no answer/;
const SIGN_IN_MS = 45_000;
const DEVICE_CODE_MS = 15 * 60_000;

/** The one method that the settings name. A chain of fallbacks would probe addresses that nobody asked for. */
function chosenCredential(
  settings: AzureSettings,
  network: Network,
  prompt: (text: string) => void,
): TokenCredential {
  const { tenantId, signIn, endpoints, cloud } = settings;
  const options = {
    authorityHost: endpoints.login,
    // Discovery asks the public cloud whether it knows the authority.
    disableInstanceDiscovery: endpoints.login !== `https://${cloud.login}`,
    ...network,
  };
  switch (signIn.method) {
    case 'secret':
      return new ClientSecretCredential(tenantId, signIn.clientId, signIn.secret, options);
    case 'workload': {
      const { clientId, tokenFile } = signIn;
      return new WorkloadIdentityCredential({ ...options, tenantId, clientId, tokenFilePath: tokenFile });
    }
    case 'managed':
      return new ManagedIdentityCredential({ ...options, clientId: signIn.clientId });
    case 'device':
      return new DeviceCodeCredential({
        ...options,
        tenantId,
        clientId: signIn.clientId,
        userPromptCallback: ({ message }) => prompt(message),
      });
  }
}

/** `prompt` gets the instructions of a device-code sign-in. */
export function credentialOf(
  settings: AzureSettings,
  network: Network,
  signal: AbortSignal,
  prompt: (text: string) => void,
): TokenCredential {
  const credential = chosenCredential(settings, network, prompt);
  const timeoutMs = settings.signIn.method === 'device' ? DEVICE_CODE_MS : SIGN_IN_MS;
  return {
    // Many requests wait for one sign-in, so it has a deadline of its own. The SDK gives it none.
    getToken: (scopes, { abortSignal: _, ...options } = {}) =>
      withDeadline('it', { signal, timeoutMs }, () => credential.getToken(scopes, options)).catch(
        (error: unknown) => {
          const cause = messageOf(error);
          const isUnreachable = UNREACHABLE.test(cause);
          const failure = isUnreachable && network.failures.get(new URL(settings.endpoints.login).origin);
          throw new AzureError(isUnreachable ? 503 : 401, {
            code: 'SignInFailed',
            message: `check the AZURE_ settings, as ${settings.endpoints.login} gave no token: ${failure || cause}`,
          });
        },
      ),
  };
}
