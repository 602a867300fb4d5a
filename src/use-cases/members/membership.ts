import { messageOf } from '../../base/errors.ts';
import type { Call } from '../call.ts';
import { type Hub, openHub } from './hub.ts';
import { checkMemberName, joinKarmada, unjoinKarmada } from './karmada.ts';
import { type MemberOptions, openMember } from './member.ts';
import { joinOcm, type OcmJoinOptions } from './ocm/join.ts';
import { checkClusterName } from './ocm/objects.ts';

export type JoinOptions = MemberOptions & OcmJoinOptions & { to: string };
export type UnjoinOptions = MemberOptions & { from: string; force?: boolean };

async function openHubFor(call: Call, member: string, name: string, options: MemberOptions): Promise<Hub> {
  checkClusterName(member);
  const hub = await openHub(call, name, options);
  if (hub.project === 'karmada') checkMemberName(member);
  return hub;
}

/** Returns the hub's label, as `unjoin` does. */
export async function join(call: Call, name: string, options: JoinOptions): Promise<string> {
  const hub = await openHubFor(call, name, options.to, options);
  if (hub.project === 'karmada' && (options.mode ?? options.hubServer) !== undefined)
    throw new Error(`--mode and --hub-server apply only to an OCM hub, and ${hub.label} is Karmada's.`);
  const member = await openMember(call, name, hub, options);
  await (hub.project === 'karmada' ? joinKarmada(call, hub, member) : joinOcm(call, hub, member, options));
  return hub.label;
}

export async function unjoin(call: Call, name: string, options: UnjoinOptions): Promise<string> {
  const hub = await openHubFor(call, name, options.from, options);
  const member = options.force
    ? undefined
    : await openMember(call, name, hub, options).catch((error: unknown) => {
        throw new Error(
          `${messageOf(error)}\nName the member's cluster with --context, or add --force to leave it as it is.`,
          { cause: error },
        );
      });
  const leave = hub.project === 'karmada' ? unjoinKarmada : (await import('./ocm/unjoin.ts')).unjoinOcm;
  await leave(call, hub, name, member);
  return hub.label;
}
