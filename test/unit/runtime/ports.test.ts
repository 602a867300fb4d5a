import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { readFile, rm, writeFile } from 'node:fs/promises';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Ports } from '../../../src/runtime/processes/ports.ts';
import { scratchFolder } from '../../support/scratch.ts';

vi.mock('node:crypto', async (original) => {
  const crypto = await original();
  return { ...crypto, randomInt: vi.fn(crypto.randomInt) };
});

async function portsOfNewHome() {
  const path = join(await scratchFolder(), 'ports.json');
  const ports = new Ports(path);
  onTestFinished(() => ports.release());
  const reserveDrawing = async (port: number) => {
    vi.mocked(randomInt).mockReturnValueOnce(port);
    return (await ports.reserve(['api'])).api;
  };
  return { path, ports, reserveDrawing };
}

test('a name keeps its port, whoever asks and however many at once', async () => {
  const { path, ports } = await portsOfNewHome();
  const [{ a, b }, all] = await Promise.all([ports.reserve(['a', 'b']), ports.reserve(['b', 'c'])]);
  expect(all).toMatchObject({ a, b });
  expect(new Set(Object.values(all)).size).toBe(3);
  expect(await new Ports(path).reserve(['a'])).toEqual(all);
});

test("a stopped home's port goes to no other, until the home is deleted", async () => {
  const [first, second, third] = [await portsOfNewHome(), await portsOfNewHome(), await portsOfNewHome()];
  const { api } = await first.ports.reserve(['api']);
  expect(await second.reserveDrawing(api)).not.toBe(api);
  await rm(first.path);
  expect(await third.reserveDrawing(api)).toBe(api);
});

test.each([
  ['emptied', (path: string) => writeFile(path, '')],
  ['deleted', (path: string) => rm(path)],
])('a file that was %s comes back with the same ports', async (_, damage) => {
  const { path, ports } = await portsOfNewHome();
  const before = await ports.reserve(['a', 'b']);
  await damage(path);
  expect(await new Ports(path).reserve(['a'])).toEqual(before);
  expect(JSON.parse(await readFile(path, 'utf8')).ports).toEqual(before);
});

test('one that is damaged and has no spare gives new ports', async () => {
  const { path, ports } = await portsOfNewHome();
  await writeFile(path, '{');
  expect(await ports.reserve(['a'])).toEqual({ a: expect.any(Number) });
});

test('a port on which something listens is passed over', async () => {
  const server = createServer().listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const { port } = server.address();
  expect(await (await portsOfNewHome()).reserveDrawing(port)).not.toBe(port);
});
