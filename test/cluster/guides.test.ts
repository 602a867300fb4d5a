import { it } from 'vitest';
import { readerOnPods } from '../support/guides.ts';
import { typePage } from '../support/pages.ts';

it('"Host planes for a team" works, and prints what it shows', async () => {
  await typePage(await readerOnPods('payments'), 'docs/guides/host-planes-for-a-team.md');
});
