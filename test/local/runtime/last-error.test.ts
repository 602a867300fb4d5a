import { execFile } from 'node:child_process';
import { writeFile } from 'node:fs/promises';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { describe, test } from 'vitest';
import { generateKey } from '../../../src/pki/keys.ts';
import { lastErrorIn } from '../../../src/runtime/last-error.ts';
import { freePorts, listenOnLoopback } from '../../support/free-port.ts';
import { havePrograms, programPath } from '../../support/programs.ts';
import { scratchFolder } from '../../support/scratch.ts';

function lastErrorOf(cwd: string, command: string[], fileBlocks = 'unlimited') {
  return new Promise((resolve) => {
    const script = `ulimit -f ${fileBlocks}; exec "$@" 2>&1`;
    execFile('/bin/sh', ['-c', script, 'sh', ...command], { cwd, timeout: 60_000 }, (_, output) =>
      resolve(lastErrorIn(output)),
    );
  });
}

async function etcd(clientPort?: number) {
  const [client, peer] = await freePorts(2);
  const url = `http://127.0.0.1:${clientPort ?? client}`;
  return [
    programPath('etcd'),
    '--logger=zap',
    `--listen-client-urls=${url}`,
    `--advertise-client-urls=${url}`,
    `--listen-peer-urls=http://127.0.0.1:${peer}`,
  ];
}

describe.skipIf(!havePrograms).concurrent("a program's own last error", () => {
  test.for([
    ['etcd', '--bogus=1', /^flag provided but not defined: -bogus$/],
    ['etcd', '--snapshot-count=x', /^invalid value "x" for flag -snapshot-count/],
    ['kube-apiserver', '--bogus=1', /^Error: unknown flag: --bogus$/],
    ['kube-apiserver', '--max-requests-inflight=x', /invalid argument "x" for "--max-requests-inflight"/],
    ['kube-apiserver', '--feature-gates=Bogus=true', /unrecognized feature gate: Bogus/],
  ] as const)('is found when %s gets %s', async ([name, flag, error], { expect, onTestFinished }) => {
    expect(await lastErrorOf(await scratchFolder(onTestFinished), [programPath(name), flag])).toMatch(error);
  });

  test('is whole when it has several lines', async ({ expect, onTestFinished }) => {
    const folder = await scratchFolder(onTestFinished);
    const kind = 'kind: AuthenticationConfiguration\n';
    await writeFile(join(folder, 'config'), `apiVersion: apiserver.config.k8s.io/v1\n${kind}${kind}`);
    await writeFile(join(folder, 'sa.key'), await generateKey('ECDSA-P256'));
    const error = await lastErrorOf(folder, [
      programPath('kube-apiserver'),
      '--authentication-config=config',
      '--etcd-servers=http://127.0.0.1:1',
      '--cert-dir=.',
      '--bind-address=127.0.0.1',
      '--advertise-address=127.0.0.1',
      `--secure-port=${(await freePorts(1))[0]}`,
      '--service-account-issuer=https://issuer.test',
      '--service-account-key-file=sa.key',
      '--service-account-signing-key-file=sa.key',
    ]);
    expect(error).toMatch(/^failed to load authentication .* key "kind" already set/);
  });

  test("is found when etcd's port is taken", async ({ expect, onTestFinished }) => {
    const squatter = createServer();
    const command = await etcd(await listenOnLoopback(squatter));
    onTestFinished(() => void squatter.close());
    expect(await lastErrorOf(await scratchFolder(onTestFinished), command)).toMatch(
      /address already in use$/,
    );
  });

  test('is found when etcd has no room for its log', async ({ expect, onTestFinished }) => {
    const error = await lastErrorOf(await scratchFolder(onTestFinished), await etcd(), '2000');
    expect(error).toMatch(/^failed to create WAL: .*file too large/);
  });
});
