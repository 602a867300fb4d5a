import type { Program } from '../../artifacts/program.ts';
import { Stalled, Waiting } from '../../engine/errors.ts';
import type { Part, PartScope } from '../../engine/graph.ts';
import type { PlaneContext, PlaneGraph } from '../../parts/environment.ts';
import { acquireLock, releaseLock } from '../../parts/operation.ts';

/** Something of a plane that has a version: Kubernetes, or what a type adds to it. */
export interface Product {
  title: string;
  /** The start of its parts' names. */
  prefix: string;
  /** Holds the version that has written data. The blueprint records it, which ends the upgrade. */
  fact: string;
  /** The version that the spec asks of a plane that has this one, or none yet. */
  wanted(current?: string): string;
  /** Why it must not move, if it must not. */
  problem(from: string, to: string): string | undefined;
  programs(version: string): Program[];
  /** The spec names an image, which would be rolled out whatever version its component were given. */
  pinned: boolean;
}

/** Has a backup taken before an upgrade. */
export interface Safeguard {
  needs: Part[];
  /** Throws `Waiting` until there is a backup for this occasion. */
  backUp(context: PlaneContext, occasion: string): Promise<void>;
}

/** The version that has passed every check, and is being rolled out. */
const clearedFact = ({ fact }: Product): string => `${fact}.cleared`;
/** Two products of one plane share the turn, and neither may end it for the other. */
const begunFact = ({ fact }: Product): string => `${fact}.upgrading`;

/** Returns the version to run. It stays the old one until the new is allowed, at hand and backed up for. */
export function addVersion(graph: PlaneGraph, product: Product, safeguard?: Safeguard): Part<string> {
  const { title, prefix, fact, pinned } = product;
  graph.add({
    name: `${prefix}upgrade`,
    summary: `before another version of ${title}: the skew rules, its programs and a backup`,
    needs: safeguard?.needs,
    async converge(context) {
      const current = context.recall(fact);
      const wanted = product.wanted(current);
      if (current === undefined || current === wanted) return finish(context, product);
      const problem = product.problem(current, wanted);
      if (problem) {
        await finish(context, product);
        throw new Stalled('VersionSkew', problem);
      }
      // From then on the components' own parts say how it goes.
      if (context.recall(clearedFact(product)) === wanted) return;
      await prepare(context, product, current, safeguard);
      throw new Waiting('Upgrading', `rolling out ${title} ${wanted}`);
    },
  });
  return graph.add({
    name: `${prefix}version`,
    summary: `${title} ${product.wanted()}`,
    dryRun({ recall }) {
      const current = recall(fact);
      const problem = current && product.problem(current, product.wanted(current));
      if (problem) throw new Stalled('VersionSkew', problem);
      return product.wanted(current);
    },
    converge({ recall }) {
      const current = recall(fact);
      const wanted = product.wanted(current);
      if (current === undefined || [current, recall(clearedFact(product))].includes(wanted)) return wanted;
      if (pinned) throw new Waiting('Upgrading', `the components stay as they are until ${wanted} may run`);
      return current;
    },
  });
}

async function prepare(
  context: PlaneContext,
  product: Product,
  current: string,
  safeguard: Safeguard | undefined,
): Promise<void> {
  const wanted = product.wanted(current);
  await Promise.all(product.programs(wanted).map((program) => context.env.runtime.obtain(program)));
  await context.remember(begunFact(product), 'true');
  // A rotation cannot finish while components are held back, and it carries on afterwards.
  await acquireLock(context, 'upgrade', product.pinned ? ['CA rotation'] : []);
  await safeguard?.backUp(context, `${product.title} ${current} to ${wanted}`);
  await context.remember(clearedFact(product), wanted);
  context.wakeAt(new Date());
}

async function finish(scope: PartScope, product: Product): Promise<void> {
  if (!scope.recall(begunFact(product))) return;
  await Promise.all([
    releaseLock(scope, 'upgrade'),
    scope.forget(begunFact(product)),
    scope.forget(clearedFact(product)),
  ]);
}
