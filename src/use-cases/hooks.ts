import { CONTROL_PLANE_KIND } from '../apis/catalog.ts';
import type { ControlPlane, ControlPlaneSpec } from '../apis/control-plane/control-plane-schema.ts';
import { POST_CREATE_HOOK } from '../apis/control-plane/names.ts';
import { messageOf } from '../base/errors.ts';
import type { Manifest } from '../kube/objects.ts';
import type { Call } from './call.ts';
import type { Host } from './host.ts';
import { findResource, type Resource, Subject } from './subject.ts';
import { waitForReady } from './wait.ts';

export interface HookOptions {
  postcreateHook?: string[];
  set?: string[];
  waitForHooks?: boolean;
}

function variablesOf(pairs: string[]): Record<string, string> {
  return Object.fromEntries(
    pairs.map((pair) => {
      const at = pair.indexOf('=');
      const key = pair.slice(0, Math.max(at, 0)).trim();
      if (!key) throw new Error(`--set takes KEY=VALUE, and "${pair}" has no key before an equals sign.`);
      return [key, pair.slice(at + 1).trim()];
    }),
  );
}

/** The fields of a spec that `-p`, `-e` and `--wait-for-hooks` stand for. */
export function hookFieldsOf(call: Call, options: HookOptions): Partial<ControlPlaneSpec> {
  // Scripts pass a variable that may be empty.
  const hooks = [...new Set(options.postcreateHook)].filter(Boolean);
  const pairs = options.set?.filter(Boolean) ?? [];
  const variables = pairs.length > 0 ? variablesOf(pairs) : undefined;
  if (hooks.length === 0) {
    const stray = (variables && '--set') ?? (options.waitForHooks ? '--wait-for-hooks' : undefined);
    const problem = `${stray} applies to a hook. Name the hook with --postcreate-hook.`;
    if (stray && !call.asKflex) throw new Error(problem);
    if (stray) call.note(`warning: ${problem}`);
    return {};
  }
  const named =
    hooks.length === 1
      ? { postCreateHook: hooks[0], postCreateHookVars: variables }
      : { postCreateHooks: hooks.map((hookName) => ({ hookName })), globalVars: variables };
  return { ...named, waitForPostCreateHooks: options.waitForHooks };
}

/** Refuses a plane that could only wait for a hook, or stall on one. kflex lets it be made, so then it only warns. */
export async function checkHooks(call: Call, host: Host, plane: ControlPlane): Promise<void> {
  if (!plane.spec.postCreateHook && !plane.spec.postCreateHooks?.length) return;
  await requireUsableHooks(call, host, plane).catch((error: unknown) => {
    if (!call.asKflex) throw error;
    call.note(`warning: ${messageOf(error)}`);
  });
}

async function requireUsableHooks({ signal }: Call, host: Host, plane: ControlPlane): Promise<void> {
  // They bring every type of plane with them, which would double the command's start.
  const { hookNamesOf } = await import('../apis/control-plane/hooks/uses.ts');
  const { previewHooks } = await import('../apis/control-plane/hooks/preview.ts');
  const wanted = hookNamesOf(plane);
  const hooks = await host.client.list(POST_CREATE_HOOK, { signal });
  const known = hooks.map(({ metadata }) => metadata.name);
  const missing = wanted.filter((name) => !known.includes(name));
  if (missing.length > 0) {
    throw new Error(
      `There is no PostCreateHook "${missing.join('" or "')}" in "${host.context}", which has ${known.join(', ') || 'none'}. Correct the name, or add the hook with: planeyard apply -f FILE`,
    );
  }
  await previewHooks(
    plane,
    async ({ name }) => hooks.find((hook) => hook.metadata.name === name) as Manifest,
    (warning) => {
      throw new Error(warning);
    },
  );
}

/** Ready does not wait for a hook's objects unless it is asked to, so the user learns what still runs. */
export function noteRunningHooks(call: Call, plane: Resource): void {
  for (const { name, state, message } of (plane as ControlPlane).status?.hooks ?? [])
    if (state === 'Applied') call.note(`Hook ${name} is applied, and not ready yet: ${message}`);
}

/** Applies the named hooks again, or else those that failed. Returns their names, once the plane is Ready. */
export async function retryHooks(call: Call, name: string, named: string[]): Promise<string[]> {
  const subject = new Subject(CONTROL_PLANE_KIND, name);
  const { host, resource } = await findResource(call, subject);
  const { spec, status } = resource as ControlPlane;
  const listed = [
    spec.postCreateHook || [],
    spec.postCreateHooks?.map(({ hookName }) => hookName) ?? [],
  ].flat();
  const stranger = named.find((hook) => !listed.includes(hook));
  if (stranger) throw new Error(`${name} has no hook ${stranger}. It has ${listed.join(', ') || 'none'}.`);
  const failed = listed.filter((hook) =>
    status?.hooks?.some((it) => it.name === hook && it.state === 'Failed'),
  );
  const hooks = named.length > 0 ? named : failed;
  if (hooks.length === 0) throw new Error(`No hook of ${name} has failed. Name the one to run again.`);

  const now = new Date().toISOString();
  const hookRetries = Object.fromEntries(hooks.map((hook) => [hook, now]));
  await host.client.patch(subject.ref, { spec: { hookRetries } }, { signal: call.signal });
  await waitForReady(call, host, subject);
  return hooks;
}
