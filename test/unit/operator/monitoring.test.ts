import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../../support/bundle.ts';
import { alerts, dashboardQueries, scrape } from '../../support/monitoring.ts';

test('the alerts and the dashboard ask only for metrics that are served', async () => {
  const served = (await scrape('ill')).match(/^planeyard_\w+/gm)!;
  const queries = [...alerts.map(({ expr }) => expr), ...dashboardQueries];
  const asked = queries.flatMap((query) => query.match(/planeyard_\w+/g) ?? query);
  expect(asked.filter((name) => !served.includes(name))).toEqual([]);
});

test('each alert has its recovery step', async () => {
  const page = await readFile(join(ROOT, 'docs/operations.md'), 'utf8');
  expect(page.match(/(?<=^\| `)Planeyard\w+/gm)).toEqual(alerts.map(({ alert }) => alert));
});

test('sleep, expiry and operations are read from status', async () => {
  expect(await scrape('well')).toContain('planeyard_planes{kind="ControlPlane",state="asleep"} 1');
  expect((await scrape('ill')).split('\n')).toEqual(
    expect.arrayContaining([
      'planeyard_certificate_expiry_timestamp_seconds{kind="ControlPlane",certificate="leaf"} 1',
      'planeyard_certificate_renewals_overdue{kind="ControlPlane"} 1',
      'planeyard_operations{kind="ControlPlane",operation="upgrade"} 1',
      'planeyard_datastore_usage_ratio{kind="DataStore"} 0.8',
      'planeyard_plane_etcd_usage_ratio{kind="ControlPlane"} 0.85',
    ]),
  );
});
