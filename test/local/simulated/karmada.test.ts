import { expect, onTestFinished, test } from 'vitest';
import { makeHome, succeeded } from '../../support/cli.ts';
import { eventually } from '../../support/eventually.ts';
import { haveKarmada } from '../../support/karmada.ts';
import { havePrograms } from '../../support/programs.ts';

test.skipIf(!havePrograms || !haveKarmada)(
  'Karmada divides replicas by the capacity of simulated members',
  { timeout: 240_000 },
  async () => {
    const home = await makeHome();
    onTestFinished(() => home.dispose());
    const kubectl = async (line: string) => succeeded(await home.kubectl(line.split(' ')));
    await home.must(['create', 'hub', '-t', 'karmada']);
    for (const [name, nodes] of Object.entries({ small: '1', large: '3' })) {
      await home.must(['create', name, '--nodes', nodes, '--no-switch']);
      await home.must(['join', name, '--to', 'hub']);
    }
    await eventually(() => kubectl('get clusters -o jsonpath={..resourceSummary.allocatable.cpu}')).toBe(
      '24 8',
    );
    await kubectl('create deployment web --image nginx:1.29 --replicas 8');
    await kubectl('set resources deployment web --requests cpu=1');
    const hub = await home.clientOf('hub');
    await hub.apply({
      apiVersion: 'policy.karmada.io/v1alpha1',
      kind: 'PropagationPolicy',
      metadata: { name: 'web' },
      spec: {
        resourceSelectors: [{ apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' }],
        placement: {
          replicaScheduling: {
            replicaSchedulingType: 'Divided',
            replicaDivisionPreference: 'Weighted',
            weightPreference: { dynamicWeight: 'AvailableReplicas' },
          },
        },
      },
    });
    const ready = (context: string) =>
      kubectl(`--context ${context} get deployment web -o jsonpath={.status.readyReplicas}`);
    await eventually(() => ready('hub')).toBe('8');
    expect([await ready('small'), await ready('large')]).toEqual(['2', '6']);
    await eventually(async () => (await kubectl('top pods --no-headers')).match(/^web-/gm)).toHaveLength(8);
  },
);
