import { setFlagsFromString } from 'node:v8';

/** V8 lets a busy heap grow to several times what is in use, and keeps it. A process that runs for months should not. */
export function keepHeapSmall(): void {
  setFlagsFromString('--heap-growing-percent=20');
  setFlagsFromString('--semi-space-growth-factor=1');
  // Without it, pages that are a third empty are never merged.
  setFlagsFromString('--optimize-for-size');
}
