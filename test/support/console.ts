import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import axe from 'axe-core';
import { type Browser, chromium, type Page } from 'playwright-core';
import { onPath } from './programs.ts';

export const CHROMIUM = onPath('chromium') ?? onPath('chromium-browser');

const FLAGS = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

export function startChromium(): Promise<Browser> {
  return chromium.launch({ executablePath: CHROMIUM, args: FLAGS });
}

/** What a `planeyard console` that was just started prints. */
export async function addressOf(child: ChildProcess): Promise<string> {
  const ended = once(child, 'exit').then(() => undefined);
  const printed = child.stdout && (await Promise.race([once(child.stdout, 'data'), ended]));
  if (!printed) throw new Error('The console ended before it printed its address.');
  return String(printed[0]).trim();
}

/** What axe finds wrong with the page as it is, in both themes. */
export async function accessibilityProblems(page: Page): Promise<string[]> {
  if (!(await page.evaluate("'axe' in window"))) await page.evaluate(axe.source);
  const problems: string[] = [];
  for (const colorScheme of ['dark', 'light'] as const) {
    await page.emulateMedia({ colorScheme });
    // Only the colours differ between the themes.
    const options = {
      resultTypes: ['violations'],
      ...(colorScheme === 'dark' && { runOnly: ['color-contrast', 'link-in-text-block'] }),
    };
    const { violations } = await page.evaluate<axe.AxeResults>(`axe.run(${JSON.stringify(options)})`);
    for (const { id, nodes } of violations)
      problems.push(...nodes.map(({ html }) => `${colorScheme}: ${id}: ${html}`));
  }
  return problems;
}
