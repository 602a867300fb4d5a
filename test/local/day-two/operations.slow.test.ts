import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, describe, test } from 'vitest';
import { HostFolder } from '../../../src/operator/local-host/home.ts';
import { succeeded } from '../../support/cli.ts';
import * as cases from '../../support/day-two/cases.ts';
import { type Place, Plane } from '../../support/day-two/place.ts';
import { havePrograms } from '../../support/programs.ts';
import { localPlace } from './fixture.ts';

describe.skipIf(!havePrograms).concurrent('a plane on the local host', { timeout: 400_000 }, () => {
  let place: Place;
  beforeAll(async () => void (place = await localPlace()));
  afterAll(() => place?.home.dispose());

  test('gets new CAs though the operator is killed on the way, and then new leaves', async (context) => {
    // On a host of its own, since the webhook refuses the others' edits while the operator is dead.
    const own = await localPlace();
    context.onTestFinished(() => own.home.dispose());
    const plane = await Plane.create(own, 'rotated');
    await cases.rotatesAuthoritiesThroughKills(plane);
    await cases.reissuesLeaves(plane);
  });

  test('goes from Kubernetes 1.33 to 1.34, and not back', async () => {
    const plane = await Plane.create(place, 'upgraded', { version: '1.33' });
    await cases.refusesVersion(plane, '1.35', /cannot skip a minor.*Go to 1.34 first/);
    await cases.upgrades(plane);
    await cases.refusesVersion(plane, '1.33', /cannot go back from 1.34.3/);
  });

  test('starts though its etcd was killed before it had written its first entry', async () => {
    const plane = new Plane(place, 'stillborn');
    succeeded(await plane.apply({ sleep: true }));
    const { id } = (await new HostFolder(place.home.path).state.read())!;
    const log = 'member/wal/0000000000000000-0000000000000000.wal';
    const whole = await readFile(join(place.home.path, 'planes', id, 'data/etcd-0', log));
    // The three records that open a log. Each has its length and padding in its first eight bytes.
    let end = 0;
    for (let record = 0; record < 3; record++) end += 8 + whole.readUInt32LE(end) + (whole[end + 7]! & 7);
    const path = join(await place.volumeOf(plane.name), log);
    await mkdir(dirname(path), { recursive: true, mode: 0o700 });
    await writeFile(path, whole.subarray(0, end));
    await plane.must('wake', '--timeout', '280s');
    await plane.must('delete');
  });

  test('goes from one etcd member to three, replaces a lost one, and goes back', async () => {
    await cases.changesMembers(await Plane.create(place, 'resized'));
  });
});
