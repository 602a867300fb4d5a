import { X509Certificate } from 'node:crypto';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import * as cases from '../../support/day-two/cases.ts';
import { connectionIn, type Place, Plane, statusFor } from '../../support/day-two/place.ts';
import { eventually } from '../../support/eventually.ts';
import { configMap, hookOf, hostPlane } from '../../support/hooks.ts';
import { havePrograms } from '../../support/programs.ts';
import { localPlace } from './fixture.ts';

const SPEC = { postCreateHook: 'note' };
const refusal = (cause: RegExp) => ({ code: 1, stderr: expect.stringMatching(cause) });

describe.skipIf(!havePrograms)('looking after a plane', () => {
  let place: Place;
  let plane: Plane;

  beforeAll(async () => {
    place = await localPlace();
    await place.host.apply(hookOf('note', [configMap('note')]));
    await place.host.apply(hostPlane('itself', []));
    plane = await Plane.create(place, 'demo', SPEC);
  });
  afterAll(() => place?.home.dispose());

  test("a user's kubeconfig is short-lived, and has only what RBAC grants", async () => {
    const user = connectionIn(
      await plane.must('kubeconfig', '--user', 'a,O=b', '--group', 'dev', '--ttl', '10m'),
    );
    const certificate = new X509Certificate(user.cert as string);
    expect({ ...certificate.toLegacyObject().subject }).toEqual({ CN: 'a,O=b', O: 'dev' });
    expect((Date.parse(certificate.validTo) - Date.now()) / 60_000).toBeCloseTo(9.5, -0.5);
    expect(await statusFor(user)).toBe(403);
    await (
      await plane.client()
    ).apply({
      apiVersion: 'rbac.authorization.k8s.io/v1',
      kind: 'ClusterRoleBinding',
      metadata: { name: 'dev' },
      roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'view' },
      subjects: [{ kind: 'Group', name: 'dev' }],
    });
    await eventually(() => statusFor(user)).toBe(200);
  });

  test.concurrent.each([
    ['kubeconfig demo --user a --group system:masters', /Kubernetes' own names/],
    ['kubeconfig demo --user a --ttl 31d', /--ttl must be from 1s to 30d/],
    ['rotate demo --overlap 1h', /Add --ca/],
    ['rotate itself', /type host, .* cannot have its certificates rotated/],
    ['sleep itself', /type host, .* cannot be put to sleep/],
  ])('%s is refused', async (command, cause) => {
    expect(await place.home.run(command.split(' '))).toMatchObject(refusal(cause));
  });

  test.concurrent.each([
    ['demo', { certificates: { lifetime: '30s' } }, /spec.certificates.lifetime.*from 1m/],
    ['demo', { certificates: { caOverlap: 'soon' } }, /spec.certificates.caOverlap/],
    ['itself', { sleep: true }, /spec.sleep/],
  ])('the API refuses, for %s, %j', async (name, spec, cause) => {
    await expect(place.host.patch({ ...plane.ref, name }, { spec })).rejects.toThrow(cause);
  });

  test('a dry run names the components that then restart, and no others', async () => {
    const spec = { ...SPEC, components: { controllerManager: { extraArgs: { v: '1' } } } };
    const before = await plane.running();
    const { stdout } = await plane.apply(spec, '--dry-run');
    expect(stdout).toMatch(/sets +spec.components.controllerManager.extraArgs.v: unset -> "1"/);
    expect(stdout.match(/(?<=restarts +)\S.*/g)).toEqual(['kube-controller-manager, for --v']);
    expect(await plane.running()).toEqual(before);

    await plane.apply(spec);
    const restarted = (await plane.running()).filter(({ id }) => !before.some((old) => old.id === id));
    expect(restarted.map(({ program }) => program)).toEqual(['kube-controller-manager']);
  });

  test("sleep stops every process and keeps the rest, a hook's objects too", () =>
    cases.sleepsAndWakes(plane, async () => {
      const note = { apiVersion: 'v1', kind: 'ConfigMap', namespace: 'demo-system', name: 'note' };
      expect(await place.host.get(note)).toBeDefined();
      expect(await plane.run('rotate')).toMatchObject(refusal(/asleep. Wake it first/));
    }));
});
