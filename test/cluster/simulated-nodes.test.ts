import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import type { KubeClient } from '../../src/kube/client.ts';
import { ROOT } from '../support/bundle.ts';
import { Hosted, killContainer, PATIENCE } from '../support/cluster.ts';
import { lift } from '../support/conditions.ts';
import { eventually } from '../support/eventually.ts';
import {
  createCases,
  LATE_CASES,
  NAMESPACE,
  outlineOf,
  POD_CASES,
  supplyLate,
} from '../support/pod-cases.ts';

describe('a plane on pods with simulated nodes', () => {
  let hosted: Hosted;
  let plane: KubeClient;

  const inPlane = (line: string) => hosted.kubectl('--context', 'sim', ...line.split(' '));
  const helm = async (line: string) => {
    const env = { ...hosted.home.env, HOME: hosted.home.folder };
    return (
      await promisify(execFile)('helm', ['--kube-context=sim', ...line.split(' ')], {
        env,
        cwd: join(ROOT, 'examples'),
      })
    ).stdout;
  };

  beforeAll(async () => {
    hosted = await Hosted.start();
    await hosted.home.must(['create', 'sim', '--nodes', '2']);
    plane = await hosted.home.clientOf('sim');
    const impose = await lift('injection');
    await Promise.all([hosted.client, plane].map(createCases)).finally(impose);
  });
  afterAll(async () => {
    await hosted?.client.delete({ apiVersion: 'v1', kind: 'Namespace', name: NAMESPACE });
    await hosted?.stop();
  });

  test('takes a chart through install, upgrade, a failed upgrade, rollback and uninstall', async () => {
    const images = () =>
      inPlane(
        'get pods -o jsonpath={range.items[?(@.status.phase=="Running")]}{.status.containerStatuses[0].image},{end}',
      );
    await helm('install shop ./chart --wait');
    expect(await images()).toBe('nginx:1.29,'.repeat(6));
    expect(await inPlane('get service shop-web -o jsonpath={.status.loadBalancer.ingress[0].ip}')).toMatch(
      /^198\.18\./,
    );
    await helm('upgrade shop ./chart --wait --set image=nginx:1.30');
    await eventually(images).toBe('nginx:1.30,'.repeat(6));
    await expect(
      helm(
        'upgrade shop ./chart --wait --timeout 8s --reuse-values --set-string annotations.simulate\\.planeyard\\.dev/exit-code=1',
      ),
    ).rejects.toThrow('UPGRADE FAILED');
    await helm('rollback shop 1 --wait');
    await eventually(images).toBe('nginx:1.29,'.repeat(6));

    expect(await inPlane('top pods')).toContain('shop-database-0');
    expect(await inPlane('logs shop-database-0')).toContain('Nothing runs in this pod');
    await helm('test shop');
    await helm('uninstall shop --wait');
    await eventually(() => inPlane('get pods,pvc,pv -o name')).toBe('');
  });

  describe("gives the statuses of this cluster's kubelet", () => {
    const look = async (client: KubeClient, name: string) => {
      const events = await client.list<any>(
        { apiVersion: 'v1', kind: 'Event' },
        { namespace: NAMESPACE, fieldSelector: `involvedObject.name=${name}` },
      );
      // A volume's first try may come before the namespace has its CA.
      const compared = events.filter(
        ({ reason, message }) =>
          POD_CASES[name].events?.includes(reason) && !/kube-api-access|cache/.test(message),
      );
      const pod = await client.get({ apiVersion: 'v1', kind: 'Pod', namespace: NAMESPACE, name });
      return { ...outlineOf(pod), events: [...new Set(compared.map(({ message }) => message))] };
    };
    const agree = (name: string, expected = {}) =>
      vi.waitFor(async () => {
        const [real, simulated] = await Promise.all(
          [hosted.client, plane].map((client) => look(client, name)),
        );
        expect(real.conditions).toHaveProperty('PodScheduled');
        expect(real.events.length).toBe(POD_CASES[name].events?.length ?? 0);
        expect(simulated).toEqual(real);
        expect(real).toMatchObject(expected);
      }, PATIENCE);

    test.concurrent.for(Object.keys(POD_CASES))('%s', (name) => agree(name));

    test('once what was missing is there, also with a simulator that was killed', async () => {
      const [simulator] = await hosted.pods('sim-system', 'app=simulator');
      await killContainer(simulator);
      await Promise.all([hosted.client, plane].map(supplyLate));
      // A kubelet tries again after up to two minutes, or when the pod changes.
      for (const name of LATE_CASES.filter((it) => it.includes('variable'))) {
        await hosted.kubectl('annotate', 'pod', name, '-n', NAMESPACE, 'changed=now');
        await agree(name, { conditions: { Ready: 'True' } });
      }
      await inPlane(`wait --for=condition=Ready -n ${NAMESPACE} pod ${LATE_CASES.join(' ')}`);
    });
  });
});
