import { setImmediate as nextTurn } from 'node:timers/promises';
import { BadArchiveError, unpack } from '../../../artifacts/archive.ts';
import { CRD_LIMITS, YamlBudget } from '../../../base/yaml-limits.ts';
import type { Manifest } from '../../../kube/objects.ts';
import { parseCrds } from '../../../parts/crds/manifests.ts';

/** What Karmada's crds.tar.gz says. */
export interface CrdBundle {
  crds: Manifest[];
  /** The CRDs that convert between versions through the webhook. */
  converted: string[];
}

/** Without these the controller manager hangs or exits. */
const ESSENTIAL = [
  'works.work.karmada.io',
  'propagationpolicies.policy.karmada.io',
  'resourcebindings.work.karmada.io',
];

export async function readCrdBundle(packed: Buffer): Promise<CrdBundle> {
  const bundle: CrdBundle = { crds: [], converted: [] };
  const budget = new YamlBudget(CRD_LIMITS);
  for (const [path, text] of await unpack(packed)) {
    // Not `._name.yaml`, which tar on macOS adds beside each file.
    const [, folder] = /(?:^|\/)crds\/(bases|patches)\/(?:.*\/)?[^./][^/]*\.ya?ml$/.exec(path) ?? [];
    if (!folder) continue;
    // A patch is a template, and only the name of its CRD is taken from it: old ones name a fixed namespace.
    const objects = parseCrds(
      path,
      folder === 'patches' ? text.replaceAll(/\{\{\w+\}\}/g, 'x') : text,
      budget,
    );
    if (folder === 'patches') bundle.converted.push(...objects.map(({ metadata }) => metadata.name));
    else bundle.crds.push(...objects);
    await nextTurn();
  }
  const missing = ESSENTIAL.find((name) => !bundle.crds.some(({ metadata }) => metadata.name === name));
  if (missing) throw new BadArchiveError(`it has no CRD ${missing} under crds/bases`);
  return bundle;
}
