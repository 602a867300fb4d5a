import { Informer } from '../../src/kube/informer.ts';
import type { StoredPlane } from '../../src/plane/operations/backups/origin.ts';
import { OWNER_LABEL } from '../../src/engine/targets/target.ts';
import type { Connection } from '../../src/kube/connection.ts';
import { connectionFromSecret } from '../../src/kube/kubeconfig.ts';
import type { KubeObject, ObjectRef } from '../../src/kube/objects.ts';
import { type Secret, secretRef, textOfSecret } from '../../src/kube/secrets.ts';
import { CONTROL_PLANE } from '../../src/apis/control-plane/names.ts';
import type { Fault } from './plan.ts';
import type { Site } from './site.ts';
import { ensure } from './waiting.ts';
import { hostWriter, PlaneWriter, type Writer } from './writers.ts';

export const ROOTS = 'planeyard-roots';

const API_VERSIONS: Record<string, string> = { Deployment: 'apps/v1', StatefulSet: 'apps/v1' };

/** What the host holds at this moment, so that a fault can follow a stage within milliseconds. */
export interface View {
  plane(): StoredPlane | undefined;
  /** Ours, of one kind, with the plane's own before its store's. */
  objects(): KubeObject[];
}

/** One plane under test, with all that was seen of it. A shared one has a store of the same name to itself. */
export class Subject {
  readonly ref: ObjectRef;
  readonly namespace: string;
  readonly storeNamespace: string;
  readonly writer: PlaneWriter;
  readonly hostWriter: Writer;
  /** The first content of each Secret of root keys, by namespace. */
  readonly firstRoots = new Map<string, Secret['data']>();
  /** The admin kubeconfig that its first user got. */
  firstAccess?: Connection;
  etcdSpec = {};

  constructor(
    readonly site: Site,
    readonly name: string,
    readonly backend: Fault['backend'],
  ) {
    this.ref = { ...CONTROL_PLANE, name };
    this.namespace = `${name}-system`;
    this.storeNamespace = `planeyard-store-${name}`;
    this.writer = new PlaneWriter(async () => (this.firstAccess ??= await this.access()));
    this.hostWriter = hostWriter(site.host, name);
  }

  get(): Promise<StoredPlane | undefined> {
    return this.site.host.get<StoredPlane>(this.ref, { timeoutMs: 5000 });
  }

  async secret(name: string, namespace = this.namespace): Promise<Record<string, string>> {
    const secret = await this.site.host.get<Secret>(secretRef(namespace, name), { timeoutMs: 5000 });
    ensure(secret, `there is no Secret ${namespace}/${name}`);
    return textOfSecret(secret);
  }

  async access(): Promise<Connection> {
    return connectionFromSecret((await this.secret('admin-kubeconfig')).kubeconfig ?? '', 'admin-kubeconfig');
  }

  /** New watches for each operation, since a fault leaves the last ones backing off. */
  async watch(kind: string, signal: AbortSignal): Promise<View> {
    const { host } = this.site;
    const ours = <T extends KubeObject>(of: string): Informer<T> =>
      new Informer<T>(
        host,
        { apiVersion: API_VERSIONS[of] ?? 'v1', kind: of },
        { labelSelector: OWNER_LABEL },
      );
    const planes = new Informer<StoredPlane>(host, CONTROL_PLANE);
    const secrets = ours<Secret>('Secret');
    secrets.onChange(({ current }) => {
      const { name, namespace = '' } = current?.metadata ?? {};
      if (name === ROOTS && !this.firstRoots.has(namespace)) this.firstRoots.set(namespace, current?.data);
    });
    const others = kind === 'Secret' ? secrets : ours(kind);
    await Promise.all([planes, secrets, others].map((informer) => informer.start(signal)));
    return {
      plane: () => planes.get(this.name),
      objects: () =>
        [this.namespace, this.storeNamespace].flatMap((namespace) =>
          others.list().filter(({ metadata }) => metadata.namespace === namespace),
        ),
    };
  }
}
