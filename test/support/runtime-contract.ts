import { request } from 'node:http';
import { connect } from 'node:net';
import { json } from 'node:stream/consumers';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { etcdProgram } from '../../src/plane/kubernetes/programs.ts';
import { Waiting } from '../../src/engine/errors.ts';
import { Graph } from '../../src/engine/graph.ts';
import { Ledger, type LedgerContent } from '../../src/engine/ledger.ts';
import { firstProblem } from '../../src/engine/part-state.ts';
import { type GraphResult, convergeGraph } from '../../src/engine/converge.ts';
import { newId } from '../../src/engine/reconcile.ts';
import { removeInReverse } from '../../src/engine/removal.ts';
import type { ClusterTarget } from '../../src/engine/targets/cluster-target.ts';
import { addComponent, addService } from '../../src/parts/components.ts';
import { addCredentials, type Credentials } from '../../src/parts/credentials.ts';
import type { PlaneEnvironment } from '../../src/parts/environment.ts';
import { createAuthority } from '../../src/pki/certificates.ts';
import { bindHost, type Component, type Flags, port } from '../../src/runtime/component.ts';
import type { Endpoint } from '../../src/runtime/contract.ts';
import { eventually } from './eventually.ts';

/** What the suite needs to know about a runtime from the outside. */
export interface RuntimeHarness {
  /** Called again to stand for an operator that was restarted. */
  open(id: string, wake: () => void): Promise<PlaneEnvironment>;
  /** The process ids or pod UIDs of a component. */
  instances(id: string, component: string): Promise<string[]>;
  kill(id: string, instance: string): Promise<void>;
  leftovers(id: string): Promise<string[]>;
  close(): Promise<void>;
}

interface Wanted {
  replicas?: number;
  stateless?: boolean;
  note?: string;
  flags?: Record<string, string>;
  /** Gives its address a second port, which a sidecar may serve. */
  hasSidePort?: boolean;
  restart?: string;
  more?: (files: Credentials) => Partial<Component>;
}

const PORTS = { client: 2379, peer: 2380 };
const SIDE_PORTS = { side: 2479, 'side-peer': 2480, other: 2579, 'other-peer': 2580, secure: 2381 };
const authority = await createAuthority({ commonName: 'contract', algorithm: 'ECDSA-P256' });

/** Of an etcd that keeps nothing. */
function throwaway(client: string, peer: string): Flags {
  return {
    'data-dir': { ref: 'dataFolder' },
    'listen-client-urls': ['http://', bindHost, ':', port(client)],
    'advertise-client-urls': 'http://localhost:1',
    'listen-peer-urls': ['http://127.0.0.1:', port(peer)],
    'heartbeat-interval': '10',
    'election-timeout': '100',
  };
}

/** Each component is a real etcd, which has flags, files, ports, a probe and data. */
function graphOf(components: Record<string, Wanted>) {
  const graph = new Graph<PlaneEnvironment>();
  const endpoints = Object.entries(components).map(
    ([name, { replicas = 1, stateless, note = 'first', flags, hasSidePort, restart, more }]) => {
      const ports = hasSidePort ? { ...PORTS, ...SIDE_PORTS } : PORTS;
      const base = { name, selector: { app: name }, ports, replicas };
      const component = { ...base, stateful: !stateless };
      const client = { name: 'client', port: 2379, target: 'client' };
      const endpoint = addService(graph, `${name}-address`, [], {
        name: `${name}-client`,
        component,
        ports: hasSidePort ? [client, { name: 'side', port: 80, target: 'side' }] : [client],
        exposure: hasSidePort ? { type: 'NodePort' } : undefined,
      });
      const peers = addService(graph, `${name}-peers`, [], {
        name,
        component,
        ports: [client],
        members: true,
      });
      const files = addCredentials(graph, {
        name: `${name}-files`,
        secret: `${name}-files`,
        needs: [],
        content: () => ({
          texts: {
            note,
            unused: `for nobody, after ${JSON.stringify(components)}`,
            'ca.crt': authority.cert,
          },
          leaves: Object.fromEntries(
            (['server', 'client'] as const).map((usage) => [
              usage,
              {
                authority,
                commonName: usage,
                usages: [usage],
                algorithm: 'ECDSA-P256',
                lifetimeMs: 86_400_000,
              },
            ]),
          ),
        }),
      });
      addComponent(graph, {
        name,
        summary: name,
        needs: [endpoint, peers, files],
        inputs: { restart: restart ? { all: restart } : {} },
        component: ({ use }) => ({
          ...base,
          program: etcdProgram(),
          probe: { scheme: 'http', port: 'client', path: '/health' },
          storage: stateless ? undefined : { service: name },
          ...more?.(use(files)),
          flags: {
            ...(stateless
              ? {
                  'data-dir': 'tmp/etcd',
                  'initial-advertise-peer-urls': 'http://127.0.0.1:1',
                  'initial-cluster': 'default=http://127.0.0.1:1',
                }
              : {
                  name: { ref: 'memberName' },
                  'data-dir': { ref: 'dataFolder' },
                  'initial-cluster': { ref: 'memberList', port: 'peer' },
                  'initial-advertise-peer-urls': { ref: 'memberUrl', port: 'peer' },
                  'peer-auto-tls': 'true',
                }),
            'listen-peer-urls': [stateless ? 'http://' : 'https://', bindHost, ':', port('peer')],
            'listen-client-urls': ['http://', bindHost, ':', port('client')],
            'advertise-client-urls': ['http://localhost:', port('client')],
            'client-crl-file': use(files).file('note'),
            'heartbeat-interval': '50',
            'election-timeout': '500',
            ...more?.(use(files)).flags,
            ...flags,
          },
        }),
      });
      return [name, endpoint] as const;
    },
  );
  return { graph, endpoints: Object.fromEntries(endpoints) };
}

/** What every runtime must do alike. */
export function runtimeContract(makeHarness: () => Promise<RuntimeHarness>, { onPods = false } = {}) {
  const id = newId();
  let harness: RuntimeHarness;
  let env: PlaneEnvironment;
  let stored: Partial<LedgerContent> = {};
  let woken = () => {};
  let endpoints: Record<string, Endpoint | undefined> = {};
  const wanted: Record<string, Wanted> = { lone: {}, trio: { replicas: 3 }, plain: { stateless: true } };

  const ledger = () => new Ledger(stored, async (content) => void (stored = content));
  const nextWake = () => new Promise<void>((resolve) => (woken = resolve));

  async function pass() {
    const built = graphOf(wanted);
    const book = ledger();
    const result = await convergeGraph(built.graph, {
      env,
      ledger: book,
      signal: new AbortController().signal,
    });
    stored = book.content;
    endpoints = Object.fromEntries(
      Object.entries(built.endpoints).map(([name, part]) => [name, result.outputOf(part)]),
    );
    return result;
  }

  /** A reconcile follows only a wake or a time that was asked for, so a runtime that forgets one makes the test time out. */
  async function passUntil(done: (result: GraphResult) => unknown) {
    for (;;) {
      const wake = nextWake();
      const result = await pass();
      if (done(result)) return result;
      expect(result.parts.filter(({ state }) => state === 'Retrying' || state === 'Stalled')).toEqual([]);
      const timer = result.wakeAt && setTimeout(woken, result.wakeAt.getTime() - Date.now());
      await wake;
      clearTimeout(timer);
    }
  }

  // What processes do not have is no skipped test.
  const itOnPods = onPods ? it : () => {};
  const settle = () => passUntil(({ parts }) => !firstProblem(parts));
  const instances = async (name: string) => (await harness.instances(id, name)).sort();
  const everyInstance = async () => ({
    lone: await instances('lone'),
    trio: await instances('trio'),
    plain: await instances('plain'),
  });

  async function call(name: string, path: string, body: object, member?: number): Promise<any> {
    const { address, dial } = await env.runtime.route(endpoints[name]!, member);
    const socket = dial ? await dial() : connect(address.port, address.host);
    const options = { method: 'POST', path, host: 'localhost', createConnection: () => socket };
    return new Promise((resolve, reject) =>
      request(options, (reply) => resolve(json(reply)))
        .on('error', reject)
        .end(JSON.stringify(body)),
    );
  }

  const put = (name: string, value: string) =>
    call(name, '/v3/kv/put', { key: btoa('k'), value: btoa(value) });
  const get = async (name: string, member?: number) =>
    atob((await call(name, '/v3/kv/range', { key: btoa('k') }, member)).kvs[0].value);

  describe('the runtime contract', () => {
    beforeAll(async () => {
      harness = await makeHarness();
      env = await harness.open(id, () => woken());
    });

    afterAll(async () => {
      env?.close();
      await harness?.close();
    });

    it('gives addresses at once, says what it waits for, and wakes the plane until all is ready', async () => {
      const first = await pass();
      expect(first.parts.find(({ name }) => name === 'lone')).toMatchObject({
        state: 'Waiting',
        message: expect.stringMatching(/\w/),
      });
      const address = endpoints.lone?.internal;
      expect(address?.port).toBeGreaterThan(0);
      await settle();
      expect(endpoints.lone?.internal).toEqual(address);
      expect(Object.values(await everyInstance()).map((list) => list.length)).toEqual([1, 3, 1]);
    });

    it('routes to a component, and to each of its members', async () => {
      await Promise.all([put('lone', 'kept'), put('trio', 'shared')]);
      expect(await get('lone')).toBe('kept');
      const members = await Promise.all(
        [0, 1, 2].map((member) => call('trio', '/v3/maintenance/status', {}, member)),
      );
      expect(new Set(members.map(({ header }) => header.member_id)).size).toBe(3);
      expect(await get('trio', 2)).toBe('shared');
    });

    it('restarts nothing and moves nothing when another operator carries on', async () => {
      const before = {
        instances: await everyInstance(),
        address: endpoints.lone?.internal,
        inventory: stored.inventory,
      };
      env.close();
      env = await harness.open(id, () => woken());
      await settle();
      expect({
        instances: await everyInstance(),
        address: endpoints.lone?.internal,
        inventory: stored.inventory,
      }).toEqual(before);
    });

    it('rolls only the component whose file changed, and keeps its data', async () => {
      const before = await everyInstance();
      wanted.lone = { note: 'second' };
      await settle();
      const after = await everyInstance();
      expect(after.lone).not.toEqual(before.lone);
      expect({ ...after, lone: [] }).toEqual({ ...before, lone: [] });
      expect(await get('lone')).toBe('kept');
    });

    it('rolls every member for a changed flag', async () => {
      const before = await instances('trio');
      wanted.trio = { replicas: 3, flags: { 'snapshot-count': '5000' } };
      await settle();
      expect((await instances('trio')).filter((instance) => before.includes(instance))).toEqual([]);
      await expect.poll(() => get('trio').catch(String), { timeout: 20_000 }).toBe('shared');
    });

    it('is not ready while a killed replica is away, and brings it back', async () => {
      const [victim] = await instances('lone');
      await harness.kill(id, victim!);
      await passUntil(({ parts }) => firstProblem(parts)?.name === 'lone');
      await settle();
      expect(await instances('lone')).not.toContain(victim);
      expect(await get('lone')).toBe('kept');
    });

    it("stalls with the component's own error, and carries on once that is fixed", async () => {
      wanted.lone = { note: 'second', flags: { 'election-timeout': '60' } };
      const { parts } = await passUntil((result) => firstProblem(result.parts)?.state === 'Stalled');
      expect(firstProblem(parts)).toMatchObject({
        name: 'lone',
        reason: 'CrashLoop',
        message: expect.stringContaining('at least as 5 times'),
      });
      wanted.lone = { note: 'second' };
      await settle();
      expect(await get('lone')).toBe('kept');
    });

    it('leaves the old one serving when an edit cannot start, and replaces nothing when it is reverted', async () => {
      const before = await instances('plain');
      await put('plain', 'served');
      wanted.plain = { stateless: true, flags: { 'election-timeout': '60' } };
      const { parts } = await passUntil((result) => firstProblem(result.parts)?.state === 'Stalled');
      expect(firstProblem(parts)).toMatchObject({
        name: 'plain',
        reason: 'CrashLoop',
        message: expect.stringContaining('at least as 5 times'),
      });
      expect(await get('plain')).toBe('served');
      wanted.plain = { stateless: true };
      await settle();
      expect(await instances('plain')).toEqual(before);
    });

    describe('a component with files, variables and sidecars', () => {
      const LITERAL = 'a$$b$(POD_NAME)';
      const open = (changes: Partial<Component> = {}, note = '123456789'): Wanted => ({
        stateless: true,
        hasSidePort: true,
        note,
        more(files) {
          const usersFile = (key: string) => ({ ...files.file(key), folder: 'files' });
          const client = { cert: files.file('client.crt'), key: files.file('client.key') };
          return {
            env: { WHO: LITERAL, ETCD_QUOTA_BACKEND_BYTES: files.file('note') },
            files: [usersFile('server.key')],
            flags: {
              name: '$(WHO)',
              'initial-cluster': '$(WHO)=http://127.0.0.1:1',
              'initial-cluster-token': '$$(WHO) $(UNSET)',
              'client-crl-file': undefined,
              'listen-metrics-urls': ['https://', bindHost, ':', port('secure')],
              'client-cert-auth': 'true',
              'trusted-ca-file': files.file('ca.crt'),
              'cert-file': usersFile('server.crt'),
              'key-file': [{ ref: 'folder', files: [usersFile('server.crt')] }, '/server.key'],
            },
            probe: { scheme: 'https', port: 'secure', path: '/health', livenessPath: '/health', client },
            sidecars: [
              {
                program: etcdProgram(),
                flags: throwaway('side', 'side-peer'),
                env: { ETCD_QUOTA_BACKEND_BYTES: '5000000' },
                probe: { scheme: 'http', port: 'side', path: '/health' },
              },
              { program: etcdProgram(), flags: throwaway('other', 'other-peer') },
            ],
            ...changes,
          };
        },
      });
      const read = (path: string, address = endpoints.open?.external) =>
        eventually(async () => (await fetch(`http://${address?.host}:${address?.port}${path}`)).text());

      it('is ready by a probe with a client certificate, and finds its files in their folder', async () => {
        wanted.open = open();
        await settle();
        await read('/debug/vars').toMatch(/"--cert-file=[^"]*\/files\/server\.crt"/);
      });

      it('gets its variables, and the literal ones in its arguments', async () => {
        await read('/metrics').toContain('etcd_server_quota_backend_bytes 1.23456789e+08');
        await read('/debug/vars').toContain(`"--name=${LITERAL}"`);
        await read('/debug/vars').toContain('"--initial-cluster-token=$(WHO) $(UNSET)"');
      });

      it('has a sidecar with variables of its own on a further port', async () => {
        const { external } = endpoints.open!.otherPorts!.side!;
        await read('/metrics', external).toContain('etcd_server_quota_backend_bytes 5e+06');
        expect(endpoints.lone?.otherPorts).toBeUndefined();
      });

      it('is taken up as it is by another operator', async () => {
        const before = [await instances('open'), endpoints.open?.otherPorts];
        env.close();
        env = await harness.open(id, () => woken());
        await settle();
        expect([await instances('open'), endpoints.open?.otherPorts]).toEqual(before);
      });

      itOnPods('gets its node ports back with a Service that was deleted', async () => {
        const before = endpoints.open;
        const service = { apiVersion: 'v1', kind: 'Service', namespace: env.namespace, name: 'open-client' };
        const host = env.targets.host as ClusterTarget;
        await host.client.delete(service);
        await eventually(() => host.read(service)).toBeUndefined();
        await settle();
        expect(endpoints.open).toMatchObject({ external: before?.external, otherPorts: before?.otherPorts });
      });

      it('restarts when the Secret behind a variable changes, and when it is asked to', async () => {
        wanted.open = open({}, '223456789');
        await settle();
        await read('/metrics').toContain('etcd_server_quota_backend_bytes 2.23456789e+08');
        const before = await instances('open');
        wanted.open = { ...wanted.open, restart: '2030-01-01T00:00:00Z' };
        await settle();
        expect((await instances('open')).filter((instance) => before.includes(instance))).toEqual([]);
      });

      it('goes with its sidecars', async () => {
        delete wanted.open;
        await settle();
        expect(await instances('open')).toEqual([]);
        expect(stored.inventory?.filter(({ name }) => name.startsWith('open'))).toEqual([]);
      });
    });

    itOnPods("names a user's sidecar or volume that holds up a store, and carries on without", async () => {
      const sidecar = { name: 'a-sidecar', image: 'busybox', imagePullPolicy: 'Never', command: ['false'] };
      const missing = {
        volumes: [{ name: 'extra', configMap: { name: 'absent' } }],
        volumeMounts: [{ name: 'extra', mountPath: '/extra' }],
      };
      for (const [pod, cause] of [
        [{ sidecars: [sidecar] }, 'container a-sidecar exited with code 1'],
        [missing, 'configmap "absent" not found'],
      ] as const) {
        wanted.lone = { note: 'second', more: () => ({ pod }) as Partial<Component> };
        await passUntil(({ parts }) => firstProblem(parts)?.message?.includes(cause));
        wanted.lone = { note: 'second' };
        await settle();
      }
      expect(await get('lone')).toBe('kept');
    });

    it('removes a component that is no longer wanted', async () => {
      delete wanted.plain;
      await settle();
      expect(await instances('plain')).toEqual([]);
      expect(stored.inventory?.filter(({ name }) => name.startsWith('plain'))).toEqual([]);
    });

    it('leaves nothing after removal', async () => {
      expect(await harness.leftovers(id)).not.toEqual([]);
      const book = ledger();
      while (book.content.inventory.length > 0) {
        const wake = nextWake();
        await removeInReverse(book.content.inventory, book, env).catch((error) =>
          error instanceof Waiting ? wake : Promise.reject(error),
        );
      }
      expect(await harness.leftovers(id)).toEqual([]);
    });
  });
}
