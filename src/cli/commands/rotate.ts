import { parseDuration } from '../../base/duration.ts';
import { until } from '../../kube/until.ts';
import { OperatedPlane, type OperationOptions } from '../operate.ts';
import { refreshContexts } from '../plane-context.ts';
import type { Session } from '../session.ts';
import type { Resource } from '../subject.ts';

interface RotateOptions extends OperationOptions {
  ca?: boolean;
  overlap?: string;
}

export async function rotate(session: Session, name: string, options: RotateOptions): Promise<void> {
  if (options.overlap && !options.ca) throw new Error('--overlap is for a rotation of the CAs. Add --ca.');
  const caOverlap = options.overlap && `${Math.ceil(parseDuration(options.overlap) / 1000)}s`;
  const plane = await OperatedPlane.find(session, name, options, 'have its certificates rotated');
  plane.requireAwake();
  const { label } = plane.subject;
  const { spec, status } = plane.resource;

  const field = options.ca ? 'caGeneration' : 'generation';
  const [asked, reached] = [spec?.certificates?.[field] ?? 0, status?.rotation?.[field] ?? 0];
  // The same command, run again after it was cut short, must not begin a second rotation.
  const isUnderWay = asked > reached || (options.ca && status?.rotation?.stage !== undefined);
  if (isUnderWay) session.note(`${label} has a rotation under way, so no other is begun.`);
  await plane.change({ certificates: { caOverlap, ...(!isUnderWay && { [field]: reached + 1 }) } });
  if (!options.wait) return session.print(`${label} is rotating its certificates.`);

  const ended = new AbortController();
  const following = followStages(session, plane, AbortSignal.any([session.signal, ended.signal])).catch(
    () => {},
  );
  const settled = await plane.settle().finally(async () => {
    ended.abort();
    await following;
  });
  const { rotation, certificateExpiry } = settled.status ?? {};
  if (rotation?.stage) {
    session.print(
      `${label} trusts both CAs for now, and goes on by itself. See: planeyard describe ${label}`,
    );
  } else {
    const what = options.ca ? 'new CAs, and refuses certificates of the old' : 'new certificates';
    session.print(`${label} has ${what}. Its leaves are valid until ${certificateExpiry}.`);
  }
}

/** Keeps the plane's context working from stage to stage. */
async function followStages(
  session: Session,
  { host, subject }: OperatedPlane,
  signal: AbortSignal,
): Promise<void> {
  let seen: string | undefined;
  const hasMoved = (plane?: Resource): Resource | undefined =>
    plane?.status?.rotation?.stage === seen ? undefined : plane;
  while (!signal.aborted) {
    const plane = await until(host.client, subject.ref, hasMoved, signal);
    seen = plane.status?.rotation?.stage;
    await refreshContexts(session, host, [plane]);
  }
}
