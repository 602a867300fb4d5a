import { Waiting } from '../../../engine/errors.ts';
import { dependenciesOf, type Part } from '../../../engine/graph.ts';
import { firstProblem } from '../../../engine/part-state.ts';
import type { PlaneContext, PlaneGraph } from '../../../parts/environment.ts';
import { UserSettings } from '../../../parts/settings.ts';
import { type Component, type Flags, valuesOf } from '../../../runtime/component.ts';
import { type DoorSettings, type DoorTrust, LONGEST_WAKE_MS } from '../../../runtime/door.ts';
import type { Contribution, Plane } from '../../feature.ts';
import { IDLE_RECORD, type IdleRecord } from './record.ts';
import { ownUsersOf } from './usage.ts';

const OTHER_TOKEN_FLAGS = [
  'authentication-config',
  'authentication-token-webhook-config-file',
  'oidc-issuer-url',
  'service-account-signing-endpoint',
  'token-auth-file',
];

const ALL_REPLICAS_MS = 15_000;

export interface DoorDefinition {
  plane: Plane;
  contributions: Contribution[];
  /** What a request needs besides the API, such as a hub's webhooks. */
  serving: Part[];
}

/** Keeps the door as the plane stands: shut until the API server is ready, and open once requests can succeed. */
export function addDoor(graph: PlaneGraph, definition: DoorDefinition): Part {
  const { plane, contributions, serving } = definition;
  const { spec, endpoint, certificates, apiServer, api, inputs } = plane;
  const name = spec.backups.resource.metadata.name;
  const awaited = [api, ...serving];
  const upstream = withDependencies(graph, awaited);

  const causeOf = (context: PlaneContext, { phase, since }: IdleRecord): DoorSettings['cause'] => {
    if (spec.sleep)
      return { message: `spec.sleep is true. Wake it with: planeyard wake ${name}`, lasts: true };
    const problem = firstProblem(upstream.flatMap((part) => context.stateOf(part) ?? []));
    if (!problem || phase !== 'Waking') return undefined;
    const lasts = problem.state === 'Stalled' || Date.now() >= Date.parse(since) + LONGEST_WAKE_MS;
    // Each step of an ordinary start would be a write.
    return lasts || problem.reason !== 'Starting'
      ? { message: `${problem.name}: ${problem.message}`, lasts }
      : undefined;
  };

  return graph.add({
    name: 'door',
    summary: 'an answer at its address while it is idle',
    needs: [
      endpoint,
      certificates,
      ...contributions.flatMap(({ needs = [] }) => needs),
      inputs.sources ?? [],
    ].flat(),
    after: [apiServer, ...awaited],
    async converge(context) {
      const record = IDLE_RECORD.get(context);
      const isReady = (part: Part): boolean => context.stateOf(part)?.state === 'Ready';
      const isPartial = record && !isReady(apiServer) && (await servesInPart(context, plane, record));
      const isShut = record && !isPartial && !(record.phase === 'Waking' && isReady(apiServer));
      const isHeld = record && !isPartial && !awaited.every(isReady);
      await context.env.runtime.doorway.keep(context, context.use(endpoint), {
        state: isShut ? 'shut' : isHeld ? 'ajar' : 'open',
        episode: isShut || isHeld ? record.episode : '',
        plane: name,
        cause: isHeld ? causeOf(context, record) : undefined,
        trust: trustOf(context, definition),
      });
    },
  });
}

/** One replica that cannot start must not keep users from the others. */
async function servesInPart(
  { env, use }: PlaneContext,
  { spec, endpoint }: Plane,
  record: IdleRecord,
): Promise<boolean> {
  const isLate = record.phase === 'Waking' && Date.now() > Date.parse(record.since) + ALL_REPLICAS_MS;
  if (!isLate || spec.sleep || !env.runtime.cluster) return false;
  return (await env.runtime.doorway.replicas(use(endpoint))).length > 0;
}

/** In the order of the graph. */
function withDependencies(graph: PlaneGraph, parts: Part[]): Part[] {
  const names = new Set(parts.map(({ name }) => name));
  for (const name of names)
    for (const need of dependenciesOf({ ...graph.parts.get(name), after: [] })) names.add(need);
  return [...graph.parts.values()].filter(({ name }) => names.has(name));
}

/** What the API server would show and believe, with the user's settings. */
function trustOf({ use }: PlaneContext, { plane, contributions }: DoorDefinition): DoorTrust {
  const { spec, certificates, inputs } = plane;
  const files = use(certificates);
  const ours: Flags = {
    'client-ca-file': files.file('ca.crt'),
    'service-account-key-file': files.file('sa.pub'),
  };
  for (const contribution of contributions) Object.assign(ours, contribution.flags?.(use));
  const user = settingsIfWhole(() => new UserSettings(spec.apiServer, inputs.sources && use(inputs.sources)));
  const { flags } = user.applyTo({ name: 'door', flags: ours } as Component).component;
  const valuesIn = (flag: string): { contents: string[]; rest: string }[] =>
    valuesOf(flags[flag]).map((value) => {
      const pieces = [value].flat();
      const last = pieces.at(-1);
      return {
        contents: pieces.flatMap((piece) =>
          typeof piece === 'object' && 'content' in piece ? piece.content : [],
        ),
        rest: typeof last === 'string' ? last : '',
      };
    });
  const contentsOf = (flag: string): string[] => valuesIn(flag).flatMap(({ contents }) => contents);
  const serving = { cert: files.text('apiserver.crt'), key: files.text('apiserver.key') };
  const named = valuesIn('tls-sni-cert-key').flatMap(({ contents: [cert, key], rest }) =>
    cert && key ? { cert, key, names: rest.split(/[:,]/).filter(Boolean) } : [],
  );
  return {
    serving,
    named: [...named, { ...serving, names: ['kubernetes'] }],
    clientCas: contentsOf('client-ca-file').join('\n'),
    accountKeys: [...new Set([files.text('sa.pub'), ...contentsOf('service-account-key-file')])],
    takesOtherTokens: OTHER_TOKEN_FLAGS.some((flag) => user.flag(flag) !== undefined),
    ownUsers: ownUsersOf(spec.features),
  };
}

/** A missing Secret of the user's keeps the API server from starting, and the door must be there to say so. */
function settingsIfWhole(read: () => UserSettings): UserSettings {
  try {
    return read();
  } catch (error) {
    if (error instanceof Waiting) return new UserSettings();
    throw error;
  }
}
