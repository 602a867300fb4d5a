import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { KubeClient } from '../../../src/kube/client.ts';
import { crdOf } from '../../../src/apis/schema/crd.ts';
import { startBareServer } from '../../support/bare-server.ts';
import { havePrograms } from '../../support/programs.ts';
import { widget } from '../../unit/apis/widget.ts';

const WIDGETS = '/apis/test.planeyard.dev/v1/widgets';

describe.skipIf(!havePrograms)('a generated CRD on a real API server', () => {
  let server;
  let client;
  const query = { fieldValidation: 'Strict' };
  const post = (path, body) => client.request({ method: 'POST', path, query, body });
  const put = (path, body) => client.request({ method: 'PUT', path, query, body });
  const create = (name, spec) =>
    post(WIDGETS, { apiVersion: 'test.planeyard.dev/v1', kind: 'Widget', metadata: { name }, spec });

  beforeAll(async () => {
    server = await startBareServer();
    client = new KubeClient(server.connection);
    await post('/apis/apiextensions.k8s.io/v1/customresourcedefinitions', crdOf(widget));
    await vi.waitFor(() => client.request({ path: WIDGETS }), { timeout: 60_000 });
  });
  afterAll(async () => {
    client?.close();
    await server?.stop();
  });

  it('fills in the defaults that zod does, and keeps what is given', async () => {
    expect((await create('bare')).spec).toEqual(widget.spec.parse(undefined));
    const spec = {
      port: 'https',
      agent: { memory: '1.5Gi' },
      server: { memory: 2 },
      affinity: { any: [{ thing: 1 }] },
    };
    const full = await create('full', spec);
    expect(full.spec).toEqual(widget.spec.parse(spec));
    const status = { observedGeneration: 1, since: new Date().toISOString() };
    expect((await put(`${WIDGETS}/full/status`, { ...full, status })).status).toEqual(status);
  });

  it.each([
    ['a1', {}, /metadata\.name.*use letters only/],
    ['a', { size: 13 }, /spec\.size.*must not be 13/],
    ['a', { server: { memory: 'lots' } }, /spec\.server\.memory/],
    ['a', { server: { replicas: 2 ** 31 } }, /spec\.server\.replicas/],
    ['a', { server: { replica: 1 } }, /unknown field "spec\.server\.replica"/],
    ['a', { port: true }, /spec\.port/],
    ['a', { hooks: [{ name: 'h' }, { name: 'h' }] }, /spec\.hooks\[1\]: Duplicate/],
  ])('refuses %s with %j', async (name, spec, message) => {
    await expect(create(name, spec)).rejects.toThrow(message);
  });

  it('lets an immutable field be neither changed, added nor removed', async () => {
    const [without, given] = [await create('without', {}), await create('given', { namespace: 'a' })];
    const update = (object, spec) => put(`${WIDGETS}/${object.metadata.name}`, { ...object, spec });
    await expect(update(without, { type: 'b' })).rejects.toThrow(/spec\.type.*cannot be changed/);
    await expect(update(without, { namespace: 'a' })).rejects.toThrow(/spec\.namespace.*cannot be added/);
    await expect(update(given, {})).rejects.toThrow(/spec\.namespace.*or removed/);
    expect((await update(given, { namespace: 'a', port: 1 })).spec.port).toBe(1);
  });
});
