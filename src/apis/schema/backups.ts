import * as z from 'zod';
import { SCHEDULE_PATTERN, SCHEDULE_RULE } from '../../backup/schedule.ts';
import { type CelRule, int32, withRules } from '../../kube/schema-fields.ts';
import { backupStatusSchema } from '../../plane/operations/backups/backup-record.ts';
import { backupListSchema } from '../../plane/operations/backups/listing.ts';
import { restoreStatusSchema } from '../../plane/operations/backups/restore-record.ts';
import { DEFAULT_KEEP } from '../../plane/operations/backups/spec.ts';

const S3_URL = 's3://[a-z0-9][-a-z0-9._]*';

const secretName = (): z.ZodObject<{ namespace: z.ZodOptional<z.ZodString>; name: z.ZodString }> =>
  z.object({
    namespace: z
      .string()
      .regex(/^[a-z0-9][-a-z0-9]*$/)
      .max(63)
      .optional()
      .describe("The plane's own when unset."),
    name: z
      .string()
      .regex(/^[a-z0-9][-.a-z0-9]*$/)
      .max(253),
  });

const s3 = z.object({
  endpoint: withRules(z.string().max(253), {
    rule: "self.matches('^https?://[^/@?# ]+/?$')",
    message: 'must be a URL with no user or path, such as https://s3.example.com',
  })
    .optional()
    .describe("Of a server other than Amazon's."),
  region: z
    .string()
    .regex(/^[a-z0-9][-a-z0-9]*$/)
    .max(63)
    .optional()
    .describe("When unset, S3 is asked for the bucket's."),
  secretRef: secretName()
    .optional()
    .describe(
      "Has `AWS_ACCESS_KEY_ID` and `AWS_SECRET_ACCESS_KEY`. When unset, the operator's own AWS identity is used.",
    ),
});

function onlyWith(field: string, condition: string, message: string): CelRule {
  return { rule: `!has(self.${field}) || (${condition})`, fieldPath: `.${field}`, message };
}

const backup = withRules(
  z.object({
    to: withRules(z.string().max(512), {
      rule: `self.matches('^(${S3_URL}(/.*)?|/.*)$')`,
      message: 'must be s3://BUCKET/PREFIX, or the absolute path of a folder where the operator runs',
    })
      .optional()
      .describe(
        "`s3://BUCKET/PREFIX` or a folder. When unset, a folder of the plane's own in the operator's.",
      ),
    s3: s3.optional(),
    recipients: z
      .array(
        withRules(z.string().max(2048), {
          rule: "self.startsWith('age1')",
          message: 'must be an age public key, which starts with age1',
        }),
      )
      .min(1)
      .max(16)
      .optional()
      .describe('age public keys. Backups are encrypted so that the secret key of any one opens them.'),
    schedule: withRules(z.string().max(100), {
      rule: `self.lowerAscii().matches('${SCHEDULE_PATTERN}')`,
      message: SCHEDULE_RULE,
    })
      .optional()
      .describe('Five cron fields, a word such as `@daily`, or an interval such as `@every 6h`.'),
    timeZone: z.string().min(1).max(64).optional().describe('Of the schedule. UTC when unset.'),
    keep: int32()
      .min(1)
      .optional()
      .describe(
        `How many to keep of each kind: scheduled, requested and before an upgrade. ${DEFAULT_KEEP} when unset.`,
      ),
    generation: int32().min(0).optional().describe('Raise it to have a backup taken now.'),
  }),
  onlyWith(
    's3',
    "has(self.to) && self.to.startsWith('s3://')",
    'applies only when `to` is an s3:// URL; remove it',
  ),
  onlyWith('timeZone', 'has(self.schedule)', 'applies only to a schedule; remove it'),
);

const sourceIn = (root: string): string =>
  `(has(${root}.from) ? ${root}.from : has(${root}.cloneOf) ? ${root}.cloneOf : has(${root}.undo) && ${root}.undo ? '/' : '')`;

const restore = withRules(
  z.object({
    generation: int32().min(1).default(1).describe('Each is carried out once. Raise it to restore again.'),
    from: withRules(z.string().max(768), {
      rule: `self.matches('^(${S3_URL}/.+|/.+|[^/.][^/]*)$')`,
      message: 'must be s3://BUCKET/KEY, an absolute path, latest, or a name that planeyard backups lists',
    })
      .optional()
      .describe(
        '`s3://BUCKET/KEY`, a file where the operator runs, a name that `planeyard backups` lists, or `latest`. With no `from`, `cloneOf` or `undo`, `planeyard restore` brings the data.',
      ),
    cloneOf: z
      .string()
      .regex(/^[a-z0-9][-.a-z0-9]*$/)
      .max(253)
      .optional()
      .describe(
        'For a new plane: another of its kind and namespace, whose objects it gets under its own CAs and identity.',
      ),
    undo: z.boolean().optional().describe('Brings back the data that the last restore replaced.'),
    s3: s3.optional().describe('That of `spec.backup` when unset.'),
    identitySecretRef: secretName().optional().describe('Has the age secret key under `identity`.'),
  }),
  onlyWith(
    'undo',
    '!self.undo || (!has(self.from) && !has(self.cloneOf))',
    'cannot go with `from` or `cloneOf`; remove one',
  ),
  onlyWith('cloneOf', '!has(self.from)', 'cannot go with `from`; remove one'),
  onlyWith(
    's3',
    "has(self.from) && self.from.startsWith('s3://')",
    'applies only when `from` is an s3:// URL; remove it',
  ),
  onlyWith('identitySecretRef', 'has(self.from)', 'applies only with `from`; remove it'),
  {
    rule: `self.generation > oldSelf.generation || ${sourceIn('self')} == ${sourceIn('oldSelf')}`,
    fieldPath: '.generation',
    message: 'must be raised when the source changes, since each generation is carried out once',
  },
);

const count = (field: string): z.ZodOptional<z.ZodInt32> =>
  int32().min(0).optional().describe(`The number that \`${field}\` is to reach.`);

/** In the spec of every kind of plane. */
export const backupFields = {
  backup: backup.optional().describe('Where backups go, and when they are taken.'),
  restore: restore.optional().describe("Replaces the plane's data, or gives a new plane its data."),
  requests: z
    .object({
      backup: count('status.backup.generation'),
      certificates: count('status.rotation.generation'),
      ca: count('status.rotation.caGeneration'),
      restore: restore.optional().describe('Its generation is the number for `status.restore.generation`.'),
    })
    .optional()
    .describe(
      "What commands ask for, so that they use up no generation of a manifest's. Leave it out of yours.",
    ),
};

export const backupStatusFields = {
  backup: backupStatusSchema.optional().describe('Of the backups that the operator takes.'),
  backupList: backupListSchema
    .optional()
    .describe(
      'What was in its backup location after the last backup, or when `planeyard backups` last asked.',
    ),
  restore: restoreStatusSchema.optional().describe('The last restore.'),
  store: z
    .object({
      prefix: z.string(),
      servers: z.array(z.string()),
      namespace: z.string(),
      credentialsSecret: z.string(),
      rootsSecret: z.string(),
    })
    .optional()
    .describe("How to reach the plane's keys in etcd."),
};
