import { reset } from '../../use-cases/reset.ts';
import { requireConsent } from '../confirm.ts';
import type { Session } from '../session.ts';

export async function run(session: Session, name: string, { yes }: { yes?: boolean }): Promise<void> {
  const { label, message } = await reset(session, name, {
    confirm: async (question) => (yes ? undefined : requireConsent(session, question, 'Nothing was reset.')),
  });
  session.note(`${message}.`);
  session.print(
    `${label} is empty and ready. Restore each tenant with: planeyard restore NAME --from latest`,
  );
}
