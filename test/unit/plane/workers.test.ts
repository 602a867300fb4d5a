import { X509Certificate } from 'node:crypto';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { workerProblems } from '../../../src/apis/control-plane/workers.ts';
import { createAuthority, issueLeaf } from '../../../src/pki/certificates.ts';
import { kubeletSkewProblem } from '../../../src/plane/features/workers/names.ts';
import {
  apiAddressesOf,
  dnsAddressOf,
  isInRange,
  networkOf,
  networkProblems,
} from '../../../src/plane/features/workers/network.ts';
import { requestProblem } from '../../../src/plane/features/workers/serving-certificates.ts';

describe('spec.network', () => {
  test('gives a list that is left out the families of the other', () => {
    const network = networkOf({ podCIDRs: ['fd00:1::/56', '10.1.0.0/16'] });
    expect(network.serviceCIDRs).toEqual(['fd00:10:96::/112', '10.96.0.0/12']);
    expect(apiAddressesOf(network)).toEqual(['fd00:10:96::1', '10.96.0.1']);
    expect(dnsAddressOf(network)).toBe('fd00:10:96::a');
    expect(networkProblems(network)).toEqual([]);
  });

  test.each([
    [{ serviceCIDRs: ['10.96.0.0'] }, 'serviceCIDRs[0]: 10.96.0.0 is not a range'],
    [{ serviceCIDRs: ['010.96.0.0/16'] }, 'is not a range'],
    [{ serviceCIDRs: ['10.96.0.0/29'] }, 'is too small'],
    [{ serviceCIDRs: ['10.0.0.0/8'] }, 'is too large'],
    [{ serviceCIDRs: ['10.96.0.1/16'] }, 'write 10.96.0.0/16'],
    [{ serviceCIDRs: ['127.0.0.0/16'] }, 'cannot hold'],
    [{ serviceCIDRs: ['10.244.7.0/24'] }, 'serviceCIDRs[0]: the pod range 10.244.0.0/16 overlaps'],
    [{ podCIDRs: ['10.0.0.0/8'] }, 'podCIDRs[0]: the pod range 10.0.0.0/8 overlaps'],
    [{ podCIDRs: ['10.1.0.0/24'] }, 'podCIDRs[0]: 10.1.0.0/24 is too small'],
    [{ serviceCIDRs: ['fd00:10:96:0::/112'] }, 'write fd00:10:96::/112'],
    [{ serviceCIDRs: ['FD00:10:96::/112'] }, 'write fd00:10:96::/112'],
    [{ podCIDRs: ['fd00:1::/64'] }, 'is too small'],
    [{ podCIDRs: ['10.1.0.0/16', '10.2.0.0/16'] }, 'podCIDRs[1]: 10.2.0.0/16 is of the same family'],
    [{ podCIDRs: ['10.1.0.0/16'], serviceCIDRs: ['fd00:2::/112'] }, 'must have the same families'],
  ])('refuses %j', (network, problem) => {
    expect(networkProblems(network)).toEqual([expect.stringContaining(problem)]);
  });

  test('that is accepted holds its two fixed addresses, and keeps them from pods', () => {
    const range = fc
      .tuple(fc.integer({ min: 0, max: 2 ** 22 }), fc.integer({ min: 6, max: 32 }))
      .map(([offset, prefix]) => {
        const first = (10 * 2 ** 24 + offset) & (-1 << (32 - prefix));
        return `${[24, 16, 8, 0].map((shift) => (first >>> shift) & 255).join('.')}/${prefix}`;
      });
    const property = fc.property(range, range, (services, pods) => {
      const network = networkOf({ serviceCIDRs: [services], podCIDRs: [pods] });
      fc.pre(networkProblems(network).length === 0);
      for (const address of [...apiAddressesOf(network), dnsAddressOf(network)])
        expect([isInRange(address, services), isInRange(address, pods)]).toEqual([true, false]);
    });
    fc.assert(property, { seed: 19, numRuns: 500 });
  });

  test('that is any text gets a message by field, and no exception', () => {
    const text = fc.oneof(fc.string(), fc.stringMatching(/^[0-9a-f:./%]{1,20}$/));
    const property = fc.property(text, (range) => {
      for (const problem of networkProblems({ podCIDRs: [range] }))
        expect(problem).toMatch(/^spec\.network\.podCIDRs/);
    });
    fc.assert(property, { seed: 19, numRuns: 1000 });
  });
});

describe('a spec with workers', () => {
  const problemsOf = (spec: object) =>
    workerProblems({
      metadata: { name: 'a' },
      spec: { type: 'k8s', nodes: { workers: {} }, ...spec },
    } as never);

  test.each([
    [{ type: 'karmada' }, 'applies only to type k8s'],
    [{ workloads: false }, 'needs the scheduler'],
    [{ exposure: { type: 'ClusterIP' } }, 'nodes cannot reach a ClusterIP'],
    ...['Ingress', 'TLSRoute', 'Route'].map((type) => [
      { exposure: { type } },
      'pods dial the API by address',
    ]),
    ...['0.0.0.0', '::', '127.0.0.2', 'fe80::1', 'laptop'].map((listenAddress) => [
      { nodes: { workers: { listenAddress } } },
      'must be one IP address',
    ]),
    [{ components: { apiServer: { extraArgs: { 'anonymous-auth': 'false' } } } }, 'cluster-info'],
    [{ nodes: { workers: {}, simulated: { count: 256 } } }, 'none would be left for a worker'],
    [{ nodes: {}, network: {} }, 'applies only to a plane with nodes.workers'],
  ] as [object, string][])('is refused with %j', (spec, problem) => {
    expect(problemsOf(spec)).toEqual([expect.stringContaining(problem)]);
  });

  test('is accepted as it is', () => expect(problemsOf({})).toEqual([]));
});

test('an upgrade may leave kubelets three minors behind, and not four', () => {
  expect(kubeletSkewProblem(['1.31.2', '1.34.0', 'unknown'], '1.34.3')).toBeUndefined();
  expect(kubeletSkewProblem(['1.30.9', '1.33.0'], '1.34.3')).toMatch(
    /1\.31 or later, and the plane has 1\.30\.9\./,
  );
});

describe("a kubelet's request for a serving certificate", async () => {
  const algorithm = 'ECDSA-P256';
  const { cert } = await issueLeaf(await createAuthority({ commonName: 'ca', algorithm }), {
    commonName: 'api',
    usages: ['server'],
    names: ['kubernetes', 'south.example.com', '192.0.2.1'],
    algorithm,
    lifetimeMs: 60_000,
  });
  const nodeOf = (name: string, addresses: string[]) => ({
    apiVersion: 'v1',
    kind: 'Node',
    metadata: { name },
    status: { addresses: addresses.map((address) => ({ type: 'InternalIP', address })) },
  });

  /** A node writes its own status, so it has claimed every name that it asks for. */
  function judge(names: string[], { claimed = names, subject = {}, spec = {} } = {}) {
    const [south, north] = [nodeOf('south', ['192.0.2.7', ...claimed]), nodeOf('north', ['192.0.2.8'])];
    const request = {
      username: 'system:node:south',
      groups: ['system:nodes'],
      usages: ['server auth'],
      ...spec,
    };
    return requestProblem(
      { spec: request } as never,
      { subject: { CN: ['system:node:south'], O: ['system:nodes'], ...subject }, names } as never,
      south,
      { workers: [south, north], network: networkOf(), apiServer: new X509Certificate(cert) },
    );
  }

  test.each([
    'south',
    '192.0.2.7',
    '10.100.0.7',
    '2001:db8::7',
    'south.corp.example',
    'ec2-192-0-2-7.compute.example',
  ])('is approved for %s', (name) => expect(judge([name])).toBe(false));

  test.each([
    ['north', 'belongs to north'],
    ['192.0.2.8', 'belongs to north'],
    ['192.0.2.1', "is the API server's"],
    ['south.example.com', "is the API server's"],
    ['127.0.0.1', 'a loopback'],
    ['south.default.svc', 'could name a Service'],
    ['bank.example.com', "has neither that Node's name"],
  ])('is not approved for %s', (name, problem) => expect(judge(['south', name])).toContain(problem));

  test('is not approved for an address that its Node lacks, another subject or another use', () => {
    expect(judge(['192.0.2.9'], { claimed: [] })).toContain('is not an address of that Node');
    expect(judge(['south'], { subject: { CN: ['system:node:north'] } })).toContain('subject');
    expect(judge(['south'], { subject: { O: ['system:nodes', 'system:masters'] } })).toContain('subject');
    expect(judge(['south'], { spec: { username: 'system:node:north' } })).toContain('subject');
    expect(judge(['south'], { spec: { usages: ['server auth', 'client auth'] } })).toContain(
      "not a kubelet's",
    );
  });
});
