import { defineConfig } from 'vitest/config';

const SLOW = 'test/**/*.slow.test.ts';
const SOAK = 'test/**/*.soak.test.ts';

const withPrograms = {
  globalSetup: ['test/support/install-programs.ts'],
  testTimeout: 120_000,
  hookTimeout: 120_000,
};
// The files share one cluster, and each brings its own operator.
const onPods = { fileParallelism: false, testTimeout: 240_000, hookTimeout: 240_000 };

export default defineConfig({
  test: {
    maxWorkers: 2,
    projects: [
      { test: { name: 'unit', include: ['test/unit/**/*.test.ts'], testTimeout: 20_000 } },
      {
        test: { ...withPrograms, name: 'local', include: ['test/local/**/*.test.ts'], exclude: [SLOW, SOAK] },
      },
      { test: { ...withPrograms, name: 'slow', include: [SLOW] } },
      { test: { ...onPods, name: 'cluster', include: ['test/cluster/**/*.test.ts'], exclude: [SOAK] } },
      { test: { ...withPrograms, ...onPods, name: 'soak', include: [SOAK] } },
    ],
  },
});
