import { execFile, spawn } from 'node:child_process'
import { readdirSync, readFileSync, utimesSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { createInterface } from 'node:readline'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { commit } from '../../host/effects/store/commit.js'
import { pluginFolder } from '../../host/effects/store/folder.js'
import { dollarOf, folder, mod, probe, PROBE, probeMod } from './probe.js'

const WRITER = [fileURLToPath(new URL('store-writer.mjs', import.meta.url)), PROBE]
const run = promisify(execFile)

async function storeWithOneKey() {
  const store = folder()
  const { $ } = await probe({}, { store })
  await $.store.set('kept', 1)
  return { $, store, file: join(store, readdirSync(store)[0], 'store.json') }
}

describe.for([
  ['in memory', () => undefined],
  ['in a directory', folder],
])('a store %s', ([, place]) => {
  test('behaves as a map whose keys are data', async () => {
    const { $ } = await probe({}, { store: place() })
    const model = new Map()
    const key = fc.constantFrom('__proto__', 'constructor', '2', '1', '../é\0')
    const value = fc.option(fc.jsonValue({ maxDepth: 2 }), { nil: undefined })

    await fc.assert(
      fc.asyncProperty(key, value, async (name, data) => {
        if (data === undefined) model.delete(name)
        else model.set(name, data)
        await (data === undefined ? $.store.delete(name) : $.store.set(name, data))
        expect(JSON.stringify(await $.store.get(name))).toBe(JSON.stringify(data))
        expect(await $.store.keys()).toEqual([...model.keys()])
      }),
      { seed: 5, numRuns: 40 },
    )
  })

  test('honours a version once, even after the key was deleted and set again', async () => {
    const { $ } = await probe({}, { store: place() })
    expect(await $.store.get('k', { isVersioned: true })).toEqual({ value: undefined, version: 0 })

    const { version } = await $.store.set('k', 'a', { ifVersion: 0 })
    expect(await $.store.set('k', 'b', { ifVersion: 0 })).toEqual({ isSet: false, version })
    expect(await $.store.delete('k', { ifVersion: version })).toEqual({ isDeleted: true, version: 0 })
    await $.store.set('k', 'c')

    expect((await $.store.delete('k', { ifVersion: version })).isDeleted).toBe(false)
    expect((await $.store.get('k', { isVersioned: true })).value).toBe('c')
  })

  test("is one plugin's own, and takes no more than its limit", async () => {
    const options = { store: place(), limits: { storeBytes: '{"a":"12345"}'.length }, others: [probeMod('other')] }
    const { $, session } = await probe({}, options)
    await $.store.set('a', '12345')

    await expect($.store.set('a', '123456')).rejects.toThrow('limits.storeBytes')
    expect([await $.store.get('a'), await dollarOf(session, 'other').store.keys()]).toEqual(['12345', []])
  })
})

test('every acknowledged write survives kill -9', async () => {
  const store = folder()
  const writer = spawn(process.execPath, [...WRITER, store, 'k', 'Infinity', '2000'], {
    stdio: ['ignore', 'pipe', 'inherit'],
  })
  const acknowledged = []
  for await (const key of createInterface(writer.stdout)) {
    if (acknowledged.push(key) === 25) setTimeout(() => writer.kill('SIGKILL'), 3)
  }

  const { $ } = await probe({}, { store })
  await $.store.set('after', 1)

  expect(acknowledged.length).toBeGreaterThanOrEqual(25)
  expect(await $.store.keys()).toEqual(expect.arrayContaining([...acknowledged, 'after']))
  expect(readdirSync(join(store, readdirSync(store)[0]))).toEqual(['store.json'])
})

test('processes that write to one directory at once lose no key', async () => {
  const store = folder()

  await Promise.all(['a', 'b', 'c'].map((prefix) => run(process.execPath, [...WRITER, store, prefix, '50'])))

  expect(await (await probe({}, { store })).$.store.keys()).toHaveLength(150)
})

test('a writer that stalled until it was given up starts again, and overwrites nothing', async () => {
  const file = join(folder({ log: '' }), 'log')
  const { signal } = new AbortController()
  const append = (text) => async () => readFileSync(file, 'utf8') + text
  let hasStalled = false

  await commit(
    file,
    async () => {
      const revised = await append('slow')()
      if (hasStalled) return revised
      hasStalled = true
      for (const name of readdirSync(dirname(file))) utimesSync(join(dirname(file), name), 0, 0)
      await commit(file, append('quick '), signal)
      return revised
    },
    signal,
  )

  expect(readFileSync(file, 'utf8')).toBe('quick slow')
})

test('a write that the disk cannot take is an error, and the store stays as it was', async () => {
  const { store, file } = await storeWithOneKey()
  const before = readFileSync(file, 'utf8')

  const limited = ['-c', 'ulimit -f 1024; exec "$@"', 'sh', process.execPath]
  const { stdout } = await run('sh', [...limited, ...WRITER, store, 'big', '1', '2000000'])

  expect(stdout).toContain('$.store.set(big0) failed: EFBIG')
  expect([readFileSync(file, 'utf8'), readdirSync(dirname(file))]).toEqual([before, ['store.json']])
})

test('a file that is damaged or of another format is named, and never overwritten', async () => {
  const { $, file } = await storeWithOneKey()
  const sound = readFileSync(file, 'utf8')
  const faults = [
    ['', 'is damaged'],
    [sound.slice(0, -9), 'is damaged'],
    [sound.replace('"value"', '"worth"'), 'is damaged'],
    [sound.replace('kept', 'k\xff'), 'is damaged'],
    ['{ "format": 2 }', 'has format 2'],
  ]

  for (const [text, cause] of faults) {
    writeFileSync(file, text, 'latin1')
    await expect($.store.get('kept')).rejects.toThrow(`${file} ${cause}`)
    await expect($.store.set('new', 1)).rejects.toThrow(`${file} ${cause}`)
    expect(readFileSync(file, 'latin1')).toBe(text)
  }
})

test('a hook cannot put into the file what would damage it', async () => {
  const dir = mod(
    'spoiler',
    `export const register = (on) =>
    on('store.set', ($, e, next) => next({ ...e, value: undefined }).catch((error) => ({ deny: error.message })))`,
  )
  const { $ } = await probe({}, { store: folder(), others: [{ dir, grants: { intercept: true } }] })

  await expect($.store.set('key', 1)).rejects.toThrow('not JSON data')
  expect(await $.store.keys()).toEqual([])
})

test('a file that an editor has saved is still read', async () => {
  const { $, file } = await storeWithOneKey()
  writeFileSync(
    file,
    `\uFEFF${JSON.stringify(JSON.parse(readFileSync(file, 'utf8')), null, 2).replaceAll('\n', '\r\n')}`,
  )

  expect(await $.store.get('kept')).toBe(1)
})

test('each plugin id has a folder of its own, directly in the directory', () => {
  const id = fc.string({
    unit: fc.constantFrom('.', '..', '/', '\\', 'a', 'A', '\0', '\ud800', '\ud801'),
    maxLength: 4,
  })

  fc.assert(
    fc.property(id, id, (a, b) => {
      expect(dirname(pluginFolder('/store', a))).toBe('/store')
      expect(pluginFolder('/store', a).toLowerCase() === pluginFolder('/store', b).toLowerCase()).toBe(a === b)
    }),
    { seed: 5 },
  )
})
