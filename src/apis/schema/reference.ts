import type { CelRule } from '../../kube/schema-fields.ts';
import { objectSchemaOf, type ResourceDefinition } from './crd.ts';
import type { StructuralSchema } from './structural.ts';

/** The path at which each set of fields was first shown. */
type Shown = Map<string, string>;

const HEADER = ['Field', 'Type', 'Default', 'Required', 'Description', 'Rules'];

const LIMITS = {
  minimum: 'Minimum',
  maximum: 'Maximum',
  multipleOf: 'Multiple of',
  minLength: 'Minimum length',
  maxLength: 'Maximum length',
  minItems: 'Minimum items',
  maxItems: 'Maximum items',
};

/** The type says as much. */
const INT32_BOUNDS: unknown[] = [-(2 ** 31), 2 ** 31 - 1];

const code = (text: string): string => (text.includes('`') ? `\`\` ${text} \`\`` : `\`${text}\``);

/** Outside code spans, Markdown would take `<name>` for a tag and hide it. */
const prose = (text: string): string => text.replace(/`[^`]*`|</g, (it) => (it === '<' ? '&lt;' : it));

function row(cells: string[]): string {
  return `| ${cells.map((cell) => cell.replaceAll('|', '\\|').replace(/\s*\n\s*/g, ' ')).join(' | ')} |`;
}

function typeOf(node: StructuralSchema): string {
  if (node['x-kubernetes-int-or-string']) return 'integer or string';
  if (node['x-kubernetes-preserve-unknown-fields'])
    return node.type ? 'object (any fields)' : 'string, number, boolean or list';
  if (node.items) return `list of ${typeOf(node.items)}`;
  if (node.additionalProperties) return `map of ${typeOf(node.additionalProperties)}`;
  return node.format ? `${node.type} (${node.format})` : String(node.type);
}

function describeRule({ message, fieldPath }: CelRule): string {
  const sentence = prose(message.endsWith('.') ? message : `${message}.`);
  if (fieldPath) return `${code(fieldPath.replace(/^\./, ''))}: ${sentence}`;
  return sentence.replace(/^(cannot|must|may|needs)\b/, (verb) => `It ${verb}`);
}

function limitsOf(node: StructuralSchema): string[] {
  const exclusive: Record<string, unknown> = {
    minimum: node.exclusiveMinimum,
    maximum: node.exclusiveMaximum,
  };
  return Object.entries(LIMITS)
    .filter(([keyword]) => keyword in node && !INT32_BOUNDS.includes(node[keyword]))
    .map(
      ([keyword, label]) => `${label} ${Number(node[keyword])}${exclusive[keyword] ? ', exclusive' : ''}.`,
    );
}

function rulesOf(node: StructuralSchema): string[] {
  const keys = node['x-kubernetes-list-map-keys'];
  const element = node.items ?? node.additionalProperties;
  return [
    ...(node.enum ? [`One of ${node.enum.map((value) => code(String(value) || '""')).join(', ')}.`] : []),
    ...(node.pattern ? [`Matches ${code(node.pattern)}.`] : []),
    ...limitsOf(node),
    ...(keys ? [`Unique by ${keys.map(code).join(' and ')}.`] : []),
    ...(node['x-kubernetes-validations'] ?? []).map(describeRule),
    ...(element ? rulesOf(element).map((rule) => `Each: ${rule}`) : []),
  ];
}

/** What a field holds, looking through lists and maps. */
function contentOf(node: StructuralSchema, path: string): { content: StructuralSchema; at: string } {
  if (node.items) return contentOf(node.items, `${path}[]`);
  if (node.additionalProperties) return contentOf(node.additionalProperties, `${path}.*`);
  return { content: node, at: path };
}

function rowsOf(node: StructuralSchema, path: string, required: boolean, shown: Shown): string[] {
  const { content, at } = contentOf(node, path);
  const shape = JSON.stringify([content.properties, content.required]);
  const twin = content.properties && shown.get(shape);
  const description = prose(node.description ?? content.description ?? '');
  const own = row([
    code(path),
    typeOf(node),
    node.default === undefined ? '' : code(JSON.stringify(node.default)),
    required ? 'yes' : '',
    twin ? `${description} Same fields as ${code(twin)}.`.trim() : description,
    rulesOf(node).join('<br>'),
  ]);
  if (twin) return [own];
  shown.set(shape, at);
  const children = Object.entries(content.properties ?? {}).flatMap(([name, field]) =>
    rowsOf(field, `${at}.${name}`, content.required?.includes(name) ?? false, shown),
  );
  return [own, ...children];
}

/** A Markdown page with every field of a kind, made from the schema that the API server enforces. */
export function referencePageOf(definition: ResourceDefinition): string {
  const { group, version, kind, plural, shortNames = [], scope, description, rules = [] } = definition;
  const { properties, required } = objectSchemaOf(definition);
  const shown: Shown = new Map();
  const table = (field: 'spec' | 'status'): string =>
    [
      row(HEADER),
      row(HEADER.map(() => '---')),
      ...rowsOf(properties?.[field] ?? {}, field, required?.includes(field) ?? false, shown),
    ].join('\n');
  const sections = [
    `# ${kind}`,
    prose(description),
    [
      `- API version: ${code(`${group}/${version}`)}`,
      ...(definition.older ?? []).map((it) => `- Also served, by conversion: ${code(it.version)}`),
      `- Scope: ${scope}`,
      `- Names for kubectl: ${[plural, ...shortNames].map(code).join(', ')}`,
    ].join('\n'),
    ...(rules.length > 0 ? ['## Rules', rules.map((rule) => `- ${describeRule(rule)}`).join('\n')] : []),
    '## Spec',
    table('spec'),
    '## Status',
    table('status'),
  ];
  return `${sections.join('\n\n')}\n`;
}
