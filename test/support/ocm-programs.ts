import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { DEFAULT_OCM_VERSION, OCM_PROGRAMS } from '../../src/plane/features/ocm/programs.ts';

const { PLANEYARD_BIN_DIR: programs = '/nowhere', PLANEYARD_ARTIFACTS: artifacts = '/nowhere' } = process.env;

const has = (name: string) => existsSync(join(programs, name));

/** Only the singleton modes and the takeover need it. */
export const haveOcmOperator = has('registration-operator');

/** No package source has OCM's programs, so the tests that need them may skip even in CI. */
export const haveOcm =
  OCM_PROGRAMS.every((name) => name === 'registration-operator' || has(name)) &&
  existsSync(join(artifacts, `ocm/v${DEFAULT_OCM_VERSION}`));

export function lacksOcm(): boolean {
  const needs = "OCM's programs in PLANEYARD_BIN_DIR and its CRDs in PLANEYARD_ARTIFACTS";
  if (!haveOcm) process.stderr.write(`\nSKIPPING tests that need ${needs}\n\n`);
  return !haveOcm;
}
