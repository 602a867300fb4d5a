import { expect, onTestFinished, test } from 'vitest';
import { KubeClient } from '../../../src/kube/client.ts';
import { serviceRangeOf } from '../../../src/runtime/pods/service-range.ts';
import { startBareServer } from '../../support/bare-server.ts';

test("a 1.32 host's service range is its beta ServiceCIDR's, or else the one in its refusal", async () => {
  const args = ['--emulated-version=1.32', '--runtime-config=networking.k8s.io/v1beta1=true'];
  const server = await startBareServer({ args });
  onTestFinished(() => server.stop());
  const client = new KubeClient(server.connection);
  onTestFinished(() => client.close());
  const kind = 'ServiceCIDR';
  expect(await client.discovery.serves({ apiVersion: 'networking.k8s.io/v1', kind })).toBe(false);
  expect(await serviceRangeOf(client)).toBe('10.96.0.0/16');

  // The beta allocator makes this, and cannot start in a server that only emulates 1.32.
  const spec = { cidrs: ['10.43.0.0/16', 'fd00:43::/112'] };
  const metadata = { name: 'kubernetes' };
  await client.create({ apiVersion: 'networking.k8s.io/v1beta1', kind, metadata, spec });
  expect(await serviceRangeOf(client)).toBe(spec.cidrs.join(','));
});
