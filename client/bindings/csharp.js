// Writes nestclient.h as C#: the native declarations, the public types, the code that copies one to
// the other, and NestClient's events. It fails if the header has something that the package neither
// binds nor leaves out on purpose.
// Usage: node csharp.js HEADER OUTPUT HAND_WRITTEN_SOURCE...
import { readFileSync, writeFileSync } from 'node:fs';
import { readHeader } from './header.js';

/** What the package has no use for. */
const LEFT_OUT = [
  ...['nest_client_server', 'nest_options.server'], // IPv4 only
  'nest_client_destroy', // a client goes with its socket
  ...['nest_client_inputs_due', 'nest_client_send_input'], // nest_client_send_due_inputs does both
  // The view tells these.
  ...['nest_client_slot_count', 'nest_client_body', 'nest_client_find_body', 'nest_client_chaser'],
  ...['nest_body', 'nest_client_room_ms'],
  // The copies are searched instead.
  ...['nest_map_find_guardian', 'nest_map_find_creature', 'nest_client_find_player'],
];

/** The package fills these in, so they get no public type. */
const WRITTEN = ['nest_address', 'nest_options', 'nest_input'];

/** These are classes, which are filled in place. Any other struct is a value. */
const CLASSES = [
  'nest_rules', 'nest_map', 'nest_view', 'nest_profile', 'nest_base', 'nest_party', 'nest_mods',
];

const INTERNAL = ['nest_event', 'nest_event_kind', 'nest_result', 'nest_order', 'nest_mod_message'];

/** Names that .NET or Unity has taken, or that say too little. */
const RENAMED = {
  nest_action: 'ActionKind',
  nest_activity: 'GuardianActivity',
  nest_attribute: 'AttributeKind',
  nest_base: 'PlayerBase',
  nest_box: 'MapBox',
  nest_error: 'ErrorCode',
  nest_flag: 'FigureFlags',
  nest_gift: 'GiftKind',
  nest_label: 'MapLabel',
  nest_map: 'WorldMap',
  nest_options: 'NestOptions',
  nest_order: 'OrderKind',
  nest_state: 'ClientState',
  nest_tool: 'ModTool',
};

/** For comments of the header that speak of what C# lacks. */
const COMMENTS = {
  'nest_figure.activity': 'A nest_activity or a nest_creature_activity, as a number.',
};

const ENDING = ['ErrorCode Error = Change', 'Goodbye Goodbye = Number', 'string Text'];
const ANSWER = ['uint Id = Result.Id', 'Outcome Outcome = Result.Outcome', 'string Text'];

/** Each kind's name in C#, its comment, and its arguments: TYPE NAME [= PROPERTY OF Event]. */
const EVENTS = {
  joined: ['Joined', 'Build the scene. It comes again after a lost link, a restart or a move.',
    'uint Entity', 'string Room = Text', 'Arrival Arrival = Change'],
  reconnecting: ['Reconnecting', 'The link is lost. Joined or Closed follows.', ...ENDING],
  closed: ['Closed', 'Always the last. Error is Ok after Leave.', ...ENDING],
  result: ['ActionAnswered', 'TakeEgg has two answers: Holding, and the one that ends the hold.',
    ...ANSWER, 'ActionKind Action = Result.Action', 'bool First = Result.First',
    'uint LatencyMs = Result.LatencyMs'],
  order: ['OrderAnswered', 'Item is as it now is, if the order was done and named one.',
    ...ANSWER, 'Item? Item = ItemIfAny'],
  confirmed: ['EggConfirmed', 'An egg is safely yours. WaitedMs is the time since its delivery.',
    'Item Item', 'long WaitedMs = Number'],
  gift: ['GiftReceived', 'You were given an Amount of coins or Speed, or an egg as Item.',
    'GiftKind Kind = Change', 'long Amount = Number', 'Item? Item = ItemIfAny'],
  grant: ['GrantReceived', 'A purchase, a correction or a refund. Reason is plain text, or empty.',
    'Grant Grant', 'string Reason = Text'],
  linked: ['Linked', 'NestOptions.Link is done. Join with the token alone from now on.'],
  renamed: ['PlayerRenamed', 'An operator has renamed a player, who may be you.',
    'uint Entity', 'string Name = Text'],
  notice: ['NoticeReceived', "An operator's or a mod's words, as plain text.", 'string Text'],
  progress: ['ProgressChanged', 'The profile has changed by itself, as when pets earn.'],
  leaderboard: ['LeaderboardReceived', 'The answer to RequestLeaderboard is in Leaderboard.'],
  rules: ['RulesChanged', 'The operator has changed the rules.'],
  base: ['BaseChanged', "FindBase has that player's base, which is new or has changed.",
    'uint Entity'],
  chat: ['ChatReceived', 'Text is a line for the chat box, in English, and Chat has its parts.',
    'string Text', 'Chat Chat', 'uint Entity', 'uint Catcher = Other'],
  party: ['PartyChanged', 'Party is new or has changed.'],
  mods: ['ModsChanged', 'Mods has changed since Joined.'],
  tool: ['ToolUsed', "A player has used one of the mods' Tools.",
    'uint Entity', 'string Id = Text'],
  mod_message: ['ModMessageReceived',
    "Json is a mod's object. Or else it is empty, and Refusal says why yours came to nothing.",
    'string Id = Text', 'string Json = ModMessage.Json', 'string Refusal = ModMessage.Refusal'],
  player: ['PlayerChanged', 'A player has joined, left, died or respawned.',
    'uint Entity', 'PlayerChange Change', 'string Name = Text'],
  attribute: ['AttributeChanged', "A player's attribute, such as SAE_Chased, has a new value.",
    'uint Entity', 'AttributeKind Kind = Change', 'string Name = Text', 'long Value = Number'],
  egg: ['EggChanged', 'An egg has appeared, moved or changed hands.',
    'Egg Egg', 'EggChange Change'],
  chase: ['ChaseChanged', 'A chase has begun or ended.',
    'uint Thief = Entity', 'uint Guardian = Other', 'ChaseChange Change'],
  catch: ['Caught', 'A guardian or a creature has caught a player.',
    'uint Entity', 'uint Catcher = Other', 'string CatcherName = Text'],
  swing: ['Swung', 'A player has swung the bat. Radians go from +X towards +Z.',
    'uint Entity', 'double Radians'],
  hit: ['Hit', 'A swing has landed.', 'uint Entity', 'uint Target = Other'],
  trap: ['TrapChanged', 'A trap was placed, has fired or is gone. Victim is 0 unless it fired.',
    'Trap Trap', 'TrapChange Change', 'uint Victim = Other'],
  enraged: ['Enraged', 'A guardian has become enraged.', 'uint Guardian = Entity'],
  next_reset: ['NextResetChanged', 'The nests are next re-rolled at ResetTick.',
    'uint ResetTick = Number'],
  chassis: ['ChassisChanged', 'Index is a place in Chassis. Wearer is a creature, or 0.',
    'uint Index = Number', 'uint Wearer = Entity'],
  special: ['SpecialEventChanged', 'Index is a place in Map.SpecialEvents.',
    'uint Index = Number', 'bool Running', 'string Name = Text'],
};

const SCALARS = {
  bool: 'bool',
  char: 'byte',
  double: 'double',
  int64_t: 'long',
  size_t: 'UIntPtr',
  uint8_t: 'byte',
  uint16_t: 'ushort',
  uint32_t: 'uint',
  uint64_t: 'ulong',
  void: 'void',
};

/** Lists of other things than structs. HeaderExtras.cs copies them. */
const LISTS = {
  'const char *const *': 'string',
  'const uint32_t *': 'uint',
  'const uint64_t *': 'ulong',
};

const [headerPath, outputPath, ...sourcePaths] = process.argv.slice(2);
const header = readHeader(headerPath);
const kinds = header.enums.find(({ name }) => name === 'nest_event_kind').enumerators;
const functions = header.functions.filter(({ name }) => !LEFT_OUT.includes(name));
const structs = header.structs.filter(({ name }) => !LEFT_OUT.includes(name));
const copied = structs.filter(({ name }) => !WRITTEN.includes(name));
const eventOf = ({ words }) => EVENTS[words.join('_')];

function fail(...problems) {
  for (const problem of problems) console.error(`csharp.js: ${problem}`);
  process.exit(1);
}

// ---- Drift

function checkAllIsBound() {
  const sources = sourcePaths.map((path) => readFileSync(path, 'utf8')).join('\n');
  const inputs = structs
    .filter(({ name }) => name === 'nest_options' || name === 'nest_input')
    .flatMap(({ name, fields }) => fields.map((it) => [`${name}.${it.name}`, `.${it.name} = `]));
  const uses = new Map([...header.functions.map(({ name }) => [name, `${name}(`]), ...inputs]);
  const problems = [
    ...[...uses]
      .filter(([name, use]) => !sources.includes(use) && !LEFT_OUT.includes(name))
      .map(([name]) => `${name} is not bound; use it in client/csharp/, or add it to LEFT_OUT`),
    ...kinds.filter((kind) => !eventOf(kind))
      .map(({ name }) => `${name} is not bound; give it a row in EVENTS`),
  ];
  if (problems.length > 0) fail(...problems);
}

// ---- Names and comments

const pascal = (name) => name.replace(/(?:^|_)(.)/g, (_, letter) => letter.toUpperCase());
const typeName = (name) => RENAMED[name] ?? pascal(name.slice('nest_'.length));
const memberName = ({ words }) => pascal(words.join('_'));
const access = (name) => (INTERNAL.includes(name) ? 'internal' : 'public');

const indent = (lines) => lines.map((line) => `    ${line}`);
const block = (opening, lines, end = '') => [opening, '{', ...indent(lines), `}${end}`];

function summary(text) {
  const escaped = text.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
  return text ? [`/// <summary>${escaped.replace(/`(.*?)`/g, '<c>$1</c>')}</summary>`] : [];
}

/** Nothing for a comment that only names the type. */
function doc(comment) {
  if (/^(nest_\w+)?$/.test(comment)) return [];
  const names = new Map([
    ['NULL', 'null'],
    ...[...header.enums, ...header.structs].map(({ name }) => [name, typeName(name)]),
    ...header.enums.flatMap(({ name, enumerators }) =>
      enumerators.map((it) => [it.name, `${typeName(name)}.${memberName(it)}`]),
    ),
    ...kinds.map((kind) => [kind.name, `NestClient.${eventOf(kind)[0]}`]),
  ]);
  const spell = (word) => (/^[a-z]+_/.test(word) ? pascal(word) : word);
  const text = comment
    .replace(/`\w+`|(?<=nest_\w+\.)\w+/g, (name) => name.replace(/\w+/, pascal))
    .replace(/nest_client_(\w+)/g, (_, name) => `NestClient.${pascal(name)}`)
    .replace(/"?\w+/g, (word) => names.get(word) ?? spell(word));
  return summary(text.replace(/^[a-z]/, (first) => first.toUpperCase()));
}

// ---- What C sees. Every type is blittable, so that no runtime has to marshal or allocate.

function nativeType(type, owner) {
  const [, tag, name, stars] = /^(struct |enum )?(\w+)([ *]*)$/.exec(type.replace(/const ?/g, ''))
    ?? [];
  const base = tag === 'enum ' ? typeName(name) : tag ? name : SCALARS[name];
  if (!base) fail(`${owner} has the type ${type}; teach nativeType and bindField about it`);
  return (base === 'bool' ? 'byte' : base) + stars.replaceAll(' ', '');
}

function writeNativeStruct({ name, fields }) {
  const declare = (field) => {
    const length = /^char\[(\d+)\]$/.exec(field.type)?.[1];
    return length
      ? `public fixed byte @${field.name}[${length}];`
      : `public ${nativeType(field.type, `${name}.${field.name}`)} @${field.name};`;
  };
  return block(`internal struct ${name}`, fields.map(declare));
}

function writeFunction({ name, comment, returns, parameters }) {
  const list = parameters.map((it) => `${nativeType(it.type, name)} @${it.name}`).join(', ');
  const isBool = returns === 'bool';
  return [
    ...summary(comment),
    '[DllImport(Library.Name, CallingConvention = CallingConvention.Cdecl, ExactSpelling = true)]',
    ...(isBool ? ['[return: MarshalAs(UnmanagedType.U1)]'] : []),
    `internal static extern ${isBool ? 'bool' : nativeType(returns, name)} ${name}(${list});`,
  ];
}

const writeNative = () =>
  block('internal static unsafe class Native', [
    ...header.constants.map(({ name, value }) => `internal const int ${name} = ${value};`),
    'internal struct nest_socket { }',
    'internal struct nest_client { }',
    ...structs.flatMap(writeNativeStruct),
    ...functions.flatMap(writeFunction),
  ]);

// ---- What a game sees

function writeEnum({ name, comment, enumerators }) {
  const opening = `${access(name)} enum ${typeName(name)}`;
  const members = enumerators.flatMap((it) => [
    ...(it.comment === comment ? [] : doc(it.comment)), // in one line, each gets the enum's
    `${memberName(it)} = ${it.value},`,
  ]);
  return [
    ...doc(comment),
    ...(name === 'nest_flag'
      ? block(`[Flags] ${opening}`, ['None = 0,', ...members])
      : block(opening, members)),
  ];
}

/** A property's `type`, and the `value` that it is given or else how to `fill` the list. */
function bindField(struct, field) {
  const from = `from->@${field.name}`;
  if (field.enum) return { type: typeName(field.enum), value: `(${typeName(field.enum)})${from}` };
  if (field.type === 'bool') return { type: 'bool', value: `${from} != 0` };
  if (field.type in SCALARS) return { type: SCALARS[field.type], value: from };
  if (field.name === 'json') return { type: 'string', value: `TextCache.DecodeOnce(${from})` };
  if (/^(const char \*|char\[\d+\])$/.test(field.type))
    return { type: 'string', value: `Texts.Decode(${from})` };

  const parts = [field, field.count, field.ids].filter(Boolean).map(({ name }) => `from->@${name}`);
  const listOf = (type) => ({ type: `ReadOnlyList<${type}>`, fill: `Copy(${parts.join(', ')}` });
  if (field.count && field.type in LISTS) return listOf(LISTS[field.type]);

  const [, target, isPointer] = /^(?:const )?struct (\w+)( \*)?$/.exec(field.type) ?? [];
  if (!target)
    fail(`${struct.name}.${field.name} has the type ${field.type}; teach bindField about it`);
  const type = typeName(target);
  if (!isPointer) return { type, value: `Copy(&${from})` };
  if (!field.count)
    return { type: `${type}?`, value: `${from} == null ? default(${type}?) : Copy(${from})` };
  return listOf(type);
}

const hasIds = ({ name }) =>
  structs.some(({ fields }) => fields.some((list) => list.ids && list.type.includes(`${name} `)));

function propertiesOf(struct) {
  const id = { name: 'Id', type: 'string', comment: 'Stays the same when the name changes.' };
  const figureId = {
    ...id,
    comment: "A guardian's id or a creature's species, to choose art by. A player's is empty.",
    value: 'Map.FindId(from->entity)',
  };
  return [
    ...(hasIds(struct) ? [{ ...id, value: 'Texts.Decode(id)' }] : []),
    ...(struct.name === 'nest_figure' ? [figureId] : []),
    ...struct.fields
      .filter((field) => !field.isPartOfList)
      .map((field) => ({
        name: pascal(field.name),
        comment: COMMENTS[`${struct.name}.${field.name}`] ?? field.comment,
        ...bindField(struct, field),
      })),
  ];
}

function writeType(struct) {
  const name = typeName(struct.name);
  const isClass = CLASSES.includes(struct.name);
  const members = propertiesOf(struct).flatMap(({ name, type, comment, fill }) => [
    ...doc(comment),
    `public ${type} ${name} ${fill ? `{ get; } = new ${type}();` : '{ get; internal set; }'}`,
  ]);
  return [
    ...doc(struct.comment),
    ...(isClass
      ? block(`public sealed partial class ${name}`, [`internal ${name}() { }`, ...members])
      : block(`${access(struct.name)} partial struct ${name}`, members)),
  ];
}

function writeCopy(struct) {
  const type = typeName(struct.name);
  const opening = `Copy(Native.${struct.name}* from`;
  const properties = propertiesOf(struct);
  if (CLASSES.includes(struct.name))
    return block(`internal ${type} ${opening}, ${type} to)`, [
      'if (from == null) return null;',
      ...properties.map(({ name, value, fill }) =>
        fill ? `${fill}, to.${name});` : `to.${name} = ${value};`,
      ),
      'return to;',
    ]);

  if (properties.some(({ fill }) => fill)) fail(`${struct.name} has a list; add it to CLASSES`);
  const [one, all, each] = hasIds(struct) ? [', byte* id', ', byte** ids', ', ids[i]'] : [];
  const values = properties.map(({ name, value }) => `${name} = ${value},`);
  return [
    ...block(`internal ${type} ${opening}${one ?? ''}) => new ${type}`, values, ';'),
    ...block(`internal void ${opening}, uint count${all ?? ''}, ReadOnlyList<${type}> to)`, [
      'to.Items.Clear();',
      `for (uint i = 0; i < count; i++) to.Items.Add(Copy(from + i${each ?? ''}));`,
    ]),
  ];
}

// ---- Events

function writeArguments([event, comment, ...fields]) {
  const own = fields.map((field) => {
    const [type, name, , source = name] = field.split(' ');
    return `public ${type} ${name} => (${type})it.${source};`;
  });
  return [
    ...summary(comment),
    ...block(`public struct ${event}Args`, [
      'readonly Event it;',
      `internal ${event}Args(Event it) { this.it = it; }`,
      ...own,
      'public uint Tick => it.Tick;',
      ...summary('No news, so play no effect: it tells the room as it stood when you joined.'),
      'public bool Initial => it.Initial;',
    ]),
  ];
}

function writeEvents() {
  const declare = ([name, comment]) => [
    ...summary(comment),
    `public event Action<${name}Args> ${name};`,
  ];
  const raise = (kind) => {
    const [name] = eventOf(kind);
    return `case EventKind.${memberName(kind)}: ${name}?.Invoke(new ${name}Args(it)); break;`;
  };
  return block('partial class NestClient', [
    ...kinds.map(eventOf).flatMap(declare),
    ...block('void Raise(Event it)', block('switch (it.Kind)', kinds.map(raise))),
  ]);
}

checkAllIsBound();
const lines = [
  '// <auto-generated>From nestclient.h, by client/bindings/csharp.js.</auto-generated>',
  '#pragma warning disable 649, 1591 // C fills in the fields; not every one needs a comment',
  'using System;',
  'using System.Runtime.InteropServices;',
  ...block('namespace Nestd', [
    ...header.enums.flatMap(writeEnum),
    ...copied.flatMap(writeType),
    ...kinds.map(eventOf).flatMap(writeArguments),
    ...writeEvents(),
    ...block('unsafe partial class Copier', copied.flatMap(writeCopy)),
    ...writeNative(),
  ]),
];
writeFileSync(outputPath, lines.join('\n') + '\n');
