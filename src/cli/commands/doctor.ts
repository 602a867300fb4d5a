import { type Finding, runChecks } from '../checks.ts';
import { asData, type OutputOptions, table } from '../output.ts';
import type { Session } from '../session.ts';

const MARKS: Record<Finding['status'], string> = { ok: 'ok', warning: 'warning', problem: 'PROBLEM' };

export async function run(session: Session, { output }: OutputOptions): Promise<void> {
  const findings = await runChecks(session);
  const rows = findings.flatMap(({ status, check, message, fix }) => [
    [MARKS[status], check, message.replace(/\s*\n\s*/g, ' ')],
    ...(fix ? [['', '', `-> ${fix}`]] : []),
  ]);
  session.print(output ? asData(findings, output) : table(rows));
  const problems = findings.filter(({ status }) => status === 'problem').length;
  if (problems > 0) throw new Error(`${problems} of ${findings.length} checks found a problem.`);
}
