import * as z from 'zod';
import type { ResourceDefinition } from '../../apis/schema/crd.ts';
import type { KubeClient } from '../../kube/client.ts';
import type { KubeObject } from '../../kube/objects.ts';
import { crdRef } from '../crds.ts';
import { INSTALL_WEBHOOK_PORT } from '../names.ts';
import { flagOf } from '../setting-list.ts';
import { choicesIn, installedDeployment } from './installed.ts';

// An operator with other settings would restart planes. So its own are kept on the CRDs, which outlast an uninstall
// for as long as any resource does.
const INSTALL_ANNOTATION = 'planeyard.dev/install-1';

const RECORD = z.object({
  namespace: z.string(),
  /** The other flags of `init`, with their values. */
  flags: z.array(z.tuple([z.string(), z.string()])),
});

export async function recordInstall(
  client: KubeClient,
  namespace: string,
  definitions: ResourceDefinition[],
  signal: AbortSignal,
): Promise<void> {
  const deployment = await installedDeployment(client, namespace, signal);
  if (!deployment) return;
  const { image, settings, imagePullSecrets, backupClaim, webhookPort } = choicesIn(deployment);
  const port = webhookPort === INSTALL_WEBHOOK_PORT ? undefined : webhookPort?.toString();
  const flags = [
    ...Object.entries({ image, ...settings, namespace: undefined, backupClaim, webhookPort: port }),
    ...((imagePullSecrets ?? []) as { name: string }[]).map(({ name }) => ['imagePullSecret', name]),
  ].flatMap(([name = '', value]) => (value ? [[flagOf(name), value]] : []));
  const text = JSON.stringify({ namespace, flags });
  for (const ref of definitions.map(crdRef)) {
    if ((await client.get(ref, { signal }))?.metadata.annotations?.[INSTALL_ANNOTATION] !== text)
      await client.patch(ref, { metadata: { annotations: { [INSTALL_ANNOTATION]: text } } }, { signal });
  }
}

/** What brings back the install that last served this CRD. Undefined if none did, or it kept no record. */
export function recordedInstall(crd: KubeObject | undefined): z.infer<typeof RECORD> | undefined {
  try {
    return RECORD.parse(JSON.parse(crd?.metadata.annotations?.[INSTALL_ANNOTATION] ?? ''));
  } catch {
    return undefined;
  }
}
