import { X509Certificate } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { makeHome, succeeded } from '../../support/cli.ts';
import { LONG } from '../../support/day-two/place.ts';
import { eventually } from '../../support/eventually.ts';
import { configMap } from '../../support/hooks.ts';
import { havePrograms } from '../../support/programs.ts';

const YEAR_MS = 365 * 86_400_000;
const LEFT_MS = 150_000;

/** Only planeyard's clock is set back. etcd, Kubernetes and TLS see certificates that are about to expire. */
const ALMOST_A_YEAR_AGO = `
  const [Real, back] = [Date, ${YEAR_MS - LEFT_MS}];
  globalThis.Date = new Proxy(Real, {
    construct: (_, args, target) => Reflect.construct(Real, args.length ? args : [Real.now() - back], target),
    get: (_, key) => (key === 'now' ? () => Real.now() - back : Real[key]),
  });`;

test.skipIf(!havePrograms)(
  'the local host and its planes recover when every leaf expired while they were off',
  { timeout: 600_000 },
  async () => {
    const home = await makeHome();
    onTestFinished(() => home.dispose());
    const clock = join(home.folder, 'clock.cjs');
    await writeFile(clock, ALMOST_A_YEAR_AGO);
    const then = { env: { NODE_OPTIONS: `--require ${clock}` } };
    await home.must(['up'], then);
    // The webhook's certificate is shorter-lived than the rest, so by the real clock it has expired already.
    const host = await home.clientOf('planeyard-local');
    const webhooks = {
      apiVersion: 'admissionregistration.k8s.io/v1',
      kind: 'ValidatingWebhookConfiguration',
    };
    for (const { metadata } of await host.list(webhooks)) {
      const patch = [{ op: 'add', path: '/webhooks/0/objectSelector', value: { matchLabels: { a: 'b' } } }];
      const args = ['patch', webhooks.kind, metadata.name, '--type=json', '-p', JSON.stringify(patch)];
      succeeded(await home.kubectl(args));
    }
    await Promise.all([
      home.must(['create', 'own'], then),
      home.must(['create', 'tenant', '-b', 'shared'], then),
    ]);
    const planes = ['own', 'tenant'];
    const contexts = ['planeyard-local', ...planes];
    for (const name of planes) await (await home.clientOf(name)).create(configMap('kept', {}, 'default'));
    const connectionOf = async (context: string) => (await home.clientOf(context)).connection;
    const expiryOf = async (context: string) =>
      Date.parse(new X509Certificate((await connectionOf(context)).cert as string).validTo);
    const before = await Promise.all(contexts.map(connectionOf));
    await home.must(['down'], then);

    const last = Math.max(...(await Promise.all(contexts.map(expiryOf))));
    await eventually(() => Date.now(), LONG).toBeGreaterThan(last + 1000);
    await home.must(['up']);

    for (const [index, context] of contexts.entries()) {
      expect((await connectionOf(context)).ca).toEqual(before[index].ca);
      expect(await expiryOf(context)).toBeGreaterThan(Date.now() + YEAR_MS / 2);
    }
    for (const name of planes)
      expect(await home.kubectl(['--context', name, 'get', 'configmap', 'kept'])).toMatchObject({ code: 0 });
  },
);
