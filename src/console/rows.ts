import { catalogKindOf } from '../apis/catalog.ts';
import type { Membership } from '../apis/membership/membership-schema.ts';
import { CLAIMED, clusterNameOf, hubRefOf, MEMBERSHIP } from '../apis/membership/names.ts';
import { poolOf } from '../apis/plane-pool/membership.ts';
import { currentCondition } from '../engine/managed.ts';
import type { BackupStatus } from '../plane/operations/backups/backup-record.ts';
import { deletionTimeOf, healthOf, nodesOf } from '../use-cases/health.ts';
import { typeOf, versionsOf } from '../use-cases/kinds.ts';
import { type Resource, Subject } from '../use-cases/subject.ts';
import type { Row } from './protocol.ts';

interface Shown extends Resource {
  spec?: Resource['spec'] & { size?: number; template?: { type?: string } };
  status?: Resource['status'] & { backup?: BackupStatus; available?: number; tenants?: number };
}

function linkOf(membership: Membership): Row['link'] {
  const { kind, apiVersion, ...metadata } = hubRefOf(membership.spec);
  const [hub, member] = [Subject.of({ apiVersion, kind, metadata })?.key, clusterNameOf(membership)];
  if (!hub || !member || currentCondition(membership, 'Ready')?.reason === CLAIMED) return undefined;
  return { hub, member, plane: membership.spec.member.name, mode: membership.spec.mode };
}

/** Each field is picked, so that nothing of a spec reaches the page by chance. */
export function rowOf(resource: Shown): Row {
  const { kind, metadata, spec, status } = resource;
  const { key = metadata.name, label = metadata.name } = Subject.of(resource) ?? {};
  const { kubernetes, etcd, ocm } = versionsOf(resource);
  return {
    key,
    label,
    kind,
    name: metadata.name,
    namespace: metadata.namespace,
    revision: metadata.resourceVersion ?? '',
    created: metadata.creationTimestamp ?? '',
    ...healthOf(resource),
    type: catalogKindOf(resource)?.plane ? typeOf(resource) : spec?.template?.type,
    version: kubernetes ?? etcd ?? ocm,
    nodes: nodesOf(resource) || undefined,
    deletedAt: deletionTimeOf(resource),
    certificatesExpire: status?.certificateExpiry,
    lastBackup: status?.backup?.lastSuccess?.time,
    inPool: poolOf(resource),
    size: spec?.size,
    available: status?.available,
    tenants: status?.tenants,
    usage: status?.usage,
    link: kind === MEMBERSHIP.kind ? linkOf(resource as unknown as Membership) : undefined,
  };
}
