import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { conditionOf } from '../../src/kube/conditions.ts';
import { ROOT } from '../support/bundle.ts';
import { controlPlane, Hosted, PATIENCE, planeRef } from '../support/cluster.ts';
import { configMap, hookOf, hostPlane, untilHook } from '../support/hooks.ts';
import { makeHelmImage } from '../support/images.ts';
import { eventually } from '../support/eventually.ts';

let hosted: Hosted;

const job = (name: string, script: string, spec = {}, pod = {}) => ({
  apiVersion: 'batch/v1',
  kind: 'Job',
  metadata: { name },
  spec: {
    backoffLimit: 0,
    ...spec,
    template: {
      spec: {
        restartPolicy: 'Never',
        containers: [
          { name: 'work', image: 'busybox', imagePullPolicy: 'Never', command: ['sh', '-c', script] },
        ],
        ...pod,
      },
    },
  },
});
const jobRef = (plane: string, name: string) => ({
  apiVersion: 'batch/v1',
  kind: 'Job',
  namespace: `${plane}-system`,
  name,
});

async function put(...objects: object[]) {
  for (const object of objects) await hosted.client.apply(object as never, { force: true });
}

describe.concurrent('hooks on pods', () => {
  beforeAll(async () => {
    [hosted] = await Promise.all([Hosted.start(), makeHelmImage()]);
  });
  afterAll(async () => {
    await hosted?.kubectl('delete', 'postcreatehooks', '--all');
    await hosted?.stop();
  });

  it('installs a chart into a k8s plane with Helm', async () => {
    await hosted.home.must(['apply', '-f', join(ROOT, 'examples/hooks/helm.yaml')]);
    await put(controlPlane('charted', { postCreateHook: 'chart', waitForPostCreateHooks: true }));
    await hosted.untilReady(planeRef('charted'), { status: 'True', reason: 'Available' });
    await hosted.home.must(['ctx', 'charted']);
    expect(await hosted.kubectl('--context=charted', 'get', 'cm/welcome', '-o=jsonpath={.data.plane}')).toBe(
      'charted',
    );
    expect(await hosted.pods('charted-system', 'job-name=chart')).toHaveLength(1);
  });

  it('names a failed Job, holds back what depends on it, and runs it again on request', async () => {
    const { client, home } = hosted;
    const plane = (Code: string) => hostPlane('failing', ['exits', 'after'], { globalVars: { Code } });
    await put(
      hookOf('exits', [job('exits', 'exit {{.Code}}')]),
      hookOf('after', [configMap('after')], { dependsOn: ['exits'] }),
      plane('3'),
    );
    const failure =
      /Job failing-system\/exits failed: .*backoff limit.*exited with code 3.*planeyard retry failing exits/;
    const failed = await untilHook(client, 'failing', 'exits', {
      state: 'Failed',
      message: expect.stringMatching(failure),
    });
    expect(conditionOf(failed, 'HookFailed')?.message).toMatch(failure);
    expect(failed.status.postCreateHooks).toEqual({ exits: true });

    await put(plane('0'));
    await home.must(['retry', 'failing', 'exits']);
    const fixed = await untilHook(client, 'failing', 'after', { state: 'Ready' });
    expect(conditionOf(await hosted.get(jobRef('failing', 'exits')), 'Failed')).toBeUndefined();
    expect(conditionOf(fixed, 'HookFailed')).toBeUndefined();
  });

  it('stays Ready when a finished Job is removed by its TTL, and does not run it again', async () => {
    const { client } = hosted;
    const plane = (hooks: string[]) => hostPlane('fleeting', hooks, { waitForPostCreateHooks: true });
    await put(
      hookOf('brief', [job('brief', 'true', { ttlSecondsAfterFinished: 0 })], { reapply: true }),
      hookOf('mark', []),
      plane(['brief']),
    );
    await hosted.untilReady(planeRef('fleeting'), { status: 'True' });
    await eventually(() => hosted.get(jobRef('fleeting', 'brief')), PATIENCE).toBeUndefined();
    await put(plane(['brief', 'mark']));
    expect(
      conditionOf(await untilHook(client, 'fleeting', 'mark', { state: 'Ready' }), 'Ready')?.status,
    ).toBe('True');
    expect(await hosted.get(jobRef('fleeting', 'brief'))).toBeUndefined();
  });

  it('does not take a Job that failed and was removed by its TTL for one that succeeded', async () => {
    await put(
      hookOf('doomed', [job('doomed', 'false', { ttlSecondsAfterFinished: 0 })]),
      hostPlane('doomed', ['doomed'], { waitForPostCreateHooks: true }),
    );
    await untilHook(hosted.client, 'doomed', 'doomed', { state: 'Failed' });
    await eventually(() => hosted.get(jobRef('doomed', 'doomed')), PATIENCE).toBeUndefined();
    await put(
      hostPlane('doomed', ['doomed'], { waitForPostCreateHooks: true, globalVars: { another: 'pass' } }),
    );
    await untilHook(hosted.client, 'doomed', 'doomed', { state: 'Failed' });
    expect(await hosted.get(jobRef('doomed', 'doomed'))).toBeUndefined();
  });

  it("gives a host plane a kubeconfig that works from the host's pods", async () => {
    const containers = [
      {
        name: 'helm',
        image: 'docker.io/alpine/helm:3.19.0',
        command: ['helm', 'list', '-A', '--kubeconfig=/plane/kubeconfig-incluster'],
        volumeMounts: [{ name: 'plane', mountPath: '/plane' }],
      },
    ];
    const volumes = [{ name: 'plane', secret: { secretName: 'admin-kubeconfig' } }];
    await put(
      hookOf('lists', [job('lists', '', {}, { containers, volumes })]),
      hostPlane('itself', ['lists']),
    );
    const { status } = await untilHook(hosted.client, 'itself', 'lists', { state: 'Ready' });
    expect(status.url).toBe('https://kubernetes.default.svc');
  });
});
