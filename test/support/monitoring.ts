import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { Metrics } from '../../src/operator/metrics.ts';
import { ROOT } from './bundle.ts';

export const ALERTS_FILE = join(ROOT, 'deploy/monitoring/alerts.yaml');
export const alerts: { alert: string; expr: string }[] = parse(readFileSync(ALERTS_FILE, 'utf8')).groups[0]
  .rules;

export const dashboardQueries: string[] = JSON.parse(
  readFileSync(join(ROOT, 'deploy/monitoring/dashboard.json'), 'utf8'),
).panels.flatMap(({ targets }) => targets.map(({ expr }) => expr));

/** promtool's clock starts at the epoch, and ours is today. These are on the same side of both. */
const [PAST, FUTURE] = ['1970-01-01T00:00:01Z', '2999-01-01T00:00:00Z'];

function resource(condition: string, status = {}, metadata = {}) {
  const conditions = [{ type: condition, status: 'True', observedGeneration: 1 }];
  return { metadata: { generation: 1, ...metadata }, status: { conditions, ...status } };
}

function expiring(time: string) {
  return { certificateExpiry: time, certificateRenewal: time, caExpiry: time };
}

/** What the operator serves when all is well, or when there is cause for every alert. */
export function scrape(health: 'well' | 'ill') {
  const asleep = {
    backup: { nextTime: PAST },
    parts: [{ reason: 'Asleep' }],
    record: { facts: { operation: 'sleep' } },
  };
  const sleeper = resource('Ready', asleep);
  sleeper.status.conditions[0].status = 'False';
  const resources = {
    well: {
      ControlPlane: [
        resource('Ready', { ...expiring(FUTURE), backup: { nextTime: FUTURE, failures: 0 } }),
        sleeper,
        // Its restore was taken out of the spec.
        resource('Ready', { restore: { phase: 'Failed' } }),
      ],
      DataStore: [resource('Ready', { usage: { percent: 75 } })],
    },
    ill: {
      ControlPlane: [
        resource('Stalled', { ...expiring(PAST), usage: { percent: 85 } }),
        resource('Ready', { backup: { nextTime: PAST, failures: 1, lastSuccess: { time: PAST } } }),
        { ...resource('Stalled', { restore: { phase: 'Failed' } }), spec: { restore: {} } },
        resource('Synced', { record: { facts: { operation: 'upgrade' } } }),
        resource('Ready', {}, { deletionTimestamp: PAST }),
      ],
      DataStore: [resource('Stalled', { usage: { percent: 80 } })],
    },
  }[health];
  const metrics = new Metrics();
  const controllers = Object.entries(resources).map(([kind, all]) => ({
    kind,
    queueDepth: 0,
    resources: () => all,
  }));
  metrics.onGroup('group', { standingBack: health === 'ill', controllers: controllers as never });
  if (health === 'well') metrics.onLeading();
  metrics.onReconcile('ControlPlane', health === 'well' ? 'done' : 'retry', 0.1);
  metrics.onPart('ControlPlane', 'plane', { name: 'api', state: 'Ready' }, 0.1);
  return metrics.render();
}
