import type { Program } from '../../artifacts/program.ts';
import { Stalled, Waiting } from '../../engine/errors.ts';
import { asFlag, asText, FactFamily } from '../../engine/facts.ts';
import type { Part } from '../../engine/graph.ts';
import type { PlaneContext, PlaneGraph } from '../../parts/environment.ts';
import { Operation } from '../../parts/operation.ts';
import { VERSIONS } from '../facts.ts';
import { isRestoring } from './backups/restore-record.ts';

/** Something of a plane that has a version: Kubernetes, or what a type adds to it. */
export interface Product {
  title: string;
  /** The start of its parts' names. */
  prefix: string;
  /** Its key among the `VERSIONS`. Whoever rolls it out records the version there, which ends the upgrade. */
  name: string;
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

/** By product, the version that has passed every check, and is being rolled out. */
const CLEARED = new FactFamily('*.version.cleared', asText);
/** By product. The upgrades of one plane share the lock, which stays until the last has ended. */
const UPGRADING = new FactFamily('*.version.upgrading', asFlag);

const operation = new Operation('upgrade', ({ facts }) => Object.keys(UPGRADING.allIn(facts())).length > 0);

/** For a restore. An upgrade that the spec still asks for begins again, with its checks, on the data that it then finds. */
export function abandonUpgrades(context: PlaneContext): Promise<unknown> {
  const begun = [CLEARED, UPGRADING].flatMap((family) =>
    Object.keys(family.allIn(context.facts())).map((product) => family.of(product)),
  );
  return Promise.all(begun.map((fact) => fact.clear(context)));
}

/** Returns the version to run. It stays the old one until the new is allowed, at hand and backed up for. */
export function addVersion(graph: PlaneGraph, product: Product, safeguard?: Safeguard): Part<string> {
  const { title, prefix, name, pinned } = product;
  const [written, cleared, upgrading] = [VERSIONS.of(name), CLEARED.of(name), UPGRADING.of(name)];
  operation.addStep(graph, {
    name: `${prefix}upgrade`,
    summary: `before another version of ${title}: the skew rules, its programs and a backup`,
    needs: safeguard?.needs,
    async converge(context) {
      const current = written.get(context);
      const wanted = product.wanted(current);
      const problem = current && current !== wanted && product.problem(current, wanted);
      // The spec may name this version for the data that is being restored.
      if (current && current !== wanted && cleared.get(context) !== wanted && isRestoring(context))
        throw new Waiting('TakingTurns', 'the upgrade waits for the restore to end');
      if (current === undefined || current === wanted || problem) {
        await Promise.all([upgrading.clear(context), cleared.clear(context)]);
        if (problem) throw new Stalled('VersionSkew', problem);
        return;
      }
      // From then on the components' own parts say how it goes.
      if (cleared.get(context) === wanted) return;
      await Promise.all(product.programs(wanted).map((program) => context.env.runtime.obtain(program)));
      await upgrading.set(context, true);
      // A rotation cannot finish while components are held back, and it carries on afterwards.
      await context.lock(pinned ? ['CA rotation'] : []);
      await safeguard?.backUp(context, `${title} ${current} to ${wanted}`);
      await cleared.set(context, wanted);
      throw new Waiting('Upgrading', `rolling out ${title} ${wanted}`);
    },
  });
  return graph.add({
    name: `${prefix}version`,
    summary: `${title} ${product.wanted()}`,
    dryRun(context) {
      const current = written.get(context);
      const problem = current && product.problem(current, product.wanted(current));
      if (problem) throw new Stalled('VersionSkew', problem);
      return product.wanted(current);
    },
    converge(context) {
      const current = written.get(context);
      const wanted = product.wanted(current);
      if (current === undefined || [current, cleared.get(context)].includes(wanted)) return wanted;
      if (pinned) throw new Waiting('Upgrading', `the components stay as they are until ${wanted} may run`);
      return current;
    },
  });
}
