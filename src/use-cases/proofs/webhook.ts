import { setTimeout as delay } from 'node:timers/promises';
import type { ApiGroup } from '../../apis/api-group.ts';
import { AZURE_GROUP } from '../../apis/azure/names.ts';
import { DATA_STORE } from '../../apis/data-store/names.ts';
import { KARMADA } from '../../apis/karmada/names.ts';
import { messageOf } from '../../base/errors.ts';
import type { KubeClient } from '../../kube/client.ts';
import {
  INSTALL_WEBHOOK_PORT,
  OPERATOR_NAME,
  WEBHOOK_NAME,
  WEBHOOK_UNREACHED,
} from '../../operator/names.ts';
import type { Call } from '../call.ts';
import { notChecked, type Proof } from './proof.ts';

export interface WebhookOptions {
  /** The install's, if it is known. */
  namespace?: string;
  port?: number | string;
  /** For an operator that has just started, whose Service and registration may not have reached the API server. */
  patient?: boolean;
}

/**
 * Each passes its CRD's rules, and is refused by the webhook. Only a refusal is a proof: an object is admitted also
 * where no webhook is asked. DataStores are served wherever ControlPlanes are.
 */
const REFUSED = [
  { ...DATA_STORE, spec: { etcd: { extraArgs: { '--not-a-flag': 'x' } } } },
  { ...KARMADA, spec: { backup: { schedule: '0 0 * * *', timeZone: 'Nowhere' } } },
  {
    apiVersion: `${AZURE_GROUP}/v1beta1`,
    kind: 'AzureSqlFirewallRule',
    spec: { resourceGroup: 'none', server: 'none', startIpAddress: '192.0.2.2', endIpAddress: '192.0.2.1' },
  },
];

const POLL_MS = 500;
/** How long each outcome must last to be believed. A killed leader is replaced in 15 s, and a call may take 10. */
const PATIENCE_MS = { unregistered: 20_000, timeout: 25_000, unreached: 60_000 };
const TIMED_OUT = /deadline exceeded|i\/o timeout|Client\.Timeout|timed out|handshake timeout/;

const check = 'webhook';

/** By a server dry run. Undefined if none of the groups has a webhook. */
export async function proveWebhook(
  call: Call,
  client: KubeClient,
  apis: ApiGroup[],
  options: WebhookOptions,
): Promise<Proof | undefined> {
  const { signal } = call;
  const kinds = apis.flatMap(({ definitions }) => definitions.map(({ kind }) => kind));
  const refused = REFUSED.find(({ kind }) => kinds.includes(kind));
  if (!refused) return undefined;
  const object = { ...refused, metadata: { name: 'webhook-check', namespace: options.namespace } };
  const began = performance.now();
  for (;;) {
    const answer = await client.create(object, { dryRun: true, signal }).then(() => undefined, messageOf);
    signal.throwIfAborted();
    const [proof, patienceMs = 0] = judgeAnswer(answer, options);
    if (!options.patient || performance.now() - began >= patienceMs) return proof;
    call.step('planeyard', check, `${proof.message}. ${proof.fix}`);
    await delay(POLL_MS, undefined, { signal });
  }
}

function judgeAnswer(answer: string | undefined, options: WebhookOptions): [Proof, patienceMs?: number] {
  if (answer === undefined) {
    const message =
      "the API server calls no webhook, so what breaks the operator's rules is stored, and shows only in status";
    const fix = 'Start the operator. If one outside the cluster leads, stop it or give it --webhook-url.';
    return [{ check, status: 'warning', message, fix }, PATIENCE_MS.unregistered];
  }
  if (answer.includes(`webhook "${WEBHOOK_NAME}" denied`))
    return [{ check, status: 'ok', message: "the API server reaches the operator's webhook" }];
  const [, cause] = answer.split(`${WEBHOOK_UNREACHED}: `);
  if (cause === undefined)
    return [
      notChecked(check, answer, 'To check it, run planeyard doctor as a user whose dry run is allowed.'),
    ];
  const message = `the API server cannot call the operator's webhook, so no plane can be made or changed: ${cause.replace('failed to call webhook: ', '')}`;
  const patienceMs = TIMED_OUT.test(cause) ? PATIENCE_MS.timeout : PATIENCE_MS.unreached;
  return [{ check, status: 'problem', message, fix: fixFor(cause, options) }, patienceMs];
}

function fixFor(cause: string, { namespace = 'NAMESPACE', port }: WebhookOptions): string {
  if (!cause.includes(`//${OPERATOR_NAME}.`) && cause.includes('"https://')) {
    return `An operator outside the cluster registered that address. Start it, or give it a --webhook-url that the API server reaches. If it is gone for good: kubectl delete validatingwebhookconfiguration ${OPERATOR_NAME}`;
  }
  const named = port ? `port ${port}` : 'the webhook port';
  const setting = (to: number | string): string =>
    `planeyard init --webhook-port ${to} (with Helm, webhookPort=${to})`;
  if (cause.includes('certificate is valid for'))
    return `Another program answers on ${named}, as the kubelet does on Fargate and on a node's network. Choose another port: ${setting(10_260)}`;
  const other = port === INSTALL_WEBHOOK_PORT ? 'PORT' : INSTALL_WEBHOOK_PORT;
  const firewall = `Let the API server reach ${named} of the operator's pods, in the firewall and in any NetworkPolicy, or choose a port that is open: ${setting(other)}`;
  return TIMED_OUT.test(cause)
    ? firewall
    : `See that the operator runs: kubectl get pods -n ${namespace}. ${firewall}`;
}
