import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

/** So it takes at most about a tenth of the time. */
const REST_FACTOR = 10;

let collect: (() => void) | undefined;
let restsUntil = 0;

/** V8 lets 64 MiB of dead buffers pile up before it looks for them, and malloc then keeps that room. */
export function collectDeadBuffers(): void {
  const began = performance.now();
  if (began < restsUntil) return;
  if (!collect) {
    setFlagsFromString('--expose-gc');
    collect = runInNewContext('gc') as () => void;
  }
  collect();
  restsUntil = began + (performance.now() - began) * REST_FACTOR;
}
