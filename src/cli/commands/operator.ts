import { messageOf } from '../../base/errors.ts';
import { parseServer } from '../../kube/connection.ts';
import { connectionOf, IN_CLUSTER, inClusterConnection, loadKubeconfig } from '../../kube/kubeconfig.ts';
import { keepHeapSmall } from '../../base/heap.ts';
import { createLog } from '../../operator/log.ts';
import { noProxyInCluster, proxyForCluster } from '../../operator/proxy.ts';
import { type ReplicaOptions, runReplica } from '../../operator/replica.ts';
import { parseSettings, type SettingFlags, settingTexts } from '../../operator/settings.ts';
import { domainOfThisPod, USUAL_DOMAIN } from '../../runtime/pods/cluster-domain.ts';
import { clusterContext } from '../install/cluster-context.ts';
import type { Session } from '../session.ts';

async function hostOf(
  session: Session,
  clusterDomain: string | undefined,
): Promise<Pick<ReplicaOptions, 'connection' | 'inCluster'>> {
  const { kubeconfigFiles, env, host } = session.settings;
  const config = await loadKubeconfig(kubeconfigFiles);
  const meansOwn =
    host === undefined
      ? !config['current-context']
      : host === IN_CLUSTER && !config.contexts.some(({ name }) => name === host);
  const own = meansOwn && (await inClusterConnection(env));
  if (own) {
    env.NO_PROXY = noProxyInCluster(env, clusterDomain ?? (await domainOfThisPod()) ?? USUAL_DOMAIN);
    const proxyFor = (server: string): string | undefined => proxyForCluster(server, env);
    return { connection: { ...own, proxyUrl: undefined, proxyFor }, inCluster: true };
  }
  const context = await clusterContext(session, 'operator', () => Promise.resolve(false));
  return { connection: await connectionOf(config, env, context), inCluster: false };
}

export async function run(session: Session, flags: SettingFlags): Promise<void> {
  keepHeapSmall();
  const stop = session.stopSignal();
  const settings = parseSettings(settingTexts(flags, session.settings.env));
  const host = await hostOf(session, settings.clusterDomain);
  const log = createLog(session.options.verbose ?? false);
  const server = parseServer(host.connection.server).url;
  log.info({ server, groups: settings.groups.map(({ name }) => name) }, 'operator starting');
  try {
    await runReplica({ ...settings, ...host, log, settings: session.settings }, stop);
    log.info('operator stopped');
  } catch (error) {
    log.error({ error: messageOf(error) }, 'operator failed');
    process.exitCode = 1;
  }
}
