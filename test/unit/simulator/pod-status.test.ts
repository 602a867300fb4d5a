import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { AddressPool } from '../../../src/simulator/addresses.ts';
import { podBehaviourOf } from '../../../src/simulator/behaviour.ts';
import { trimPod } from '../../../src/simulator/kinds.ts';
import { nextStep } from '../../../src/simulator/pod-status.ts';
import { podOf } from '../../support/pod-cases.ts';

// test/cluster/simulated-nodes.test.ts compares the states with a real kubelet's. This is about the time between them.

const START = Date.parse('2030-01-01T00:00:00.500Z');
const none = () => undefined;
const placement = {
  Secret: none,
  ConfigMap: none,
  claim: none,
  hostIP: '198.19.0.1',
  newPodIP: () => '10.244.0.1',
};
const app = { name: 'app', image: 'nginx' };

/** Each step starts from JSON, as a simulator that was killed would. */
class Life {
  pod: any;
  now = START;
  wakeAt?: number;

  constructor(simulate: Record<string, string>, spec = {}) {
    this.pod = {
      ...podOf('p', { simulate, spec: { containers: [app], ...spec } }),
      status: { phase: 'Pending' },
    };
    this.step();
  }

  step() {
    const { status, wakeAt } = nextStep(trimPod(this.pod), placement, this.now);
    this.pod = JSON.parse(JSON.stringify({ ...this.pod, status }));
    this.wakeAt = wakeAt;
    return this;
  }

  /** Returns how many whole seconds have passed since the start. */
  wake() {
    this.now = this.wakeAt!;
    this.step();
    return Math.floor((this.now - START) / 1000);
  }

  delete(seconds: number) {
    const deletionTimestamp = new Date(Math.floor(this.now / 1000 + seconds) * 1000).toISOString();
    Object.assign(this.pod.metadata, { deletionTimestamp, deletionGracePeriodSeconds: seconds });
    return this.step();
  }

  get container() {
    return this.pod.status.containerStatuses[0];
  }
}

describe('a simulated pod', () => {
  it('is never ready early', () => {
    const life = new Life({ 'ready-after': '5s' });
    expect([life.pod.status.phase, life.container.ready]).toEqual(['Running', false]);
    expect([life.wake(), life.container.ready, life.wakeAt]).toEqual([5, true, undefined]);
  });

  it('backs off as a kubelet does', () => {
    const life = new Life({ 'exit-code': '1' });
    expect(Array.from({ length: 7 }, () => life.wake())).toEqual([10, 30, 70, 150, 310, 610, 910]);
    expect(life.container).toMatchObject({
      restartCount: 8,
      state: { waiting: { message: expect.stringContaining('back-off 5m0s') } },
    });
  });

  it('is killed past its memory limit, and at its deadline', () => {
    const limited = {
      restartPolicy: 'Never',
      containers: [{ ...app, resources: { limits: { memory: '64Mi' } } }],
    };
    expect(new Life({ memory: '65Mi' }, limited).container.state.terminated).toMatchObject({
      exitCode: 137,
      reason: 'OOMKilled',
    });
    const late = new Life({}, { activeDeadlineSeconds: 7 });
    expect([late.wake(), late.pod.status.phase, late.pod.status.reason]).toEqual([
      7,
      'Failed',
      'DeadlineExceeded',
    ]);
  });

  it('lingers when it is deleted, until its grace period ends', () => {
    const life = new Life({ 'stop-after': '1h' }).delete(30);
    expect(life.pod.status.phase).toBe('Running');
    expect([life.wake(), life.pod.status.phase, life.container.state.terminated.exitCode]).toEqual([
      30,
      'Failed',
      137,
    ]);
  });

  it('does not count as done when it is deleted in the middle of a task', () => {
    expect(new Life({ 'run-for': '1h' }, { restartPolicy: 'Never' }).delete(30).pod.status.phase).toBe(
      'Failed',
    );
  });

  it('is slow in an init container too, and follows a resize', () => {
    const life = new Life({ 'ready-after.first': '4s' }, { initContainers: [{ ...app, name: 'first' }] });
    expect([life.pod.status.phase, life.wake(), life.pod.status.phase]).toEqual(['Pending', 4, 'Running']);
    const resources = { requests: { cpu: '2' } };
    life.pod.spec.containers = [{ ...app, resources }];
    expect(life.step().container).toMatchObject({ resources, restartCount: 0 });
  });

  it('restarts for a new image', () => {
    const life = new Life({});
    life.pod.spec.containers = [{ ...app, image: 'nginx:2' }];
    expect(life.step().container).toMatchObject({ image: 'nginx:2', restartCount: 1, ready: true });
  });

  it("holds the next container back until a sidecar's startup probe passes", () => {
    const life = new Life(
      { 'ready-after.proxy': '3s' },
      { initContainers: [{ ...app, name: 'proxy', restartPolicy: 'Always', startupProbe: {} }] },
    );
    expect(life.container.state).toEqual({ waiting: { reason: 'PodInitializing' } });
    expect([life.wake(), life.container.ready]).toEqual([3, true]);
  });

  it('opens with its readiness gate', () => {
    const life = new Life({}, { readinessGates: [{ conditionType: 'open' }] });
    life.pod.status.conditions.push({ type: 'open', status: 'True' });
    const held = life.step().pod.status.conditions.filter(({ status }) => status === 'True');
    expect(held.map(({ type }) => type)).toEqual(expect.arrayContaining(['open', 'Ready']));
  });

  it('settles in one step, is woken only later, and ends when it is deleted, whatever its annotations', () => {
    const time = fc.constantFrom('0s', '2s', '20m');
    const values = {
      'ready-after': time,
      'run-for': time,
      'stop-after': time,
      'exit-code': fc.constantFrom('0', '1'),
      'pull-error': fc.constant('true'),
    };
    const keys = Object.entries(values).flatMap(([name, value]) =>
      ['', '.first', '.proxy'].map((end) => fc.tuple(fc.constant(name + end), value)),
    );
    const initContainers = fc.shuffledSubarray([
      { ...app, name: 'first' },
      { ...app, name: 'proxy', restartPolicy: 'Always' },
    ]);
    const property = fc.property(
      fc.array(fc.oneof(...keys), { maxLength: 4 }),
      fc.record({ initContainers, restartPolicy: fc.constantFrom('Always', 'OnFailure', 'Never') }),
      fc.nat(5),
      (annotations, spec, wakes) => {
        const life = new Life(Object.fromEntries(annotations), spec);
        const check = () => {
          const { status } = life.pod;
          expect(life.step().pod.status).toEqual(status);
          expect(life.wakeAt ?? Infinity).toBeGreaterThan(life.now);
        };
        for (let count = 0; check(), count < wakes && life.wakeAt; count++) life.wake();
        for (life.delete(30); check(), life.wakeAt;) life.wake();
        expect(['Succeeded', 'Failed']).toContain(life.pod.status.phase);
        const { containerStatuses, initContainerStatuses = [] } = life.pod.status;
        expect([...containerStatuses, ...initContainerStatuses].filter(({ state }) => state.running)).toEqual(
          [],
        );
      },
    );
    fc.assert(property, { seed: 18, numRuns: 1000 });
  });
});

it('takes any annotation without failing, and names each that it ignores', () => {
  const names = fc.constantFrom(
    'cpu',
    'memory.app',
    'exit-code',
    'run-for',
    'pull-error',
    'constructor',
    'cpu.other',
  );
  const property = fc.property(
    names,
    fc.oneof(fc.string(), fc.constantFrom('1', '1e999', '-1', '256')),
    (name, value) => {
      const { of, problems } = podBehaviourOf({ [`simulate.planeyard.dev/${name}`]: value }, ['app']);
      const taken = Object.values(of('app', true));
      expect(taken.length + problems.length).toBe(1);
      expect(taken.every((it) => Number(it) >= 0 && Number.isFinite(Number(it)))).toBe(true);
    },
  );
  fc.assert(property, { seed: 18 });
});

it('gives no address twice while it is held', () => {
  const pool = new AddressPool({ first: '10.0.0.254', size: 4 });
  pool.follow(undefined, '10.0.1.0');
  const taken = [pool.take(), pool.take()];
  expect(taken).toEqual(['10.0.0.255', '10.0.1.1']);
  for (const address of taken) pool.follow(undefined, address);
  expect(() => pool.take()).toThrow('in use');
  pool.follow('10.0.1.0', undefined);
  expect(pool.take()).toBe('10.0.1.0');
});
