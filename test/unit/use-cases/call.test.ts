import { once } from 'node:events';
import { expect, test } from 'vitest';
import { readSettings } from '../../../src/base/settings.ts';
import { Call } from '../../../src/use-cases/call.ts';

const caller = { settings: readSettings({}), entry: '' };

async function waitForEver({ signal }: Call) {
  if (!signal.aborted) await once(signal, 'abort');
  throw new Error('a request was aborted');
}

test('a call that times out says what is still awaited', async () => {
  const call = new Call({ ...caller, timeout: '1ms' });
  call.step('demo', 'etcd', 'starting');
  call.step('other', 'etcd', 'starting');
  call.endProgress('other');
  await expect(call.run(() => waitForEver(call))).rejects.toThrow(
    /^Gave up after 1ms, still waiting for demo: etcd: starting$/,
  );
});

test("the caller's signal ends a call, which closes what was opened", async () => {
  const call = new Call({ ...caller, signal: AbortSignal.abort(new Error('The page was closed.')) });
  const closed: string[] = [];
  call.defer(() => closed.push('client'));
  await expect(call.run(() => waitForEver(call))).rejects.toThrow('The page was closed.');
  expect(closed).toEqual(['client']);
});
