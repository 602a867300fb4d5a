import * as z from 'zod';
import { asCount, asFlag, asText, Fact, FactFamily } from '../engine/facts.ts';

// What the runtimes record, by the name of a component, claim, member or Service.

/** The version of the program that last had a component's data. */
export const DATA_VERSION = new FactFamily('*.dataVersion', asText);

/** Earlier releases recorded the tag of a pod's first container, which may have been a service mesh's. */
export function isEtcdVersion(version: string | undefined): version is string {
  return /^3\.[4-9]\./.test(version ?? '');
}

/** A store that runs as processes has served, so a folder that is empty has lost its data. */
export const HAS_DATA = new FactFamily('*.hasData', asFlag);

export const DATA_FOLDER_PATTERN = /^restore-\d+$/;

/** Set once a restore has started a store anew, beside what its volumes held. */
export const DATA_FOLDER = new FactFamily('*.dataFolder', z.string().regex(DATA_FOLDER_PATTERN));

/** The UID of the claim that holds a member's data. */
export const FILLED_CLAIM = new FactFamily('claim.*', asText);

/** Another operator's pods wrote the data, as root. */
export const INHERITED_DATA = new FactFamily('*.inheritedData', asFlag);

/** The UID of the claim, or of the pod with the emptyDir, that is on its way out. Its successor has the same name. */
export const DISCARDING = new FactFamily('*.discarding', asText);

/** The component has been rolled out once, so its Service publishes only ready pods. */
export const STARTED = new FactFamily('*.started', asFlag);

/** Its Ingress was made to suit its class's controller. Clients may rely on how an older one works, so that stays. */
export const SUITS_CONTROLLER = new FactFamily('*.suitsController', asFlag);

/** Users' kubeconfigs name these. A Service's further ports are recorded as `<service>.<port>`. */
export const NODE_PORT = new FactFamily('*.nodePort', asCount);
export const NODE_ADDRESS = new FactFamily('*.nodeAddress', asText);

/** The host's DNS domain as it was found. Unset for `cluster.local`. */
export const HOST_DOMAIN = new Fact('host.dnsDomain', asText);

/** The host refused a component's default priority class. This is its last restart by then, since the next tries again. */
export const PRIORITY_REFUSED = new FactFamily('*.priorityRefused', asText);

/** The plane's door has answered through its Service, which now leads to no API server. */
export const DIVERTED = new Fact('door.diverted', asFlag);
