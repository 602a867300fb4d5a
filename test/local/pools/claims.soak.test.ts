import { expect, onTestFinished, test } from 'vitest';
import { CONTROL_PLANE } from '../../../src/apis/control-plane/names.ts';
import { makeHome } from '../../support/cli.ts';
import { configMap } from '../../support/hooks.ts';
import { coreRef } from '../plane/fixture.ts';

test('20 claims at once on a pool of 5 give 20 different, empty, working planes', async () => {
  const home = await makeHome();
  onTestFinished(() => home.dispose());
  await home.must(['pool', 'create', 'warm', '--size', '5']);
  const host = await home.clientOf('planeyard-local');
  const pooled = (await host.list(CONTROL_PLANE)).map(({ status }) => status.id);

  const names = Array.from({ length: 20 }, (_, index) => `claim-${index}`);
  await Promise.all(names.map((name) => home.must(['create', name, '--from-pool', 'warm'])));

  const claims = (await host.list(CONTROL_PLANE)).filter(({ spec }) => spec.pool);
  const ids = new Set(claims.map(({ status }) => status.id));
  expect(ids.size).toBe(20);
  expect(pooled.filter((id) => ids.has(id))).toHaveLength(5);
  const clients = await Promise.all(names.map((name) => home.clientOf(name)));
  for (const [index, client] of clients.entries()) await client.apply(configMap(names[index], {}, 'default'));
  for (const [index, client] of clients.entries()) {
    const found = (await client.list(coreRef('ConfigMap', ''), { namespace: 'default' })).map(
      (it) => it.metadata.name,
    );
    expect(found.filter((name) => name !== 'kube-root-ca.crt')).toEqual([names[index]]);
  }
}, 900_000);
