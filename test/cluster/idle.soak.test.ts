import { it, onTestFinished } from 'vitest';
import { Hosted } from '../support/cluster.ts';
import { soakIdle } from '../support/idle.ts';

it('fails no request and loses no write as pods go idle and wake', { timeout: 7_200_000 }, async () => {
  const hosted = await Hosted.start();
  onTestFinished(() => hosted.stop());
  await soakIdle({ home: hosted.home, host: hosted.client, fallingAsleepMs: 4000 });
});
