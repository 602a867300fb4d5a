import { parseDuration } from '../base/duration.ts';
import { messageOf } from '../base/errors.ts';
import { amountOf, QUANTITY } from '../kube/quantity.ts';

// The annotations with which users make a pod or a node misbehave.

export const ANNOTATION_PREFIX = 'simulate.planeyard.dev/';

export interface Behaviour {
  /** In milliseconds, as the next two. */
  'ready-after'?: number;
  'run-for'?: number;
  'stop-after'?: number;
  'exit-code'?: number;
  'pull-error'?: boolean;
  /** In cores. */
  cpu?: number;
  /** In bytes. */
  memory?: number;
}

function parseSwitch(text: string): boolean {
  if (text !== 'true' && text !== 'false') throw new Error(`"${text}" is neither "true" nor "false".`);
  return text === 'true';
}

function parseExitCode(text: string): number {
  if (!/^\d{1,3}$/.test(text) || Number(text) > 255) throw new Error(`"${text}" is not from 0 to 255.`);
  return Number(text);
}

function parseAmount(text: string): number {
  const amount = QUANTITY.test(text) ? amountOf(text) : NaN;
  if (!(amount >= 0 && amount <= Number.MAX_SAFE_INTEGER))
    throw new Error(`"${text}" is not a quantity. Write it like 500m or 256Mi.`);
  return amount;
}

const LONGEST_MS = parseDuration('3650d');
const parseDelay = (text: string): number => Math.min(parseDuration(text), LONGEST_MS);

const PARSERS: { [Name in keyof Behaviour]-?: (text: string) => Behaviour[Name] } = {
  'ready-after': parseDelay,
  'run-for': parseDelay,
  'stop-after': parseDelay,
  'exit-code': parseExitCode,
  'pull-error': parseSwitch,
  cpu: parseAmount,
  memory: parseAmount,
};

/** Returns what is wrong with those that `take` throws for. */
function readEach(
  annotations: Record<string, string> = {},
  take: (name: string, value: string) => void,
): string[] {
  return Object.entries(annotations).flatMap(([key, value]) => {
    try {
      if (key.startsWith(ANNOTATION_PREFIX)) take(key.slice(ANNOTATION_PREFIX.length), value.trim());
      return [];
    } catch (error) {
      return [`The annotation ${key} is ignored: ${messageOf(error)}`];
    }
  });
}

export interface PodBehaviour {
  /** `NAME.CONTAINER` holds for that container, and `NAME` alone for those in `spec.containers`. */
  of: (container: string, isMain: boolean) => Behaviour;
  problems: string[];
}

export function podBehaviourOf(
  annotations: Record<string, string> | undefined,
  containers: string[],
): PodBehaviour {
  const byContainer = new Map<string | undefined, Behaviour>();
  const problems = readEach(annotations, (key, value) => {
    const [name = '', container] = key.split(/\.(.*)/s);
    if (!Object.hasOwn(PARSERS, name)) throw new Error(`a pod takes ${Object.keys(PARSERS).join(', ')}.`);
    if (container !== undefined && !containers.includes(container))
      throw new Error(`the pod's containers are ${containers.join(', ')}.`);
    byContainer.set(container, {
      ...byContainer.get(container),
      [name]: PARSERS[name as keyof Behaviour](value),
    });
  });
  return {
    of: (container, isMain) => ({ ...(isMain && byContainer.get(undefined)), ...byContainer.get(container) }),
    problems,
  };
}

export function nodeBehaviourOf(annotations?: Record<string, string>): {
  isDown: boolean;
  problems: string[];
} {
  let isDown = false;
  const problems = readEach(annotations, (name, value) => {
    if (name !== 'not-ready') throw new Error('a node takes only not-ready.');
    isDown = parseSwitch(value);
  });
  return { isDown, problems };
}
