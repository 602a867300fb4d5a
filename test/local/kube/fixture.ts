import { randomUUID } from 'node:crypto';
import { expect, onTestFinished } from 'vitest';
import { type ClientOptions, KubeClient } from '../../../src/kube/client.ts';
import type { Connection } from '../../../src/kube/connection.ts';
import type { BareServer } from '../../support/bare-server.ts';
import { startFaultProxy } from '../../support/fault-proxy.ts';

export const CONFIG_MAP = { apiVersion: 'v1', kind: 'ConfigMap' };
export const SECRET = { apiVersion: 'v1', kind: 'Secret' };
export const PATIENTLY = { timeout: 30_000, interval: 10 };

export function configMap(namespace: string | undefined, name: string, data = {}) {
  return { ...CONFIG_MAP, metadata: { namespace, name }, data };
}

export function secret(namespace: string, name: string, stringData = {}) {
  return { ...SECRET, metadata: { namespace, name }, stringData };
}

/** Makes clients and proxies that last for one test. */
export class Fixture {
  constructor(private readonly serverOf: () => BareServer) {}

  get server() {
    return this.serverOf();
  }

  clientOf(connection: Connection, options?: ClientOptions) {
    const client = new KubeClient(connection, options);
    onTestFinished(() => client.close());
    return client;
  }

  client(overrides: Partial<Connection> = {}, options?: ClientOptions) {
    return this.clientOf({ ...this.server.connection, ...overrides }, options);
  }

  async proxied() {
    const proxy = await startFaultProxy(this.server.port);
    onTestFinished(() => proxy.stop());
    return { proxy, client: this.client({ server: `https://127.0.0.1:${proxy.port}` }) };
  }

  /** A client and a new namespace. */
  async workspace() {
    const client = this.client();
    const namespace = `test-${randomUUID()}`;
    await client.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } });
    return { client, namespace };
  }

  async etcd(method: string, request: object) {
    const response = await fetch(`${this.server.etcdUrl}/v3/kv/${method}`, {
      method: 'POST',
      body: JSON.stringify(request),
    });
    expect(response.status).toBe(200);
    return (await response.json()) as { header: { revision: string } };
  }

  /** Drops all of etcd's history. */
  async compact() {
    const { header } = await this.etcd('put', { key: btoa('/compaction-marker') });
    await this.etcd('compaction', { revision: header.revision });
  }
}

export function crdOf(group: string, kind: string) {
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope: 'Cluster',
      names: { kind, plural },
      versions: [{ name: 'v1', served: true, storage: true, schema, subresources: { status: {} } }],
    },
  };
}
