import { isRecord } from '../base/yaml-values.ts';
import { isApiError } from '../kube/api-error.ts';
import { KubeClient, type PatchOptions, type WriteOptions } from '../kube/client.ts';
import { type KubeObject, type Manifest, type ObjectRef, refOf } from '../kube/objects.ts';
import {
  type AnyPlane,
  isPlane,
  SPEC_STASH,
  type SpecWrite,
  specWrite,
  STATUS_STASH,
  statusWrites,
  wholePlane,
} from './control-plane/kubeflex-form.ts';

type SpecPatch = Partial<AnyPlane> & Pick<SpecWrite, 'spec'>;

const MOST_CONFLICTS = 10;

/** The client of a host. Its callers read and write a ControlPlane whole, in whichever form it is stored. */
export class HostClient extends KubeClient {
  override decode<T extends KubeObject>(object: T): T {
    return wholePlane(object);
  }

  override async replace<T extends KubeObject>(object: T | Manifest, options: WriteOptions = {}): Promise<T> {
    if (!isPlane(object) || options.subresource !== 'status') return super.replace(object, options);
    let latest = object as T;
    for (const write of statusWrites(object as AnyPlane)) {
      if ('status' in write) {
        latest = await super.replace<T>({ ...latest, ...write }, options);
      } else {
        const { resourceVersion } = latest.metadata;
        const metadata = { resourceVersion, annotations: { [STATUS_STASH]: write.stash } };
        latest = await super.patch<T>(refOf(latest), { metadata }, { ...options, subresource: undefined });
      }
    }
    return latest;
  }

  override async patch<T extends KubeObject>(
    ref: ObjectRef,
    patch: unknown,
    options: PatchOptions = {},
  ): Promise<T> {
    if (!isPlane(ref) || options.subresource || !isRecord(patch) || !isRecord(patch.spec))
      return super.patch(ref, patch, options);
    const asked = patch as SpecPatch;
    for (let conflicts = 0; ; conflicts++) {
      try {
        return await this.patchSpec(ref, asked, options);
      } catch (error) {
        // The caller asked for no condition, so the one that guards the stash is no reason to fail.
        if (!isApiError(error, 409) || asked.metadata?.resourceVersion || conflicts === MOST_CONFLICTS)
          throw error;
      }
    }
  }

  private async patchSpec<T extends KubeObject>(
    ref: ObjectRef,
    patch: SpecPatch,
    options: PatchOptions,
  ): Promise<T> {
    const plane = await this.get<AnyPlane>(ref, { signal: options.signal });
    const bodyOf = ({ spec, stash }: SpecWrite): object => ({
      ...patch,
      spec,
      metadata: {
        resourceVersion: plane?.metadata.resourceVersion,
        ...patch.metadata,
        annotations: { ...patch.metadata?.annotations, [SPEC_STASH]: stash },
      },
    });
    const admit = async (write: SpecWrite): Promise<AnyPlane['spec']> =>
      (await super.patch<AnyPlane>(ref, bodyOf(write), { ...options, dryRun: true })).spec;
    const write = plane && (await specWrite(plane, patch.spec, admit));
    return super.patch(ref, write ? bodyOf(write) : patch, options);
  }
}
