import { defineConfig } from 'vitest/config';
import { BaseSequencer, type TestSpecification } from 'vitest/node';

const SLOW = 'test/**/*.slow.test.ts';
const SOAK = 'test/**/*.soak.test.ts';

const withPrograms = {
  globalSetup: ['test/support/install-programs.ts'],
  testTimeout: 120_000,
  hookTimeout: 120_000,
};
// The files share one cluster, and each brings its own operator.
const onPods = { fileParallelism: false, testTimeout: 240_000, hookTimeout: 240_000 };

const isDayTwo = ({ moduleId }: TestSpecification) => moduleId.includes('/day-two');

/** The files of CI's first two clusters. The second also checks the package, and the third has the rest. */
const SHARDS = [
  /\/(day-two|plane|karmada-objects|kubeflex-planes)\.test/,
  /\/(way-back|install|guides)\.test/,
];
const shardOf = ({ moduleId }: TestSpecification) =>
  SHARDS.findIndex((files) => files.test(moduleId)) + 1 || 3;

/** The day-two files are small and slow, while vitest goes by size and shards by hash. */
class DayTwoFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    return (await super.sort(files)).toSorted((a, b) => Number(isDayTwo(b)) - Number(isDayTwo(a)));
  }

  override async shard(files: TestSpecification[]) {
    const { index, count } = this.ctx.config.shard!;
    return count === 3 ? files.filter((file) => shardOf(file) === index) : super.shard(files);
  }
}

export default defineConfig({
  test: {
    maxWorkers: 2,
    sequence: { sequencer: DayTwoFirst },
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
