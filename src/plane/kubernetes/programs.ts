import type { Program } from '../../artifacts/program.ts';
import { minorOf } from './versions.ts';

const ETCD_VERSION = '3.6.14';

export type KubernetesProgram = 'kube-apiserver' | 'kube-controller-manager' | 'kube-scheduler';

export function kubernetesProgram(name: KubernetesProgram, version: string): Program {
  return {
    name,
    version,
    image: `registry.k8s.io/${name}:v${version}`,
    pathInImage: `/usr/local/bin/${name}`,
    condaPackage: 'kubernetes-server',
    versionArgs: ['--version'],
  };
}

/** A store keeps the minor that wrote its data, since etcd cannot go back and must not skip one. */
export function etcdProgram(dataVersion?: string): Program {
  const version = dataVersion && minorOf(dataVersion) !== minorOf(ETCD_VERSION) ? dataVersion : ETCD_VERSION;
  return {
    name: 'etcd',
    version,
    image: `gcr.io/etcd-development/etcd:v${version}`,
    pathInImage: '/usr/local/bin/etcd',
    condaPackage: 'etcd',
    accepts: dataVersion ? `${minorOf(dataVersion)}.x` : '>=3.4.0 <3.7.0',
    versionArgs: ['--version'],
  };
}
