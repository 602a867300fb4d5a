import type { Program } from '../../../artifacts/program.ts';
import type { ComponentSpec } from '../../../parts/settings.ts';
import { etcdProgram } from '../../kubernetes/programs.ts';

/** vcluster's release name, from which it derives the names of the objects that it looks up. */
export const RELEASE = 'vcluster';
export const SYNCER_PORT = 8443;

const VERSION = '0.36.1';

export const SYNCER: Program = {
  name: 'syncer',
  version: VERSION,
  image: `ghcr.io/loft-sh/vcluster-oss:${VERSION}`,
  pathInImage: '/vcluster',
};

export const DNS_IMAGE = 'docker.io/coredns/coredns:1.12.1';
/** vcluster runs a `sed` script in it that only musl's regular expressions understand. */
export const HOSTS_IMAGE = 'docker.io/library/alpine:3.20';

/** The host schedules the pods, looks after the nodes and binds the volumes. */
export const VCLUSTER_CONTROLLERS = [
  '*',
  'bootstrapsigner',
  'tokencleaner',
  '-nodeipam',
  '-nodelifecycle',
  '-persistentvolume-binder',
  '-attachdetach',
  '-persistentvolume-expander',
  '-cloud-node-lifecycle',
  '-ttl',
];

export interface VclusterSettings {
  dnsImage?: string;
  rewriteHosts?: boolean;
  hostsImage?: string;
}

export interface VclusterSpec extends VclusterSettings {
  publicName: string;
  syncer?: ComponentSpec;
}

export function vclusterImages(spec: VclusterSpec): string[] {
  const { syncer, dnsImage = DNS_IMAGE, rewriteHosts = true, hostsImage = HOSTS_IMAGE } = spec;
  return [
    syncer?.pod?.image ?? SYNCER.image,
    etcdProgram().image,
    dnsImage,
    ...(rewriteHosts ? [hostsImage] : []),
  ];
}
