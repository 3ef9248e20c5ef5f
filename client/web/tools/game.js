// Usage: node game.js SOURCE OUTPUT
//
// Builds the game as files to serve: SOURCE/src/main.ts as main.js, the package's files beside it,
// and SOURCE's other files as they are. Each gets a .gz too, if that is smaller.
import { build } from 'esbuild';
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';

const PACKAGE_FILES = ['worker.js', 'nestclient.wasm', 'licenses.txt'];
const NOT_SERVED = /^\.|\.md$|^tsconfig|~$/;

const [source, output] = process.argv.slice(2);
const { resolve } = createRequire(import.meta.url);

async function bundle() {
  const { outputFiles } = await build({
    entryPoints: [join(source, 'src/main.ts')],
    bundle: true,
    minify: true,
    format: 'esm',
    target: 'es2022',
    write: false,
  });
  return outputFiles[0].contents;
}

const files = new Map([['main.js', await bundle()]]);
for (const name of PACKAGE_FILES) files.set(name, readFileSync(resolve(`nestclient/${name}`)));
for (const entry of readdirSync(source, { withFileTypes: true }))
  if (entry.isFile() && !NOT_SERVED.test(entry.name))
    files.set(entry.name, readFileSync(join(source, entry.name)));

for (const [name, contents] of [...files]) {
  const packed = gzipSync(contents, { level: 9 });
  if (packed.length < 0.9 * contents.length) files.set(`${name}.gz`, packed);
}

// A server may be running, and must never find half a file.
mkdirSync(output, { recursive: true });
for (const [name, contents] of files) {
  writeFileSync(join(output, '.part'), contents);
  renameSync(join(output, '.part'), join(output, name));
}
for (const name of readdirSync(output))
  if (!files.has(name)) rmSync(join(output, name), { recursive: true });
