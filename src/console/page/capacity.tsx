import type { JSX } from 'preact';
import type { Row } from '../protocol.ts';
import { onHost } from './commands.ts';
import type { Live } from './live.ts';
import { Command, Meter, Section, StateBadge, Table, Usage, When } from './widgets.tsx';

function Name({ row }: { row: Row }): JSX.Element {
  return (
    <span>
      <b>{row.name}</b>
      {row.problems.map(({ reason, message }) => (
        <small key={reason}>{message}</small>
      ))}
    </span>
  );
}

function None({ about, command, live }: { about: string; command: string; live: Live }): JSX.Element {
  return (
    <div class="pad">
      <p class="muted">{about}</p>
      <Command text={onHost(command, live.host?.flags)} />
    </div>
  );
}

export function PoolsAndStores({ live }: { live: Live }): JSX.Element {
  const [pools = [], stores = []] = ['PlanePool', 'DataStore'].map((kind) =>
    [...live.rows.values()].filter((row) => row.kind === kind),
  );
  return (
    <>
      <Section title="Pools">
        {pools.length === 0 ? (
          <None
            about="A pool keeps planes started, so that one is there the moment you ask. There is none yet."
            command="planeyard pool create warm --size 2"
            live={live}
          />
        ) : (
          <Table
            label="Pools"
            head={['Name', 'State', 'Type', 'Available', 'Created']}
            rows={pools.map(({ available = 0, size = 0, ...row }) => ({
              key: row.key,
              cells: [
                <Name row={row} />,
                <StateBadge row={row} />,
                row.type,
                <Meter share={available / (size || 1)}>
                  {available} of {size}
                </Meter>,
                <When time={row.created} />,
              ],
            }))}
          />
        )}
      </Section>
      <Section title="Shared stores">
        {stores.length === 0 ? (
          <None
            about="A shared store is one etcd for many planes. It is made when the first asks for it."
            command="planeyard create demo --backend shared"
            live={live}
          />
        ) : (
          <Table
            label="Shared stores"
            head={['Name', 'State', 'etcd', 'Planes', 'Space']}
            rows={stores.map((row) => ({
              key: row.key,
              cells: [
                <Name row={row} />,
                <StateBadge row={row} />,
                row.version ?? '–',
                row.tenants ?? 0,
                <Usage usage={row.usage} />,
              ],
            }))}
          />
        )}
      </Section>
    </>
  );
}
