import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { hasCode, messageOf } from '../base/errors.ts';
import type { CredentialSource } from './connection.ts';
import { type Lease, RenewingCredentials } from './credentials.ts';
import { withDeadline } from './deadline.ts';
import type { ExecConfig } from './kubeconfig-format.ts';

/** Under a request's default deadline, so that the error names the plugin and not the server. */
const PLUGIN_TIMEOUT_MS = 25_000;
const API_VERSIONS = ['client.authentication.k8s.io/v1', 'client.authentication.k8s.io/v1beta1'];

export interface PluginContext {
  env: NodeJS.ProcessEnv;
  /** For a plugin that sets provideClusterInfo. */
  cluster: Record<string, unknown>;
  timeoutMs?: number;
}

interface ExecCredential {
  apiVersion?: string;
  status?: {
    token?: string;
    clientCertificateData?: string;
    clientKeyData?: string;
    expirationTimestamp?: string;
  };
}

function failure({ command }: ExecConfig, problem: string): Error {
  return new Error(`The credential plugin ${command} ${problem}`);
}

async function run(
  plugin: ExecConfig,
  { env, cluster, timeoutMs = PLUGIN_TIMEOUT_MS }: PluginContext,
): Promise<string> {
  const spec = { interactive: false, cluster: plugin.provideClusterInfo ? cluster : undefined };
  const child = spawn(plugin.command, plugin.args ?? [], {
    env: {
      ...env,
      ...Object.fromEntries((plugin.env ?? []).map(({ name, value }) => [name, value])),
      KUBERNETES_EXEC_INFO: JSON.stringify({ apiVersion: plugin.apiVersion, kind: 'ExecCredential', spec }),
    },
    // As under kubectl, the plugin's prompts and complaints go straight to the user.
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const [output] = await withDeadline(plugin.command, { timeoutMs }, () =>
    Promise.all([text(child.stdout), once(child, 'exit')]),
  ).catch((error: unknown) => {
    child.stdout.destroy();
    if (child.pid !== undefined) child.kill('SIGKILL');
    if (hasCode(error, 'ENOENT'))
      throw failure(plugin, `was not found. ${plugin.installHint ?? 'Install it.'}`);
    if (!hasCode(error, 'ETIMEDOUT')) throw failure(plugin, `could not be run: ${messageOf(error)}`);
    throw failure(
      plugin,
      `did not finish in ${timeoutMs / 1000} s. If it waits for a login, log in with kubectl first.`,
    );
  });
  if (child.exitCode === 0) return output;
  throw failure(
    plugin,
    `failed (${child.signalCode ?? `exit code ${child.exitCode}`}). Log in again, then retry.`,
  );
}

function leaseOf(plugin: ExecConfig, output: string): Lease {
  let reply: ExecCredential | null;
  try {
    reply = JSON.parse(output) as ExecCredential | null;
  } catch {
    // The parser's message quotes the output, which may be a token.
    throw failure(plugin, 'did not print JSON. It must print an ExecCredential.');
  }
  if (reply?.apiVersion !== plugin.apiVersion) {
    throw failure(
      plugin,
      `did not answer in ${plugin.apiVersion}. Correct exec.apiVersion in the kubeconfig.`,
    );
  }
  const { token, clientCertificateData: cert, clientKeyData: key, expirationTimestamp } = reply?.status ?? {};
  if (!token && !(cert && key)) throw failure(plugin, 'gave neither a token nor a certificate and key.');
  return {
    credentials: { token, cert, key },
    expires: expirationTimestamp ? Date.parse(expirationTimestamp) : Infinity,
  };
}

export function execCredentials(plugin: ExecConfig, context: PluginContext): CredentialSource {
  if (!API_VERSIONS.includes(plugin.apiVersion ?? '')) {
    throw failure(plugin, `needs exec.apiVersion set to ${API_VERSIONS.join(' or ')} in the kubeconfig.`);
  }
  if (plugin.interactiveMode === 'Always') {
    throw failure(
      plugin,
      'insists on a terminal, and planeyard gives it none. Set interactiveMode to IfAvailable.',
    );
  }
  return new RenewingCredentials(async () => leaseOf(plugin, await run(plugin, context)));
}
