import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';
import { expect } from 'vitest';
import { CONTROL_PLANE } from '../../src/apis/control-plane/names.ts';
import { factsOf } from '../../src/engine/facts.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import { conditionOf } from '../../src/kube/conditions.ts';
import { until } from '../../src/kube/until.ts';
import { IDLE_RECORD } from '../../src/plane/operations/idle/record.ts';
import type { Home } from './cli.ts';
import { havePrograms, programPath } from './programs.ts';

export function untilPlane(host: KubeClient, name: string, isThere: (plane: any) => unknown) {
  const check = (plane: any) => (isThere(plane) ? plane : undefined);
  return until<any, any>(host, { ...CONTROL_PLANE, name }, check, AbortSignal.timeout(200_000));
}

export const phaseOf = (plane: any) => IDLE_RECORD.get(factsOf(plane))?.phase;

/** Until the last of its components has stopped. */
export function untilIdle(host: KubeClient, name: string) {
  return untilPlane(
    host,
    name,
    (plane) =>
      conditionOf(plane, 'Idle')?.status === 'True' &&
      plane.status.parts.some(({ message }: any) => message === 'nothing runs until a request comes'),
  );
}

const kubectlPath = () => (havePrograms ? programPath('kubectl') : 'kubectl');

/** Real clients of one plane, which remember what they have written. */
class Writers {
  private readonly written: string[] = [];
  private releases = 0;

  constructor(
    private readonly home: Home,
    private readonly plane: string,
  ) {}

  async create(name: string) {
    await this.kubectl('create', 'configmap', name).end();
    this.written.push(name);
  }

  /** One kubectl writes twice over one HTTP/2 connection, which is silent in between. */
  async createOverOldConnection(name: string, between: () => Promise<unknown>) {
    const { child, end } = this.kubectl('create', '--validate=false', '-f', '-');
    // kubectl reads 4 KiB before it decides that this is JSON.
    const manifest = (it: string) =>
      JSON.stringify({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: it } }).padEnd(8192);
    child.stdin.write(manifest(`${name}-first`));
    await Promise.race([once(child.stdout, 'readable'), once(child, 'exit')]);
    await between();
    await end(manifest(name));
    this.written.push(`${name}-first`, name);
  }

  async upgradeRelease() {
    await this.helm(
      'upgrade',
      '--install',
      'soak',
      await this.chart(),
      '--set',
      `n=${++this.releases}`,
    ).end();
  }

  async expectNothingLost() {
    const names = await this.kubectl('get', 'configmaps', '-o', 'jsonpath={.items[*].metadata.name}').end();
    expect(names.split(' ')).toEqual(expect.arrayContaining(this.written));
    if (this.releases === 0) return;
    expect(JSON.parse(await this.helm('status', 'soak', '-o', 'json').end())).toMatchObject({
      version: this.releases,
      info: { status: 'deployed' },
    });
    expect(await this.kubectl('get', 'cm/release', '-o', 'jsonpath={.data.n}').end()).toBe(
      `${this.releases}`,
    );
  }

  private async chart() {
    const folder = join(this.home.folder, `chart-${this.plane}`);
    await mkdir(join(folder, 'templates'), { recursive: true });
    await writeFile(join(folder, 'Chart.yaml'), '{apiVersion: v2, name: soak, version: 1.0.0}');
    await writeFile(
      join(folder, 'templates/release.yaml'),
      'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: release}\ndata: {"n": "{{ .Values.n }}"}\n',
    );
    return folder;
  }

  private kubectl(...args: string[]) {
    return this.start(kubectlPath(), ['--context', this.plane, ...args]);
  }

  private helm(...args: string[]) {
    return this.start('helm', ['--kube-context', this.plane, ...args]);
  }

  /** A client that gets over an error still prints it, so anything on standard error is a failure. */
  private start(program: string, args: string[]) {
    const child = spawn(program, args, { env: { ...this.home.env, HOME: this.home.folder } });
    const [exited, errors] = [once(child, 'exit'), text(child.stderr)];
    const end = async (input?: string) => {
      child.stdin.on('error', () => {}).end(input);
      const [output, [code], stderr] = await Promise.all([text(child.stdout), exited, errors]);
      expect({ code, stderr }, `${program} ${args.join(' ')}`).toEqual({ code: 0, stderr: '' });
      return output;
    };
    return { child, end };
  }
}

export interface Soak {
  home: Home;
  host: KubeClient;
  /** From the shutting of the door until the last component has stopped, roughly. */
  fallingAsleepMs: number;
}

/**
 * IDLE_CYCLES cycles of idle and wake, over IDLE_PLANES planes. Before two in three, a request is aimed at the plane as it
 * falls asleep. That may keep it awake, so it does not count as a cycle.
 */
export async function soakIdle({ home, host, fallingAsleepMs }: Soak) {
  const [cycles, planes] = [Number(process.env.IDLE_CYCLES ?? 200), Number(process.env.IDLE_PLANES ?? 2)];
  const names = Array.from({ length: planes }, (_, index) => `idler-${index}`);
  for (const name of names) await home.must(['create', name, '--sleep-after', '1s']);
  let [begun, aimed] = [0, 0];
  const cycle = async (plane: string) => {
    const writers = new Writers(home, plane);
    const aim = async () => {
      await untilPlane(host, plane, (it) => ['Closing', 'Idle'].includes(phaseOf(it) ?? ''));
      await delay(Math.random() * fallingAsleepMs);
      aimed++;
    };
    while (begun < cycles) {
      const number = begun++;
      const write = (name: string, byHelm: boolean) =>
        byHelm ? writers.upgradeRelease() : writers.create(name);
      if (number % 3 === 1) await aim().then(() => write(`aimed-${number}`, number % 2 === 0));
      if (number % 3 === 2) await writers.createOverOldConnection(`aimed-${number}`, aim);
      expect(conditionOf(await untilIdle(host, plane), 'Ready')?.status).toBe('True');
      await write(`woken-${number}`, number % 4 >= 2);
      await untilPlane(host, plane, (it) => phaseOf(it) !== 'Idle');
    }
    await writers.expectNothingLost();
  };
  await Promise.all(names.map(cycle));
  console.log(`${begun} cycles of idle and wake, and ${aimed} more requests aimed at falling asleep`);
}
