import { X509Certificate } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import type { Address } from '../../../src/base/address.ts';
import { messageOf } from '../../../src/base/errors.ts';
import { isApiError } from '../../../src/kube/api-error.ts';
import { conditionOf } from '../../../src/kube/conditions.ts';
import { KubeClient } from '../../../src/kube/client.ts';
import { connectionFromSecret } from '../../../src/kube/kubeconfig.ts';
import { secretRef, textOfSecret } from '../../../src/kube/secrets.ts';
import { certificatesIn } from '../../../src/pki/certificates.ts';
import { CONTROL_PLANE } from '../../../src/apis/control-plane/names.ts';
import { Prober } from '../../../src/runtime/probe.ts';
import { type Home, succeeded } from '../cli.ts';
import { eventually } from '../eventually.ts';

/** What the cases of day two need of a host, so that both runtimes pass the same ones. */
export interface Place {
  home: Home;
  host: KubeClient;
  /** The host's. */
  context: string;
  /** At which a plane's components reach a server of the test. */
  ownAddress: string;
  /** Kills the operator before `work`, and starts another after it. */
  withoutOperator(work: () => Promise<unknown>): Promise<void>;
  /** A lasting id of each process or pod of the plane, by the name of its replica. */
  running(plane: string): Promise<{ program: string; id: string }[]>;
  /** Of every program of every plane that has a liveness probe. */
  livenessUrls(): Promise<string[]>;
  /** With SIGKILL. Returns once another is on its way. */
  killOperator: () => Promise<void>;
  /** The client port of the plane's first etcd member. */
  etcdAddress(plane: string): Promise<Address>;
  /** The claims or data folders of the plane's own etcd. */
  etcdVolumes(plane: string): Promise<string[]>;
  /** Where this machine has the volume of the plane's first etcd member. */
  volumeOf(plane: string): Promise<string>;
  /** Ends the first etcd member at once. Another is started in its place. */
  crashEtcd(plane: string): Promise<void>;
  loseVolume(plane: string, member: number, options?: { wait: boolean }): Promise<void>;
}

export const LONG = { timeout: 280_000, interval: 100 };
const KEEPSAKE = secretRef('default', 'keepsake');

/** A liveness probe that always fails shows only after minutes, as a restart. So each is asked here, as nobody. */
export function expectLivenessPasses(place: Place) {
  const failures = async () => {
    const urls = await place.livenessUrls();
    if (urls.length === 0) return ['nothing has a liveness probe'];
    const asked = urls.map(async (url) => {
      const prober = new Prober();
      const problem = await prober.check(url).finally(() => prober.close());
      return problem ? `${url}: ${problem}` : [];
    });
    return (await Promise.all(asked)).flat();
  };
  return eventually(failures, { timeout: 40_000, interval: 1000 }).toEqual([]);
}

/** One ControlPlane under test. */
export class Plane {
  readonly ref;
  private keepsake: unknown;

  constructor(
    readonly place: Place,
    readonly name: string,
  ) {
    this.ref = { ...CONTROL_PLANE, name };
  }

  /** With a context, and a Secret inside that must outlast whatever is done to it. */
  static async create(place: Place, name: string, spec = {}) {
    const plane = new Plane(place, name);
    succeeded(await plane.apply(spec));
    await plane.must('ctx');
    const metadata = { namespace: 'default', name: KEEPSAKE.name };
    const secret = { apiVersion: 'v1', kind: 'Secret', metadata, stringData: { a: 'b' } };
    plane.keepsake = await (await plane.client()).create(secret);
    return plane;
  }

  apply(spec: object, ...flags: string[]) {
    const manifest = { ...CONTROL_PLANE, metadata: { name: this.name }, spec: { type: 'k8s', ...spec } };
    return this.place.home.run(['apply', '-f', '-', '--timeout', '280s', ...flags], {
      input: JSON.stringify(manifest),
    });
  }

  run(command: string, ...flags: string[]) {
    return this.place.home.run([command, this.name, ...flags]);
  }

  must(command: string, ...flags: string[]) {
    return this.place.home.must([command, this.name, ...flags]);
  }

  /** With what the user's context holds at this moment. */
  client() {
    return this.place.home.clientOf(this.name);
  }

  async status(): Promise<any> {
    return (await this.place.host.get<any>(this.ref)).status;
  }

  until(type: string, expected: object) {
    const look = async () => {
      const plane = await this.place.host.get<any>(this.ref);
      const condition = conditionOf(plane, type);
      return condition?.observedGeneration === plane.metadata.generation && condition;
    };
    return eventually(look, LONG).toMatchObject(expected);
  }

  async secret(name: string) {
    return textOfSecret(await this.place.host.get(secretRef(`${this.name}-system`, name)));
  }

  running() {
    return this.place.running(this.name);
  }

  async expectIntact() {
    const client = await this.client();
    await eventually(() => client.get(KEEPSAKE), LONG).toEqual(this.keepsake);
  }
}

export function fingerprintsIn(bundle: string) {
  return certificatesIn(bundle).map((cert) => new X509Certificate(cert).fingerprint256);
}

/** The status of one request, or why it got none. */
export async function statusFor(connection: KubeClient['connection'], path = '/api/v1/namespaces') {
  const client = new KubeClient(connection);
  try {
    await client.request({ path, timeoutMs: 20_000 });
    return 200;
  } catch (error) {
    return isApiError(error) ? error.code : messageOf(error);
  } finally {
    client.close();
  }
}

export const connectionIn = (kubeconfig: string) => connectionFromSecret(kubeconfig, 'the test');

/** Calls `request` over and over until it is stopped, and tries none again. */
export function steadily(request: (count: number) => Promise<unknown>) {
  const stop = new AbortController();
  const tally = { served: [] as number[], failures: [] as string[] };
  const loop = (async () => {
    for (let count = 0; !stop.signal.aborted; count++) {
      await request(count).then(
        () => tally.served.push(count),
        (error) => tally.failures.push(`${new Date().toISOString()} ${messageOf(error)}`),
      );
      await delay(100);
    }
  })();
  return async () => {
    stop.abort();
    await loop;
    return tally;
  };
}
