import { execFile, spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { readSettings } from '../../../src/base/settings.ts';
import type { Connection } from '../../../src/kube/connection.ts';
import { Call } from '../../../src/use-cases/call.ts';
import { clientOf } from '../../../src/use-cases/host.ts';
import { caFor } from '../../../src/apis/membership/addresses.ts';
import { checkHandover, type Handover } from '../../../src/use-cases/members/access.ts';
import { type BareServer, selfSigned, startBareServer } from '../../support/bare-server.ts';
import { bundlePath } from '../../support/bundle.ts';
import { startProxy } from '../../support/network.ts';
import { havePrograms, lacks, programPath } from '../../support/programs.ts';
import { USERS_OWN } from '../../unit/use-cases/kubeconfig/fixtures.ts';

// kubectl and planeyard each get a copy of one setup, and must agree.

const root = mkdtempSync(join(tmpdir(), 'planeyard-like-kubectl-'));
afterAll(() => {
  spawnSync('chmod', ['-R', 'u+w', root]);
  rmSync(root, { recursive: true });
});

/** A user namespace gives any user mounts of their own, and a uid with no rights and no passwd entry. */
const NOBODY = 'unshare -U --map-user=54321 --map-group=54321';
const haveNamespaces = !lacks(
  spawnSync('sh', ['-c', `unshare -Urm ${NOBODY} true`]).status === 0,
  "Linux's user namespaces",
);

type Verbs = Record<'current' | 'rename' | 'reach', string>;
let tools: Verbs[];

beforeAll(async () => {
  if (!havePrograms) return;
  const [kubectl, planeyard, kflex] = [programPath('kubectl'), await bundlePath(), join(root, 'kflex')];
  symlinkSync(planeyard, kflex);
  tools = [
    {
      current: `${kubectl} config current-context`,
      rename: `${kubectl} config rename-context prod live`,
      reach: `${kubectl} get --raw /version`,
    },
    {
      current: `${process.execPath} ${planeyard} ctx get`,
      rename: `${process.execPath} ${planeyard} ctx rename prod live`,
      reach: `${process.execPath} ${kflex} version`,
    },
  ];
});

/** Runs a script for kubectl and for planeyard, in a folder that has these files. Null is for a failure. */
function outputs(script: string, files: Record<string, string>, env: NodeJS.ProcessEnv = {}) {
  const runs = tools.map(async (verbs) => {
    const cwd = mkdtempSync(join(root, 'case-'));
    mkdirSync(join(cwd, 'tmp'));
    for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text, { mode: 0o600 });
    const shell = ['bash', '-ec', script];
    const [program, ...args] = /\bmount\b/.test(script) ? ['unshare', '-Urm', ...shell] : shell;
    const options = {
      cwd,
      env: { PATH: process.env.PATH, HOME: cwd, TMPDIR: join(cwd, 'tmp'), NOBODY, ...verbs, ...env },
    };
    return promisify(execFile)(program!, args, options).then(
      ({ stdout }) => stdout,
      () => null,
    );
  });
  return Promise.all(runs);
}

const needsNamespaces = (script: string) => /\bmount\b|NOBODY/.test(script);
const runnable = <Case extends [string, string, ...unknown[]]>(cases: Case[]) =>
  cases.filter(([, script]) => haveNamespaces || !needsNamespaces(script));

const PROJECTED = 'mkdir -p s/..1; mv config s/..1; ln -s ..1 s/..data; ln -s ..data/config s/config';
const IN_FILE = 'grep -c "name: live$" config';

describe.skipIf(!havePrograms)('a kubeconfig', () => {
  it.each(
    runnable<[string, string, string | null]>([
      ['standard input', 'cat config | KUBECONFIG=/dev/stdin $current', 'prod\n'],
      ['process substitution', 'exec 7< <(cat config); KUBECONFIG=/dev/fd/7 $current', 'prod\n'],
      [
        'a deleted file that is still open',
        'exec 7< config; rm config; KUBECONFIG=/dev/fd/7 $current',
        'prod\n',
      ],
      ['a named pipe', 'mkfifo pipe; cat config >pipe & KUBECONFIG=pipe $current', 'prod\n'],
      [
        'a list with gaps',
        'ln -s gone link; : >empty; KUBECONFIG=:missing/a::link:/dev/null:empty:config: $current',
        'prod\n',
      ],
      ['a literal ~', 'KUBECONFIG="~/config" $current', null],
      ['a projected Secret', `${PROJECTED}; mount --bind -o ro s s; KUBECONFIG=s/config $current`, 'prod\n'],
      ['no HOME and no passwd entry', 'mkdir .kube; mv config .kube; unset HOME; $NOBODY $current', 'prod\n'],
      [
        'a HOME that is read-only',
        'mkdir .kube; mv config .kube; chmod -R a-w .; $NOBODY $current',
        'prod\n',
      ],
    ]),
  )('is read from %s', async (_, script, expected) => {
    expect(await outputs(script, { config: USERS_OWN })).toEqual([expected, expected]);
  });

  it.each(
    runnable<[string, string]>([
      ['a hard link', 'ln config link; KUBECONFIG=link $rename'],
      ['a bind mount of its own', ': >mounted; mount --bind config mounted; KUBECONFIG=mounted $rename'],
      [
        'a link into a read-only folder',
        'mkdir ro; mv config ro; ln -s ro/config .; chmod 555 ro; KUBECONFIG=config $NOBODY $rename; test -L config',
      ],
      [
        'the second of a list whose first is read-only',
        ': >first; chmod 444 first; sed -i /^current/d config; KUBECONFIG=first:config $NOBODY $rename',
      ],
    ]),
  )('is edited as %s', async (_, script) => {
    const checked = `{ ${script}; } >/dev/null; ${IN_FILE}; find . -name '*.lock' -o -name 'config.*'`;
    expect(await outputs(checked, { config: USERS_OWN })).toEqual(['1\n', '1\n']);
  });

  it.each(
    runnable<[string, string]>([
      [
        'in a read-only folder',
        'mkdir ro; mv config ro; chmod 555 ro; KUBECONFIG=ro/config $NOBODY $rename; cd ro',
      ],
      [
        'mounted into a read-only file system',
        'mkdir ro; : >ro/config; mount --bind -o ro ro ro; mount --bind config ro/config; TMPDIR=ro KUBECONFIG=ro/config $rename',
      ],
    ]),
  )('is edited %s, where kubectl cannot lock it', async (_, script) => {
    expect(await outputs(`{ ${script}; } >/dev/null; ${IN_FILE}`, { config: USERS_OWN })).toEqual([
      null,
      '1\n',
    ]);
  });

  it.each(
    runnable<[string, string]>([
      [
        'a link into a read-only store',
        'mkdir store; mv config store; ln -s store/config .; chmod -R a-w store; ! KUBECONFIG=config $NOBODY $rename',
      ],
      [
        'a projected Secret',
        `${PROJECTED}; ln -s s/config .; mount --bind -o ro s s; ! KUBECONFIG=s/config $rename`,
      ],
    ]),
  )('stays whole when it is %s', async (_, script) => {
    expect(await outputs(`${script} || exit 1; cat config`, { config: USERS_OWN })).toEqual([
      USERS_OWN,
      USERS_OWN,
    ]);
  });
});

describe.skipIf(!havePrograms)('an API server', () => {
  let server: BareServer;
  beforeAll(async () => {
    server = await startBareServer();
    return () => server.stop();
  });

  async function reaches(script: string, cluster: object, env: NodeJS.ProcessEnv = {}) {
    const config = JSON.stringify({
      'current-context': 'x',
      contexts: [{ name: 'x', context: { cluster: 'x', user: 'x' } }],
      clusters: [{ name: 'x', cluster: { server: server.connection.server, ...cluster } }],
      users: [{ name: 'x', user: { token: server.token } }],
    });
    const files = {
      config,
      ca: server.connection.ca!,
      other: (await selfSigned('CN=other')).cert,
      token: server.token,
    };
    const found = await outputs(script, files, { KUBECONFIG: 'config', ...env });
    return found.map((output) => /v1\.\d+\.\d+/.test(output ?? ''));
  }

  it.each([
    ['no CA', '$reach', {}, false],
    ['SSL_CERT_FILE', 'SSL_CERT_FILE=ca $reach', {}, true],
    ['SSL_CERT_DIR', 'mkdir certs; mv ca certs; SSL_CERT_DIR=gone:certs $reach', {}, true],
    ['another CA of its own', 'SSL_CERT_FILE=ca $reach', { 'certificate-authority': 'other' }, false],
    [
      'a CA beside a link',
      'mkdir d; mv ca d; ln -s ../config d; KUBECONFIG=d/config $reach',
      { 'certificate-authority': 'ca' },
      true,
    ],
    [
      'a kubeconfig that can be read once',
      'cat config | SSL_CERT_FILE=ca KUBECONFIG=/dev/stdin $reach',
      {},
      true,
    ],
  ])('with %s', async (_, script, cluster, reached) => {
    expect(await reaches(script, cluster)).toEqual([reached, reached]);
  });

  it.each(['http', 'socks5'])('behind a proxy of the kind %s', async (scheme) => {
    const { url, asked } = await startProxy(scheme, server.port);
    const cluster = {
      server: 'https://far.invalid',
      'certificate-authority': 'ca',
      'tls-server-name': 'localhost',
    };
    expect(await reaches('$reach', cluster, { https_proxy: url.replace('http://', '') })).toEqual([
      true,
      true,
    ]);
    expect(new Set(asked)).toEqual(new Set(['far.invalid:443']));
  });

  it.skipIf(!haveNamespaces)("with the distribution's bundle", async () => {
    const script = 'mount -t tmpfs none /etc/ssl; cp ca /etc/ssl/cert.pem; $reach';
    expect(await reaches(script, {})).toEqual([true, true]);
  });

  it.skipIf(!haveNamespaces)('from a pod with no kubeconfig', async () => {
    const account = '/var/run/secrets/kubernetes.io/serviceaccount';
    const script = `mount -t tmpfs none /var/run; mkdir -p ${account}; cp token ${account}; cp ca ${account}/ca.crt; rm config; $reach`;
    const pod = {
      KUBERNETES_SERVICE_HOST: '127.0.0.1',
      KUBERNETES_SERVICE_PORT: `${server.port}`,
      PLANEYARD_HOST: 'in-cluster',
    };
    expect(await reaches(script, {}, pod)).toEqual([true, true]);
  });

  describe('whose address a join hands on', () => {
    function withClient<T>(
      overrides: Partial<Connection>,
      use: (call: Call, client) => Promise<T>,
      notes: string[] = [],
    ) {
      const call = new Call({ settings: readSettings({}), entry: '', onNote: (text) => notes.push(text) });
      return call.run(() => use(call, clientOf(call, { ...server.connection, ...overrides })));
    }
    const check = (overrides: Partial<Connection>, ca = server.connection.ca!, notes?: string[]) => {
      const dropped: Handover['dropped'] = ['tls-server-name', 'insecure-skip-tls-verify', 'proxy-url'];
      return withClient(
        overrides,
        (call, client) => checkHandover(call, client, { to: 'agents', dropped, ca, flag: '--server' }),
        notes,
      );
    };

    it("comes with the system's root that vouches for it, if the context has no CA", async () => {
      writeFileSync(join(root, 'ca.pem'), server.connection.ca!);
      vi.stubEnv('SSL_CERT_FILE', join(root, 'ca.pem'));
      const ca = await withClient({ ca: undefined }, (_, client) => caFor(client)).finally(() =>
        vi.unstubAllEnvs(),
      );
      expect(ca).toBe(readFileSync(join(root, 'ca.pem'), 'utf8'));
    });

    it('is refused only if it needs a field that is dropped', async () => {
      const { url: proxyUrl } = await startProxy('http', server.port);
      await expect(
        check({ server: 'https://far.invalid', proxyUrl, tlsServerName: 'localhost' }),
      ).rejects.toThrow('needs its tls-server-name, which agents cannot be given');
      await expect(
        check({ ca: undefined, insecure: true }, (await selfSigned('CN=other')).cert),
      ).rejects.toThrow('needs its insecure-skip-tls-verify');
      const notes: string[] = [];
      await check(
        { ca: undefined, insecure: true, tlsServerName: 'localhost', proxyUrl, hasOwnProxy: true },
        undefined,
        notes,
      );
      expect(notes).toEqual([expect.stringContaining("cannot be given the context's proxy-url")]);
    });
  });
});
