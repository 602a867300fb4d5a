import { withRegistry } from '../artifacts/image-reference.ts';
import { ProgramStore, type Prospect, type SurveyOptions } from '../artifacts/program-store.ts';
import type { InstalledProgram, Program } from '../artifacts/program.ts';
import { newestFirst } from '../artifacts/versions.ts';
import { ALWAYS_RUN, DEFAULT_KARMADA_VERSION, karmadaProgram } from '../plane/features/karmada/spec.ts';
import { DEFAULT_OCM_VERSION, OCM_PROGRAMS, ocmProgram } from '../plane/features/ocm/programs.ts';
import { etcdProgram, kubernetesProgram } from '../plane/kubernetes/programs.ts';
import { DEFAULT_VERSION, RELEASE_VERSIONS, VERSION_PATTERN } from '../plane/kubernetes/versions.ts';
import type { Call } from './call.ts';
import { localControl } from './host.ts';

export interface VersionRow {
  name: 'kubernetes' | 'etcd' | 'karmada' | 'ocm';
  version: string;
  /** What a new plane gets when it asks for no version. */
  default: boolean;
  state: Prospect['state'];
  source?: InstalledProgram['source'];
  /** Of one that is unavailable. */
  reason?: string;
  fix?: string;
}

interface LocalPrograms {
  prospectOf: (program: Program) => Promise<Prospect>;
  versionsOf: (program: Program) => Promise<string[]>;
}

const WORST_FIRST: Prospect['state'][] = ['unavailable', 'expected', 'offered', 'installed'];

export function kubernetesPrograms(version: string): Program[] {
  return [
    kubernetesProgram('kube-apiserver', version),
    kubernetesProgram('kube-controller-manager', version),
  ];
}

/** The programs as the local host would look for them. It is not started. */
export async function localPrograms(call: Call, ask = false): Promise<LocalPrograms> {
  const settings = await localControl(call).programSettings();
  const store = new ProgramStore({ ...settings, env: call.settings.env });
  const options: SurveyOptions = { ask, signal: call.signal };
  const mirrored = (program: Program): Program => ({
    ...program,
    image: withRegistry(program.image, settings.registry),
  });
  return {
    prospectOf: (program) => store.prospect(mirrored(program), options),
    versionsOf: (program) => store.versionsOf(mirrored(program), options),
  };
}

/** What planes on the local host can run. */
export async function listVersions(call: Call, { offline = false }): Promise<VersionRow[]> {
  const { prospectOf, versionsOf } = await localPrograms(call, !offline);
  const rowOf = async (
    name: VersionRow['name'],
    version: string,
    programs: Program[],
    isDefault = true,
  ): Promise<VersionRow> => {
    const rank = ({ state }: Prospect): number => WORST_FIRST.indexOf(state);
    const prospects = await Promise.all(programs.map(prospectOf));
    const worst = prospects.reduce((one, other) => (rank(other) < rank(one) ? other : one));
    const row = { name, version, default: isDefault, state: worst.state };
    return worst.state === 'unavailable'
      ? { ...row, reason: worst.error.reason, fix: worst.error.remedy }
      : { ...row, version: worst.version, source: worst.source };
  };
  const kubernetesRows = async (): Promise<VersionRow[]> => {
    const known = await versionsOf(kubernetesProgram('kube-apiserver', DEFAULT_VERSION));
    const versions = newestFirst([...RELEASE_VERSIONS, ...known]).filter((it) => it.match(VERSION_PATTERN));
    return Promise.all(
      versions.map((it) => rowOf('kubernetes', it, kubernetesPrograms(it), it === DEFAULT_VERSION)),
    );
  };
  const karmada = ALWAYS_RUN.map((it) => karmadaProgram(it, { components: {} }, DEFAULT_KARMADA_VERSION));
  const rows = await Promise.all([
    kubernetesRows(),
    rowOf('etcd', etcdProgram().version, [etcdProgram()]),
    rowOf('karmada', DEFAULT_KARMADA_VERSION, karmada),
    rowOf(
      'ocm',
      DEFAULT_OCM_VERSION,
      OCM_PROGRAMS.map((it) => ocmProgram(it)),
    ),
  ]);
  return rows.flat();
}
