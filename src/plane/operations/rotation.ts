import * as z from 'zod';
import { inSeconds } from '../../engine/conditions.ts';
import { Waiting } from '../../engine/errors.ts';
import { asFlag, asWords, Fact } from '../../engine/facts.ts';
import type { Part } from '../../engine/graph.ts';
import type { Holds } from '../../engine/holds.ts';
import type { PlaneContext, PlaneGraph } from '../../parts/environment.ts';
import { Operation } from '../../parts/operation.ts';
import { entriesOfAuthorities, replaceRoots, type Roots } from '../../parts/roots.ts';
import { fingerprintOf } from '../../pki/certificates.ts';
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
  holds?: RotationHold[];
  /** Names the clients that another controller has yet to give the new CA. */
  clients?: Holds<ComingCa>;
}

/** A plane's id, and the CA that is about to sign for its API server. */
export interface ComingCa {
  id: string;
  fingerprint: string;
}

/** The reasons with which a rotation waits: for a stage to roll out, and for `clients`. */
export const ROTATING = 'Rotating';
export const WAITING_FOR_TRUST = 'WaitingForTrust';
/** A client that is down must not keep a leaked CA in use. */
const PATIENCE_MS = 2 * 60_000;

/** Something outside the plane that must trust the new CAs before they sign. */
export interface RotationHold {
  /** Of the condition `RotatingCA`. */
  reason: string;
  /** Its output says what a person must do, and is undefined once that is done. */
  part: Part<string | undefined>;
}

/** That may take days, so other operations may run meanwhile. */
const HELD = new Fact('rotation.held', asFlag);

/** A rotation's generation, its stage, and when that was first seen rolled out. */
const ROLLED_OUT = new Fact(
  'rotation.rolledOut',
  asWords(z.tuple([z.string(), z.string(), z.iso.datetime()])),
);

const DOING: Record<RotationStage, string> = {
  TrustingBoth: 'the new CAs are trusted beside the old',
  Reissuing: 'the new CAs sign, and the old are still trusted',
  DroppingOld: 'the old CAs are no longer trusted',
};

/** Replaces a plane's CAs in stages. `carriers` are the parts that hand a certificate on. */
export function addRotation(graph: PlaneGraph, definition: RotationDefinition, carriers: Part[]): void {
  const { roots, caGeneration = 0, algorithm, keeps = [], holds = [], overlapMs = 0, clients } = definition;

  const rolledOutAt = (context: PlaneContext): number | undefined => {
    const { rotation } = context.use(roots);
    const [generation, stage, since = ''] = ROLLED_OUT.get(context) ?? [];
    return generation === String(rotation.generation) && stage === rotation.stage
      ? Date.parse(since)
      : undefined;
  };
  /** Clients outside the plane get time to fetch its kubeconfig again. Other operations may run meanwhile. */
  const overlapEnd = (context: PlaneContext): Date | undefined => {
    const since = rolledOutAt(context);
    return since === undefined ? undefined : new Date(since + overlapMs);
  };
  const operation = new Operation('CA rotation', (context) => {
    const { stage, generation } = context.use(roots).rotation;
    if (stage === 'TrustingBoth' && HELD.get(context)) return false;
    return stage ? (overlapEnd(context)?.getTime() ?? 0) <= Date.now() : generation < caGeneration;
  });

  const start = operation.addStep(graph, {
    name: 'ca-rotation',
    summary: `new CAs, unless they are of generation ${caGeneration} already`,
    // It must also begin on a plane that its CAs have brought down.
    needs: [roots],
    async converge(context) {
      const current = context.use(roots);
      if (current.rotation.stage || current.rotation.generation >= caGeneration) return;
      await context.lock();
      const signers = Object.entries(current.signers).filter(([stem]) => !keeps.includes(stem));
      await enter(
        context,
        current,
        await beginRotation(Object.fromEntries(signers), caGeneration, algorithm),
      );
    },
  });
  operation.addStep(graph, {
    name: 'ca-rotation-stages',
    summary: 'the next stage of a rotation, once the last is rolled out',
    needs: [roots, start, ...carriers, ...holds.map(({ part }) => part)],
    async converge(context) {
      const current = context.use(roots);
      const { stage, generation, others } = current.rotation;
      const [held] = holds.flatMap(({ reason, part }) => {
        const message = context.use(part);
        return message ? { type: 'RotatingCA', reason, message } : [];
      });
      await HELD.set(context, held && true);
      if (!stage) return;
      if (held) return context.notice(held);
      const { id, wake } = context.env;
      const coming = stage === 'TrustingBoth' ? others?.ca?.cert : undefined;
      const behind = coming && (await clients?.on(id, { id, fingerprint: fingerprintOf(coming) }, wake));
      if (stage !== 'DroppingOld' && (overlapMs > 0 || behind) && !overlapEnd(context))
        await ROLLED_OUT.set(context, [String(generation), stage, new Date().toISOString()]);
      const patienceEnd = new Date((rolledOutAt(context) ?? 0) + PATIENCE_MS);
      if (behind && patienceEnd > new Date()) {
        context.wakeAt(patienceEnd);
        throw new Waiting(WAITING_FOR_TRUST, behind);
      }
      const end = overlapEnd(context);
      if (end && end > new Date()) {
        context.wakeAt(end);
        const message = `Until ${inSeconds(end)}, ${DOING[stage]}. Fetch the kubeconfig again by then.`;
        return context.notice({ type: 'RotatingCA', reason: stage, message });
      }
      await context.lock();
      await enter(context, current, nextStage(current));
    },
  });
}

async function enter(context: PlaneContext, current: Roots, next: Authorities): Promise<never> {
  await replaceRoots(context, current.secret, { ...current.entries, ...entriesOfAuthorities(next) });
  await ROLLED_OUT.clear(context);
  const { stage } = next.rotation;
  throw new Waiting(ROTATING, stage ? `rolling out: ${DOING[stage]}` : 'finishing');
}
