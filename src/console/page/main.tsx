import { type JSX, render } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { type Asked, Dialogs, type Open } from './actions.tsx';
import { PoolsAndStores } from './capacity.tsx';
import { Fleets } from './fleets.tsx';
import { connect, isConnected, type Live, useLive, useTicks } from './live.ts';
import { Plane } from './plane.tsx';
import { Planes } from './planes.tsx';
import './style.css';
import { Empty, Icon, Loading, Notice } from './widgets.tsx';

/** Each with its title, and the kinds that it lists. Its first kind is the one without which it is empty. */
const PAGES = {
  planes: { title: 'Planes', kinds: ['ControlPlane', 'Karmada'] },
  fleets: { title: 'Fleets', kinds: ['Membership', 'ClusterManager'] },
  stores: { title: 'Pools and stores', kinds: ['PlanePool', 'DataStore'] },
};
type Page = keyof typeof PAGES;

/** Times are shown as how long ago they were. */
const REDRAW_MS = 30_000;
const PREFERS_DARK = matchMedia('(prefers-color-scheme: dark)');

function useRoute(): { page: Page; key?: string; tab: string } {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => addEventListener('hashchange', () => setHash(location.hash)), []);
  const [, page = '', key, tab = ''] = hash.split('/');
  // Unlike decodeURIComponent, this does not throw on an address that was cut short.
  return {
    page: Object.hasOwn(PAGES, page) ? (page as Page) : 'planes',
    key: key && (new URLSearchParams(`key=${key}`).get('key') ?? ''),
    tab,
  };
}

function ThemeSwitch(): JSX.Element {
  const [theme, setTheme] = useState(localStorage.getItem('theme') ?? '');
  useEffect(() => void (document.documentElement.style.colorScheme = theme), [theme]);
  const [prefersDark, setPrefersDark] = useState(PREFERS_DARK.matches);
  useEffect(() => PREFERS_DARK.addEventListener('change', ({ matches }) => setPrefersDark(matches)), []);
  const isDark = theme ? theme === 'dark' : prefersDark;
  const other = isDark ? 'light' : 'dark';
  const change = (): void => {
    localStorage.setItem('theme', other);
    setTheme(other);
  };
  return (
    <button type="button" onClick={change}>
      <Icon name="theme" />
      <span>Use the {other} theme</span>
    </button>
  );
}

function Listing({ page, live, open }: { page: Page; live: Live; open: Open }): JSX.Element {
  const { title, kinds } = PAGES[page];
  const refused = live.host?.refused.filter(({ kind }) => kinds.includes(kind)) ?? [];
  const seesNothing = refused.length > 0 && ![...live.rows.values()].some(({ kind }) => kinds.includes(kind));
  const content = (): JSX.Element | null => {
    if (!live.host?.isLoaded) return live.isCutOff || live.host?.problem ? null : <Loading what={title} />;
    if (seesNothing)
      return (
        <Empty icon="lock" title="You may not list these">
          {refused.map(({ kind, message }) => (
            <p key={kind}>{message}</p>
          ))}
        </Empty>
      );
    return page === 'fleets' ? (
      <Fleets live={live} />
    ) : page === 'stores' ? (
      <PoolsAndStores live={live} />
    ) : (
      <Planes live={live} open={open} />
    );
  };
  return (
    <>
      <header class="title">
        <h1>{title}</h1>
        {page !== 'stores' && (
          <button
            type="button"
            class="primary"
            disabled={!isConnected(live)}
            onClick={() => open({ verb: 'create' })}
          >
            <Icon name="plus" /> Create a plane
          </button>
        )}
      </header>
      {!seesNothing &&
        refused.map(({ kind, message }) => (
          <Notice key={kind} tone="warning" title={`You lack a right for the kind ${kind}`}>
            <p>{message}</p>
          </Notice>
        ))}
      {content()}
    </>
  );
}

function Connection({ live: { host, isCutOff } }: { live: Live }): JSX.Element | null {
  const catchesUp = 'This page shows what it last knew, and catches up by itself.';
  if (isCutOff)
    return (
      <Notice tone="bad" title="The console does not answer">
        <p>
          {catchesUp} If you have stopped the console, run <code>planeyard console</code> and open its new
          address.
        </p>
      </Notice>
    );
  return host?.problem ? (
    <Notice tone="bad" title="The host does not answer">
      <p>{host.problem}</p>
      <p>{catchesUp}</p>
    </Notice>
  ) : null;
}

function App(): JSX.Element {
  const live = useLive();
  const { page, key, tab } = useRoute();
  const [asked, setAsked] = useState<Asked>();
  const main = useRef<HTMLElement>(null);
  const row = key ? live.rows.get(key) : undefined;
  useTicks(REDRAW_MS);
  useEffect(() => {
    document.title = `${key ?? PAGES[page].title} · planeyard`;
    // The link that was followed may be gone, and a keyboard would start again from the top.
    if (document.activeElement === document.body && live.host) main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [page, key]);

  return (
    <>
      <header class="side">
        <button type="button" class="skip" onClick={() => main.current?.focus()}>
          Skip to the content
        </button>
        <a class="brand" href="#/planes">
          <Icon name="planes" />
          planeyard
        </a>
        <nav aria-label="Pages">
          {(Object.keys(PAGES) as Page[]).map((name) => (
            <a key={name} href={`#/${name}`} aria-current={page === name ? 'page' : undefined}>
              <Icon name={name} />
              {PAGES[name].title}
            </a>
          ))}
        </nav>
        <div class="foot">
          <p class={`host ${isConnected(live) ? 'good' : live.host || live.isCutOff ? 'bad' : 'quiet'}`}>
            <small>Host</small>
            {live.host?.name ?? '…'}
          </p>
          <ThemeSwitch />
        </div>
      </header>
      <main ref={main} tabIndex={-1}>
        <Connection live={live} />
        {!key && <Listing page={page} live={live} open={setAsked} />}
        {row && <Plane key={row.key} row={row} tab={tab} live={live} open={setAsked} />}
        {key && !row && (
          <>
            <header class="title">
              <h1>{key}</h1>
            </header>
            {live.host?.isLoaded ? (
              <Empty icon="planes" title="This plane was not found">
                <p>It may have been deleted.</p>
                {live.host.refused
                  .filter(({ kind }) => PAGES.planes.kinds.includes(kind))
                  .map(({ kind, message }) => (
                    <p key={kind}>Or you lack a right: {message}</p>
                  ))}
                <a class="button" href="#/planes">
                  See all planes
                </a>
              </Empty>
            ) : (
              <Loading what={key} />
            )}
          </>
        )}
        {asked && <Dialogs asked={asked} onClose={() => setAsked(undefined)} />}
      </main>
    </>
  );
}

connect();
render(<App />, document.body);
