import { nameProblem } from '../apis/control-plane/names.ts';
import { withRegistry } from '../artifacts/image-reference.ts';
import { messageOf } from '../base/errors.ts';
import { kubernetesProgram } from '../plane/kubernetes/programs.ts';
import { fullVersion, VERSION_PATTERN, VERSION_RULE } from '../plane/kubernetes/versions.ts';
import { describeProgress } from '../runtime/processes/downloads.ts';
import type { Call } from './call.ts';
import type { Host } from './host.ts';

/** The API has the same rules. Checking here refuses a plane before a host is started for it. */
export function checkPlane(name: string, version: unknown): void {
  const problem = nameProblem(name);
  if (problem) throw new Error(`"${name}" cannot be a plane's name: metadata.name ${problem}.`);
  checkVersion(version);
}

export function checkVersion(version: unknown): void {
  if (typeof version === 'number') {
    throw new Error(
      `spec.version is the number ${version}. Put it in quotes: without them, YAML reads 1.30 as 1.3.`,
    );
  }
  if (typeof version === 'string' && !new RegExp(VERSION_PATTERN).test(version)) {
    throw new Error(`Version "${version}" cannot be had: spec.version ${VERSION_RULE}.`);
  }
}

/** The server's own words for an unknown field of an apply are about its code. */
export function explainRefusal(error: unknown): string {
  const unknown = [...messageOf(error).matchAll(/\.(\S+): field not declared in schema/g)].map(
    ([, path]) => path,
  );
  return unknown.length > 0
    ? `unknown field ${unknown.join(', ')}. Check its spelling and indentation.`
    : messageOf(error);
}

/** On the local host, a version that no source has is refused before a plane is made of it. */
export async function obtainVersion(call: Call, host: Host, version: string | undefined): Promise<void> {
  if (!host.local || version === undefined) return;
  const { setup } = host.local;
  const program = kubernetesProgram('kube-apiserver', fullVersion(version));
  const subject = `Kubernetes ${program.version}`;
  const { ProgramStore } = await import('../artifacts/program-store.ts');
  await new ProgramStore({ ...setup, env: call.settings.env }).obtain(
    { ...program, image: withRegistry(program.image, setup.registry) },
    {
      signal: call.signal,
      onProgress: (progress) => call.step(subject, program.name, describeProgress(progress)),
    },
  );
  call.endProgress(subject);
}
