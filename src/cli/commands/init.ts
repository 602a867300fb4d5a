import type { ApiGroup } from '../../apis/api-group.ts';
import type { ResourceDefinition } from '../../apis/schema/crd.ts';
import { parseImage } from '../../artifacts/image-reference.ts';
import { messageOf } from '../../base/errors.ts';
import type { KubeClient } from '../../kube/client.ts';
import { describeRef, type Manifest, refOf } from '../../kube/objects.ts';
import { requireHostVersion } from '../../operator/host-version.ts';
import {
  DEFAULT_INSTALL,
  type Install,
  isDefaultImage,
  manifestsOf,
} from '../../operator/install/install.ts';
import {
  choicesIn,
  helmReleaseOf,
  installedDeployment,
  installedNamespace,
  isAbandoned,
  isPartOfAnInstall,
  moveWebhookPort,
} from '../../operator/install/installed.ts';
import { DISRUPTION_BUDGET } from '../../operator/install/objects.ts';
import { INSTALL_WEBHOOK_PORT, isMadeByUs, METRICS_PORT, OPERATOR_NAME } from '../../operator/names.ts';
import { ensureNamespace } from '../../operator/namespace.ts';
import { type SettingTexts, SHARED_SETTINGS } from '../../operator/setting-list.ts';
import { parseSettings, type SettingFlags, settingTexts } from '../../operator/settings.ts';
import { describeStandingBack, givenLeases, rivalAmong } from '../../operator/upstream.ts';
import { DEPLOYMENT } from '../../runtime/pods/kinds.ts';
import { editorOf, openCluster } from '../../use-cases/host.ts';
import { proveHost } from '../../use-cases/proofs/host.ts';
import type { Proof } from '../../use-cases/proofs/proof.ts';
import { provePull } from '../../use-cases/proofs/pull.ts';
import { clusterContext } from '../install/cluster-context.ts';
import {
  type KflexInitOptions,
  kubeflexSettingsOf,
  writeKubeflexConfig,
} from '../install/kubeflex-config.ts';
import { retryStuckPods, waitForOperator } from '../install/rollout.ts';
import type { Session } from '../session.ts';

interface InitOptions extends SettingFlags, KflexInitOptions {
  image?: string;
  replicas?: string;
  webhookPort?: string;
  imagePullSecret?: string[];
  backupClaim?: string;
  pullCheck: boolean;
}

const OPENSHIFT = { apiVersion: 'security.openshift.io/v1', kind: 'SecurityContextConstraints' };

export async function run(session: Session, ...args: unknown[]): Promise<void> {
  const { signal } = session;
  // As kflex it has an argument, which like kflex's names only a cluster to be made.
  const options = args.at(-2) as InitOptions;
  const kubeflexSettings = session.asKflex && kubeflexSettingsOf(options);
  const asked = askedFor(options, session.settings.env);
  // An upgrade needs no --host, but a first install is never made in a cluster that is merely remembered.
  const context = await clusterContext(session, 'init', async (recorded) => {
    const { client } = await openCluster(session, recorded);
    return (await installedNamespace(client, signal)) !== undefined;
  });
  const { client } = await openCluster(session, context);
  await requireHostVersion(client, signal);
  const installed = await installedNamespace(client, signal);
  const abandoned = installed === undefined || (await isAbandoned(client, installed, signal));
  const namespace = chooseNamespace(installed, abandoned, asked.settings.namespace);
  const earlier = await installedDeployment(client, namespace, signal);
  const install = merged(earlier ? choicesIn(earlier) : {}, { ...asked, namespace });
  // OpenShift gives each namespace its own range of users.
  const isOpenShift = await client.discovery.serves(OPENSHIFT, { signal });
  if (isOpenShift) install.runAsUser = undefined;
  const manifests = await manifestsOf(install);
  for (const manifest of manifests) await checkOurs(client, manifest, abandoned, signal);

  session.note(`${earlier ? 'Updating' : 'Installing'} planeyard in "${context}", from ${install.image}.`);
  await ensureNamespace(client, namespace, signal);
  if (kubeflexSettings) await writeKubeflexConfig(client, kubeflexSettings, isOpenShift, signal);
  if (earlier) {
    await retryStuckPods(session, client, earlier);
    await moveWebhookPort(client, earlier, install.webhookPort, signal);
  }
  for (const manifest of manifests) await client.apply(manifest, { force: true, signal });
  const budget = { ...DISRUPTION_BUDGET, namespace, name: OPERATOR_NAME };
  if (!manifests.some(({ kind }) => kind === budget.kind) && isMadeByUs(await client.get(budget, { signal })))
    await client.delete(budget, { signal });

  const groups = await Promise.all(
    parseSettings(install.settings).groups.map(async (group) => ({ ...group, api: await group.load() })),
  );
  let standingBack: string[] = [];
  let served: ApiGroup[] = [];
  await waitForOperator(session, client, namespace, async (): Promise<ResourceDefinition[]> => {
    const deployments = await client.list(DEPLOYMENT, { signal });
    const leases = await givenLeases(client, signal);
    const rivals = groups.map((group) => ({ ...group, rival: rivalAmong(deployments, group.api, leases) }));
    standingBack = rivals.flatMap(({ name, rival }) => (rival ? describeStandingBack(name, rival) : []));
    served = rivals.flatMap(({ api, rival }) => (rival ? [] : api));
    return served.flatMap(({ definitions }) => definitions);
  });
  for (const text of standingBack) session.note(`warning: ${text}`);

  const webhook = { namespace, port: install.webhookPort, patient: true };
  report(session, await proveHost(session, client, served, webhook));
  const operator = options.pullCheck && (await installedDeployment(client, namespace, signal));
  // A CI job's kubeconfig is often read-only, and the install is whole without the record.
  const isRecorded = await editorOf(session)
    .setHostingContext(context)
    .then(
      () => true,
      (error: unknown) =>
        session.note(
          `warning: the host was not recorded, so name it with --host ${context}. ${messageOf(error)}`,
        ),
    );
  if (operator) {
    // The install works by now, so a timeout only cuts this short. An interrupt waits for the pod's removal.
    const stop = session.stopSignal();
    const pull = await provePull(session, client, served, operator, { stop });
    if (stop.aborted) throw new Error('Interrupted.');
    if (pull) report(session, [pull]);
  }
  session.print(
    `planeyard is running in namespace ${namespace} of "${context}"${isRecorded ? ', which is now the host' : ''}.`,
  );
}

/** Fails for a problem, once the rest is told. */
function report(session: Session, proofs: Proof[]): void {
  session.endProgress('planeyard');
  const lines = ({ check, message, fix }: Proof): string => `${check}: ${message}${fix ? `\n  ${fix}` : ''}`;
  for (const proof of proofs)
    if (proof.status !== 'problem') session.note(`${proof.status}: ${lines(proof)}`);
  const problem = proofs.find(({ status }) => status === 'problem');
  if (problem) throw new Error(lines(problem));
}

type Choices = Partial<Install> & { settings: SettingTexts };

/** Only what was given, and checked before any cluster is asked. */
function askedFor(options: InitOptions, env: NodeJS.ProcessEnv): Choices {
  const { image, replicas, imagePullSecret, backupClaim, webhookPort } = options;
  const texts = Object.entries(settingTexts(options, env));
  const settings = Object.fromEntries(texts.filter(([name]) => name in SHARED_SETTINGS));
  parseSettings(settings);
  if (image !== undefined) parseImage(image);
  if (replicas !== undefined && !/^[1-9]\d?$/.test(replicas))
    throw new Error(`--replicas takes a number from 1 to 99, not "${replicas}".`);
  return {
    settings,
    ...(image && { image }),
    ...(backupClaim !== undefined && { backupClaim }),
    ...(replicas && { replicas: Number(replicas) }),
    ...(webhookPort !== undefined && { webhookPort: parseWebhookPort(webhookPort) }),
    ...(imagePullSecret && { imagePullSecrets: imagePullSecret.filter(Boolean).map((name) => ({ name })) }),
  };
}

function parseWebhookPort(text: string): number {
  const port = Number(text || INSTALL_WEBHOOK_PORT);
  if (/^\d*$/.test(text) && port >= 1024 && port <= 65_535 && port !== METRICS_PORT) return port;
  throw new Error(
    `--webhook-port takes a port from 1024 to 65535, except the metrics' ${METRICS_PORT}, not "${text}".`,
  );
}

function merged(earlier: Partial<Install>, asked: Choices): Install {
  const settings = Object.entries({ ...earlier.settings, ...asked.settings });
  return {
    ...DEFAULT_INSTALL,
    ...earlier,
    // The default image follows the CLI's version, and a chosen one stays.
    ...(earlier.image && isDefaultImage(earlier.image) && { image: DEFAULT_INSTALL.image }),
    ...asked,
    // A pod knows its own namespace.
    settings: Object.fromEntries(
      settings.filter(([name, value]) => value && name !== 'namespace').sort(byName),
    ),
  };
}

/** A stable order, since another order of variables would restart the operator. */
function byName([a]: [string, string], [b]: [string, string]): number {
  return a < b ? -1 : 1;
}

function chooseNamespace(
  installed: string | undefined,
  abandoned: boolean,
  asked: string | undefined,
): string {
  if (!abandoned && asked && asked !== installed) {
    throw new Error(
      `planeyard is installed in namespace ${installed}, and a cluster has one operator. Leave --namespace out, or run planeyard uninstall first.`,
    );
  }
  return asked || (installed ?? DEFAULT_INSTALL.namespace);
}

async function checkOurs(
  client: KubeClient,
  manifest: Manifest,
  abandoned: boolean,
  signal: AbortSignal,
): Promise<void> {
  const stored = await client.get(refOf(manifest), { signal });
  if (!stored || isMadeByUs(stored)) return;
  if (abandoned && !stored.metadata.namespace && isPartOfAnInstall(stored)) return;
  const release = helmReleaseOf(stored);
  throw new Error(
    release
      ? `Helm manages planeyard in this cluster. Change it with: helm upgrade ${release} CHART`
      : `${describeRef(refOf(manifest))} exists and was not made by planeyard init, so nothing was changed. Delete it, or upgrade it the way it was installed.`,
  );
}
