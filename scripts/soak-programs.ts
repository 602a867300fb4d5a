// Fills the cache with the programs of the soak tests, which run in a cluster that has no route out.
import { installKubernetes, installPrograms } from '../test/support/install-programs.ts';

await installPrograms();
for (const version of ['1.32', '1.33']) await installKubernetes(version);
