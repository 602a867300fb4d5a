import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { text as textOf } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { MEMBERSHIP } from '../../src/apis/membership/names.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import { conditionOf } from '../../src/kube/conditions.ts';
import { CLUSTER } from '../../src/plane/features/karmada/kinds.ts';
import { MANAGED_CLUSTER, MANIFEST_WORK } from '../../src/plane/features/ocm/kinds.ts';
import { ROOT } from './bundle.ts';
import { succeeded } from './cli.ts';
import { expectLivenessPasses, LONG, type Place, Plane } from './day-two/place.ts';
import { eventually } from './eventually.ts';

export const deploymentRef = (name: string) => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  namespace: 'default',
  name,
});

export function deployment(name: string, replicas: number, requests?: object) {
  const labels = { app: name };
  const template = {
    metadata: { labels },
    spec: { containers: [{ name, image: 'nginx:1.29', resources: { requests } }] },
  };
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { namespace: 'default', name },
    spec: { replicas, selector: { matchLabels: labels }, template },
  };
}

export function policy(name: string, placement: object) {
  const spec = { resourceSelectors: [{ apiVersion: 'apps/v1', kind: 'Deployment', name }], placement };
  return {
    apiVersion: 'policy.karmada.io/v1alpha1',
    kind: 'PropagationPolicy',
    metadata: { namespace: 'default', name },
    spec,
  };
}

/** As docs/karmada.md has it for a workload with no other member to go to. */
const pinnedTo = (member: string) => ({
  clusterAffinity: { clusterNames: [member] },
  clusterTolerations: [{ key: 'planeyard.dev/not-ready', operator: 'Exists' }],
});

/** examples/fleet, under test on one host. */
export class Fleet {
  place!: Place;
  private edits = 0;
  readonly folder;
  readonly kind;

  constructor(readonly project: 'karmada' | 'ocm') {
    this.folder = join(ROOT, 'examples/fleet', project === 'ocm' ? 'ocm' : '');
    this.kind = project === 'ocm' ? MANAGED_CLUSTER : CLUSTER;
  }

  planeyard = (line: string) => this.place.home.must(line.split(' '));
  kubectl = async (...args: string[]) =>
    succeeded(await this.place.home.kubectl(['--context', this.place.context, ...args]));
  plane = (name: string) => new Plane(this.place, name);

  /** With its credentials as they are now. */
  async clientOf(name: string) {
    await this.planeyard(`ctx ${name}`);
    return this.place.home.clientOf(name);
  }

  record = async (member: string) => (await this.clientOf('hub')).get<any>({ ...this.kind, name: member });
  apply = (name: string, spec: object) =>
    this.place.host.apply(
      { ...MEMBERSHIP, metadata: { name }, spec: { hub: { name: 'hub' }, ...spec } },
      { force: true },
    );
  patch = (name: string, spec: object) => this.place.host.patch({ ...MEMBERSHIP, name }, { spec });

  until(name: string, expected: object) {
    const ready = async () => {
      const membership = await this.place.host.get<any>({ ...MEMBERSHIP, name });
      const condition: any = conditionOf(membership, 'Ready');
      return condition?.observedGeneration === membership?.metadata.generation && condition;
    };
    return eventually(ready, LONG).toMatchObject(expected);
  }

  untilJoined = (name = 'demo') => this.until(name, { status: 'True' });

  async untilRunning(member: string, name: string, replicas: number | undefined) {
    const client = await this.clientOf(member);
    await eventually(async () => (await client.get<any>(deploymentRef(name)))?.status.readyReplicas).toBe(
      replicas,
    );
  }

  /** Two edits, since a hub whose watch of the member is dead still gets the first one through. */
  async expectEditsArrive(member: string, membership = `demo.${member}`) {
    await this.untilJoined(membership);
    const [hub, name] = [await this.clientOf('hub'), `edited-${member}`];
    for (let round = 0; round < 2; round++) {
      const wanted = deployment(name, 1 + (this.edits++ % 5));
      const objects =
        this.project === 'ocm'
          ? [
              {
                ...MANIFEST_WORK,
                metadata: { namespace: member, name },
                spec: { workload: { manifests: [wanted] } },
              },
            ]
          : [policy(name, pinnedTo(member)), wanted];
      for (const object of objects) await eventually(() => hub.apply(object, { force: true })).toBeDefined();
      await this.untilRunning(member, name, wanted.spec.replicas);
      if (this.project === 'karmada')
        await eventually(async () => (await hub.get<any>(deploymentRef(name))).status.readyReplicas).toBe(
          wanted.spec.replicas,
        );
    }
  }

  /** What a join has left in a cluster. */
  async tracesIn(client: KubeClient) {
    const rbac = ['ClusterRole', 'ClusterRoleBinding'].map((kind) => ({
      apiVersion: 'rbac.authorization.k8s.io/v1',
      kind,
    }));
    const core = ['Namespace', 'ServiceAccount', 'Secret'].map((kind) => ({ apiVersion: 'v1', kind }));
    const objects = (await Promise.all([...rbac, ...core].map((kind) => client.list(kind)))).flat();
    return objects
      .map(({ kind, metadata: { namespace = '', name } }) => `${kind} ${namespace}/${name}`)
      .filter((line) =>
        /karmada|open-cluster|klusterlet|planeyard-(member|probe)|[/ ](hub|member\d|solo)\b/.test(line),
      );
  }
}

async function writesTo(client: KubeClient) {
  const text = await textOf(await client.stream({ path: '/metrics' }));
  return text
    .split('\n')
    .filter((line) =>
      /^apiserver_request_total.*dry_run="".*resource="(memberships|klusterlets|secrets|serviceaccounts|clusterroles|clusterrolebindings|namespaces)",scope="\w*",subresource="(status)?".*verb="(APPLY|PATCH|POST|PUT|DELETE)"/.test(
        line,
      ),
    );
}

/** What holds for both projects, on both runtimes. `more` adds tests of the fleet as the example makes it. */
export function fleetCases(
  fleet: Fleet,
  open: () => Promise<{ place: Place; close: () => Promise<unknown> }>,
  more?: () => void,
) {
  const { project, planeyard, kubectl } = fleet;
  let close: () => Promise<unknown>;

  beforeAll(async () => void ({ place: fleet.place, close } = await open()));
  afterAll(() => close?.());

  test('one kubectl apply gives a fleet that delivers a workload', async () => {
    await kubectl('apply', '-f', fleet.folder);
    await fleet.untilJoined();
    for (const member of ['member1', 'member2']) await fleet.untilRunning(member, 'web', 2);
    expect(await planeyard('list')).toMatch(/hub .* 2 of 2 members ready\nmember1 .* member of hub\n/);
    expect(JSON.parse(await planeyard('describe member1 -o json')).hubs).toEqual([
      { name: 'hub', ready: true, membership: 'demo.member1' },
    ]);
  });

  test('every program passes its liveness probe', () => expectLivenessPasses(fleet.place));

  test("upstream's tool lists the members", async () => {
    await planeyard('ctx hub');
    const tool = join(process.env.PLANEYARD_BIN_DIR!, project === 'ocm' ? 'clusteradm' : 'karmadactl');
    const { env, kubeconfig, folder } = fleet.place.home;
    const args = [
      'get',
      'clusters',
      '--kubeconfig',
      kubeconfig,
      ...(project === 'ocm' ? ['-o', 'table'] : []),
    ];
    const { stdout } = await promisify(execFile)(tool, args, { env: { ...env, HOME: folder } });
    expect(stdout).toMatch(/member1 .*True.*\nmember2 .*True/);
  });

  test('at rest a Membership writes nothing', async () => {
    const clients = [fleet.place.host, await fleet.clientOf('hub'), await fleet.clientOf('member1')];
    const written = () =>
      Promise.all([
        ...clients.map(writesTo),
        fleet.record('member1').then(({ metadata }) => metadata.generation),
      ]);
    await fleet.place.killOperator();
    await fleet.untilJoined();
    const before = await written();
    expect(before[0]).not.toEqual([]);
    // Longer than the period after which each is looked at again.
    await delay(40_000);
    expect(await written()).toEqual(before);
  });

  test("labels, taints, region and zones are set and taken off, and others' stay", async () => {
    const hub = await fleet.clientOf('hub');
    await hub.patch({ ...fleet.kind, name: 'member1' }, { metadata: { labels: { theirs: 'yes' } } });
    const taints = [{ key: 'busy', effect: project === 'ocm' ? 'PreferNoSelect' : 'NoSchedule' }];
    const place = project === 'ocm' ? {} : { region: 'west', zones: ['a', 'b'] };
    await fleet.patch('demo', { labels: { tier: 'gold' }, taints, ...place });
    await eventually(() => fleet.record('member1')).toMatchObject({
      metadata: { labels: { tier: 'gold', theirs: 'yes' } },
      spec: { taints, ...place },
    });
    await fleet.patch('demo', { labels: { tier: null }, taints: null, region: null, zones: null });
    const marks = async () => {
      const {
        metadata: { labels },
        spec,
      } = await fleet.record('member1');
      return [labels.tier, labels.theirs, labels.env, spec.taints?.[0], spec.region, spec.zones];
    };
    await eventually(marks).toEqual([undefined, 'yes', 'demo', undefined, undefined, undefined]);
  });

  more?.();

  for (const side of ['member1', 'hub']) {
    test(`an edit arrives after ${side} has its CA rotated`, async () => {
      await fleet.expectEditsArrive('member1');
      const before = conditionOf(await fleet.record('member1'), 'Ready');
      await planeyard(`rotate ${side} --ca`);
      await fleet.expectEditsArrive('member1');
      // Karmada would have evicted its workloads.
      if (project === 'karmada') expect(conditionOf(await fleet.record('member1'), 'Ready')).toEqual(before);
    });

    test(`an edit arrives after ${side} has slept`, async () => {
      await planeyard(`sleep ${side}`);
      await fleet.until('demo.member1', { reason: 'Asleep' });
      await planeyard(`wake ${side}`);
      await fleet.expectEditsArrive('member1');
    });
  }

  test('an edit arrives after each side is restored to a time before the join', async () => {
    await planeyard('create solo --nodes 1');
    const fileOf = (name: string) => join(fleet.place.home.folder, `${name}.backup`);
    for (const side of ['solo', 'hub']) await planeyard(`backup ${side} --to ${fileOf(side)}`);
    expect(await planeyard('join solo --to hub')).toBe('solo is a member of hub, and ready.\n');
    await fleet.expectEditsArrive('solo', 'solo-in-hub');
    for (const side of ['solo', 'hub']) {
      await planeyard(`restore ${side} --from ${fileOf(side)} --yes`);
      await fleet.expectEditsArrive('solo', 'solo-in-hub');
    }
    await fleet.expectEditsArrive('member1');
  });

  test('an edit arrives after a change of address', async () => {
    // A plane of the host keeps its address there for life, so the Membership is given another that leads to it.
    const otherAddress = async (name: string) =>
      (await fleet.plane(name).status()).url.replace('127.0.0.1', 'localhost');
    await fleet.patch('solo-in-hub', {
      member: { server: await otherAddress('solo') },
      ...(project === 'ocm' && { hub: { server: await otherAddress('hub') } }),
    });
    await fleet.expectEditsArrive('solo', 'solo-in-hub');
  });

  test('a second Membership of one member waits, and takes over with nothing withdrawn', async () => {
    const solo = await fleet.clientOf('solo');
    const { uid } = (await solo.get<any>(deploymentRef('edited-solo'))).metadata;
    await fleet.patch('solo-in-hub', { onRemoval: 'Delete' });
    // The default, which the first leaves unsaid.
    const mode = project === 'ocm' ? 'Detached' : 'Push';
    await fleet.apply('second', { member: { name: 'solo' }, mode, labels: { by: 'second' } });
    await fleet.until('second', { reason: 'Claimed', message: expect.stringContaining('solo-in-hub') });
    expect((await fleet.record('solo')).metadata.labels?.by).toBeUndefined();
    await planeyard('delete membership/solo-in-hub');
    await fleet.expectEditsArrive('solo', 'second');
    expect((await fleet.record('solo')).metadata.labels.by).toBe('second');
    expect((await solo.get<any>(deploymentRef('edited-solo'))).metadata.uid).toBe(uid);
  });

  test('onRemoval: Keep leaves the workloads, and nothing else', async () => {
    await fleet.patch('second', { onRemoval: 'Keep' });
    await planeyard('delete membership/second');
    const solo = await fleet.clientOf('solo');
    expect(await fleet.record('solo')).toBeUndefined();
    expect(await fleet.tracesIn(solo)).toEqual([]);
    expect(await solo.get(deploymentRef('edited-solo'))).toMatchObject({
      metadata: expect.not.objectContaining({ deletionTimestamp: expect.anything() }),
    });
  });

  test('what cannot be joined is named, and nothing is half joined', async () => {
    const isInHost = fleet.place.context === 'planeyard-local';
    const refusals = {
      NotAHub: { hub: { name: 'member2' }, member: { name: 'solo' } },
      Invalid: { member: { name: 'solo' }, clusterName: 'odd', mode: project === 'ocm' ? 'Pull' : 'Default' },
      JoinedAlready: { member: { name: 'member2' }, clusterName: 'twin' },
      ...(isInHost && { Unreachable: { member: { name: 'solo', server: 'https://127.0.0.1:1' } } }),
    };
    for (const [reason, spec] of Object.entries(refusals)) await fleet.apply(reason.toLowerCase(), spec);
    for (const reason of Object.keys(refusals)) await fleet.until(reason.toLowerCase(), { reason });
    expect(await fleet.tracesIn(await fleet.clientOf('solo'))).toEqual([]);
    expect(
      (await (await fleet.clientOf('hub')).list(fleet.kind)).map(({ metadata }) => metadata.name),
    ).toEqual(['member1', 'member2']);
    await kubectl('delete', 'membership', ...Object.keys(refusals).map((it) => it.toLowerCase()));
  });

  test('a cluster joins by its context, and unjoin takes all back', async () => {
    await planeyard('join far --context solo --to hub');
    const solo = await fleet.clientOf('solo');
    await fleet.untilJoined('far-in-hub');
    await planeyard('unjoin far --from hub');
    await eventually(() => fleet.tracesIn(solo)).toEqual([]);
  });

  test('an adopted cluster joins, and nothing stays in it when its ControlPlane is deleted', async () => {
    const solo = await fleet.clientOf('solo');
    await planeyard('adopt taken -c solo');
    await fleet.apply('taken', { member: { name: 'taken' } });
    await fleet.expectEditsArrive('taken', 'taken');
    await planeyard('delete taken');
    expect(await fleet.record('taken')).toBeUndefined();
    expect(await solo.get(deploymentRef('edited-taken'))).toBeUndefined();
    expect(await fleet.tracesIn(solo)).toEqual([]);
    await planeyard('delete membership/taken');
  });

  test('a member that does not answer holds up removal for the grace period, and an Event says what stays', async () => {
    await fleet.apply('mute', { member: { name: 'solo' }, deletionGracePeriod: '1h' });
    await fleet.untilJoined('mute');
    await planeyard('sleep solo');
    await kubectl('delete', 'membership', 'mute', '--wait=false');
    await fleet.until('mute', { message: expect.stringMatching(/solo is asleep.*left as it is after/) });
    await fleet.patch('mute', { deletionGracePeriod: '1s' });
    await eventually(() => fleet.place.host.get({ ...MEMBERSHIP, name: 'mute' })).toBeUndefined();
    expect(await fleet.record('solo')).toBeUndefined();
    expect(
      await kubectl('get', 'events', '-A', '--field-selector=involvedObject.name=mute,reason=LeftBehind'),
    ).toContain('Accounts or workloads of solo may remain');
    await planeyard('delete solo');
  });

  test('a plane whose label goes loses its workloads, and gets them back with it', async () => {
    await kubectl('label', 'controlplane', 'member2', 'fleet-');
    await eventually(() => fleet.place.host.get({ ...MEMBERSHIP, name: 'demo.member2' })).toBeUndefined();
    await fleet.untilRunning('member2', 'web', undefined);
    expect(await fleet.tracesIn(await fleet.clientOf('member2'))).toEqual([]);
    await kubectl('label', 'controlplane', 'member2', 'fleet=demo');
    await fleet.untilRunning('member2', 'web', 2);
  });

  test('a deleted member leaves the hub, and a new plane of its name joins', async () => {
    await planeyard('delete member1');
    await eventually(() => fleet.record('member1')).toBeUndefined();
    await kubectl('apply', '-f', fleet.folder);
    await fleet.expectEditsArrive('member1');
  });

  test('a deleted hub leaves nothing in its members, and a new plane of its name gets them', async () => {
    await planeyard('delete hub');
    await fleet.untilRunning('member1', 'web', undefined);
    expect(await fleet.tracesIn(await fleet.clientOf('member1'))).toEqual([]);
    await kubectl('apply', '-f', fleet.folder);
    await fleet.expectEditsArrive('member1');
    await fleet.untilRunning('member2', 'web', 2);
  });

  test('one kubectl delete leaves nothing', async () => {
    await kubectl('delete', '-f', fleet.folder, '--timeout=200s');
    expect(await kubectl('get', 'controlplanes,memberships,klusterlets', '-o', 'name')).toBe('');
    await eventually(() => fleet.tracesIn(fleet.place.host)).toEqual([]);
    expect(
      (await fleet.place.home.processes()).filter(({ name }) => /karmada|registration|work/.test(name)),
    ).toEqual([]);
  });

  test('one command makes a fleet, and one deletes it', async () => {
    expect(await planeyard(`create hub --type ${project} --members 2 --nodes 1`)).toContain(
      'hub-2 is a member of hub, and ready.',
    );
    await fleet.expectEditsArrive('hub-2', 'hub-fleet.hub-2');
    await planeyard('delete hub');
    expect(await kubectl('get', 'controlplanes,memberships,klusterlets', '-o', 'name')).toBe('');
    expect(await kubectl('config', 'get-contexts', '-o', 'name')).not.toContain('hub-1');
  });
}
