import { Waiting } from '../../engine/errors.ts';
import type { Part } from '../../engine/graph.ts';
import type { PlaneContext, PlaneGraph } from '../../parts/environment.ts';
import { acquireLock, releaseLock } from '../../parts/operation.ts';
import { entriesOfAuthorities, replaceRoots, type Roots } from '../../parts/roots.ts';
import type { KeyAlgorithm } from '../../pki/keys.ts';
import { type Authorities, beginRotation, nextStage, type RotationStage } from '../../pki/rotation.ts';

export interface RotationDefinition {
  roots: Part<Roots>;
  caGeneration?: number;
  algorithm: KeyAlgorithm;
  /** How long each stage that trusts both CAs lasts once it is rolled out. */
  overlapMs?: number;
  /** The stems of CAs that must stay as they are. */
  keeps?: string[];
}

const OPERATION = 'CA rotation';
/** A stage, and when it was first seen rolled out. */
const ROLLED_OUT_FACT = 'rotation.rolledOut';

const DOING: Record<RotationStage, string> = {
  TrustingBoth: 'the new CAs are trusted beside the old',
  Reissuing: 'the new CAs sign, and the old are still trusted',
  DroppingOld: 'the old CAs are no longer trusted',
};

/** Replaces a plane's CAs in stages. Add it after every part that carries a certificate. */
export function addRotation(graph: PlaneGraph, definition: RotationDefinition): void {
  const { roots, caGeneration = 0, algorithm, keeps = [] } = definition;
  // Not every part: one that waits for its turn would wait for ever.
  const carriers = graph.tagged('credentials', 'component', 'objects');
  const start = graph.add({
    name: 'ca-rotation',
    summary: `new CAs, unless they are of generation ${caGeneration} already`,
    // It must also begin on a plane that its CAs have brought down.
    needs: [roots],
    async converge(context) {
      const current = context.use(roots);
      if (current.rotation.stage) return;
      if (current.rotation.generation >= caGeneration) return releaseLock(context, OPERATION);
      await acquireLock(context, OPERATION);
      const signers = Object.entries(current.signers).filter(([stem]) => !keeps.includes(stem));
      await enter(
        context,
        current,
        await beginRotation(Object.fromEntries(signers), caGeneration, algorithm),
      );
    },
  });
  graph.add({
    name: 'ca-rotation-stages',
    summary: 'the next stage of a rotation, once the last is rolled out',
    needs: [roots, start, ...carriers],
    async converge(context) {
      const current = context.use(roots);
      const { stage } = current.rotation;
      if (!stage) return;
      if (stage !== 'DroppingOld' && (await lingers(context, current, stage, definition))) return;
      await acquireLock(context, OPERATION);
      await enter(context, current, nextStage(current));
    },
  });
}

async function enter(context: PlaneContext, current: Roots, next: Authorities): Promise<never> {
  await replaceRoots(context, current.secret, { ...current.entries, ...entriesOfAuthorities(next) });
  await context.forget(ROLLED_OUT_FACT);
  const { stage } = next.rotation;
  throw new Waiting('Rotating', stage ? `rolling out: ${DOING[stage]}` : 'finishing');
}

/** Gives clients outside the plane time to fetch its kubeconfig again. Other operations may have the turn meanwhile. */
async function lingers(
  context: PlaneContext,
  { rotation }: Roots,
  stage: RotationStage,
  { overlapMs = 0 }: RotationDefinition,
): Promise<boolean> {
  if (overlapMs === 0) return false;
  const mark = `${rotation.generation} ${stage} `;
  const known = context.recall(ROLLED_OUT_FACT);
  const since = known?.startsWith(mark) ? known.slice(mark.length) : new Date().toISOString();
  await context.remember(ROLLED_OUT_FACT, mark + since);
  const end = new Date(Date.parse(since) + overlapMs);
  if (end <= new Date()) return false;
  await releaseLock(context, OPERATION);
  context.wakeAt(end);
  const message = `Until ${end.toISOString().replace(/\.\d+/, '')}, ${DOING[stage]}. Fetch the kubeconfig again by then.`;
  context.notice({ type: 'RotatingCA', reason: stage, message });
  return true;
}
