import { tagOf } from '../../../artifacts/image-reference.ts';
import type { Program } from '../../../artifacts/program.ts';

export const DEFAULT_OCM_VERSION = '1.3.1';

/** The image of each program, by the name of its binary. */
const REPOSITORIES = {
  registration: 'registration',
  work: 'work',
  placement: 'placement',
  addon: 'addon-manager',
  'registration-operator': 'registration-operator',
};

export type OcmProgram = keyof typeof REPOSITORIES;
export type Images = Partial<Record<OcmProgram, string>>;

export const OCM_PROGRAMS = Object.keys(REPOSITORIES) as OcmProgram[];

const repositoryOf = (name: OcmProgram): string => `quay.io/open-cluster-management/${REPOSITORIES[name]}`;

export function imagesOfRelease(version = DEFAULT_OCM_VERSION): Images {
  return Object.fromEntries(
    OCM_PROGRAMS.map((name) => [name, `${repositoryOf(name)}:v${version.replace(/^v/, '')}`]),
  );
}

/** An image whose tag names no release, such as `latest`, is taken to fit the default version's flags and CRDs. */
export function ocmProgram(name: OcmProgram, images: Images = {}): Program {
  const repository = repositoryOf(name);
  const asked = images[name];
  // Upstream's CRD writes the bare repository into every resource that names no image.
  const image = asked && asked !== repository ? asked : `${repository}:v${DEFAULT_OCM_VERSION}`;
  const [, version = DEFAULT_OCM_VERSION] = /^v(\d+\.\d+\.\d+)$/.exec(tagOf(image) ?? '') ?? [];
  return { name, version, image, pathInImage: `/${name}` };
}

/** Earlier releases lack flags that we give. */
export function isTooOld({ version }: Program): boolean {
  const [major = 0, minor = 0] = version.split('.').map(Number);
  return major < 1 || (major === 1 && minor < 3);
}
