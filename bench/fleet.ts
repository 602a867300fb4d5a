import { CONTROL_PLANE } from '../src/apis/control-plane/names.ts';
import { MEMBERSHIP } from '../src/apis/membership/names.ts';
import { holds } from '../src/kube/conditions.ts';
import type { Manifest } from '../src/kube/objects.ts';
import { until } from '../src/kube/until.ts';
import { LOCAL_CONTEXT } from '../src/operator/local-host/home.ts';
import { type Comparison, inTurns, progress, timed } from './measure.ts';
import { applyToReady, patience } from './pods.ts';
import { clientOf, floor, type Workbench } from './workbench.ts';

const WEB = { apiVersion: 'apps/v1', kind: 'Deployment', namespace: 'default', name: 'web' };
const metadata = { namespace: WEB.namespace, name: WEB.name };
const labels = { app: WEB.name };
const WORKLOAD: Manifest[] = [
  {
    apiVersion: 'policy.karmada.io/v1alpha1',
    kind: 'PropagationPolicy',
    metadata,
    spec: {
      resourceSelectors: [{ apiVersion: WEB.apiVersion, kind: WEB.kind, name: WEB.name }],
      placement: {},
    },
  },
  {
    apiVersion: WEB.apiVersion,
    kind: WEB.kind,
    metadata,
    spec: {
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { containers: [{ name: 'web', image: 'nginx:1.29' }] } },
    },
  },
];

export async function threeMembers(bench: Workbench): Promise<Comparison> {
  const ours = async (): Promise<number> => {
    const took = await timed(async () => {
      await bench.planeyard('create', 'hub', '--type', 'karmada', '--members', '3', '--nodes', '2');
      const [hub, ...members] = await Promise.all(
        ['hub', 'hub-1', 'hub-2', 'hub-3'].map((name) => clientOf(bench, name)),
      );
      for (const object of WORKLOAD) await hub?.apply(object);
      await Promise.all(
        members.map((member) => until(member, WEB, (it) => holds(it, 'Available') || undefined, patience())),
      );
      for (const client of [hub, ...members]) client?.close();
    });
    await bench.planeyard('delete', 'hub');
    return took;
  };
  // The others are prepared from it.
  await ours();
  return {
    name: 'a hub and three members, until a Deployment is Ready on each',
    against: 'the floor',
    ...(await inTurns(5, ours, floor)),
    target: { atMost: 6 },
  };
}

/** The planes are there already, and one Membership chooses 2 or 20 of them. */
export async function manyJoins(bench: Workbench): Promise<Comparison> {
  const names = Array.from({ length: 20 }, (_, index) => `member-${index}`);
  await bench.planeyard('create', 'hub', '--type', 'karmada');
  const host = await clientOf(bench, LOCAL_CONTEXT);
  for (const [index, name] of names.entries()) {
    await bench.planeyard('create', name, '--backend', 'shared');
    await host.patch(
      { ...CONTROL_PLANE, name },
      { metadata: { labels: { among: index < 2 ? 'two' : 'twenty' } } },
    );
    progress(name);
  }
  const join = (values: string[], count: number) => async (): Promise<number> => {
    const spec = {
      hub: { name: 'hub' },
      member: { selector: { matchExpressions: [{ key: 'among', operator: 'In', values }] } },
    };
    return (await applyToReady(host, { ...MEMBERSHIP, metadata: { name: 'fleet' }, spec })) / count;
  };
  try {
    const samples = await inTurns(3, join(['two', 'twenty'], names.length), join(['two'], 2));
    return {
      name: 'joining 20 members, for each',
      against: 'joining 2',
      ...samples,
      target: { atMost: 1.2 },
    };
  } finally {
    host.close();
  }
}
