// `npx tsx scripts/replay-azure.ts FILE`: sends recorded Resource Manager traffic to the tests' stand-in, and
// names each answer that differs. docs/azure.md describes the file.
import { readFile } from 'node:fs/promises';
import { covers } from '../src/engine/targets/drift.ts';
import type { Response } from '../test/support/azure/exchange.ts';
import { ResourceManagerStandIn } from '../test/support/azure/resource-manager.ts';

interface Exchange extends Required<Response> {
  method: string;
  path: string;
  apiVersion: string;
  requestBody?: object;
}

const POLLING_HEADERS = ['location', 'azure-asyncoperation', 'retry-after'];
const ORIGIN = 'https://stand-in.invalid';
const LONG_MS = 3_600_000;

/** Less what differs from one request to the next. A vault's URI comes with and without its slash. */
function steady(body: unknown, isOperation: boolean): unknown {
  const passing = ['message', 'startTime', 'etag', ...(isOperation ? ['name'] : [])];
  return JSON.parse(JSON.stringify(body ?? null), (key, value: unknown) => {
    if (passing.includes(key)) return undefined;
    return key === 'vaultUri' ? String(value).replace(/\/$/, '') : value;
  });
}

function differenceOf(recorded: Exchange, { status, headers = {}, body }: Response): string | undefined {
  if (status !== recorded.status) return `status ${status}, not ${recorded.status}`;
  const header = POLLING_HEADERS.find((name) => name in headers !== name in recorded.headers);
  if (header) return `the header ${header}`;
  const isOperation = /AsyncOperation\//.test(recorded.path);
  const [ours, theirs] = [steady(body, isOperation), steady(recorded.body, isOperation)];
  return covers(ours, theirs) ? undefined : `the body ${JSON.stringify(ours)}`;
}

function replay(exchanges: Exchange[]): string[] {
  const arm = new ResourceManagerStandIn();
  arm.operationMs = LONG_MS;
  const pollingUrls = new Map<string, string | undefined>();
  const send = ({
    method,
    path,
    apiVersion,
    requestBody: body,
  }: Omit<Exchange, keyof Response>): Response => {
    const url = new URL(pollingUrls.get(path) ?? `${path}?api-version=${apiVersion}`, ORIGIN);
    return arm.answer({ method, url, body, at: Date.now() });
  };
  // A recording may begin after its resource group was made.
  const [first] = exchanges;
  const group = first?.path.split('/', 5).join('/') ?? '';
  if (first?.path !== group || first.status === 200)
    send({ method: 'PUT', path: group, apiVersion: '2020-06-01', requestBody: { location: 'westus2' } });

  return exchanges.flatMap((recorded) => {
    let response = send(recorded);
    // Time passed in the recording wherever a read shows more progress than the stand-in has made.
    if (recorded.method === 'GET' && differenceOf(recorded, response)) {
      arm.advance(Date.now() + LONG_MS);
      response = send(recorded);
    }
    for (const name of POLLING_HEADERS) {
      const url = URL.parse(recorded.headers[name] ?? '');
      if (url) pollingUrls.set(decodeURIComponent(url.pathname), response.headers?.[name]);
    }
    const difference = differenceOf(recorded, response);
    return difference ? [`${recorded.method} ${recorded.path}: ${difference}`] : [];
  });
}

const [file] = process.argv.slice(2);
if (!file) throw new Error('Name a file of recordings.');
const { recordings } = JSON.parse(await readFile(file, 'utf8')) as {
  recordings: { name: string; exchanges: Exchange[] }[];
};
for (const { name, exchanges } of recordings) {
  const differences = replay(exchanges);
  console.log(`${name}: ${exchanges.length - differences.length} of ${exchanges.length} answers agree`);
  for (const difference of differences) console.log(`  ${difference}`);
  if (differences.length > 0) process.exitCode = 1;
}
