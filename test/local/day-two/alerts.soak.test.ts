import { spawnSync } from 'node:child_process';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { alerts, ALERTS_FILE, dashboardQueries, scrape } from '../../support/monitoring.ts';
import { lacks, onPath } from '../../support/programs.ts';
import { scratchFolder } from '../../support/scratch.ts';

async function promtool(command: string, content: object) {
  const file = join(await scratchFolder(), 'input.json');
  await writeFile(file, JSON.stringify(content));
  const { status, stdout, stderr } = spawnSync('promtool', [command, 'rules', file], { encoding: 'utf8' });
  expect({ status, output: stdout + stderr }).toEqual({
    status: 0,
    output: expect.stringContaining('SUCCESS'),
  });
}

/** A scrape that stays the same for three hours, but for its counters. */
function seriesOf(text: string) {
  return [...text.matchAll(/^(planeyard_\S+) (\S+)$/gm)].map(([, series, value]) => ({
    series,
    values: `${value}+${series.includes('_total') ? value : 0}x180`,
  }));
}

describe.skipIf(lacks(onPath('promtool'), "promtool, from Debian's prometheus"))('by promtool', () => {
  test.each([
    ['well', []],
    ['ill', alerts.map(({ alert }) => alert)],
  ] as const)('when all is %s, the right alerts fire', async (health, firing) => {
    const check = {
      expr: 'group by (alertname) (ALERTS{alertstate="firing"})',
      eval_time: '170m',
      exp_samples: firing.map((name) => ({ labels: `{alertname="${name}"}`, value: 1 })),
    };
    await promtool('test', {
      rule_files: [ALERTS_FILE],
      tests: [{ interval: '1m', input_series: seriesOf(await scrape(health)), promql_expr_test: [check] }],
    });
  });

  test("the dashboard's queries are PromQL", () => {
    const rules = dashboardQueries.map((expr, index) => ({ record: `panel_${index}`, expr }));
    return promtool('check', { groups: [{ name: 'dashboard', rules }] });
  });
});
