import { readdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'

/** Lowest first. A folder may import only those before it; docs/architecture.md says what each is for. */
const ORDER = [
  'runtime/base',
  'runtime/contract',
  'runtime/wire',
  'runtime/guest',
  'runtime/chain',
  'runtime/realm',
  'runtime/guards',
  'runtime/engine',
  'runtime/drawing',
  'runtime/kit',
  'runtime/server',
  'runtime',
  'compiler',
  'host/base',
  'host/system',
  'host/pool',
  'host/effects',
  'host/plugins',
  'host/classic',
  'host/gate',
  'host/recording',
  'host/session',
  'host/replay',
  'host/terminal',
  'host/paint',
  'host/conversation',
  'host/installed',
  'host/rpc',
  'host/client',
  'host',
  'host/service',
  'host/testing',
  'host/authoring',
  'host/adapters',
  'host/dev',
  'host/cli',
]

const sources = ['runtime', 'compiler', 'host'].flatMap((top) =>
  readdirSync(top, { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.ts'))
    .map((file) => join(top, file)),
)

const imports = sources.flatMap((file) =>
  [...readFileSync(file, 'utf8').matchAll(/(?:from |import\(|^import )'(\.[^']+)\.js'/gm)]
    .map(([, path]) => ({ file, target: `${join(dirname(file), path!)}.ts` }))
    .filter(({ target }) => sources.includes(target)),
)

function layerOf(file: string): string {
  const [top, second] = dirname(file).split('/')
  return top === 'compiler' || second === undefined ? top! : `${top}/${second}`
}

test('every folder has a place in the order', () => {
  expect([...new Set(sources.map(layerOf))].filter((layer) => !ORDER.includes(layer))).toEqual([])
})

test('imports point down the order', () => {
  const upward = imports.filter(({ file, target }) => ORDER.indexOf(layerOf(target)) > ORDER.indexOf(layerOf(file)))
  expect(upward.map(({ file, target }) => `${file} imports ${target}`)).toEqual([])
})

test('no folders import each other in a circle, at any depth', () => {
  const edges = imports.map(({ file, target }) => [dirname(file), dirname(target)]).filter(([from, to]) => from !== to)
  // A folder that imports nothing which is left, or that nothing left imports, is in no circle.
  let left = edges
  for (let before = Infinity; left.length < before;) {
    before = left.length
    const [importers, imported] = [new Set(left.map(([from]) => from)), new Set(left.map(([, to]) => to))]
    left = left.filter(([from, to]) => imported.has(from) && importers.has(to))
  }
  expect([...new Set(left.map((edge) => edge.join(' imports ')))]).toEqual([])
})
