import { MEMBERSHIP_KIND } from '../../apis/catalog.ts';
import type { Departure } from '../../apis/membership/link.ts';
import type { Membership, MembershipSpec } from '../../apis/membership/membership-schema.ts';
import {
  ACCOUNT_ANNOTATION,
  CLAIMED,
  clusterNameOf,
  hubRefOf,
  MEMBERSHIP,
  type Mode,
  MODES,
  nameProblem,
  type Project,
  selectorOf,
  typedAs,
} from '../../apis/membership/names.ts';
import { messageOf } from '../../base/errors.ts';
import { shellWord } from '../../base/shell.ts';
import { currentCondition } from '../../engine/managed.ts';
import { isApiError } from '../../kube/api-error.ts';
import { parseServer } from '../../kube/connection.ts';
import { refOf } from '../../kube/objects.ts';
import { binding, clusterRole } from '../../kube/rbac.ts';
import { secretOf } from '../../kube/secrets.ts';
import type { Call } from '../call.ts';
import { type Host, openExistingHost } from '../host.ts';
import { Subject } from '../subject.ts';
import { allOf, waitForReady, waitUntilGone } from '../wait.ts';
import { type Hub, openHub } from './hub.ts';
import { findMemberPlane, type MemberOptions, openMember } from './member.ts';
import { listMemberships } from './ties.ts';

// `join` makes a Membership and `unjoin` deletes one. Where there can be none, they run the operator's steps themselves.

export type JoinOptions = MemberOptions & { to: string; mode?: Mode | 'Hosted'; hubServer?: string };
export type UnjoinOptions = MemberOptions & { from: string; force?: boolean; keepWorkloads?: boolean };

/** With these, a Membership has made nothing, and what the hub has under its name is another's. */
const NEVER_JOINED = ['NameTaken', 'OtherMode'];

const reasonOf = (membership: Membership): string => currentCondition(membership, 'Ready')?.reason ?? '';

const nameFor = (member: string, { key }: Subject): string => `${member}-in-${key.replaceAll('/', '-')}`;

function requireName(name: string, project: Project): void {
  const problem = nameProblem(name, project);
  if (problem) throw new Error(problem);
}

/** The one that acts comes first. Undefined where there can be none. */
async function membershipsOf(
  call: Call,
  host: Host,
  hub: Subject,
  name: string,
): Promise<Membership[] | undefined> {
  return (await listMemberships(call, host))
    ?.filter((it) => clusterNameOf(it) === name && typedAs(hubRefOf(it.spec)) === typedAs(hub.ref))
    .sort((a, b) => Number(reasonOf(a) === CLAIMED) - Number(reasonOf(b) === CLAIMED));
}

function settingsOf({ project, subject }: Hub, options: JoinOptions): { mode?: Mode; hubServer?: string } {
  const mode = options.mode === 'Hosted' ? 'Detached' : options.mode;
  if (mode && !MODES[project].some((it) => it === mode))
    throw new Error(
      `--mode ${mode} applies only to ${project === 'ocm' ? 'a Karmada' : 'an OCM'} hub, and ${subject.label} takes ${MODES[project].join(' or ')}.`,
    );
  if (project === 'karmada' && mode !== 'Pull' && options.hubServer !== undefined)
    throw new Error(
      `--hub-server applies only to an OCM hub and to --mode Pull, and ${subject.label} is Karmada's.`,
    );
  return {
    mode,
    hubServer: options.hubServer === undefined ? undefined : parseServer(options.hubServer).url,
  };
}

/** Returns the hub's label, as `unjoin` does. */
export async function join(call: Call, name: string, options: JoinOptions): Promise<string> {
  requireName(name, 'ocm');
  const hub = await openHub(call, options.to, options);
  const { host, subject, project } = hub;
  requireName(name, project);
  const settings = settingsOf(hub, options);
  const memberships = await membershipsOf(call, host, subject, name);
  const [existing] = memberships ?? [];
  const was = existing?.spec.mode ?? MODES[project][0];
  if (existing && (settings.mode ?? was) !== was)
    throw new Error(
      `${name} has joined in the mode ${was}, which cannot change. First run: planeyard unjoin ${name} --from ${typedAs(subject.ref)}`,
    );
  if (existing?.metadata.deletionTimestamp)
    throw new Error(
      `${name} is leaving ${subject.label}. Wait for that with: planeyard unjoin ${name} --from ${typedAs(subject.ref)}`,
    );

  const byContext = (usable?: Membership[]): Promise<void> =>
    joinByContext(
      call,
      hub,
      name,
      { ...options, ...settings, mode: settings.mode ?? existing?.spec.mode },
      usable,
    );
  const byPlane = async (): Promise<void> => {
    await findMemberPlane(call, name);
    if (existing && existing.spec.member.name !== name)
      throw new Error(
        `${subject.label} has another member named ${name}. Remove it with: planeyard unjoin ${name} --from ${typedAs(subject.ref)} --force`,
      );
    const server = options.server === undefined ? undefined : parseServer(options.server).url;
    await untilJoined(
      call,
      host,
      await submit(call, hub, name, existing, { ...settings, member: { name, server } }),
      !existing,
    );
  };
  try {
    await (memberships && options.context === undefined ? byPlane() : byContext(memberships));
  } catch (error) {
    // Whoever may read Memberships may still not make one, or its Secret.
    if (!memberships || existing || !isApiError(error, 403)) throw error;
    await byContext();
  }
  return subject.label;
}

async function joinByContext(
  call: Call,
  hub: Hub,
  name: string,
  options: JoinOptions & { mode?: Mode },
  memberships?: Membership[],
): Promise<void> {
  const { checkDirectly, joinDirectly, linkOf } = await import('./direct.ts');
  const { mode, hubServer } = options;
  const [existing] = memberships ?? [];
  const member = await openMember(call, name, hub, options);
  const link = await linkOf(call, hub, member, { mode, hubServer });
  const runsInMember = await checkDirectly(call, link, member, options.server !== undefined);
  if (existing && !existing.metadata.annotations?.[ACCOUNT_ANNOTATION])
    return untilJoined(call, hub.host, existing, false);

  const { insecure, proxyUrl } = link.member.address;
  const obstacle =
    (!memberships && 'this host has no Memberships that you may use') ||
    (runsInMember && 'the host gets no credentials for a member that runs its own agents') ||
    (!hub.inHost && 'the hub runs on another cluster') ||
    (hub.project === 'karmada' &&
      mode !== 'Pull' &&
      Boolean(insecure || proxyUrl) &&
      'the operator takes no insecure-skip-tls-verify or proxy-url');
  if (obstacle) {
    if (mode === 'Pull') throw new Error(`--mode Pull needs a Membership, and ${obstacle}.`);
    if (existing)
      throw new Error(
        `${name} has a Membership, and ${obstacle}. First run: planeyard unjoin ${name} --from ${link.hub.label}`,
      );
    await joinDirectly(call, link);
    return call.note(
      `${name} has no Membership, since ${obstacle}. Run this command again when an address or a CA changes.`,
    );
  }

  const { kubeconfigForOperator, newAccountName } = await import('./stored-access.ts');
  const account = existing?.metadata.annotations?.[ACCOUNT_ANNOTATION] ?? newAccountName();
  // The member may be the host itself, where the Secret with the account's token has the account's name.
  const kubeconfigSecretRef = existing?.spec.member.kubeconfigSecretRef ?? {
    namespace: 'kube-system',
    name: `${account}-kubeconfig`,
  };
  const wanted = { hubServer, mode: mode ?? MODES[hub.project][0], member: { kubeconfigSecretRef } };
  const membership = await submit(call, hub, name, existing, wanted, { [ACCOUNT_ANNOTATION]: account });
  try {
    const secret = secretOf(kubeconfigSecretRef.namespace, kubeconfigSecretRef.name, {
      kubeconfig: await kubeconfigForOperator(call, link, account),
    });
    secret.metadata.ownerReferences = [{ ...refOf(membership), uid: membership.metadata.uid ?? '' }];
    await hub.host.client.apply(secret, { force: true, signal: call.signal });
    await untilJoined(call, hub.host, membership, !existing);
  } catch (error) {
    // The operator may never have reached the member, and an admin's account must not outlast a join that failed.
    const stored = await hub.host.client.get<Membership>(refOf(membership));
    if (!existing && !(stored && (await hasJoined(stored)))) {
      await hub.host.client.delete(refOf(membership), { uid: membership.metadata.uid });
      await member.client.delete(refOf(binding(account, clusterRole('', []))));
    }
    throw error;
  }
}

/** Whether it has written to either side. */
async function hasJoined(membership: Membership): Promise<boolean> {
  return (await import('../../apis/membership/link.ts')).joinedOf(membership) !== undefined;
}

async function submit(
  { signal }: Call,
  { host, subject }: Hub,
  name: string,
  existing: Membership | undefined,
  { mode, hubServer, member }: Pick<MembershipSpec, 'mode' | 'member'> & { hubServer?: string },
  annotations?: Record<string, string>,
): Promise<Membership> {
  if (existing) {
    // An address that was written elsewhere than on an earlier command line stays.
    const unset = existing.metadata.name === nameFor(name, subject) ? null : undefined;
    const spec = { hub: { server: hubServer ?? unset }, member: { server: member.server ?? unset } };
    if (selectorOf(existing) && (hubServer ?? member.server) !== undefined)
      throw new Error(
        `${name} is chosen by the selector of Membership ${selectorOf(existing)}, whose addresses hold.`,
      );
    return host.client.patch<Membership>(refOf(existing), { spec }, { signal });
  }
  const { kind, namespace, name: hubName } = subject.ref;
  const hub = { kind, namespace, name: hubName, server: hubServer };
  // So that deleting a hub takes no workloads along, as it never has for these members. `unjoin` does.
  const spec = { hub, member, mode, clusterName: member.name ? undefined : name, onRemoval: 'Keep' };
  // Not a POST, which the API server holds for 2 s while the CRD is new.
  return host.client.apply<Membership>(
    { ...MEMBERSHIP, metadata: { name: nameFor(name, subject), annotations }, spec },
    { strict: true, signal },
  );
}

/** A new one that is refused before it has made anything is taken back. */
async function untilJoined(call: Call, host: Host, { metadata }: Membership, isNew: boolean): Promise<void> {
  const subject = new Subject(MEMBERSHIP_KIND, metadata.name);
  try {
    await waitForReady(call, host, subject);
  } catch (error) {
    const stored = call.signal.aborted ? undefined : await host.client.get<Membership>(subject.ref);
    const refusal = stored?.status?.parts?.find(
      ({ name, state }) => state === 'Stalled' && ['hub', 'member', 'registration'].includes(name),
    );
    if (!refusal) throw error;
    if (isNew) await remove(call, host, { metadata });
    throw new Error(refusal.message, { cause: error });
  }
}

async function remove(
  call: Call,
  host: Host,
  { metadata: { name, uid } }: Pick<Membership, 'metadata'>,
): Promise<void> {
  const subject = new Subject(MEMBERSHIP_KIND, name);
  await host.client.delete(subject.ref, { uid, signal: call.signal });
  await waitUntilGone(call, host, subject, uid);
}

/** Throws unless the hub answers and, without `force`, the member. Undefined if neither has anything of the other. */
async function findDeparture(
  call: Call,
  name: string,
  options: UnjoinOptions,
): Promise<Departure | undefined> {
  const { departureOf } = await import('./direct.ts');
  const hub = await openHub(call, options.from, options);
  requireName(name, hub.project);
  const member = options.force
    ? undefined
    : await openMember(call, name, hub, options).catch((error: unknown) => {
        throw new Error(
          `${messageOf(error)}\nName the member's cluster with --context, or add --force to leave it as it is.`,
          { cause: error },
        );
      });
  return departureOf(hub, name, member);
}

export async function unjoin(call: Call, name: string, options: UnjoinOptions): Promise<string> {
  requireName(name, 'ocm');
  const { force, keepWorkloads } = options;
  const subject = Subject.parse(options.from, options);
  const host = await openExistingHost(call);
  const all = host && (await membershipsOf(call, host, subject, name));
  const memberships = all?.filter((it) => !NEVER_JOINED.includes(reasonOf(it))) ?? [];

  const [acting] = memberships;
  const leave = async (departure: Departure): Promise<void> =>
    (await import('./direct.ts')).leaveDirectly(call, { ...departure, keepsWorkloads: keepWorkloads });
  if (!host || !acting) {
    const departure = await findDeparture(call, name, options);
    if (!departure) throw new Error(`${subject.label} has no member named ${name}.`);
    await leave(departure);
    return subject.label;
  }
  // A side that does not answer is named at once, instead of being waited for and then left as it is.
  const isAtHand =
    options.context !== undefined || (acting.spec.member.name === name && reasonOf(acting) !== 'Missing');
  if (isAtHand && !force) await findDeparture(call, name, options);

  const selector = memberships
    .flatMap((it) => (!it.metadata.deletionTimestamp && selectorOf(it)) || [])
    .at(0);
  const chosen = `${name} is chosen by the selector of Membership ${selector}`;
  const relabel = `To take it out, change its labels: kubectl edit controlplane ${name} --context ${shellWord(host.context)}`;
  if (selector && !force) throw new Error(`${chosen}. ${relabel}`);
  if (selector) call.note(`warning: ${chosen}, and so joins again. ${relabel}`);
  for (const membership of memberships) {
    const isJoins = membership.metadata.name === nameFor(name, subject);
    const spec = {
      onRemoval: keepWorkloads ? 'Keep' : isJoins ? 'Delete' : undefined,
      deletionGracePeriod: force ? '0s' : undefined,
    };
    await host.client.patch(refOf(membership), { spec }, { signal: call.signal });
  }
  // The one that acts goes last, so that none is left to take over from it.
  await allOf(memberships.slice(1).map((it) => remove(call, host, it)));
  await remove(call, host, acting);
  // It was made for a member that had joined earlier, and never took that up.
  if (!selector && (isAtHand || force) && !(await hasJoined(acting))) {
    const rest = await findDeparture(call, name, options).catch(() => undefined);
    if (rest) await leave(rest);
  }
  return subject.label;
}
