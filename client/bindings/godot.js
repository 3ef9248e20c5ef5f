// Writes the structs and enums of nestclient.h as the tables of client/godot/src/classes.h. It
// fails if the header has anything that the add-on neither uses nor lists here as left out.
// Usage: node godot.js HEADER ADDON_SOURCE_FOLDER OUTPUT
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { readHeader } from './header.js';

const LEFT_OUT = [
  // `view` has these in the form in which they are drawn.
  ...['nest_self', 'nest_body', 'nest_client_self', 'nest_client_slot_count', 'nest_client_body'],
  ...['nest_client_find_body', 'nest_client_chaser', 'nest_client_room_ms'],
  'nest_client_next_reset_tick',
  'NEST_ORDER_BUY', // nest_client_buy orders it
  // The node has its own way.
  ...['nest_client_inputs_due', 'nest_client_send_input', 'nest_client_destroy'],
  ...['nest_address', 'nest_options.server', 'nest_client_server'],
  ...['nest_event', 'nest_event_kind', 'nest_attribute', 'nest_mod_message'],
  // The add-on does without.
  ...['nest_version', 'nest_client_redirects', 'nest_options.plain'],
  ...['nest_make_secret', 'nest_client_replace_secret'],
];

/** The node fills these in. */
const WRITTEN = ['nest_options', 'nest_input'];

/** Names that Godot has taken. */
const RENAMED = { nest_error: 'nest_error_code', NEST_OK: 'NEST_ERROR_NONE' };

const BUILT_IN = {
  bool: 'bool',
  uint32_t: 'int',
  int64_t: 'int',
  uint64_t: 'int',
  double: 'float',
  char: 'string',
  nest_point: 'vector3',
  nest_box: 'aabb',
};

/** Fields, and their types, that records.c works out. They replace any of the same name. */
const COMPUTED = {
  nest_figure: { id: 'string', position: 'vector3', facing: 'vector3' },
  nest_view: { me: 'figure' },
};

const [headerPath, addonPath, outputPath] = process.argv.slice(2);
const header = readHeader(headerPath);
const isBound = ({ name }) => ![...LEFT_OUT, ...WRITTEN].includes(name) && !(name in BUILT_IN);
const structs = header.structs.filter(isBound);
const enums = header.enums.filter(isBound);
const problems = [];

// ---- What the hand-written code must use

function checkUse() {
  const code = readdirSync(addonPath)
    .filter((name) => name.endsWith('.c'))
    .map((name) => readFileSync(`${addonPath}/${name}`, 'utf8').replace(/\/\*[^]*?\*\//g, ''))
    .join('');
  const require = (name, pattern, cure) => {
    if (!LEFT_OUT.includes(name) && !new RegExp(pattern).test(code))
      problems.push(`${name} is not bound; ${cure}, or list it in LEFT_OUT`);
  };
  const enumerators = (name) => header.enums.find((it) => it.name === name).enumerators;
  for (const { name } of header.functions) require(name, `\\b${name}\\b`, 'use it in members.c');
  for (const { name } of enumerators('nest_order'))
    require(name, `\\b${name}\\b`, 'give it a method in members.c');
  for (const { name } of enumerators('nest_event_kind'))
    if (!code.includes(`[${name}] =`)) problems.push(`${name} has no signal; add one to signals.c`);
  for (const struct of header.structs.filter(({ name }) => WRITTEN.includes(name)))
    for (const { name } of struct.fields)
      require(`${struct.name}.${name}`, `(\\.|options->)${name}\\b`, 'set it in node.c');
  for (const { name } of header.structs.find((it) => it.name === 'nest_event').fields)
    require(`nest_event.${name}`, `(FROM\\(|event(\\.|->|, ))${name}\\b`, 'use it in signals.c');
}

// ---- Names

const shortName = (name) => (RENAMED[name] ?? name).slice('nest_'.length);
const pascal = (name) => name.replace(/(?:^|_)(.)/g, (_, letter) => letter.toUpperCase());
const enumName = (name) => `NestClient.${pascal(shortName(name))}`;

// ---- Help: from the add-on's help.json, or else the comment, or else the name in words

const written = JSON.parse(readFileSync(`${addonPath}/help.json`, 'utf8'));
const unusedHelp = new Set(Object.keys(written));

const links = new Map([
  ['NULL', 'null'],
  ...enums.map(({ name }) => [name, `[enum ${enumName(name)}]`]),
  ...enums.flatMap(({ enumerators }) =>
    enumerators.map(({ name }) => [name, `[constant NestClient.${shortName(name)}]`]),
  ),
  ...structs.flatMap(({ name, fields }) => [
    [name, `[${pascal(name)}]`],
    ...fields.map((it) => [`${name}.${it.name}`, `[member ${pascal(name)}.${it.name}]`]),
  ]),
]);

function toMarkup(key, comment) {
  const text = comment
    .replace(/^nest_\w+$/, 'see $&')
    .replace(/\w+(\.\w+)?/g, (word) => links.get(word) ?? word)
    .replace(/`(.*?)`/g, '[code]$1[/code]')
    .replace(/&/g, '&amp;')
    .replace(/</g, '&lt;');
  if (/\bnest_/i.test(text))
    problems.push(`${key} has help that names C; add it to the add-on's help.json`);
  return text[0].toUpperCase() + text.slice(1) + (text.endsWith('.') ? '' : '.');
}

/** As a C string. */
function helpFor(key, comment, words) {
  unusedHelp.delete(key);
  return JSON.stringify(written[key] ?? toMarkup(key, comment || words.join(' ')));
}

// ---- Enums

function writeEnum({ name, enumerators }) {
  const rows = enumerators.map((it) => {
    const help = helpFor(it.name, it.comment, it.words);
    return `        {"${shortName(it.name)}", ${it.name}, ${help}},`;
  });
  return [
    `const struct type type_${shortName(name)} = {`,
    `    .name = "${enumName(name)}",`,
    '    .variant_type = TYPE_INT,',
    `    .is_bitfield = ${name === 'nest_flag'},`,
    '    .constants = (const struct constant[]){',
    ...rows,
    '        {0}},',
    '};',
  ];
}

// ---- Structs

/** A field's type, and where it is. */
function locate(struct, field) {
  const [, target, suffix] = /^(?:const )?(?:struct )?(\w+) ?(.*)$/.exec(field.type);
  const record = structs.find(({ name }) => name === target);
  const type = field.enum ? shortName(field.enum) : record ? shortName(target) : BUILT_IN[target];
  const offset = `.offset = offsetof(struct ${struct.name}, ${field.name})`;
  const isCounted = field.count?.type === 'uint32_t';
  if (type && (target === 'char' ? /^\[\d+\]$/.test(suffix) : !suffix))
    return [type, `AT(${struct.name}, ${field.name})`];
  if (type && suffix === (target === 'char' ? '*const *' : '*') && isCounted) {
    const size = `.size = sizeof *((struct ${struct.name} *)0)->${field.name}`;
    const count = `.count_offset = offsetof(struct ${struct.name}, ${field.count.name})`;
    return [type, `.shape = LIST, ${offset}, ${size}, ${count}`];
  }
  if (suffix === '*' && !field.count && (record || target === 'char'))
    return [type, `.shape = POINTER, ${offset}`];
  problems.push(`${struct.name}.${field.name} is a ${field.type}; teach godot.js that type`);
  return [];
}

/** The map keeps some ids in lists of their own. */
function writeIdFinder({ name }, list) {
  return [
    `static struct variant compute_${shortName(name)}_id(const void *source,`,
    '                                    const struct nest_map *map) {',
    `    const struct ${name} *it = source;`,
    `    return from_text(map->${list.ids.name}[it - map->${list.name}]);`,
    '}',
  ];
}

function writeStruct(struct) {
  const { name } = struct;
  const list = structs
    .find((it) => it.name === 'nest_map')
    .fields.find(({ ids, type }) => ids && type.includes(`${name} `));
  const computed = { ...(list && { id: 'string' }), ...COMPUTED[name] };
  const row = (field, comment, type, place) => {
    const help = helpFor(`${name}.${field}`, comment, field.split('_'));
    return `        {"${field}", &type_${type}, ${help}, ${place}},`;
  };
  const [, brief, rest] = /^"(.*?\.)(?: (.*))?"$/.exec(
    helpFor(name, struct.comment, shortName(name).split('_')),
  );
  return [
    ...(list ? writeIdFinder(struct, list) : []),
    `const struct type type_${shortName(name)} = {`,
    `    .name = "${pascal(name)}",`,
    '    .variant_type = TYPE_OBJECT,',
    '    .parent = "RefCounted",',
    `    .brief = "${brief}",`,
    `    .help = "${rest ? `${rest}\\n` : ''}It is a read-only copy, which is safe to keep.",`,
    '    .destroy = record_destroy,',
    '    .fields = (const struct field[]){',
    ...Object.entries(computed).map(([field, type]) =>
      row(field, '', type, `.compute = compute_${shortName(name)}_${field}`),
    ),
    ...struct.fields
      .filter((field) => !field.isPartOfList && !(field.name in computed))
      .map((field) => row(field.name, field.comment, ...locate(struct, field))),
    '        {0}},',
    '};',
  ];
}

function writeList(name, types) {
  const rows = types.map((type) => `    &type_${shortName(type.name)},`);
  return [`const struct type *const ${name}[] = {`, ...rows, '    NULL,', '};'];
}

checkUse();
const lines = [
  '/* Generated from nestclient.h by client/bindings/godot.js. */',
  '#include "client/godot/src/records.h"',
  ...enums.flatMap(writeEnum),
  ...structs.flatMap(writeStruct),
  ...writeList('enum_types', enums),
  ...writeList('record_types', structs),
];
for (const key of unusedHelp) problems.push(`${key} is not in the header; take it from help.json`);
for (const problem of problems) console.error(`godot.js: ${problem}`);
if (problems.length) process.exit(1);
writeFileSync(outputPath, lines.join('\n') + '\n');
