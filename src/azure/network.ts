import { createDefaultHttpClient, type HttpClient, type ProxySettings } from '@azure/core-rest-pipeline';
import { messageOf } from '../base/errors.ts';
import { Agents } from '../net/agents.ts';
import { proxyFromEnv } from '../net/proxy.ts';

/** Options for the SDK's pipelines and credentials. */
export interface Network {
  httpClient: HttpClient;
  proxyOptions: ProxySettings;
  /** By origin, why its last request got no answer. The SDK's sign-in does not pass that on. */
  failures: Map<string, string>;
}

/** Sends the SDK's requests by our rules of trust and proxies, in place of its own. */
export function networkOf(ca: string | undefined, env: NodeJS.ProcessEnv, signal: AbortSignal): Network {
  const agents = new Agents({
    proxyFor: proxyFromEnv(env),
    ca: ca ? { pem: ca, setting: 'AZURE_CA_CERTIFICATE' } : undefined,
    keepAlive: true,
  });
  signal.addEventListener('abort', () => agents.destroy(), { once: true });
  const client = createDefaultHttpClient();
  const failures = new Map<string, string>();
  return {
    failures,
    httpClient: {
      async sendRequest(request) {
        const url = new URL(request.url);
        try {
          const response = await client.sendRequest(Object.assign(request, { agent: agents.for(url) }));
          failures.delete(url.origin);
          return response;
        } catch (error) {
          failures.set(url.origin, messageOf(error));
          throw error;
        }
      },
    },
    // Never dialled. Without one the SDK parses HTTPS_PROXY itself, and throws if that has no scheme.
    proxyOptions: { host: 'http://127.0.0.1', port: 1 },
  };
}
