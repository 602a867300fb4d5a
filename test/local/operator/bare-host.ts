import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, vi } from 'vitest';
import { renderKubeconfig } from '../../../src/kube/kubeconfig.ts';
import { type BareServerOptions, startBareServer } from '../../support/bare-server.ts';
import { makeHome } from '../../support/cli.ts';

export const PATIENCE = { timeout: 90_000, interval: 50 };

/** An API server with no controllers as the current context, and operators in the foreground against it. */
export async function startBareHost(pathOf?: BareServerOptions['pathOf']) {
  const home = await makeHome();
  const [policy, auditLog] = [join(home.folder, 'audit.yaml'), join(home.folder, 'audit.log')];
  const rules = [
    { level: 'Metadata', users: ['token-admin'], verbs: ['create', 'update', 'patch', 'delete'] },
  ];
  await writeFile(policy, JSON.stringify({ apiVersion: 'audit.k8s.io/v1', kind: 'Policy', rules }));
  const server = await startBareServer({
    pathOf,
    args: [`--audit-policy-file=${policy}`, `--audit-log-path=${auditLog}`],
  });
  const names = { cluster: 'bare', user: 'bare', context: 'bare' };
  await writeFile(home.kubeconfig, renderKubeconfig({ ...server.connection, names }));

  /** Operators are another user than the test, so that the audit log holds their writes alone. */
  async function startOperator(flags: string[] = [], port = server.port) {
    const kubeconfig = join(home.folder, `operator-${port}`);
    const access = { server: `https://127.0.0.1:${port}`, ca: server.connection.ca, token: server.token };
    await writeFile(kubeconfig, renderKubeconfig({ ...access, names }));
    const { child, outcome } = home.start(['operator', '--metrics-address', '127.0.0.1:0', ...flags], {
      env: { KUBECONFIG: kubeconfig },
    });
    let output = '';
    child.stderr?.on('data', (chunk) => (output += chunk));
    const lines = () =>
      output
        .split('\n')
        .slice(0, -1)
        .map((line) => JSON.parse(line));
    const logged = (msg: string) =>
      vi.waitFor(() => {
        const line = lines().find((it) => it.msg === msg);
        expect(line, `"${msg}" in ${output}`).toBeDefined();
        return line;
      }, PATIENCE);
    const listening = await logged('serving probes and metrics');
    const get = (path: string) => fetch(`http://${listening.host}:${listening.port}${path}`);
    return {
      lines,
      logged,
      outcome,
      get,
      metrics: async () => (await get('/metrics')).text(),
      stop(signal: NodeJS.Signals = 'SIGTERM') {
        child.kill(signal);
        return outcome;
      },
    };
  }

  return {
    home,
    server,
    client: await home.clientOf('bare'),
    startOperator,
    /** The resource of every write that an operator has sent. */
    async writes() {
      const entries = (await readFile(auditLog, 'utf8'))
        .split('\n')
        .slice(0, -1)
        .map((line) => JSON.parse(line));
      return entries
        .filter(({ stage }) => stage === 'RequestReceived')
        .map(({ objectRef }) => objectRef.resource);
    },
    async stop() {
      await home.dispose().finally(() => server.stop());
    },
  };
}

export type BareHost = Awaited<ReturnType<typeof startBareHost>>;
export type Operator = Awaited<ReturnType<BareHost['startOperator']>>;
