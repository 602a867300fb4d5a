import { expect, test } from 'vitest';
import { timeoutError } from '../../../src/kube/deadline.ts';
import { firewallHint } from '../../../src/plane/features/ocm/hub-checks.ts';

const failure = (cause: string) =>
  new Error(
    `Internal error occurred: failed calling webhook "a.b": failed to call webhook: Post "https://c:9443/d": ${cause}`,
  );

test.for([
  timeoutError('the host', 10_000),
  failure('context deadline exceeded'),
  failure('dial tcp: i/o timeout'),
])('a firewall and the field are named after: %s', (error) => {
  expect(firewallHint(error, 'work', 9443)).toMatch(
    /work webhook.*9443.*firewall.*bindConfiguration.port to 10250/,
  );
  expect(firewallHint(error, 'work', 10250)).toBeUndefined();
});

test.for(['connect: connection refused', 'x509: certificate signed by unknown authority'])(
  'but not after: %s',
  (cause) => {
    expect(firewallHint(failure(cause), 'work', 9443)).toBeUndefined();
  },
);
