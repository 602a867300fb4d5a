import * as z from 'zod';
import { Stalled, Waiting } from '../engine/errors.ts';
import { asJson, asTime, FactFamily } from '../engine/facts.ts';
import type { Part } from '../engine/graph.ts';
import { secretOf } from '../kube/secrets.ts';
import type { Component } from '../runtime/component.ts';
import { type Endpoint, EXITS, FAILURES, type Running, type ServiceSpec } from '../runtime/contract.ts';
import type { PlaneContext, PlaneGraph } from './environment.ts';
import { LOCK_HOLDER, STOPPED_COMPONENTS } from './operation.ts';
import { type ComponentSpec, UserSettings } from './settings.ts';
import { type Sources, sourcesOf } from './sources.ts';

export function addService(
  graph: PlaneGraph,
  name: string,
  needs: Part[],
  service: ServiceSpec,
): Part<Endpoint> {
  return graph.add({
    name,
    summary: `a stable address for ${service.component.name}`,
    needs,
    dryRun: true,
    converge: (context) => context.env.runtime.serve(context, service),
  });
}

/** What a plane's spec holds for all its components. */
export interface ComponentInputs {
  /** Unset if no component names a ConfigMap or Secret. */
  sources?: Part<Sources>;
  /** By a component's name, or `all`: the time of the last request to restart it. */
  restart?: Record<string, string>;
}

export interface ComponentDefinition {
  name: string;
  summary: string;
  needs: Part[];
  overlaps?: Part[];
  /** The user's, which are applied over what `component` returns. */
  settings?: ComponentSpec;
  inputs?: ComponentInputs;
  /** With its own flags. It leaves out those that the user's exclude. */
  component(context: PlaneContext, user: UserSettings): Component;
  /** A sentence that says how to mend it, if it keeps crashing with this message. */
  mendCrash?(message: string, context: PlaneContext): string | undefined;
  /** Records what follows from its being rolled out. */
  onRolledOut?(context: PlaneContext): Promise<unknown>;
}

/** By component. It stays when the request is removed, which would otherwise restart the component again. */
export const RESTARTED_AT = new FactFamily('*.restartedAt', asTime);

/** By component, the digests of the user's settings with which it was last rolled out. */
const WORKING_SETTINGS = new FactFamily('*.settings', asJson(z.record(z.string(), z.string())));

function usedSources({ settings = {}, inputs }: ComponentDefinition): Part<Sources> | undefined {
  return sourcesOf(settings).length > 0 ? inputs?.sources : undefined;
}

/** What a part must need to call `componentOf`. */
export function needsOf(definition: ComponentDefinition): Part[] {
  return [definition.needs, usedSources(definition) ?? []].flat();
}

/** Before the user's settings are applied to it. */
export function componentOf(
  definition: ComponentDefinition,
  context: PlaneContext,
): { component: Component; user: UserSettings } {
  const sources = usedSources(definition);
  const user = new UserSettings(definition.settings, sources && context.use(sources));
  return { component: definition.component(context, user), user };
}

export function addComponent(
  graph: PlaneGraph,
  definition: ComponentDefinition,
): Part<Running & { name: string }> {
  const { name, summary, overlaps, inputs = {} } = definition;
  return graph.add({
    name,
    tag: 'component',
    summary,
    needs: needsOf(definition),
    overlaps,
    dryRun: true,
    async converge(context) {
      const { namespace, targets, runtime } = context.env;
      const { component: own, user } = componentOf(definition, context);
      const stopped = STOPPED_COMPONENTS.get(context);
      if (stopped === 'all' || (stopped && !own.storage))
        throw new Waiting('Stopped', `stopped for the ${LOCK_HOLDER.get(context)}`);
      for (const flag of user.needlessOmissions(own))
        context.notice({
          type: 'Unsupported',
          reason: 'NoSuchFlag',
          message: `${own.name} has no flag --${flag} to omit.`,
        });
      if (user.hasGates && user.flag('feature-gates') !== undefined)
        context.notice({
          type: 'Unsupported',
          reason: 'GatesReplaced',
          message: `${own.name} has feature-gates in extraArgs, which replaces its featureGates. Keep one of them.`,
        });

      const { component, secret } = user.applyTo(own);
      // The Secret of the earlier files is pruned only once this part is ready.
      if (secret) await targets.host.apply(context, secretOf(namespace, secret.name, secret.entries));
      const restartedAt = await lastRestart(context, own.name, inputs.restart);
      const { digests } = user;
      const working = WORKING_SETTINGS.of(own.name);
      const running = await runtime.run(context, { ...component, restartedAt }).catch((error: unknown) => {
        // It gives up on a server that is slow to start, and neither a person nor a setting is to blame for that.
        const late = overlaps?.find((part) => context.stateOf(part)?.state !== 'Ready');
        if (late && (error instanceof Stalled || error instanceof Waiting) && EXITS.includes(error.reason))
          throw new Waiting('Starting', `waits for ${late.name}, and meanwhile ${error.message}`, {
            underway: error instanceof Waiting && error.underway,
          });
        if (error instanceof Stalled && error.reason === 'CrashLoop') {
          const mend = definition.mendCrash?.(error.message, context);
          if (mend) throw new Stalled(error.reason, `${error.message.replace(/\.$/, '')}. ${mend}`);
        }
        throw namingChanges(error, working.get(context) ?? {}, digests);
      });
      await Promise.all([
        working.set(context, Object.keys(digests).length > 0 ? digests : undefined),
        definition.onRolledOut?.(context),
      ]);
      return { ...running, name: own.name };
    },
  });
}

async function lastRestart(
  context: PlaneContext,
  component: string,
  asked: Record<string, string> = {},
): Promise<string | undefined> {
  const fact = RESTARTED_AT.of(component);
  const times = [fact.get(context), asked.all, asked[component]].flatMap((time) =>
    time ? [new Date(time).getTime()] : [],
  );
  if (times.length === 0) return undefined;
  const latest = new Date(Math.max(...times));
  await fact.set(context, latest);
  return latest.toISOString();
}

/** A program's own error does not always say which flag it is about. */
function namingChanges(error: unknown, before: Record<string, string>, now: Record<string, string>): unknown {
  const changed = Object.keys({ ...before, ...now }).filter((name) => before[name] !== now[name]);
  if (
    (error instanceof Waiting || error instanceof Stalled) &&
    FAILURES.includes(error.reason) &&
    changed.length > 0
  )
    error.message = `${error.message.replace(/\.$/, '')}. Fix or undo the change to ${changed.join(', ')}.`;
  return error;
}
