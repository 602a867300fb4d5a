import type * as z from 'zod';
import type { Azure } from '../../azure/azure.ts';
import type { ArmBody, ArmRef } from '../../azure/resource-manager.ts';
import type { KubeObject } from '../../kube/objects.ts';
import type { NameRule } from './fields.ts';
import type { AZURE_KINDS } from './names.ts';
import type { AzureStatus } from './status-schema.ts';

export interface AzureObject extends KubeObject {
  spec?: unknown;
  status?: AzureStatus;
}

export type Values = Record<string, string>;

/** The resource itself or one of its sub-resources: one thing to read and to PUT. */
export interface Piece {
  /** Below the resource's own path. Unset for the resource. */
  path?: string;
  /** What the spec asks for. Azure's copy must say as much, and may say more. */
  body: ArmBody;
  /** Changes when a secret in `send` does. */
  revision?: string;
  /** The request, where it holds more than `body`: defaults, and what Azure never returns. */
  send?(observed: ArmBody | undefined): ArmBody | Promise<ArmBody>;
  /** The dotted paths of what others may set and a PUT would reset. They are sent back as Azure has them. */
  keeps?(observed: ArmBody): string[];
  /** For a body that Azure may accept and not apply: it is read back, and this is the refusal. */
  ifIgnored?: string;
  /** Azure's copy in the terms of `body`, where it words things otherwise. */
  normalize?(observed: ArmBody): ArmBody;
}

export interface SavedCredentials {
  values: Values;
  revision: string;
  /** Left by an earlier object of this name. */
  inherited: boolean;
}

/** What a kind may use in a reconcile. */
export interface Context<Spec> {
  name: string;
  spec: Spec;
  azure: Azure;
  ref: ArmRef;
  /** `/subscriptions/<id>`, to put before a path. */
  subscription: string;
  /** Whether this object has ever been applied to Azure. */
  wasApplied: boolean;
  /** The resource, or undefined if Azure says that there is none. */
  observe(): Promise<ArmBody | undefined>;
  /** The value; or `reset` if the spec once had one; or else undefined, which leaves the setting to others. */
  managed<Value>(setting: string, value: Value | undefined, reset: Value): Value | undefined;
  secret: {
    /** For messages. */
    place: string;
    read(): Promise<SavedCredentials | undefined>;
    /** Returns the revision. */
    write(values: Values): Promise<string>;
  };
}

/** All that is particular to one kind. The lifecycle does the rest. */
export interface AzureKind<Spec = unknown> {
  kind: keyof typeof AZURE_KINDS;
  description: string;
  spec: z.ZodType<Spec>;
  nameRule: NameRule;
  /** A field of the spec that gives the name in Azure in place of `metadata.name`. */
  nameField?: string;
  /** Where the stored version is newer than v1alpha1: the fields that that spells in lower case, and has at all. */
  v1alpha1?: { lowerCase: string[]; only?: string[] };
  /** Fields beside `spec` and `status`. */
  otherFields?: Record<string, z.ZodType>;
  /** Resource Manager's `api-version`. */
  apiVersion: string;
  tagged?: boolean;
  /** Azure may answer 404 for a while after it has made one. */
  appearsLate?: boolean;
  /** Its Secret holds what Azure never returns, and so stays whenever the resource does. */
  keepsPassword?: boolean;
  /** Within the subscription. An object whose path begins with another's is that one's child. */
  path(spec: Spec, name: string): string;
  subscriptionId?(spec: Spec): string | undefined;
  /** The paths of what it needs besides its parents. */
  needs?(spec: Spec): string[];
  /** In the order to apply them, the resource itself first. */
  pieces(context: Context<Spec>): Piece[] | Promise<Piece[]>;
  /** Called once every piece is applied. */
  credentials?(context: Context<Spec>): Values | Promise<Values>;
  /** The name of its Secret, less the prefix of the kind. */
  secretName?(spec: Spec, name: string, naming: '1' | '2'): string;
  /** For what the schema does not say. Each is a field's path, a colon, and the rule with its fix. */
  problems?(spec: Spec): string[];
}

/** Infers the type of the spec within the kind's file, and hides it outside. */
export function azureKind<Spec>(kind: AzureKind<Spec>): AzureKind {
  return kind;
}
