import { expect, vi } from 'vitest';
import type { KubeClient } from '../../../src/kube/client.ts';
import { conditionOf } from '../../../src/kube/conditions.ts';
import { textOfSecret } from '../../../src/kube/secrets.ts';
import { KARMADA, prefixOf } from '../../../src/apis/karmada/names.ts';
import { coreRef, PATIENTLY } from '../plane/fixture.ts';

export const NAMESPACE = 'test';

export const eventually = <T>(check: () => Promise<T>) => vi.waitFor(check, PATIENTLY);

/** One Karmada resource on a host. */
export class Instance {
  readonly ref;

  constructor(
    private readonly host: KubeClient,
    readonly name: string,
  ) {
    this.ref = { ...KARMADA, namespace: NAMESPACE, name };
  }

  manifest(spec?: object) {
    return { ...KARMADA, metadata: { namespace: NAMESPACE, name: this.name }, spec };
  }

  get() {
    return this.host.get(this.ref);
  }

  change(spec: object) {
    return this.host.patch(this.ref, { spec });
  }

  async ready() {
    return conditionOf(await this.get(), 'Ready');
  }

  async secret(suffix: string) {
    return textOfSecret(
      await this.host.get(coreRef('Secret', `${prefixOf(this.name)}-${suffix}`, NAMESPACE)),
    );
  }

  /** Waits for a status of the current generation that matches. */
  until(expected: object) {
    return eventually(async () => {
      const { metadata, status } = await this.get();
      const parts = Object.fromEntries((status?.parts ?? []).map((part) => [part.name, part]));
      const ready = status?.conditions?.find(({ type }) => type === 'Ready');
      expect({ ...status, parts, ready }).toMatchObject({
        observedGeneration: metadata.generation,
        ...expected,
      });
      return status;
    });
  }

  untilParts(...names: string[]) {
    return this.until({ parts: Object.fromEntries(names.map((name) => [name, { state: 'Ready' }])) });
  }

  untilReady() {
    return this.until({ ready: { status: 'True', reason: 'Completed' } });
  }
}
