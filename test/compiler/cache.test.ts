import {
  chmodSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs'
import { join } from 'node:path'
import { expect, test, vi } from 'vitest'
import { cacheKey, GraphCache, isUnchanged } from '../../compiler/cache.js'
import { hashOf, PluginFiles } from '../../compiler/modules/files.js'
import compileTask from '../../compiler/worker.js'
import { folder, graphOf, REGISTER, request } from './support.js'

const FILES = { 'main.ts': `import './lib/a'\n${REGISTER}`, 'lib/a.js': 'let a = 1' }
const KEY = hashOf('request')

function stored() {
  const directory = folder()
  const cache = new GraphCache(directory)
  const graph = graphOf(FILES)
  cache.write(KEY, graph)
  expect(cache.read(KEY)).toEqual(graph)
  return { cache, graph, graphs: join(directory, 'graphs') }
}

test.each<[string, (at) => void]>([
  ['an edit of the same length', (at) => writeFileSync(at('lib/a.js'), 'let a = 2')],
  ['a deleted file', (at) => rmSync(at('lib/a.js'))],
  ['a new file that wins the import', (at) => writeFileSync(at('lib/a.ts'), '')],
  ['a folder that became a link', (at) => (renameSync(at('lib'), at('real')), symlinkSync('real', at('lib')))],
])('%s is a miss', (_, change) => {
  const { cache, graph } = stored()
  change((path) => join(graph.root, path))
  expect(isUnchanged(graph)).toBe(false)
  expect(cache.read(KEY)).toBeUndefined()
})

test('a link that is pointed elsewhere is a change, though both files hold the same', () => {
  const root = folder({ 'main.ts': `import './lib'\n${REGISTER}`, 'a.ts': '', 'b.ts': '' })
  symlinkSync('a.ts', join(root, 'lib.ts'))
  const { graph } = compileTask({ request: request(root) }) as any
  expect(isUnchanged(graph)).toBe(true)
  rmSync(join(root, 'lib.ts'))
  symlinkSync('b.ts', join(root, 'lib.ts'))
  expect(isUnchanged(graph)).toBe(false)
})

test('a file is read again only once it is touched, even if its size and its time are kept', async () => {
  const graph = graphOf(FILES)
  const read = vi.spyOn(PluginFiles.prototype, 'read')
  await vi.waitFor(() => {
    read.mockClear()
    expect(isUnchanged(graph)).toBe(true)
    expect(read).not.toHaveBeenCalled()
  }, 30_000)
  read.mockRestore()

  const path = join(graph.root, 'lib/a.js')
  const { atime, mtime } = statSync(path)
  writeFileSync(path, 'let a = 2')
  utimesSync(path, atime, mtime)
  expect(isUnchanged(graph)).toBe(false)
})

test('files that no import can reach leave a graph unchanged', () => {
  const graph = graphOf(FILES)
  writeFileSync(join(graph.root, 'lib/a.mjs'), '')
  mkdirSync(join(graph.root, 'lib/a'))
  expect(isUnchanged(graph)).toBe(true)
})

test.each([
  ['cut short', (text) => text.slice(0, -9)],
  ['emptied', () => ''],
  ['changed but still JSON', (text) => text.replace('a = 1', 'a = 7')],
])('an entry that was %s is a miss until it is written again', (_, damage) => {
  const { cache, graph, graphs } = stored()
  writeFileSync(join(graphs, KEY), damage(readFileSync(join(graphs, KEY), 'utf8')))
  expect(cache.read(KEY)).toBeUndefined()
  cache.write(KEY, graph)
  expect(cache.read(KEY)).toEqual(graph)
})

test('errors are kept while the files behind them stay the same, unless they rest on a link', () => {
  vi.stubGlobal('BUILD_ID', 'one')
  const root = folder({ 'main.ts': `import './lib'\n${REGISTER}` })
  const cache = { directory: folder(), key: cacheKey(request(root)) }
  const kept = () => new GraphCache(cache.directory).read(cache.key)
  const result = compileTask({ request: request(root), cache })
  expect(kept()).toMatchObject({ ...result, errors: [{ code: 'IMPORT_NOT_FOUND' }] })

  symlinkSync(join(folder({ 'lib.ts': '' }), 'lib.ts'), join(root, 'lib.ts'))
  expect(kept()).toBeUndefined()
  expect(compileTask({ request: request(root), cache })).toMatchObject({ errors: [{ code: 'SOURCE_SYMLINK' }] })
  expect(kept()).toBeUndefined()
})

test('a cache that cannot be written is a miss', () => {
  const cache = new GraphCache(join(folder({ taken: '' }), 'taken'))
  cache.write(KEY, graphOf(FILES))
  expect(cache.read(KEY)).toBeUndefined()
})

test('the folder is private, and is not trusted once others can write to it', () => {
  const { cache, graphs } = stored()
  expect(statSync(graphs).mode & 0o777).toBe(0o700)
  chmodSync(graphs, 0o777)
  expect(cache.read(KEY)).toBeUndefined()
})

test.each([
  [{ entries: 3, bytes: Infinity }, 3],
  [{ entries: 100, bytes: 1 }, 1],
])('within the bounds %j the newest entry stays', (bounds, count) => {
  const directory = folder()
  const cache = new GraphCache(directory, bounds)
  const graph = graphOf(FILES)
  for (const name of 'abcdef') cache.write(hashOf(name), graph)
  expect(readdirSync(join(directory, 'graphs'))).toHaveLength(count)
  expect(cache.read(hashOf('f'))).toEqual(graph)
})

test('the key depends on the build and on each part of the request', () => {
  const changes = [
    {},
    { profile: 'qwen' },
    { kind: 'test' },
    { entry: 'b.ts' },
    { source: '' },
    { root: '/b' },
    { limits: { graphFiles: 1 } },
  ]
  const keys = ['one', 'two'].flatMap((build) => {
    vi.stubGlobal('BUILD_ID', build)
    return changes.map((change) => cacheKey(request('/a', change)))
  })
  expect(new Set(keys).size).toBe(changes.length * 2)
})
