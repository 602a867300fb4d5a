/** The `$variables` of one block, in front of those of the blocks around it. */
export class Scope<T> {
  #own: Map<string, T> | undefined;

  constructor(private readonly outer?: Scope<T>) {}

  /** The scope of a whole template, where only `$` is known. */
  static root<T>(data: T): Scope<T> {
    const scope = new Scope<T>();
    scope.declare('$', data);
    return scope;
  }

  declare(name: string, value: T): void {
    (this.#own ??= new Map()).set(name, value);
  }

  /** The variables of the nearest block that declares `name`. */
  holder(name: string): Map<string, T> | undefined {
    return this.#own?.has(name) ? this.#own : this.outer?.holder(name);
  }
}
