// Reads a C header as clang sees it on wasm32: constants, enums, structs and functions, with their
// comments and layouts. It knows nothing of the language that the bindings are in.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';

function askClang(path, ...questions) {
  const options = ['--target=wasm32', '-ffreestanding', '-fsyntax-only', path];
  return execFileSync('clang', [...options, ...questions.flatMap((flag) => ['-Xclang', flag])], {
    encoding: 'utf8',
    maxBuffer: Infinity,
  });
}

/** Each struct's size and the offsets of its fields, in bytes. */
function readLayouts(path) {
  const dump = askClang(path, '-fdump-record-layouts-simple', '-fdump-record-layouts-complete');
  const records = dump.matchAll(/Type: struct (\w+)\s.*?Size:(\d+).*?FieldOffsets: (\[.*?\])/gs);
  const layouts = new Map();
  for (const [, name, bits, offsets] of records)
    layouts.set(name, { size: bits / 8, offsets: JSON.parse(offsets).map((bit) => bit / 8) });
  return layouts;
}

/** The comment that ends a declaration's line, or else the one just above it. */
function commentOn(source, { loc: { offset } }) {
  const start = source.lastIndexOf('\n', offset) + 1;
  const beside = /^[^\n{]*\/\*(.*)\*\//.exec(source.slice(offset));
  const above = /\n *\/\*((?:(?!\*\/)[^])*)\*\/\n$/.exec(source.slice(0, start));
  return ((beside ?? above)?.[1] ?? '').replace(/\s*\n *\*\s*/g, ' ').trim();
}

function readEnumerators(source, node) {
  let value = -1;
  return children(node, 'EnumConstantDecl').map((enumerator) => {
    value = Number(children(enumerator, 'ConstantExpr')[0]?.value ?? value + 1);
    return { name: enumerator.name, value, comment: commentOn(source, enumerator) };
  });
}

function children(node, kind) {
  return (node.inner ?? []).filter((child) => child.kind === kind);
}

export function readHeader(path) {
  const source = readFileSync(path, 'latin1'); // clang counts bytes
  const tree = JSON.parse(askClang(path, '-ast-dump=json'));
  const layouts = readLayouts(path);
  const ours = (kind) => children(tree, kind).filter((node) => node.name?.startsWith('nest_'));
  const describe = (node) => ({ name: node.name, comment: commentOn(source, node) });
  return {
    constants: children(tree, 'EnumDecl')
      .filter((node) => !node.name)
      .flatMap((node) => readEnumerators(source, node)),
    enums: ours('EnumDecl').map((node) => ({
      ...describe(node),
      enumerators: readEnumerators(source, node),
    })),
    structs: ours('RecordDecl')
      .filter((node) => node.completeDefinition)
      .map((node) => ({
        ...describe(node),
        size: layouts.get(node.name).size,
        fields: children(node, 'FieldDecl').map((field, index) => ({
          ...describe(field),
          type: field.type.qualType,
          offset: layouts.get(node.name).offsets[index],
        })),
      })),
    functions: ours('FunctionDecl').map((node) => ({
      name: node.name,
      returns: node.type.qualType.split('(')[0].trim(),
      parameters: children(node, 'ParmVarDecl').map(({ name, type }) => ({
        name,
        type: type.qualType,
      })),
    })),
  };
}
