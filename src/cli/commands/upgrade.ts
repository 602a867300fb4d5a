import { CONTROL_PLANE_KIND } from '../../apis/catalog.ts';
import { skewProblem, VERSION_FACT, wantedVersion } from '../../plane/kubernetes/versions.ts';
import type { BackupStatus } from '../../plane/operations/backups/backup-record.ts';
import { OperatedPlane, type OperationOptions } from '../operate.ts';
import { checkVersion, obtainVersion } from '../preflight.ts';
import type { Session } from '../session.ts';
import { runsElsewhere, versionsOf } from '../subject.ts';

export async function upgrade(
  session: Session,
  name: string,
  options: OperationOptions & { version: string },
): Promise<void> {
  checkVersion(options.version);
  const plane = await OperatedPlane.find(session, name, options, 'be upgraded');
  plane.requireAwake();
  const { host, subject, resource } = plane;
  const current = resource.status?.record?.facts?.[VERSION_FACT];
  const version = wantedVersion(options.version, current);
  const problem = current && skewProblem(current, version);
  if (problem) throw new Error(`${subject.label} is not upgraded: ${problem}`);
  if (!runsElsewhere(resource)) await obtainVersion(session, host, version);

  const image = { imageTag: `v${version}` };
  await plane.change(
    subject.kind === CONTROL_PLANE_KIND
      ? { version }
      : { components: { karmadaAPIServer: image, kubeControllerManager: image } },
  );
  if (!options.wait) return session.print(`${subject.label} is being upgraded to Kubernetes ${version}.`);
  const settled = await plane.settle();
  const running = versionsOf(settled).kubernetes;
  if (running?.split(/[-+]/)[0] !== version) {
    throw new Error(
      `${subject.label} still runs Kubernetes ${running}, since its API server's image or program is given by name. Change that too.`,
    );
  }
  const { lastSuccess } = (settled.status as { backup?: BackupStatus }).backup ?? {};
  if (current !== version && lastSuccess?.occasion === 'upgrade')
    session.note(`Its backup from before is ${lastSuccess.location}.`);
  session.print(`${subject.label} runs Kubernetes ${running}.`);
}
