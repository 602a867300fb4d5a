import type { Readable } from 'node:stream';
import { CONTROL_PLANE_KIND } from '../../apis/catalog.ts';
import type { KubeClient } from '../../kube/client.ts';
import type { Connection } from '../../kube/connection.ts';
import { connectionFromSecret } from '../../kube/kubeconfig.ts';
import { LOCAL_CONTEXT } from '../../operator/local-host/home.ts';
import { applyToCluster } from '../apply.ts';
import type { Call, Caller } from '../call.ts';
import { type NewPlaneOptions, requestOf, submitFleet, submitPlane, waitForFleet } from '../create.ts';
import { clientOf, openHost } from '../host.ts';
import { type ReadManifest, readManifests } from '../manifests/read-manifests.ts';
import { adminKubeconfig } from '../plane-context.ts';
import { Subject } from '../subject.ts';
import { waitUntilServing } from '../wait.ts';
import { Lease, randomName } from './lease.ts';
import type { LocalWebhooks, WebhookOptions } from './webhooks.ts';

/** Paths of files and folders, or objects. */
export type Manifests = (string | object)[];

export interface TemporaryPlaneOptions extends NewPlaneOptions {
  prefix: string;
  manifests?: Manifests;
  /** For the manifest `-`. Merely to open it could keep a program from ending. */
  stdin?: () => Readable;
  webhooks?: WebhookOptions;
}

interface FleetMember {
  name: string;
  kubeconfig: string;
  kubeconfigPath: string;
}

/** A plane for one test or command, which is deleted when this process ends, however that happens. */
export class TemporaryPlane {
  private constructor(
    readonly name: string,
    readonly lease: Lease,
    readonly kubeconfig: string,
    readonly kubeconfigPath: string,
    readonly members: FleetMember[],
    readonly webhooks?: LocalWebhooks,
  ) {}

  static async start(caller: Caller, options: TemporaryPlaneOptions): Promise<TemporaryPlane> {
    const name = randomName(options.prefix);
    const lease = await Lease.open(caller, name);
    let webhooks: LocalWebhooks | undefined;
    const starting = lease.begin(async (call) => {
      const wanted = requestOf(call, name, options);
      const manifests = await read(
        options.manifests ?? [],
        options.manifests?.includes('-') ? options.stdin?.() : undefined,
      );
      if (options.webhooks) {
        const { LocalWebhooks: Webhooks } = await import('./webhooks.ts');
        webhooks = await Webhooks.open(lease, options.webhooks, call.settings.host === LOCAL_CONTEXT);
        webhooks.requireConverted(manifests);
      }
      const host = await openHost(call);
      const subject = new Subject(CONTROL_PLANE_KIND, name);
      lease.keeper.arm();
      const submitted = await submitPlane(call, host, wanted);
      if (wanted.members) await submitFleet(call, host, submitted, wanted.members);
      const kubeconfig = await adminKubeconfig(
        call,
        host,
        subject,
        await waitUntilServing(call, host, subject),
      );
      const members: FleetMember[] = [];
      for (const member of wanted.members ? await waitForFleet(call, host, wanted) : []) {
        const { name: its } = member.metadata;
        const text = await adminKubeconfig(call, host, new Subject(CONTROL_PLANE_KIND, its), member);
        members.push({
          name: its,
          kubeconfig: text,
          kubeconfigPath: await lease.write(`${its}.kubeconfig`, text),
        });
      }
      const plane = new TemporaryPlane(
        name,
        lease,
        kubeconfig,
        await lease.write('kubeconfig', kubeconfig),
        members,
        webhooks,
      );
      await plane.install(call, manifests);
      return plane;
    });
    starting.catch(() => webhooks?.close());
    return starting;
  }

  get connection(): Connection {
    return connectionFromSecret(this.kubeconfig, `the kubeconfig of ${this.name}`);
  }

  adminOf(call: Call): KubeClient {
    return clientOf(call, this.connection);
  }

  apply(manifests: Manifests): Promise<void> {
    return this.lease.call(async (call) => this.install(call, await read(manifests)));
  }

  async dispose(): Promise<void> {
    await this.lease.end().finally(() => this.webhooks?.close());
  }

  private install(call: Call, manifests: ReadManifest[]): Promise<void> {
    const client = this.adminOf(call);
    return this.webhooks?.install(call, client, manifests) ?? applyToCluster(call, client, manifests);
  }
}

async function read(manifests: Manifests, stdin?: Readable): Promise<ReadManifest[]> {
  return manifests.length > 0 ? readManifests(manifests, { stdin, recursive: 'visible' }) : [];
}
