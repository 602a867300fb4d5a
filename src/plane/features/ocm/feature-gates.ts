/** Whether each gate is on, by its name. */
export type Gates = Record<string, boolean>;

// The gates that each program knows, with their defaults.

export const HUB_GATES = {
  registration: {
    DefaultClusterSet: true,
    ResourceCleanup: true,
    V1beta1CSRAPICompatibility: false,
    ManagedClusterAutoApproval: false,
    ClusterProfile: false,
    ClusterImporter: false,
  },
  work: {
    NilExecutorValidating: false,
    ManifestWorkReplicaSet: false,
    CloudEventsDrivers: false,
    CleanUpCompletedManifestWork: false,
  },
  addon: { AddonManagement: true },
  placement: { PlacementDebugServer: false },
};

export const AGENT_GATES = {
  registration: {
    ClusterClaim: true,
    AddonManagement: true,
    ClusterProperty: false,
    V1beta1CSRAPICompatibility: false,
    MultipleHubs: false,
  },
  work: { ExecutorValidatingCaches: false, RawFeedbackJsonString: false },
};

/** These need programs or objects that we do not make. */
export const UNSERVED_GATES = ['ClusterImporter'];

export function withDefaults(programs: Record<string, Gates>, asked: Gates = {}): Gates {
  return Object.assign({}, ...Object.values(programs), asked) as Gates;
}

/** For `--feature-gates`: those of one program's gates that differ from its defaults. */
export function gatesFlag(defaults: Gates, gates: Gates): string | undefined {
  const changed = Object.keys(defaults).filter((name) => gates[name] !== defaults[name]);
  return changed.map((name) => `${name}=${gates[name]}`).join(',') || undefined;
}
