import { PROBE } from '../../apis/membership/addresses.ts';
import { messageOf } from '../../base/errors.ts';
import type { KubeClient } from '../../kube/client.ts';
import { parseServer } from '../../kube/connection.ts';
import { isCertificateRefusal } from '../../net/trust.ts';
import type { Call } from '../call.ts';
import { clientOf } from '../host.ts';

// A join hands a cluster's address to programs that run elsewhere, and that cannot be told all that a context says.

export interface Handover {
  /** Who gets the address. */
  to: string;
  /** The fields of a context that they cannot be given. */
  dropped: ('tls-server-name' | 'insecure-skip-tls-verify' | 'proxy-url')[];
  ca: string;
  /** The flag that names another address. */
  flag: string;
}

/** Refuses a context whose server fails the check of TLS without those fields. Whether it needs its proxy shows only there. */
export async function checkHandover(
  call: Call,
  { connection }: KubeClient,
  { to, dropped, ca, flag }: Handover,
): Promise<void> {
  const { url } = parseServer(connection.server);
  const { tlsServerName, insecure, hasOwnProxy } = connection;
  const fields = {
    'tls-server-name': tlsServerName,
    'insecure-skip-tls-verify': insecure,
    'proxy-url': hasOwnProxy,
  };
  const lost = dropped.filter((field) => fields[field]);
  if (lost.includes('proxy-url'))
    call.note(
      `warning: ${to} cannot be given the context's proxy-url, and must reach ${url} directly. Name another address with ${flag}.`,
    );
  const needed = lost.filter((field) => field !== 'proxy-url');
  if (needed.length === 0) return;
  await clientOf(call, {
    ...connection,
    ca,
    ...(lost.includes('tls-server-name') && { tlsServerName: undefined }),
    ...(lost.includes('insecure-skip-tls-verify') && { insecure: false }),
  })
    .request({ ...PROBE, signal: call.signal })
    .catch((error: unknown) => {
      if (!isCertificateRefusal(error)) throw error;
      throw new Error(
        `The context of ${url} needs its ${needed.join(' and ')}, which ${to} cannot be given. Name an address that is in the server's certificate with ${flag}, and give the context its CA.\n${messageOf(error)}`,
        { cause: error },
      );
    });
}
