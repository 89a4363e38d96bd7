import { execFileSync } from 'node:child_process'
import { symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { compile } from '../../compiler/compile.js'
import { evaluate } from './engine.js'
import { build, codesOf, folder, graphOf, REGISTER, request } from './support.js'

const qwen = { profile: 'qwen' }
const main = (source) => ({ 'main.ts': `${source}\n${REGISTER}` })
const empty = (paths) => Object.fromEntries(paths.map((path) => [path, '']))

describe('resolution', () => {
  test.each([
    ['./a.js', 'a.js', ['a.ts']],
    ['./a.js', 'a.ts', ['a.js.ts']],
    ['./a.js', 'a.tsx', []],
    ['./a.mjs', 'a.mts', []],
    ['./a.cjs', 'a.cts', []],
    ['./a', 'a.ts', ['a.tsx', 'a.js', 'a/index.ts']],
    ['./a', 'a/index.ts', ['a.js']],
    ['./a', 'a.jsx', ['a.js']],
    ['./a/', 'a/index.js', ['a.ts']],
    ['./a.config', 'a.config.ts', []],
    ['./__proto__', '__proto__.ts', []],
    ['.', 'index.ts', []],
  ])('%s finds %s ahead of %j', (specifier, winner, others) => {
    const graph = graphOf({ ...main(`import '${specifier}'`), ...empty([winner, ...others]) })
    expect(graph.modules['main.ts'].imports).toEqual({ [specifier]: winner })
  })

  test('a profile without JSX passes over JSX files', () => {
    const graph = graphOf({ ...main("import './a'"), ...empty(['a.tsx', 'a.js']) }, qwen)
    expect(Object.keys(graph.modules)).toEqual(['main.ts', 'a.js'])
  })

  test('cycles, every suffix and two spellings of one file link as ES modules', async () => {
    const graph = graphOf({
      ...main("import { even } from './even.cjs'; import './lib/../even.cts'; globalThis.result = [even(4), loads]"),
      'even.cts': "import { odd } from './lib/odd'; export const even = (n: number) => n === 0 || odd(n - 1)",
      'lib/odd.cjs': `import { even } from '../even'; export const odd = (n) => n !== 0 && even(n - 1)
        globalThis.loads = (globalThis.loads ?? 0) + 1`,
    })
    expect(await evaluate(graph)).toEqual([true, 1])
  })

  test.each([{}, qwen])('imports marked type touch no file (%j)', (options) => {
    const source = "import type A from './a'; import { type B } from 'b'; export { type C } from './c'"
    expect(Object.keys(graphOf(main(source), options).inputs)).toEqual(['main.ts'])
  })

  test('an unused import runs under the static check, and is erased without it', async () => {
    const files = { ...main("import { a } from './a'"), 'a.ts': "export const a = (globalThis.result = 'ran')" }
    expect(await evaluate(graphOf(files))).toBe('ran')
    expect(await evaluate(graphOf(files, qwen))).toBeUndefined()
  })

  test('every form of export can be imported by name', async () => {
    const graph = graphOf({
      ...main("import z, { A, B, C, d, e, f, g } from './a'; import { h } from './all'; result = [z, d, e, f.h, g, h]"),
      'a.ts': `export class A {}; export enum B {}; export namespace C { export const c = 1 }
        export const { d, x: [, e] } = { d: 1, x: [0, 2] }; export * as f from './b'; export { h as g } from './b'
        export default 0`,
      'all.ts': "export * from './b'",
      'b.ts': 'export const h = 3',
    })
    expect(await evaluate(graph, 'var result')).toEqual([0, 1, 2, 3, 3, 3])
  })

  test('in qwen the root may be a link, but no file or folder inside it', () => {
    const root = folder({ ...main(''), 'a.ts': "import './link'", 'b.ts': "import './dir/x'", 'real/x.ts': '' })
    const linkedRoot = join(folder(), 'root')
    symlinkSync(root, linkedRoot)
    symlinkSync('main.ts', join(root, 'link.ts'))
    symlinkSync('real', join(root, 'dir'))
    const codes = ['main.ts', 'a.ts', 'b.ts', 'link.ts'].map((entry) =>
      codesOf(compile(request(linkedRoot, { entry, ...qwen }))),
    )
    expect(codes).toEqual([[], ['SOURCE_SYMLINK'], ['SOURCE_SYMLINK'], ['SOURCE_SYMLINK']])
  })

  test('a link is followed while it stays inside the plugin, and its file is one module', () => {
    const root = folder({ ...main("import './dir/x'; import './alias'"), 'real/x.ts': "import './y'", 'real/y.ts': '' })
    symlinkSync('real', join(root, 'dir'))
    symlinkSync('dir/x.ts', join(root, 'alias.ts'))
    const { graph } = compile(request(root)) as any
    expect(Object.keys(graph.modules)).toEqual(['main.ts', 'real/x.ts', 'real/y.ts'])

    symlinkSync(folder({ 'index.ts': '' }), join(root, 'out'))
    writeFileSync(join(root, 'main.ts'), `import './out/index'\n${REGISTER}`)
    expect(codesOf(compile(request(root)))).toEqual(['SOURCE_SYMLINK'])
  })

  test('a named pipe is refused without being read', () => {
    const root = folder(main("import './pipe'"))
    execFileSync('mkfifo', [join(root, 'pipe.ts')])
    expect(codesOf(compile(request(root)))).toEqual(['SOURCE_NOT_FILE'])
  })

  test('no specifier brings in a file from outside the plugin', () => {
    const parent = folder({ 'x.ts': '', 'index.ts': '', 'plugin.ts': '', 'plugin/index.ts': '', 'plugin/a/x.ts': '' })
    const steps = fc.array(fc.constantFrom('.', '..', 'a', 'x', '', 'plugin', '..\\x'), { maxLength: 5 })
    const property = fc.property(steps, (names) => {
      const specifier = ['.', ...names].join('/')
      const root = join(parent, 'plugin')
      writeFileSync(join(root, 'main.ts'), `import ${JSON.stringify(specifier)}\n${REGISTER}`)
      const { graph, errors }: any = compile(request(root))
      if (errors) expect(errors[0].code).toMatch(/^IMPORT_(NOT_FOUND|OUTSIDE_PLUGIN)$/)
      else expect(['index.ts', 'a/x.ts']).toContain(graph.modules['main.ts'].imports[specifier])
    })
    fc.assert(property, { seed: 1, numRuns: 80 })
  })
})

describe('refusals', () => {
  test.each([
    ["import './none'", 'IMPORT_NOT_FOUND', {}],
    ["import '../x'", 'IMPORT_OUTSIDE_PLUGIN', {}],
    ["import './data.json'", 'SOURCE_NOT_SCRIPT', {}],
    ["import './a\\0b'", 'SOURCE_UNREADABLE', {}],
    ["import 'node:fs'", 'IMPORT_NOT_RELATIVE', {}],
    ["import '/etc/x.js'", 'IMPORT_NOT_RELATIVE', {}],
    ["import 'constructor'", 'IMPORT_NOT_RELATIVE', {}],
    ["import { On } from 'claude-code'", 'IMPORT_NOT_EXPORTED', {}],
    ["import all from 'claude-code'", 'IMPORT_NOT_EXPORTED', {}],
    ["export { Shape } from './types'", 'IMPORT_NOT_EXPORTED', {}],
    ["const later = () => import('./types')", 'IMPORT_DYNAMIC', {}],
    ["import a = require('./types')", 'COMMONJS_REFUSED', {}],
    ['const = 1', 'SYNTAX_ERROR', {}],
    ['globalThis.__frameResume(1)', 'NAME_RESERVED', {}],
    ['let \\u005f_frame', 'NAME_RESERVED', {}],
    ["import { atom } from 'claude-code'; atom()", 'IMPORT_NOT_RELATIVE', qwen],
    ["import './view.tsx'", 'JSX_REFUSED', qwen],
    ["require('fs')", 'REQUIRE_REFUSED', qwen],
  ])('%s is refused with %s and its place', (source, code, options) => {
    const files = { ...main(`\n${source}`), 'data.json': '{}', 'view.tsx': '', 'types.ts': 'export type Shape = 1' }
    expect(build(files, options).errors).toMatchObject([{ code, plugin: 'demo', at: { file: 'main.ts', line: 2 } }])
  })

  test('JSX is refused in a .js file', () => {
    expect(codesOf(build({ 'main.js': `const a = <b />\n${REGISTER}` }))).toEqual(['JSX_REFUSED'])
  })

  test.each([
    ['await (1)', true],
    ['class A { [await 1]() {} }', true],
    ['class A extends (await Object) {}', true],
    ['{ await using a = null }', true],
    ['for await (const a of []);', true],
    ['class A { a = async () => await 1; async b() { await 1 } }', false],
  ])('in an imported file, %s awaits at the top level: %s', (source, awaits) => {
    const codes = codesOf(build({ ...main("import './a'"), 'a.ts': source }))
    expect(codes).toEqual(awaits ? ['IMPORT_TOP_LEVEL_AWAIT'] : [])
  })

  test.each([
    ['none.ts', 'ENTRY_NOT_FOUND'],
    ['../main.ts', 'IMPORT_OUTSIDE_PLUGIN'],
  ])('the entry %s is refused with %s', (entry, code) => {
    expect(codesOf(build(main(''), { entry }))).toEqual([code])
  })

  test('an inline plugin compiles without a folder and imports no files', () => {
    const inline = (source) => compile(request(join(folder(), 'none'), { entry: 'inline.js', source }))
    expect(inline(REGISTER)).toMatchObject({ graph: { entry: 'inline.js', inputs: {} } })
    expect(codesOf(inline(`import './a'\n${REGISTER}`))).toEqual(['IMPORT_NOT_FOUND'])
  })
})

describe('limits', () => {
  const files = { ...main("import './a'"), 'a.ts': 'export enum Level { Low, High }' }
  const bytes = Object.values(files).map((text) => text.length)

  test.each([
    ['fileBytes', 'FILE_TOO_LARGE', () => Math.max(...bytes)],
    ['graphInputBytes', 'GRAPH_INPUT_TOO_LARGE', () => bytes[0] + bytes[1]],
    ['graphFiles', 'GRAPH_TOO_MANY_FILES', () => 2],
    [
      'graphOutputBytes',
      'GRAPH_OUTPUT_TOO_LARGE',
      () =>
        Object.values<any>(graphOf(files).modules)
          .map(({ code }) => code)
          .join('').length,
    ],
  ])('%s admits its exact value and refuses one more by name', (limit, code, needed) => {
    expect(codesOf(build(files, { limits: { [limit]: needed() } }))).toEqual([])
    const { errors } = build(files, { limits: { [limit]: needed() - 1 } })
    expect(errors).toMatchObject([{ code, message: expect.stringContaining(limit) }])
  })
})

describe('emitted code', () => {
  test('a byte order mark and CRLF change nothing', () => {
    const source = `const a: string = 'é'\n\n${REGISTER}`
    const saved = `\uFEFF${source.replaceAll('\n', '\r\n')}`
    expect(graphOf({ 'main.ts': saved }).modules).toEqual(graphOf({ 'main.ts': source }).modules)
  })

  test.each(['utf16le', 'latin1'] as const)('a file in %s is refused for its encoding', (encoding) => {
    expect(codesOf(build({ 'main.ts': Buffer.from(`\uFEFF// é\n${REGISTER}`, encoding) }))).toEqual(['SOURCE_NOT_UTF8'])
  })

  test('raw NULs and half surrogates keep their value without being in the code', async () => {
    const source = `globalThis.result = [...'\0\\\0\\\\\0\ud800😀'].map((one) => one.codePointAt(0))\n${REGISTER}`
    const graph = graphOf({}, { entry: 'inline.js', source })
    expect(await evaluate(graph)).toEqual([0, 0, 0x5c, 0, 0xd800, 0x1f600])
  })

  test('JSX calls the globals h and Fragment', async () => {
    const graph = graphOf({ 'main.tsx': `globalThis.result = <><Text bold>hi</Text></>\n${REGISTER}` })
    const tree = await evaluate(graph, "var h = (...args) => args, Fragment = 'fragment', Text = 'text'")
    expect(tree).toEqual(['fragment', null, ['text', { bold: true }, 'hi']])
  })

  test('import.meta describes the file that reads it', async () => {
    const graph = graphOf({ ...main("import './lib/a'"), 'lib/a.ts': 'globalThis.result = { ...import.meta }' })
    const file = join(graph.root, 'lib/a.ts')
    expect(await evaluate(graph)).toEqual({ file, dir: join(graph.root, 'lib'), url: pathToFileURL(file).href })
  })

  test('a test file needs no register, is not scanned and carries no frames', () => {
    const graph = graphOf({ 'a.test.ts': 'const run = async ($) => await Client($)' }, { kind: 'test' })
    expect(graph.modules['a.test.ts'].code).toContain('async ($) => await Client($)')
  })
})
