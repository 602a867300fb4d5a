import { expect, onTestFinished, test } from 'vitest';
import { KubeClient } from '../../../src/kube/client.ts';
import { serviceRangeOf } from '../../../src/runtime/pods/service-range.ts';
import { startBareServer } from '../../support/bare-server.ts';
import { eventually } from '../../support/eventually.ts';

test.for([
  ['the usual allocator', []],
  [
    'the beta ServiceCIDR allocator',
    ['--feature-gates=MultiCIDRServiceAllocator=true', '--runtime-config=networking.k8s.io/v1beta1=true'],
  ],
] as const)("a 1.32 host's service range is found with %s", async ([, args]) => {
  const server = await startBareServer({ args: ['--emulated-version=1.32', ...args] });
  onTestFinished(() => server.stop());
  const client = new KubeClient(server.connection);
  onTestFinished(() => client.close());
  expect(await client.discovery.serves({ apiVersion: 'networking.k8s.io/v1', kind: 'ServiceCIDR' })).toBe(
    false,
  );
  await eventually(() => serviceRangeOf(client)).toBe('10.96.0.0/16');
});
