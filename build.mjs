// Bundles the package into dist/. Bundles start several times faster than trees of modules, zod's above all.
import { createHash } from 'node:crypto'
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { basename } from 'node:path'
import { build } from 'esbuild'

process.chdir(import.meta.dirname)
rmSync('dist', { recursive: true, force: true })

const sourcesIn = (folder, recursive) =>
  readdirSync(folder, { recursive }).filter((file) => file.endsWith('.ts')).map((file) => `${folder}/${file}`).sort()

/** A guest script is one expression, whose value is the default export of its entry. */
async function buildGuestScript(entry) {
  const stdin = { contents: `import value from './${entry}'; exported = value`, resolveDir: '.' }
  const { outputFiles } = await build({ stdin, bundle: true, minify: true, format: 'esm', target: 'es2023', write: false, logLevel: 'error' })
  return [basename(entry, '.ts'), `(() => { 'use strict'; let exported; ${outputFiles[0].text}; return exported })()`]
}

// Cached graphs are valid for one compiler only.
const compilerHash = createHash('sha256')
for (const file of sourcesIn('compiler', true)) compilerHash.update(readFileSync(file))
const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'))

const entries = {
  index: 'host/index.ts',
  cli: 'host/cli/main.ts',
  client: 'host/service/client.ts',
  'session-worker': 'runtime/worker.ts',
  'compile-worker': 'compiler/worker.ts',
  snapshot: 'runtime/realm/snapshot.ts',
}
const BUNDLED = ['zod', '@jitl/quickjs-wasmfile-release-sync', 'semver', 'jsonc-parser', 'fastest-levenshtein']

const [guestScripts] = await Promise.all([
  Promise.all(['runtime/guest/main.ts', ...sourcesIn('runtime/guest/lazy', false)].map(buildGuestScript)),
  build({
    entryPoints: Object.fromEntries(Object.entries(entries).filter(([, file]) => existsSync(file))),
    outdir: 'dist',
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'node',
    target: 'node20',
    mainFields: ['module', 'main'],
    external: Object.keys(dependencies).filter((name) => !BUNDLED.includes(name)),
    define: { BUILD_ID: JSON.stringify(compilerHash.update(dependencies.typescript).digest('hex')) },
    logLevel: 'error',
  }),
])

mkdirSync('dist/guest')
for (const [name, code] of guestScripts) writeFileSync(`dist/guest/${name}.js`, code)
const { takeSnapshot } = await import('./dist/snapshot.js')
writeFileSync('dist/guest/snapshot.bin', await takeSnapshot())
rmSync('dist/snapshot.js')
if (existsSync('dist/cli.js')) chmodSync('dist/cli.js', 0o755)
