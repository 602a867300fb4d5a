import { toYaml } from '../../../base/yaml.ts';
import type { Manifest, ObjectRef } from '../../../kube/objects.ts';
import type { ControlPlane } from '../control-plane-schema.ts';
import { namespaceOf, POST_CREATE_HOOK } from '../names.ts';
import type { PostCreateHook } from './hook-schema.ts';
import { Renderings } from './renderings.ts';
import { hookNamesOf, type HookUse, usesOf } from './uses.ts';

/** What a plane's hooks would apply. Throws what would stall one of them. */
export async function previewHooks(
  plane: ControlPlane,
  find: (ref: ObjectRef) => Promise<Manifest | undefined>,
  onWarning?: (warning: string) => void,
): Promise<string[]> {
  const hooks = (await Promise.all(
    hookNamesOf(plane).map((name) => find({ ...POST_CREATE_HOOK, name })),
  )) as (PostCreateHook | undefined)[];
  const uses = usesOf(plane, (name) => hooks.find((hook) => hook?.metadata.name === name));
  const renderings = new Renderings();
  renderings.follow(plane, uses);
  const preview = async (use: HookUse): Promise<string> => {
    const { name, hook, orderProblem } = use;
    if (!hook) return `# There is no PostCreateHook ${name}. The plane would wait for it.`;
    if (orderProblem) throw new Error(`PostCreateHook ${name}: ${orderProblem}`);
    const place =
      hook.spec?.target === 'Plane'
        ? 'inside the plane'
        : `in namespace ${namespaceOf(plane.metadata.name)} of the host`;
    const { objects, warning } = await renderings.render(plane, use, hook);
    if (warning) onWarning?.(warning);
    return [
      `# Hook ${name}, ${place}:`,
      ...(warning?.split('\n').map((line) => `# warning: ${line}`) ?? []),
      ...objects.map((object) => `---\n${toYaml(object).trimEnd()}`),
    ].join('\n');
  };
  const previews: string[] = [];
  for (const use of uses) previews.push(await preview(use));
  return previews;
}
