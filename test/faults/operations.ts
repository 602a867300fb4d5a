import { X509Certificate } from 'node:crypto';
import { verifyBackup } from '../../src/backup/source.ts';
import { storageOf } from '../../src/backup/storage.ts';
import type { StoredPlane } from '../../src/plane/operations/backups/origin.ts';
import { messageOf } from '../../src/base/errors.ts';
import { isReady } from '../../src/engine/managed.ts';
import { CONTROL_PLANE } from '../../src/apis/control-plane/names.ts';
import type { OperationName } from './plan.ts';
import type { Subject } from './subject.ts';
import { ensure, Violation } from './waiting.ts';

type Seen = StoredPlane | undefined;

export interface Stage {
  name: string;
  reached(plane: Seen): unknown;
  /** A fault comes up to this long after the stage is seen. */
  spanMs: number;
}

export interface Operation {
  stages: Stage[];
  /** Safe to repeat. Returns the plane's generation. */
  ask(attempt: number): Promise<number | undefined>;
  isDone(plane: Seen, attempt: number): boolean;
  /** A failure that it has reported, after which the manual says to ask again. */
  failure?(plane: Seen, attempt: number): string | undefined;
  /** For one that may end before a watch says so. */
  endedAt?(plane: Seen): number;
  /** Throws unless the API server's certificate shows that the change is rolled out. */
  checkServed?(certificate: X509Certificate): void;
  finish?(plane: Seen): Promise<void>;
}

const NEW_NAME = 'updated.example.test';

const asked = (spanMs: number): Stage => ({ name: 'asked', reached: () => true, spanMs });
const fact = (plane: Seen, name: string): string | undefined => plane?.status?.record?.facts?.[name];
const ready = (plane: Seen): boolean => plane !== undefined && isReady(plane);
const rolling: Stage = {
  name: 'rolling',
  reached: (plane) => plane?.status?.observedGeneration === plane?.metadata.generation,
  spanMs: 1800,
};

async function change({ site, ref }: Subject, spec: object): Promise<number | undefined> {
  return (await site.host.patch(ref, { spec })).metadata.generation;
}

function create({ site, name, backend, etcdSpec }: Subject): Operation {
  const store = backend === 'shared' ? { dataStore: name } : { components: { etcd: etcdSpec } };
  const manifest = { ...CONTROL_PLANE, metadata: { name }, spec: { type: 'k8s', backend, ...store } };
  return {
    stages: [
      asked(300),
      { name: 'keys made', reached: (plane) => fact(plane, 'roots.digest'), spanMs: 500 },
      { name: 'store serves', reached: (plane) => plane?.status?.store, spanMs: 1200 },
    ],
    ask: async () => (await site.host.apply<StoredPlane>(manifest)).metadata.generation,
    isDone: ready,
  };
}

function update(subject: Subject): Operation {
  const components = { apiServer: { extraArgs: { 'event-ttl': '30m' } } };
  return {
    stages: [asked(200), rolling],
    ask: () => change(subject, { certSANs: [NEW_NAME], components }),
    isDone: ready,
    checkServed: (certificate) => ensure(certificate.checkHost(NEW_NAME), 'it serves without the new name'),
  };
}

async function renewal(subject: Subject): Promise<Operation> {
  const old = new X509Certificate((await subject.secret('k8s-certs'))['apiserver.crt'] ?? '');
  return {
    stages: [asked(200), rolling],
    ask: () => change(subject, { certificates: { generation: 1 } }),
    isDone: ready,
    checkServed: ({ serialNumber }) =>
      ensure(serialNumber !== old.serialNumber, 'it serves the old certificate'),
  };
}

async function namesInBackup(location: string): Promise<Set<string | undefined>> {
  const storage = await storageOf(location, { env: {} }, new AbortController().signal);
  const names = new Set<string | undefined>();
  for await (const { key } of (await verifyBackup({ storage, location })).keys())
    names.add(/^(?:secrets|configmaps)\/default\/(.+)/.exec(String(key))?.[1]);
  return names;
}

function backup(subject: Subject): Operation {
  const earlier = [...subject.writer.kept];
  const ended = (plane: Seen, attempt: number): boolean => plane?.status?.backup?.generation === attempt;
  return {
    stages: [asked(20), { name: 'copying', reached: (plane) => fact(plane, 'operation'), spanMs: 40 }],
    ask: (generation) => change(subject, { backup: { generation } }),
    isDone: (plane, attempt) => ready(plane) && ended(plane, attempt) && !plane?.status?.backup?.failures,
    failure: (plane, attempt) =>
      ended(plane, attempt) && plane?.status?.backup?.failures
        ? plane.status.backup.lastFailure?.message
        : undefined,
    endedAt: (plane) => Date.parse(plane?.status?.backup?.lastSuccess?.time ?? ''),
    async finish(plane) {
      const names = await namesInBackup(plane?.status?.backup?.lastSuccess?.location ?? '').catch((error) => {
        throw new Violation('writes', `the backup is no good: ${messageOf(error)}`);
      });
      const lost = earlier.filter(({ name }) => !names.has(name));
      if (lost[0]) throw new Violation('writes', `the backup lacks ${lost.length} of ${earlier.length}`);
    },
  };
}

async function restore(subject: Subject): Promise<Operation> {
  const taken = (await subject.get())?.status?.backup?.lastSuccess;
  ensure(taken, 'status has no backup to restore');
  // So that there is always something to undo.
  await subject.writer.write().catch(() => {});
  const phase = (plane: Seen, attempt: number): string | undefined =>
    plane?.status?.restore?.generation === attempt ? plane.status.restore.phase : undefined;
  const from =
    (...phases: string[]): Stage['reached'] =>
    (plane) =>
      phases.includes(JSON.parse(fact(plane, 'restore.record') ?? '{}').phase);
  return {
    stages: [
      asked(50),
      { name: 'filling', reached: from('Filling', 'Switching', 'Done'), spanMs: 400 },
      { name: 'switching', reached: from('Switching', 'Done'), spanMs: 1000 },
      { name: 'restarting', reached: from('Done'), spanMs: 1500 },
    ],
    ask: (generation) => change(subject, { restore: { generation, from: taken.location } }),
    isDone: (plane, attempt) => ready(plane) && phase(plane, attempt) === 'Done',
    failure: (plane, attempt) =>
      phase(plane, attempt) === 'Failed' ? plane?.status?.restore?.message : undefined,
    finish: async (plane) =>
      subject.writer.rollBack(taken.revision, Date.parse(plane?.status?.restore?.since ?? '')),
  };
}

function deletion({ site, ref }: Subject): Operation {
  return {
    // On processes it takes a fraction of a second.
    stages: [asked(100)],
    ask: () => site.host.delete(ref).then(() => undefined),
    isDone: (plane) => plane === undefined,
  };
}

/** Each is asked for by a change of the resource, as from Git. */
export const OPERATION_OF: Record<OperationName, (subject: Subject) => Operation | Promise<Operation>> = {
  create,
  update,
  renewal,
  backup,
  restore,
  delete: deletion,
};
