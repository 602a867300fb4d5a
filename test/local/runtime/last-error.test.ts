import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { truncate, writeFile } from 'node:fs/promises';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { describe, test, vi } from 'vitest';
import { generateKey } from '../../../src/pki/keys.ts';
import { DAMAGED_DATA_ERROR } from '../../../src/plane/stores/etcd-component.ts';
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

  test.for([
    [16_384, /^(fatal error|panic): .* in go.etcd.io\/bbolt\)$/],
    [1000, /^failed to open database: /],
  ] as const)("is no stack frame when etcd's file is cut to %i bytes", async ([size, error], context) => {
    const { expect, onTestFinished } = context;
    const folder = await scratchFolder(onTestFinished);
    const command = [
      ...(await etcd()),
      '--data-dir=data',
      '--heartbeat-interval=20',
      '--election-timeout=100',
    ];
    const first = spawn(command[0], command.slice(1), { cwd: folder, stdio: 'ignore' });
    const ended = once(first, 'close');
    const put = { method: 'POST', body: JSON.stringify({ key: 'YQ==', value: 'A'.repeat(200_000) }) };
    const url = `${command[2].split('=')[1]}/v3/kv/put`;
    await vi
      .waitFor(async () => expect((await fetch(url, put)).ok).toBe(true), { timeout: 60_000 })
      .finally(() => first.kill());
    await ended;
    await truncate(join(folder, 'data/member/snap/db'), size);
    const cause = await lastErrorOf(folder, command);
    expect(cause).toMatch(error);
    expect(cause).toMatch(DAMAGED_DATA_ERROR);
  });

  test('is found when etcd has no room for its log', async ({ expect, onTestFinished }) => {
    const error = await lastErrorOf(await scratchFolder(onTestFinished), await etcd(), '2000');
    expect(error).toMatch(/^failed to create WAL: .*file too large/);
  });
});
