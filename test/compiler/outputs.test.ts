import { renameSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { outputStore } from '../../compiler/cache.js'
import { compile } from '../../compiler/compile.js'
import { codesOf, folder, request } from './support.js'

const FILES = {
  'main.ts': `import { hook } from './hook'
    import { board } from './view'
    await (async () => {})()
    export function register(on) { on('tool.call', hook) }`,
  'hook.ts': `import { path } from './path'\nexport const hook = async ($, e) => ({ deny: await $.fs.read(path) })`,
  'path.ts': `export const path: string = 'a'`,
  'view.tsx': `export const board = <Client module="./board.js" />`,
  'board.ts': 'export default () => null',
}

/** A mod that was compiled once. `again` compiles it with what was kept, and holds that against a compile without. */
function compiled() {
  const asked = request(folder(FILES))
  const store = outputStore(folder(), 'a'.repeat(64))
  expect(codesOf(compile(asked, store))).toEqual([])
  const again = (edits = {}) => {
    for (const [file, text] of Object.entries<string>(edits)) writeFileSync(join(asked.root, file), text)
    const result = compile(asked, store)
    expect(result).toEqual(compile(asked))
    return result as any
  }
  return { asked, store, again }
}

test('only the files that changed are transpiled again', () => {
  const { asked, store } = compiled()
  const marked = Object.entries(store.read()).map(([hash, output]) => [hash, { ...output, code: 'kept' }])
  store.write(Object.fromEntries(marked))
  writeFileSync(join(asked.root, 'path.ts'), `export const path = 'b'`)

  const { modules } = (compile(asked, store) as any).graph

  expect(Object.keys(modules).filter((file) => modules[file].code === 'kept')).toEqual([
    'main.ts',
    'hook.ts',
    'board.ts',
  ])
})

test('the static check and the imports of unchanged files follow an edit', () => {
  const { again } = compiled()
  expect(codesOf(again({ 'path.ts': `export const path = 'b'` }))).toEqual([])
  expect(again({ 'path.ts': 'export const other = 1' }).errors).toMatchObject([
    { code: 'IMPORT_NOT_EXPORTED', at: { file: 'hook.ts', line: 1, column: 22 } },
  ])
  expect(codesOf(again({ 'path.ts': 'const = 1' }))).toEqual(['SYNTAX_ERROR'])
  expect(codesOf(again({ 'path.ts': `export const path = import('./a')` }))).toEqual(['IMPORT_DYNAMIC'])
  expect(codesOf(again())).toEqual(['IMPORT_DYNAMIC'])
  expect(codesOf(again(FILES))).toEqual([])
})

test('an unchanged file finds its imports and its Client where they have moved', () => {
  const { asked, again } = compiled()
  renameSync(join(asked.root, 'board.ts'), join(asked.root, 'board.tsx'))
  renameSync(join(asked.root, 'path.ts'), join(asked.root, 'path.tsx'))

  const { modules } = again().graph

  expect(modules['view.tsx'].code).toContain('board.tsx')
  expect(modules['hook.ts'].imports).toEqual({ './path': 'path.tsx' })
})
