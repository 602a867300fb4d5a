import { sameJson } from '../base/digest.ts';
import { isApiError } from '../kube/api-error.ts';
import type { KubeClient } from '../kube/client.ts';
import type { Informer } from '../kube/informer.ts';
import { refOf } from '../kube/objects.ts';
import type { Managed } from './managed.ts';

/** The writes of one reconcile to the resource itself. Each is conditional, so a stale view overwrites nothing. */
export class ResourceWriter<Resource extends Managed> {
  constructor(
    private readonly client: KubeClient,
    private readonly cache: Informer<Resource>,
    private latest: Resource,
  ) {}

  get resource(): Resource {
    return this.latest;
  }

  get status(): Resource['status'] {
    return this.latest.status;
  }

  /** Writes nothing if the status already says this. */
  async updateStatus(change: object): Promise<void> {
    const status = { ...this.latest.status, ...change };
    if (!sameJson(status, this.latest.status)) await this.replaceStatus(status);
  }

  async replaceStatus(status: Resource['status']): Promise<void> {
    await this.write((current) =>
      this.client.replace<Resource>({ ...current, status }, { subresource: 'status' }),
    );
  }

  async setFinalizer(finalizer: string, wanted: boolean): Promise<void> {
    if ((this.latest.metadata.finalizers?.includes(finalizer) ?? false) === wanted) return;
    await this.write((current) => {
      const others = current.metadata.finalizers?.filter((name) => name !== finalizer) ?? [];
      const { resourceVersion } = current.metadata;
      const metadata = { resourceVersion, finalizers: wanted ? [...others, finalizer] : others };
      return this.client.patch<Resource>(refOf(current), { metadata }, { type: 'merge' });
    });
  }

  /** A merge patch that was worked out from the resource as this reconcile saw it, so a conflict is not retried. */
  async amend({ metadata, ...rest }: { metadata?: object }): Promise<void> {
    const { resourceVersion } = this.latest.metadata;
    this.latest = await this.client.patch<Resource>(refOf(this.latest), {
      ...rest,
      metadata: { ...metadata, resourceVersion },
    });
    this.cache.remember(this.latest);
  }

  private async write(send: (current: Resource) => Promise<Resource>): Promise<void> {
    try {
      this.latest = await send(this.latest);
      this.cache.remember(this.latest);
    } catch (error) {
      if (!isApiError(error, 409)) throw error;
      // A user's edit of the spec or the labels is no reason to fail. Another writer of the status is.
      const fresh = await this.client.get<Resource>(refOf(this.latest));
      if (!fresh || fresh.metadata.uid !== this.latest.metadata.uid) throw error;
      if (fresh.metadata.resourceVersion === this.latest.metadata.resourceVersion) throw error;
      this.cache.remember(fresh);
      if (!sameJson(fresh.status, this.latest.status)) throw error;
      this.latest = fresh;
      await this.write(send);
    }
  }
}
