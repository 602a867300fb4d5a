import { CONTROL_PLANE_KIND } from '../apis/catalog.ts';
import type { ControlPlane } from '../apis/control-plane/control-plane-schema.ts';
import { CONTROL_PLANE } from '../apis/control-plane/names.ts';
import { isReady } from '../engine/managed.ts';
import { refOf } from '../kube/objects.ts';
import { dataOfSecret } from '../kube/secrets.ts';
import { DEFAULT_INSTALL } from '../operator/install/install.ts';
import { installedNamespace } from '../operator/install/installed.ts';
import { namespaceRef } from '../operator/names.ts';
import { ensureNamespace } from '../operator/namespace.ts';
import { type AdoptedOptions, bootstrapAccess } from './bootstrap-access.ts';
import type { Call } from './call.ts';
import { checkHooks, hookFieldsOf, type HookOptions, noteRunningHooks } from './hooks.ts';
import { type Host, openHost } from './host.ts';
import { bootstrapRefOf, KUBEFLEX_NAMESPACE, moveToHost } from './kflex.ts';
import { checkPlane } from './preflight.ts';
import { type Resource, Subject } from './subject.ts';
import { waitForReady } from './wait.ts';

export interface AdoptOptions extends AdoptedOptions, HookOptions {
  expirationSeconds?: string;
  wait?: boolean;
}

function secondsOf(text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  if (/^\d+$/.test(text) && Number(text) >= 600 && Number(text) <= 2 ** 32) return Number(text);
  throw new Error(`--expiration-seconds takes a number from 600 to ${2 ** 32}, not "${text}".`);
}

/** KubeFlex's if it is there, else the operator's own. */
async function bootstrapNamespace({ signal }: Call, { client }: Host): Promise<string> {
  if (await client.get(namespaceRef(KUBEFLEX_NAMESPACE), { signal })) return KUBEFLEX_NAMESPACE;
  const namespace = (await installedNamespace(client, signal)) ?? DEFAULT_INSTALL.namespace;
  await ensureNamespace(client, namespace, signal);
  return namespace;
}

/** A cluster that no longer takes our token, or has moved, is adopted again under its name. */
function assertAdoptableAgain(plane: ControlPlane): void {
  const { name, deletionTimestamp } = plane.metadata;
  if (deletionTimestamp)
    throw new Error(`${name} is being deleted. Wait for that with: planeyard delete ${name}`);
  if (plane.spec.type !== 'external' || isReady(plane as Resource))
    throw new Error(`A plane named ${name} exists already. Choose another name.`);
}

/** Returns the address at which the operator reaches the cluster. */
export async function adopt(call: Call, name: string, options: AdoptOptions): Promise<string> {
  const { signal } = call;
  checkPlane(name, undefined);
  const asked = {
    tokenExpirationSeconds: secondsOf(options.expirationSeconds),
    ...hookFieldsOf(call, options),
  };
  const access = await bootstrapAccess(call, options);
  const subject = new Subject(CONTROL_PLANE_KIND, name);

  const host = await openHost(call);
  const existing = await host.client.get<ControlPlane>(subject.ref, { signal });
  if (existing) assertAdoptableAgain(existing);
  if (access.isLoopback && !host.local) {
    call.note(
      `warning: ${access.server} cannot be reached from a pod. Unless the operator runs on this machine, give --url-override.`,
    );
  }
  const plane: ControlPlane = { ...CONTROL_PLANE, metadata: { name }, spec: { type: 'external', ...asked } };
  await checkHooks(call, host, plane);
  const source =
    existing?.spec.bootstrapSecretRef ?? bootstrapRefOf(name, await bootstrapNamespace(call, host));
  plane.spec.bootstrapSecretRef = source;
  const stored = existing
    ? await host.client.patch(subject.ref, { spec: plane.spec }, { signal })
    : await host.client.apply(plane, { strict: true, signal });

  // The plane owns the Secret, so an admin's key that was never used goes with it.
  const ownerReferences = [{ ...refOf(stored), uid: stored.metadata.uid ?? '' }];
  const metadata = { namespace: source.namespace, name: source.name, ownerReferences };
  const data = dataOfSecret({ [source.inClusterKey]: access.kubeconfig });
  await host.client.apply({ apiVersion: 'v1', kind: 'Secret', metadata, data }, { force: true, signal });
  await moveToHost(call, host);
  if (options.wait) noteRunningHooks(call, await waitForReady(call, host, subject));
  return access.server;
}
