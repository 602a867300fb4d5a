import { expect, onTestFinished, test } from 'vitest';
import { makeHome } from '../../support/cli.ts';
import { havePrograms } from '../../support/programs.ts';

test.skipIf(!havePrograms)('without a terminal, create prints a few lines and no error', async () => {
  const home = await makeHome();
  onTestFinished(() => home.dispose());
  for (const [name, most] of [
    ['first', 12],
    ['later', 6],
  ] as const) {
    const { code, stdout, stderr } = await home.run(['create', name]);
    const printed = stderr + stdout;
    expect(code, printed).toBe(0);
    expect(printed.trimEnd().split('\n').length, printed).toBeLessThanOrEqual(most);
    expect(printed).toContain(`${name}: API server: ready`);
    expect(printed).not.toMatch(/error|warning|fail|refused|not healthy|\b[45]\d\d\b/i);
  }
});
