import { describe, expect, it } from 'vitest';
import { exposure as schema } from '../../../src/apis/schema/exposure.ts';
import { faultOf } from '../../../src/plane/kubernetes/exposure.ts';
import { Services } from '../../../src/runtime/pods/services.ts';

const SITE = { id: 'id', namespace: 'ns', clusterDomain: 'cluster.local', assignsUserIds: false };
const hostname = 'demo.example';
const TRAEFIK = 'traefik.io/ingress-controller';

/** What one exposure asks of a host, given what that has filled in, by kind. */
async function serve(exposure: object, { stored = {}, classes = {}, nodes = [], facts = {} }: any = {}) {
  const applied: Record<string, any> = {};
  const read = async ({ kind }) => stored[kind];
  const host: any = {
    read,
    client: { get: read, create: async () => {}, discovery: { serves: async () => true } },
    async apply(_, object) {
      const { spec, ...rest } = stored[(applied[object.kind] = object).kind] ?? {};
      return { ...object, ...rest, spec: { ...object.spec, ...spec } };
    },
  };
  const hostFacts: any = {
    nodeAddresses: async () => nodes,
    ingressClasses: async () => Object.entries(classes).map(([name, controller]) => ({ name, controller })),
  };
  const scope: any = {
    recall: (name) => facts[name],
    remember: async (name, value) => (facts[name] = value),
  };
  const endpoint = await new Services(scope, host, hostFacts, SITE).serve({
    name: 'demo',
    component: { name: 'api', selector: {}, ports: { https: 9444 }, replicas: 1 },
    ports: [{ name: 'https', port: 443, target: 'https' }],
    exposure,
  });
  return { ...endpoint, applied };
}

describe('an Ingress', () => {
  const of = (ingressClassName: string) => ({ type: 'Ingress', hostname, ingressClassName });
  const services = [{ name: 'demo', port: 443 }];

  it("gets Contour's HTTPProxy, also with no IngressClass, and OpenShift's Route", async () => {
    const contour = await serve(of('contour'));
    expect(contour.applied.Ingress.spec.rules).toEqual([{ host: hostname }]);
    expect(contour.applied.HTTPProxy.spec).toEqual({
      ingressClassName: 'contour',
      virtualhost: { fqdn: hostname, tls: { passthrough: true } },
      tcpproxy: { services },
    });
    const { applied } = await serve(of('router'), { classes: { router: 'openshift.io/ingress-to-route' } });
    expect(applied.Route.spec).toMatchObject({ host: hostname, tls: { termination: 'passthrough' } });
  });

  it.each([
    [{ mine: TRAEFIK }, {}],
    [{ mine: TRAEFIK, public: TRAEFIK }, { 'kubernetes.io/ingress.class': 'mine' }],
  ])('names its class to Traefik only among several: %o', async (classes, annotations) => {
    const { applied } = await serve(of('mine'), { classes });
    expect(applied.IngressRouteTCP.metadata.annotations).toEqual(annotations);
  });

  it("keeps to the user's entry points", async () => {
    const annotations = { 'traefik.ingress.kubernetes.io/router.entrypoints': 'inner, vpn' };
    const { applied } = await serve({ ...of('traefik'), annotations }, { classes: { traefik: TRAEFIK } });
    expect(applied.IngressRouteTCP.spec.entryPoints).toEqual(['inner', 'vpn']);
  });

  it('stays as an earlier release made it, until its class changes', async () => {
    const host = {
      classes: { traefik: TRAEFIK, new: TRAEFIK },
      stored: { Ingress: { spec: { ingressClassName: 'traefik' } } },
    };
    const { applied, front } = await serve(of('traefik'), host);
    expect(Object.keys(applied)).toEqual(['Service', 'Ingress']);
    expect(applied.Ingress.spec.rules[0].http.paths).toHaveLength(1);
    expect(front?.fix).toContain('Delete Ingress ns/demo');
    expect((await serve(of('new'), host)).applied).toHaveProperty('IngressRouteTCP');
  });

  it('names the classes that there are, and a controller that stays silent', async () => {
    const classes = { cilium: 'cilium.io/ingress-controller' };
    expect((await serve(of('nginx'), { classes })).front?.fault?.message).toContain(
      'ingressClassName to cilium',
    );
    const aged = (creationTimestamp: string) =>
      serve(of('cilium'), { classes, stored: { Ingress: { metadata: { creationTimestamp }, spec: {} } } });
    expect((await aged('2020-01-01T00:00:00Z')).front?.silence).toContain('No controller has given');
    expect((await aged(new Date().toISOString())).front?.silence).toBeUndefined();
  });
});

describe('a TLSRoute', () => {
  const withStatus = (mode: string, ...conditions: object[]) =>
    serve(
      { type: 'TLSRoute', hostname, gateway: { name: 'edge' } },
      {
        stored: {
          Gateway: { spec: { listeners: [{ name: 'tls', port: 443, protocol: 'TLS', tls: { mode } }] } },
          TLSRoute: { metadata: { generation: 2 }, status: { parents: [{ conditions }] } },
        },
      },
    );
  const accepted = { type: 'Accepted', status: 'True', observedGeneration: 2 };

  it.each([
    ['Passthrough', [accepted], undefined],
    ['Terminate', [accepted], 'TlsTerminated'],
    ['Passthrough', [{ ...accepted, observedGeneration: 1 }], 'NoController'],
    ['Passthrough', [{ ...accepted, status: 'False', observedGeneration: 1 }], 'NoController'],
    ['Passthrough', [accepted, { type: 'ResolvedRefs', status: 'False' }], 'BackendRefused'],
  ])('on a %s listener with %j has the fault %s', async (mode, conditions, reason) => {
    expect((await withStatus(mode, ...conditions)).front?.fault?.reason).toBe(reason);
  });
});

describe("a node's address", () => {
  const nodes = [['2001:db8::1', '192.0.2.1']];
  const served = (...ipFamilies: string[]) => ({ Service: { spec: { ipFamilies } } });

  it('is of a family that the Service has', async () => {
    const of = async (...families: string[]) =>
      (await serve({ type: 'NodePort' }, { nodes, stored: served(...families) })).external.host;
    expect([await of('IPv4'), await of('IPv6'), await of('IPv4', 'IPv6')]).toEqual([
      '192.0.2.1',
      '2001:db8::1',
      '2001:db8::1',
    ]);
  });

  it('stays if kubeconfigs have it, with the fix', async () => {
    const facts = { 'demo.nodeAddress': '2001:db8::1' };
    const { external, names, front } = await serve(
      { type: 'NodePort' },
      { nodes, stored: served('IPv4'), facts },
    );
    expect(external.host).toBe('2001:db8::1');
    expect(names).not.toContain('192.0.2.1');
    expect(front?.fault?.message).toContain('Set spec.exposure.ipFamilies to [IPv4]');
  });

  it('may be given as IPv6, without brackets', () => {
    const takes = (name: string) => schema.safeParse({ type: 'NodePort', hostname: name }).success;
    expect(['fd00::1', '192.0.2.1', '[fd00::1]', 'a.example:443', '1:2'].filter(takes)).toEqual([
      'fd00::1',
      '192.0.2.1',
    ]);
  });
});

describe('handshakes', () => {
  const address = { host: hostname, port: 443 };
  const front = { addresses: [], fix: 'Fix it.' };
  const [plane, other] = [true, false].map((isPlane) => ({ address, isPlane, subject: 'proxy' }));

  it('that reach the plane overrule the objects, and any other answer', () => {
    const doubted = { ...front, fault: { reason: 'NoController', message: '' } };
    expect(faultOf(address, doubted, [other!, plane!])).toBeUndefined();
    expect(faultOf(address, doubted, [other!])?.reason).toBe('NoController');
  });

  it('that get no answer prove nothing', () => {
    expect(faultOf(address, front, [])).toBeUndefined();
    expect(faultOf(address, { ...front, silence: 'Silent.' }, [])?.reason).toBe('Unconfirmed');
  });
});
