import type { JSX } from 'preact';
import type { Row } from '../protocol.ts';
import { onHost } from './commands.ts';
import type { Live } from './live.ts';
import { Badge, Command, Empty, isHub, isPlane, linkTo, Section, StateBadge, toneOf } from './widgets.tsx';

function Name({ row, otherwise }: { row?: Row; otherwise: string }): JSX.Element {
  return row && isPlane(row) ? <a href={linkTo(row.key)}>{row.key}</a> : <b>{otherwise}</b>;
}

/** The hub on the left, and a line from it to each member in the colour of their link. */
function FleetMap({ hubKey, links, live }: { hubKey: string; links: Row[]; live: Live }): JSX.Element {
  const hub = live.rows.get(hubKey);
  const working = links.filter(({ state }) => state === 'Ready').length;
  return (
    <Section
      title={hubKey}
      aside={
        <span class="muted">
          {links.length > 0 ? `${working} of ${links.length} links work` : 'No members'}
        </span>
      }
    >
      <div class="map">
        <div class="node hub">
          <small>{hub?.type === 'karmada' ? 'Karmada hub' : hub && isHub(hub) ? 'OCM hub' : 'Hub'}</small>
          <Name row={hub} otherwise={hubKey} />
          {hub ? <StateBadge row={hub} /> : <Badge tone="warning">Missing</Badge>}
        </div>
        <svg viewBox={`0 0 100 ${links.length || 1}`} preserveAspectRatio="none" aria-hidden="true">
          {links.map((link, index) => (
            <path
              key={link.key}
              class={toneOf(link)}
              d={`M0 ${links.length / 2}C55 ${links.length / 2} 45 ${index + 0.5} 100 ${index + 0.5}`}
            />
          ))}
        </svg>
        <ul aria-label={`Members of ${hubKey}`}>
          {links.map((row) => {
            const { member = '', plane, mode } = row.link ?? {};
            const known = plane === undefined ? undefined : live.rows.get(plane);
            return (
              <li key={row.key}>
                <div class={`node ${toneOf(row)}`}>
                  <Name row={known} otherwise={member} />
                  <Badge tone={toneOf(row)}>
                    {row.state === 'Ready'
                      ? 'Joined'
                      : row.state === 'Starting'
                        ? 'Joining'
                        : row.state === 'Deleting'
                          ? 'Leaving'
                          : 'Not working'}
                  </Badge>
                  <small>
                    {row.problems[0]?.message ??
                      [
                        mode,
                        known?.version && `Kubernetes ${known.version}`,
                        known?.nodes && `Nodes: ${known.nodes}`,
                      ]
                        .filter(Boolean)
                        .join(' · ')}
                  </small>
                </div>
              </li>
            );
          })}
          {links.length === 0 && <li class="muted">Open a plane, and choose “Join a hub”.</li>}
        </ul>
      </div>
    </Section>
  );
}

export function Fleets({ live }: { live: Live }): JSX.Element {
  const rows = [...live.rows.values()];
  const links = rows
    .filter(({ link }) => link)
    .sort((a, b) => a.key.localeCompare(b.key, 'en', { numeric: true }));
  const hubs = rows
    .filter((row) => isHub(row) && (isPlane(row) || row.kind === 'ClusterManager'))
    .map(({ key }) => key);
  const keys = [...new Set([...hubs, ...links.map(({ link }) => link?.hub ?? '')])].sort();
  if (keys.length === 0) {
    return (
      <Empty icon="fleets" title="No fleets yet">
        <p>A fleet is a Karmada or Open Cluster Management hub with its members.</p>
        <Command
          text={onHost('planeyard create hub --type karmada --members 3 --nodes 2', live.host?.flags)}
        />
      </Empty>
    );
  }
  return (
    <>
      {keys.map((key) => (
        <FleetMap key={key} hubKey={key} links={links.filter(({ link }) => link?.hub === key)} live={live} />
      ))}
    </>
  );
}
