import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { identify, isRunning, terminate } from '../../../src/base/process-identity.ts';

async function shell(script: string) {
  const child = spawn('/bin/sh', ['-c', script]);
  onTestFinished(() => void child.kill('SIGKILL'));
  const exit = once(child, 'exit');
  const [output] = await once(child.stdout, 'data');
  return { child, exit, output: String(output), identity: identify(child.pid) };
}

test('asks a process to stop', async () => {
  const { identity, exit } = await shell('echo; exec sleep 600');
  expect(isRunning(identity)).toBe(true);
  await terminate(identity, 60_000);
  expect(isRunning(identity)).toBe(false);
  expect(await exit).toEqual([null, 'SIGTERM']);
});

test('kills one that does not listen', async () => {
  const { identity, exit } = await shell('trap "" TERM; echo; exec sleep 600');
  await terminate(identity, 20);
  expect(await exit).toEqual([null, 'SIGKILL']);
});

test('never signals another process that has the same id', async () => {
  const { child, identity, exit } = await shell('echo; exec sleep 600');
  await terminate({ ...identity, began: 'earlier' }, 0);
  child.kill('SIGHUP');
  expect(await exit).toEqual([null, 'SIGHUP']);
});

test('takes a process that nobody has reaped for gone', async () => {
  const { output } = await shell('sleep 600 & echo $!; exec sleep 600');
  await terminate(identify(Number(output)), 60_000);
  expect(identify(Number(output))).toBeUndefined();
});
