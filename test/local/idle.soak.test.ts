import { it, onTestFinished } from 'vitest';
import { LOCAL_CONTEXT } from '../../src/operator/local-host/home.ts';
import { makeHome } from '../support/cli.ts';
import { soakIdle } from '../support/idle.ts';

it('fails no request and loses no write as processes go idle and wake', { timeout: 7_200_000 }, async () => {
  const home = await makeHome();
  onTestFinished(() => home.dispose());
  await home.must(['up']);
  await soakIdle({ home, host: await home.clientOf(LOCAL_CONTEXT), fallingAsleepMs: 800 });
});
