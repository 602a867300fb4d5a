import { expect, it } from 'vitest';
import { Metrics } from '../../../src/operator/metrics.ts';

it("keeps users' words out of labels, and their number bounded", async () => {
  const metrics = new Metrics();
  metrics.onPart('ControlPlane', 'my-plane', { name: 'hook/my-hook', state: 'Ready' }, 0.1);
  for (let index = 0; index < 500; index++)
    metrics.onPart('ControlPlane', 'my-plane', { name: `part-${index}`, state: 'Ready' }, 0.1);

  const text = await metrics.render();
  expect(text).not.toMatch(/my-plane|my-hook/);
  expect(text).toContain('planeyard_part_duration_seconds_count{kind="ControlPlane",part="hook"} 1');
  expect(text.match(/^planeyard_part_duration_seconds_count/gm)).toHaveLength(65);
});

it('counts planes by state, and forgets those of a group that stands back', async () => {
  const plane = (type: string, metadata = {}) => ({
    metadata: { generation: 1, ...metadata },
    status: { conditions: [{ type, status: 'True', observedGeneration: 1 }] },
  });
  const planes = [
    plane('Ready'),
    plane('Ready'),
    plane('Stalled'),
    plane('Ready', { deletionTimestamp: 'now' }),
  ];
  const controller = { kind: 'ControlPlane', queueDepth: 3, resources: () => planes };
  const metrics = new Metrics();
  metrics.onGroup('g', { standingBack: false, controllers: [controller as never] });
  expect((await metrics.render()).match(/^planeyard_(planes|queue).*/gm)).toEqual([
    'planeyard_queue_depth{kind="ControlPlane"} 3',
    'planeyard_planes{kind="ControlPlane",state="ready"} 2',
    'planeyard_planes{kind="ControlPlane",state="progressing"} 0',
    'planeyard_planes{kind="ControlPlane",state="stalled"} 1',
    'planeyard_planes{kind="ControlPlane",state="asleep"} 0',
    'planeyard_planes{kind="ControlPlane",state="suspended"} 0',
    'planeyard_planes{kind="ControlPlane",state="deleting"} 1',
  ]);

  metrics.onGroup('g', { standingBack: true, controllers: [] });
  expect((await metrics.render()).match(/^planeyard_(planes|queue|standing).*/gm)).toEqual([
    'planeyard_standing_back{group="g"} 1',
  ]);
});
