import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { MEMBERSHIP } from '../../../src/apis/membership/names.ts';
import { eventually } from '../../support/eventually.ts';
import { Fleet } from '../../support/fleet.ts';
import { havePrograms } from '../../support/programs.ts';
import { localPlace } from '../day-two/fixture.ts';

// What needs no real hub. The rest is in test/cluster/fleet.soak.test.ts.
describe.skipIf(!havePrograms)('a Membership', () => {
  const fleet = new Fleet('karmada');
  const { planeyard, kubectl } = fleet;
  const names = async () => (await fleet.place.host.list(MEMBERSHIP)).map(({ metadata }) => metadata.name);

  beforeAll(async () => {
    fleet.place = await localPlace();
    await planeyard('create edge');
  });
  afterAll(() => fleet.place?.home.dispose());

  test('follows the labels of planes, and says what its hub lacks', async () => {
    await fleet.apply('west', { member: { selector: { matchLabels: { region: 'west' } } } });
    await fleet.until('west', { reason: 'NoMembers' });
    await kubectl('label', 'controlplane', 'edge', 'region=west');
    await fleet.until('west.edge', {
      reason: 'Missing',
      message: expect.stringContaining('hub to be created'),
    });
    await planeyard('create hub');
    await fleet.until('west', { reason: 'NotAHub', message: expect.stringContaining('hub is not a hub') });
    expect(await fleet.tracesIn(await fleet.clientOf('edge'))).toEqual([]);
  });

  test('keeps what it has made when its status is lost', async () => {
    const made = () => fleet.place.host.get({ ...MEMBERSHIP, name: 'west.edge' });
    const { uid } = (await made())!.metadata;
    await fleet.place.withoutOperator(async () => {
      await kubectl(
        'patch',
        'membership',
        'west',
        '--subresource=status',
        '--type=merge',
        '-p',
        '{"status":null}',
      );
    });
    await fleet.until('west', { reason: 'NotAHub' });
    expect((await made())!.metadata.uid).toBe(uid);
  });

  test('cannot be given another hub', () =>
    expect(fleet.patch('west', { hub: { name: 'edge' } })).rejects.toThrow(/spec\.hub.*cannot be changed/));

  test('lets a plane go with its label, and goes itself', async () => {
    await kubectl('label', 'controlplane', 'edge', 'region-');
    await eventually(names).toEqual(['west']);
    await planeyard('delete membership/west');
    expect(await names()).toEqual([]);
  });
});
