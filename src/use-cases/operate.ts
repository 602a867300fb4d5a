import { DATA_STORE } from '../apis/data-store/names.ts';
import { messageOf } from '../base/errors.ts';
import { until } from '../kube/until.ts';
import type { Call } from './call.ts';
import type { Host } from './host.ts';
import { refreshContexts } from './plane-context.ts';
import { loadFactReader } from './record.ts';
import { findResource, type NamespaceOptions, type Resource, Subject } from './subject.ts';
import { waitForSpec } from './wait.ts';

export interface OperationOptions extends NamespaceOptions {
  wait?: boolean;
}

export const lacksRequests = (error: unknown): boolean =>
  messageOf(error instanceof Error ? (error.cause ?? error) : error).endsWith(
    'unknown field "spec.requests"',
  );

/** Without its status, a plane that has run would pass for a new one, with no data and no request used. */
async function withStatus(call: Call, host: Host, subject: Subject, found: Resource): Promise<Resource> {
  const isRebuilding = ({ metadata, status }: Resource): boolean =>
    status?.conditions
      ? status.parts?.[0]?.reason === 'Creating' && status.parts[0].name === 'plan'
      : Boolean(metadata.finalizers?.length) && !metadata.deletionTimestamp;
  if (!isRebuilding(found)) return found;
  call.step(subject.label, 'operator', 'has not written its status yet');
  const rebuilt = (current?: Resource): Resource | undefined => {
    if (!current) throw new Error(`${subject.label} was deleted.`);
    return isRebuilding(current) ? undefined : current;
  };
  return until(host.client, subject.ref, rebuilt, call.signal);
}

/** A plane that planeyard runs. Each operation on one is an edit of its spec, which the operator carries out. */
export class OperatedPlane {
  private constructor(
    private readonly call: Call,
    readonly host: Host,
    readonly subject: Subject,
    readonly resource: Resource,
  ) {}

  /** `cannot` ends the sentence "… so it cannot". */
  static async find(
    call: Call,
    name: string,
    options: NamespaceOptions & { orStore?: boolean },
    cannot: string,
  ): Promise<OperatedPlane> {
    const subject = Subject.parse(name, options);
    const refuse = (cause: string): Error => new Error(`${subject.label} ${cause}, so it cannot ${cannot}.`);
    if (!subject.kind.plane && !(options.orStore && subject.kind.kind === DATA_STORE.kind))
      throw refuse(`is a ${subject.kind.kind} and not a plane`);
    const { host, resource: found } = await findResource(call, subject);
    const resource = await withStatus(call, host, subject, found);
    const { type = '' } = resource.spec ?? {};
    if (['host', 'external'].includes(type)) throw refuse(`is of type ${type}, which planeyard does not run`);
    if (resource.metadata.deletionTimestamp) throw refuse('is being deleted');
    const { phase = 'Done' } = (await loadFactReader())(resource).kubeflex ?? {};
    if (phase !== 'Done') {
      const fix = type === 'k8s' ? ` Migrate it first: planeyard migrate ${subject.label}` : '';
      throw new Error(refuse('runs as KubeFlex made it').message + fix);
    }
    return new OperatedPlane(call, host, subject, resource);
  }

  requireAwake(): void {
    const { label } = this.subject;
    if (this.resource.spec?.sleep)
      throw new Error(`${label} is asleep. Wake it first: planeyard wake ${label}`);
  }

  /** A merge patch of the spec. */
  async change(spec: object): Promise<void> {
    if (this.resource.spec?.suspend)
      throw new Error(`${this.subject.label} is suspended. Set spec.suspend to false first.`);
    const options = { strict: true, signal: this.call.signal };
    await this.host.client.patch(this.subject.ref, { spec }, options).catch((cause: unknown) => {
      const field = /unknown field "(spec\.[\w.]+)"$/.exec(messageOf(cause))?.[1];
      if (!field) throw cause;
      const fix = this.host.local ? 'planeyard up' : `planeyard init --host ${this.host.context}`;
      throw new Error(
        `The host's operator is older than this CLI, and lacks ${field}. Upgrade it with: ${fix}`,
        { cause },
      );
    });
  }

  /** A patch of `spec.requests`, and `more` of the spec. An older operator lacks that field, and is given `instead`. */
  async request(requests: object, instead: object, more: object = {}): Promise<void> {
    await this.change({ ...more, requests }).catch((error: unknown) => {
      if (!lacksRequests(error)) throw error;
      return this.change({ ...more, ...instead });
    });
  }

  /** Returns once the plane is as its spec says, with its context up to date. */
  async settle(): Promise<Resource> {
    const settled = await waitForSpec(this.call, this.host, this.subject);
    await refreshContexts(this.call, this.host, [settled]);
    return settled;
  }
}
