import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { agentImage } from '../../src/plane/features/workers/konnectivity.ts';
import { coreDnsImage, kubeProxyImage } from '../../src/plane/features/workers/network-addons.ts';
import { DEFAULT_VERSION } from '../../src/plane/kubernetes/versions.ts';
import { ROOT } from './bundle.ts';

const TOOLS = `${process.env.RC_TOOLS}/bin`;
const PROXY_AGENT = join(process.env.PLANEYARD_BIN_DIR ?? '$PLANEYARD_BIN_DIR', 'proxy-agent');
/** A shell and kubectl. */
export const TOOLS_IMAGE = 'localhost/tools:1';

export function haveKonnectivity() {
  if (existsSync(PROXY_AGENT)) return true;
  process.stderr.write('\nSKIPPING tests that need proxy-server and proxy-agent in PLANEYARD_BIN_DIR\n\n');
  return false;
}

/** For `spec.nodes.workers`. A worker's kube-proxy may not change the machine's settings. */
export const ON_THIS_MACHINE = { kubeProxy: { config: { conntrack: { maxPerCore: 0 } } } };

/** A machine with a real kubelet, made by scripts/realworker. */
export class Worker {
  address = '';

  private constructor(
    readonly name: string,
    private readonly programs: string,
  ) {}

  /** `programs` is a folder with the kubelet, kubeadm and kube-proxy of another version. */
  static async boot(name: string, { isBehindNat = false, programs = TOOLS } = {}) {
    const worker = new Worker(name, programs);
    worker.address = (await worker.script('up', ...(isBehindNat ? ['NAT'] : []))).trim();
    return worker;
  }

  private async script(verb: string, ...args: string[]) {
    const env = { ...process.env, RW_PROGRAMS: this.programs };
    const call = promisify(execFile)(join(ROOT, 'scripts/realworker'), [verb, this.name, ...args], { env });
    return (await call).stdout;
  }

  importImage(reference: string, ...files: string[]) {
    return this.script('image', reference, ...files);
  }

  async importAddons(version: string, programs = TOOLS) {
    await this.importImage(
      kubeProxyImage(version),
      `/usr/local/bin/kube-proxy=${programs}/kube-proxy`,
      'IPTABLES',
    );
    await this.importImage(coreDnsImage(version), `/coredns=${TOOLS}/coredns`, 'ENTRYPOINT=/coredns');
    if (existsSync(PROXY_AGENT)) await this.importImage(agentImage(version), `/proxy-agent=${PROXY_AGENT}`);
  }

  /** As root's shell on that machine would. */
  run(commandLine: string) {
    return this.script('run', 'bash', '-c', commandLine);
  }

  down() {
    return this.script('down');
  }
}

/** With every image that the add-ons and these tests need, since nothing can be pulled. */
export function bootWorkers(
  names: string[],
  { isBehindNat = false, version = DEFAULT_VERSION, programs = TOOLS } = {},
) {
  return Promise.all(
    names.map(async (name) => {
      const worker = await Worker.boot(name, { isBehindNat, programs });
      await worker.importAddons(version, programs);
      await worker.importImage(TOOLS_IMAGE, 'BUSYBOX', `/usr/local/bin/kubectl=${TOOLS}/kubectl`);
      return worker;
    }),
  );
}
