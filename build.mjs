// Bundles the package into dist/. Bundles start several times faster than trees of modules, zod's above all.
import { createHash } from 'node:crypto'
import { chmodSync, cpSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { basename, dirname, resolve } from 'node:path'
import { fileURLToPath, pathToFileURL } from 'node:url'
import { setFlagsFromString } from 'node:v8'
import { Script } from 'node:vm'
import { crc32 } from 'node:zlib'
import { build } from 'esbuild'

const ENTRIES = {
  index: 'host/index.ts',
  'ai-sdk': 'host/adapters/ai-sdk/index.ts',
  client: 'host/client/index.ts',
  conversation: 'host/conversation/index.ts',
  paint: 'host/paint/index.ts',
  'agent-daemon': 'host/adapters/daemon-main.ts',
  'agent-mcp': 'host/adapters/mcp-main.ts',
  'agent-pi': 'host/adapters/pi/index.ts',
  'agent-opencode': 'host/adapters/opencode/index.ts',
  'agent-opencode-tui': 'host/adapters/opencode/tui.ts',
}

/**
 * The dependencies that every start would load, and ES modules with a default export, which the CommonJS bundles would
 * get wrong through `require`. The others stay imports.
 */
const BUNDLED = [
  'diff',
  'fastest-levenshtein',
  'get-east-asian-width',
  'jsonc-parser',
  'lru-cache',
  'quickjs-emscripten',
  'semver',
  'string-width',
  'zod',
]

const sourcesIn = (folder, recursive) =>
  readdirSync(folder, { recursive })
    .filter((file) => file.endsWith('.ts'))
    .map((file) => `${folder}/${file}`)
    .sort()

const bundledInputs = new Set()

async function bundle(options) {
  const result = await build({ bundle: true, format: 'esm', metafile: true, logLevel: 'error', ...options })
  for (const input of Object.keys(result.metafile.inputs)) bundledInputs.add(input)
  return result
}

/** A guest script is one expression, whose value is the default export of its entry. */
async function buildGuestScript(entry) {
  const stdin = { contents: `import value from './${entry}'; exported = value`, resolveDir: '.' }
  const { outputFiles } = await bundle({ stdin, minify: true, target: 'es2023', write: false })
  const script = `(() => { 'use strict'; let exported; ${outputFiles[0].text}; return exported })()`
  writeFileSync(`dist/guest/${basename(entry, '.ts')}.js`, script)
}

function nodeOptions() {
  const { dependencies, peerDependencies } = JSON.parse(readFileSync('package.json', 'utf8'))
  // Cached graphs are valid for one compiler only.
  const compilerHash = createHash('sha256').update(dependencies.typescript)
  for (const file of sourcesIn('compiler', true)) compilerHash.update(readFileSync(file))
  return {
    platform: 'node',
    target: 'node20',
    mainFields: ['module', 'main'],
    external: Object.keys({ ...dependencies, ...peerDependencies }).filter((name) => !BUNDLED.includes(name)),
    define: { BUILD_ID: JSON.stringify(compilerHash.digest('hex')) },
  }
}

/** The exports of a part of the build that is written in TypeScript. It runs from dist/. */
async function importStep(entry) {
  const outfile = `dist/build-${basename(entry, '.ts')}.js`
  await bundle({ ...nodeOptions(), entryPoints: [entry], outfile, packages: 'external' })
  const step = await import(`./${outfile}`)
  rmSync(outfile)
  return step
}

/** The bytecode of all functions, or with `warmUp` of those that it runs. */
function bytecodeOf(source, warmUp) {
  if (!warmUp) setFlagsFromString('--no-lazy')
  const script = new Script(source)
  // Bytecode is valid only under the flags with which it is written.
  setFlagsFromString('--lazy')
  if (warmUp) {
    const module = { exports: {} }
    script.runInThisContext()(module, createRequire(import.meta.url), pathToFileURL('dist/').href)
    warmUp(module.exports)
  }
  return script.createCachedData()
}

/** One script with its bytecode, and a CommonJS file that runs it through runtime/precompiled.ts. */
async function buildPrecompiled(name, entry, { hashbang = '', call = '', define, warmUp, ...options } = {}) {
  const node = nodeOptions()
  const common = { ...node, format: 'cjs', define: { ...node.define, ...define, 'import.meta.url': 'bundleUrl' } }
  const { outputFiles } = await bundle({
    ...common,
    entryPoints: [entry],
    supported: { 'dynamic-import': false },
    legalComments: 'none',
    ...options,
    write: false,
  })
  const source = `(function (module, require, bundleUrl) { 'use strict'; ${outputFiles[0].text}})`
  writeFileSync(`dist/${name}.bundle`, source)
  const header = Buffer.alloc(8)
  header.writeUInt32LE(crc32(source))
  writeFileSync(`dist/${name}.bytecode`, Buffer.concat([header, bytecodeOf(source, warmUp)]))

  const contents = `import { runPrecompiled } from './runtime/precompiled.ts'; module.exports = runPrecompiled('${name}')${call}`
  const banner = { js: `${hashbang}const bundleUrl = require('node:url').pathToFileURL(__filename).href;` }
  await bundle({ ...common, stdin: { contents, resolveDir: '.' }, banner, outfile: `dist/${name}.cjs` })
}

async function buildCompileWorker() {
  const { slimTypeScript } = await importStep('compiler/build/slim-typescript.ts')
  const { warmUpCompiler } = await importStep('host/authoring/warm-up.ts')
  const contents = slimTypeScript(sourcesIn('compiler', true).map((file) => readFileSync(file, 'utf8')))
  const setup = ({ onLoad }) => onLoad({ filter: /modules[/\\]typescript\.ts$/ }, () => ({ contents }))
  bundledInputs.add('node_modules/typescript')
  await buildPrecompiled('compile-worker', 'compiler/worker.ts', {
    plugins: [{ name: 'slim-typescript', setup }],
    // As in a browser, TypeScript then neither loads Node's modules nor reads the environment.
    define: { 'process.browser': 'true' },
    minify: true,
    warmUp: (worker) => warmUpCompiler(resolve('host/authoring/files/templates'), worker.default),
  })
}

function licencesOfBundled() {
  const packages = new Set(
    [...bundledInputs].flatMap((input) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? []),
  )
  return [...packages].sort().flatMap((folder) => {
    const file = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name))
    return file ? `# ${folder.split('node_modules/').at(-1)}\n\n${readFileSync(`${folder}/${file}`, 'utf8')}` : []
  })
}

process.chdir(dirname(fileURLToPath(import.meta.url)))
rmSync('dist', { recursive: true, force: true })
mkdirSync('dist/guest', { recursive: true })
await Promise.all([
  bundle({ ...nodeOptions(), entryPoints: ENTRIES, outdir: 'dist', splitting: true }),
  buildPrecompiled('cli', 'host/cli/bin.ts', { hashbang: '#!/usr/bin/env node\n', call: '.start()' }),
  buildPrecompiled('session-worker', 'runtime/worker.ts'),
  buildCompileWorker(),
  // It starts for every event of an attached agent, and CommonJS starts faster.
  bundle({
    ...nodeOptions(),
    entryPoints: ['host/adapters/hooks/hook-main.ts'],
    format: 'cjs',
    supported: { 'dynamic-import': false },
    outfile: 'dist/agent-hook.cjs',
  }),
  ...['runtime/guest/main.ts', ...sourcesIn('runtime/guest/lazy', false)].map(buildGuestScript),
])

await (await importStep('runtime/realm/build/main.ts')).buildEngine()
cpSync('host/authoring/files', 'dist/files', { recursive: true })
// `attach` copies these packages along with dist/. No agent loads a peer, and a user need not have one.
const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'))
writeFileSync('dist/externals.json', JSON.stringify(nodeOptions().external.filter((name) => name in dependencies)))
writeFileSync('dist/LICENSES.txt', licencesOfBundled().join('\n'))
chmodSync('dist/cli.cjs', 0o755)
