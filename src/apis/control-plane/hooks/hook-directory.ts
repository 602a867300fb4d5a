import { startInformer } from '../../../engine/targets/owned-objects.ts';
import type { Informer } from '../../../kube/informer.ts';
import type { PlaneEnvironment } from '../../../parts/environment.ts';
import type { Hosting } from '../../api-group.ts';
import { POST_CREATE_HOOK } from '../names.ts';
import type { PostCreateHook } from './hook-schema.ts';
import { Renderings } from './renderings.ts';
import type { FindHook } from './uses.ts';

/** The host's hooks, from one watch that all planes share. */
export class HookDirectory {
  private informer?: Promise<Informer<PostCreateHook>>;
  private readonly wakers = new Map<() => void, string[]>();
  private readonly renderings = new WeakMap<() => void, Renderings>();

  constructor(private readonly hosting: Pick<Hosting, 'client' | 'signal'>) {}

  /** The plane's environment, which stops following hooks when it is closed. */
  host(env: PlaneEnvironment): PlaneEnvironment {
    const close = (): void => {
      this.wakers.delete(env.wake);
      this.renderings.get(env.wake)?.close();
      env.close();
    };
    return { ...env, close };
  }

  /** Of the plane that `wake` wakes. They last from one of its reconciles to the next. */
  renderingsOf(wake: () => void): Renderings {
    const renderings = this.renderings.get(wake) ?? new Renderings(wake);
    this.renderings.set(wake, renderings);
    return renderings;
  }

  /** From now on, a change of one of these hooks calls `wake`. */
  async follow(names: string[], wake: () => void): Promise<FindHook> {
    if (names.length === 0) {
      this.wakers.delete(wake);
      return () => undefined;
    }
    this.wakers.set(wake, names);
    const informer = await this.watch();
    return (name) => informer.get(name);
  }

  private watch(): Promise<Informer<PostCreateHook>> {
    if (!this.informer) {
      const { client, signal } = this.hosting;
      this.informer = startInformer(client, POST_CREATE_HOOK, {}, signal, ({ current, previous }) => {
        const name = (current ?? previous)?.metadata.name ?? '';
        for (const [wake, names] of this.wakers) if (names.includes(name)) wake();
      });
      this.informer.catch(() => (this.informer = undefined));
    }
    return this.informer;
  }
}
