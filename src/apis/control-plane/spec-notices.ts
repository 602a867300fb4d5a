import * as z from 'zod';
import { Stalled } from '../../engine/errors.ts';
import type { Notice } from '../../engine/graph.ts';
import type { PlaneGraph } from '../../parts/environment.ts';
import { describePlace } from '../../plane/operations/move/record.ts';
import { imageProblems, versionProblems } from '../oldest-versions.ts';
import { tokenSecondsOf } from './adopted/admin-token.ts';
import { type ControlPlane, controlPlaneFields, DEFAULT_TOKEN_SECONDS } from './control-plane-schema.ts';
import {
  extraSpecFields,
  SPEC_STASH,
  specStashOf,
  UNREADABLE_SPEC_STASH,
  wantsKubeflexForm,
} from './kubeflex-form.ts';
import { isAdopted } from './names.ts';
import { mayMove, placesOf } from './plane-store.ts';

// What admission lets through, since KubeFlex does or since it cannot see it, and the user should know of.

function settingsWithoutEffect(plane: ControlPlane): string[] {
  const { type, bootstrapSecretRef, postCreateHook, postCreateHookVars = {} } = plane.spec;
  const { tokenExpirationSeconds: seconds = DEFAULT_TOKEN_SECONDS } = plane.spec;
  const { present, wanted } = placesOf(plane);
  return [
    present !== wanted &&
      !mayMove(plane) &&
      `A migration of this plane has begun with ${describePlace(present)}, and ends there. Only then does the plane move to ${describePlace(wanted)}.`,
    bootstrapSecretRef &&
      type !== 'external' &&
      'spec.bootstrapSecretRef has no effect but on type external.',
    !isAdopted(plane.spec) &&
      seconds !== DEFAULT_TOKEN_SECONDS &&
      'spec.tokenExpirationSeconds has no effect but on the types host and external.',
    isAdopted(plane.spec) &&
      seconds !== tokenSecondsOf(plane) &&
      `spec.tokenExpirationSeconds is outside what Kubernetes grants, so tokens last ${tokenSecondsOf(plane)} seconds.`,
    !postCreateHook &&
      Object.keys(postCreateHookVars).length > 0 &&
      'spec.postCreateHookVars has no effect without spec.postCreateHook. Use globalVars.',
  ].filter((message) => typeof message === 'string');
}

/** The user's own fields stay where they were written, or Git would put them back for ever. */
function extraFieldNotices(plane: ControlPlane): Notice[] {
  if (!wantsKubeflexForm(plane)) return [];
  const nested = (plane.spec.postCreateHooks ?? []).flatMap(({ dependsOn }, index) =>
    dependsOn ? [`postCreateHooks[${index}].dependsOn`] : [],
  );
  const paths = [...extraSpecFields(plane), ...nested].map((path) => `spec.${path}`);
  const message = `KubeStellar cannot read this plane while it has ${paths.join(', ')}, which KubeFlex lacks.`;
  return paths.length > 0 ? [{ type: 'ExtraFields', reason: 'NotInKubeFlex', message }] : [];
}

/** These are refused in a new plane and in an edit. A plane that has one already runs on as it can. */
export function outdatedVersions({ spec }: ControlPlane): string[] {
  return [
    ...versionProblems('spec.karmada.version', 'Karmada', spec.karmada?.version),
    ...imageProblems('spec.components.apiServer.image', spec.components?.apiServer?.image),
    ...imageProblems('spec.components.syncer.image', spec.components?.syncer?.image),
  ];
}

function specNoticesOf(plane: ControlPlane): Notice[] {
  return [
    ...settingsWithoutEffect(plane).map((message) => ({ type: 'Unsupported', reason: 'NoEffect', message })),
    ...outdatedVersions(plane).map((problem) => ({
      type: 'Unsupported',
      reason: 'TooOld',
      message: `${problem}.`,
    })),
    ...extraFieldNotices(plane),
  ];
}

export function addSpecNotices(graph: PlaneGraph, plane: ControlPlane): void {
  const notices = specNoticesOf(plane);
  if (notices.length === 0) return;
  graph.add({
    name: 'spec',
    summary: 'warnings about the spec',
    converge: (context) => notices.forEach((notice) => context.notice(notice)),
  });
}

/** The API server does not check an annotation. To go on without it could wake a plane, or undo a restore's request. */
export function requireValidSpecStash(plane: ControlPlane): void {
  const stash = specStashOf(plane);
  if (!stash) throw new Stalled('StashDamaged', UNREADABLE_SPEC_STASH);
  if (Object.keys(stash.fields).length === 0) return;
  const [issue] = z.strictObject(controlPlaneFields).partial().safeParse(stash.fields).error?.issues ?? [];
  if (!issue) return;
  const place = ['spec', ...issue.path].join('.');
  throw new Stalled(
    'StashDamaged',
    `the annotation ${SPEC_STASH}, ${place}: ${issue.message}. Correct or remove it.`,
  );
}
