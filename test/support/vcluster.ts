import { existsSync } from 'node:fs';
import { join } from 'node:path';

/** No package source has vcluster, so the tests that need it may skip even in CI. */
export const haveVcluster = existsSync(join(process.env.PLANEYARD_BIN_DIR ?? '/nowhere', 'vcluster'));

if (!haveVcluster) process.stderr.write('\nSKIPPING tests that need vcluster in PLANEYARD_BIN_DIR\n\n');
