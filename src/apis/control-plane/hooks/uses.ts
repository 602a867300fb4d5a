import { Stalled } from '../../../engine/errors.ts';
import type { Manifest } from '../../../kube/objects.ts';
import { renderObjects, type RenderOptions, TemplateError } from '../../../template/objects.ts';
import type { ControlPlane } from '../control-plane-schema.ts';
import { definitionOf } from '../definition.ts';
import { ADMIN_SECRET } from '../layout.ts';
import { namespaceOf } from '../names.ts';
import { hookProblems, type PostCreateHook } from './hook-schema.ts';

/** One hook as one plane names it. */
export interface HookUse {
  name: string;
  /** Undefined while there is none of that name. */
  hook?: PostCreateHook;
  vars?: Record<string, string>;
  dependsOn: string[];
  /** Why its dependencies can never be met. */
  orderProblem?: string;
}

export type FindHook = (name: string) => PostCreateHook | undefined;

function listedIn({ spec }: ControlPlane): NonNullable<ControlPlane['spec']['postCreateHooks']> {
  const first = spec.postCreateHook ? [{ hookName: spec.postCreateHook, vars: spec.postCreateHookVars }] : [];
  const seen = new Set(['']);
  return [...first, ...(spec.postCreateHooks ?? [])].filter(
    ({ hookName }) => !seen.has(hookName) && seen.add(hookName),
  );
}

/** Each is a part of every reconcile and an entry in status, which has no room for many more. */
const MOST_HOOKS = 1000;

export function hookListProblems(plane: ControlPlane): string[] {
  return listedIn(plane).length > MOST_HOOKS
    ? [`spec.postCreateHooks: names more than ${MOST_HOOKS.toLocaleString('en')} hooks; join some of them`]
    : [];
}

export function hookNamesOf(plane: ControlPlane): string[] {
  return listedIn(plane).map(({ hookName }) => hookName);
}

/** In the plane's order, but with each hook after those that it depends on. */
export function usesOf(plane: ControlPlane, find: FindHook): HookUse[] {
  const listed = new Map(
    listedIn(plane).map(({ hookName: name, vars, dependsOn = [] }): [string, HookUse] => {
      const hook = find(name);
      return [
        name,
        { name, hook, vars, dependsOn: [...new Set([...(hook?.spec?.dependsOn ?? []), ...dependsOn])] },
      ];
    }),
  );
  const ordered = new Set<HookUse>();
  const visit = (use: HookUse, path: string[]): void => {
    if (ordered.has(use)) return;
    for (const name of use.dependsOn) {
      const dependency = listed.get(name);
      if (!dependency) {
        use.orderProblem = `it depends on hook ${name}, which this plane does not name. Add that to spec.postCreateHooks.`;
      } else if (path.includes(name)) {
        const cycle = [...path.slice(path.indexOf(name)), name].join(' -> ');
        use.orderProblem = `these hooks depend on each other: ${cycle}. Remove one dependsOn.`;
      } else visit(dependency, [...path, name]);
    }
    ordered.add(use);
  };
  for (const use of listed.values()) visit(use, [use.name]);
  return [...ordered];
}

export interface Rendered {
  objects: Manifest[];
  /** Names the first place that has `<no value>` for a variable that is not set. KubeFlex applies such a hook too. */
  warning?: string;
}

export async function renderHook(
  plane: ControlPlane,
  { name, vars }: HookUse,
  hook: PostCreateHook,
  options: RenderOptions,
): Promise<Rendered> {
  // There may be no webhook to have refused these.
  const [problem] = await hookProblems(hook, options.signal);
  if (problem) throw new Stalled('TemplateError', `PostCreateHook ${name}: ${problem}`);
  const { templates = [], defaultVars = [] } = hook.spec ?? {};
  const admin = { secret: ADMIN_SECRET.name, ...ADMIN_SECRET, ...definitionOf(plane)?.admin };
  const variables = {
    // The weakest, since a hook that was written for KubeFlex may have its own of these names.
    KubeconfigSecret: admin.secret,
    KubeconfigKey: admin.inClusterKey,
    ...Object.fromEntries(defaultVars.map((variable) => [variable.name, variable.value])),
    ...plane.spec.globalVars,
    ...vars,
    Namespace: namespaceOf(plane.metadata.name),
    ControlPlaneName: plane.metadata.name,
    HookName: name,
  };
  const explain = ({ index, message }: TemplateError): string =>
    `PostCreateHook ${name}, spec.templates[${index}] (${templates[index]?.kind} ${templates[index]?.metadata.name}): ${message}`;
  try {
    let warning: string | undefined;
    const onUnset = (unset: TemplateError): string => (warning ??= explain(unset));
    const objects = await renderObjects(templates, variables, { ...options, onUnset });
    return { objects, warning };
  } catch (error) {
    if (!(error instanceof TemplateError)) throw error;
    throw new Stalled('TemplateError', explain(error), { cause: error });
  }
}
