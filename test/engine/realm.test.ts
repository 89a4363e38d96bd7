import { readFileSync } from 'node:fs'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { patchBinary } from '../../runtime/realm/build/patch.js'
import { Heap, HeapFull } from '../../runtime/realm/heap.js'
import { recycle, takeSpare } from '../../runtime/realm/recycling.js'
import { instantiate } from '../../runtime/realm/wasm.js'
import { UNLIMITED } from '../../runtime/wire/format.js'
import { fileHost, onCall, rejection, sleep, until } from './support.js'

const MIB = 2 ** 20
const open = fileHost()
const binary = readFileSync('dist/guest/quickjs.wasm')
const engine = new WebAssembly.Module(binary)

describe('the workarounds for the engine', () => {
  test('the build patches no binary but the pinned one', () => {
    expect(() => patchBinary(binary)).toThrow(/SHA-256 [0-9a-f]{64}.*pinned\.ts/)
  })

  test('a system that refuses the address space of a realm is named as the cause', async () => {
    const refusing = vi.spyOn(WebAssembly, 'Memory').mockImplementation(function () {
      throw new RangeError('could not allocate memory')
    })
    onTestFinished(() => refusing.mockRestore())

    expect(await rejection(instantiate(MIB, engine))).toMatchObject({
      code: 'ADDRESS_SPACE_EXHAUSTED',
      message: expect.stringContaining('ulimit -v'),
    })
  })

  test('a realm holds about 64 MiB and no more, even if the guest swallows the error', async () => {
    const { call, failures } = await open({
      hoarder: `let most = 0; ${onCall(`
        const kept = []
        if (e.fills) try { while (most < 200) most = kept.push(new Uint8Array(${MIB})) } catch {}
        return { result: most }`)}`,
    })

    expect(await call({ fills: true })).toEqual({ result: 'ran' })

    expect(failures).toMatchObject([
      { kind: 'memory', outcome: 'skipped', message: expect.stringContaining('memoryBytes') },
    ])
    const { result: held } = await call()
    expect(held).toBeGreaterThan(56)
    expect(held).toBeLessThanOrEqual(65)
  })

  test('an event that does not fit into the heap discards the realm, by name', async () => {
    const { call, tool, failures } = await open(
      {
        hoarder: `const kept = []; ${onCall(`if (e.keeps) kept.push(new Uint8Array(e.keeps)); return { result: kept.length }`)}`,
      },
      { limits: { memoryBytes: 12 * MIB } },
    )
    await call({ keeps: 8 * MIB })

    expect(await rejection(call({ text: 'x'.repeat(7 * MIB) }))).toMatchObject({
      code: 'REALM_LOST',
      plugin: 'hoarder',
      coreRan: false,
    })

    expect(failures).toMatchObject([{ kind: 'memory' }])
    expect(await call()).toEqual({ result: 0 })
    expect(tool).not.toHaveBeenCalled()
  })

  test("a value that does not fit is not written over the engine's static data", async () => {
    const heap = new Heap(await instantiate(10 * MIB, engine))
    const before = Buffer.from(heap.bytes.subarray(0, 4096))
    heap.allocate(8 * MIB)

    expect(() => heap.write('x'.repeat(4 * MIB), UNLIMITED)).toThrow(HeapFull)
    expect(before.equals(heap.bytes.subarray(0, 4096))).toBe(true)
  })

  test('cycles that hold large events are collected before they fill the heap', async () => {
    const { call, failures } = await open(
      {
        cyclic: onCall(`const cycle = { e }; cycle.self = cycle; return { result: e.text.length }`),
      },
      { limits: { memoryBytes: 16 * MIB } },
    )
    const text = 'x'.repeat(MIB / 2)

    for (let i = 0; i < 120; i++) expect(await call({ text })).toEqual({ result: text.length })
    expect(failures).toEqual([])
  })

  test('cycles that hold buffers of their own are collected once the heap is crowded', async () => {
    const { call, failures } = await open(
      {
        cyclic: onCall(`const cycle = { held: new Uint8Array(2 ** 19) }; cycle.self = cycle; return { result: 1 }`),
      },
      { limits: { memoryBytes: 32 * MIB } },
    )

    for (let i = 0; i < 120; i++) expect(await sleep(5).then(() => call({}))).toEqual({ result: 1 })
    expect(failures).toEqual([])
  })

  test('an engine that is used again holds nothing of its last realm', async () => {
    const used = await instantiate(20 * MIB, engine)
    const bytes = Buffer.from(used.memory.buffer)
    for (const at of [0, 3 * MIB, bytes.length - 6]) bytes.write('secret', at)

    recycle(used)

    expect(takeSpare(20 * MIB)).toBe(used)
    expect(bytes.equals(Buffer.alloc(bytes.length))).toBe(true)
  })

  test('copies of the snapshot draw different random numbers', async () => {
    const draws = onCall(`return next({ ...e, text: [...e.text, Math.random()] })`)
    const sessions = [await open({ one: draws, two: draws }), await open({ one: draws, two: draws })]

    const answers = await Promise.all(sessions.map(({ call }) => call({ text: [] })))

    expect(new Set(answers.flatMap(({ result }) => result)).size).toBe(4)
  })

  test('a rejection that nothing handles is reported with its line, and one that is handled late is not', async () => {
    const { call, failures } = await open({
      careless: onCall(`const late = Promise.reject(new Error('handled')); await null; late.catch(() => {})
        Promise.reject(new Error('forgotten')); return next(e)`),
    })

    expect(await call()).toEqual({ result: 'ran' })

    await until(() =>
      expect(failures).toMatchObject([
        { kind: 'throw', message: expect.stringContaining('forgotten'), at: { line: 3 } },
      ]),
    )
  })

  test('deep nesting in built-ins ends as errors of the guest, with the realm intact', async () => {
    const { call, recoveries } = await open({
      deep: onCall(`let nest = []; for (let i = 0; i < 1e5; i++) nest = [nest]
        const tries = [() => JSON.parse('['.repeat(1e6)), () => nest.flat(Infinity), () => String(nest), () => new RegExp('('.repeat(1e5))]
        return { result: tries.map((attempt) => { try { attempt() } catch (error) { return error instanceof Error } }) }`),
    })

    expect(await call()).toEqual({ result: [true, true, true, true] })
    expect(recoveries).toEqual([])
  })
})

describe('without the cache and the snapshot', () => {
  const openCold = fileHost({ cache: false })

  test('a realm booted from source offers what a copy of the snapshot does', async () => {
    const probe = onCall(`Promise.reject(new Error('forgotten'))
      return { result: [Object.getOwnPropertyNames(globalThis).sort(), new URL('https://a.test/b').pathname, Object.isFrozen(Object.prototype), await next(e)] }`)
    const [cold, warm] = [await openCold({ probe }), await open({ probe })]

    expect(await cold.call()).toEqual(await warm.call())
    expect(cold.failures).toMatchObject([{ message: expect.stringContaining('forgotten') }])
  })
})

describe.each(['claude', 'qwen'])('a guest in the %s profile', (profile) => {
  test('finds nothing of Node, of files or of the network', async () => {
    const names = [
      'process',
      'require',
      'module',
      'Buffer',
      'global',
      'fetch',
      'WebSocket',
      'XMLHttpRequest',
      'Worker',
      'std',
      'os',
      'SharedArrayBuffer',
      'WebAssembly',
    ]
    const { call } = await open(
      { probe: onCall(`return { result: e.names.filter((name) => Reflect.has(globalThis, name)) }`) },
      { profile },
    )

    expect(await call({ names })).toEqual({ result: [] })
  })

  test('cannot make code from text through anything that the runtime hands it', async () => {
    const { call } = await open(
      {
        probe: onCall(`
        const error = await next(5).catch((error) => error)
        const handed = [e, await next(e), error, next.origin, next.signal].map((value) => value.constructor)
        handed.push(console.log, setTimeout, async () => {}, function* () {}, async function* () {})
        return { result: [...new Set(handed.map((value) => { try { return value.constructor('return 1') } catch (error) { return error.name } }))] }`),
      },
      { profile },
    )

    expect(await call()).toEqual({ result: ['EvalError'] })
  })

  test.each(['node:fs', '/etc/hostname', 'https://example.test/a.js'])('cannot import %s', async (specifier) => {
    const files = { 'hooks/register.js': `import '${specifier}'\nexport function register() {}` }

    expect(await rejection(open({ importer: { files } }, { profile }))).toMatchObject({
      plugin: 'importer',
      at: { line: 1 },
    })
  })

  test('shares no global and no object with another plugin or session', async () => {
    const marks = onCall(`const seen = globalThis.mark; globalThis.mark = 1
      const answer = await next(e); setTimeout(() => answer.result.push('late')); return { result: [...answer.result, seen] }`)
    const core = () => ({ result: [] })

    for (let i = 0; i < 2; i++) {
      expect(await (await open({ one: marks, two: marks }, { profile })).call({}, { core })).toEqual({
        result: [undefined, undefined],
      })
    }
  })

  test("learns nothing of the host's stack or fields from an error of the core", async () => {
    const { call } = await open(
      { probe: onCall(`return next(e).catch((error) => ({ result: [error.stack, { ...error }] }))`) },
      { profile },
    )

    const { result } = await call(
      {},
      { core: () => Promise.reject(Object.assign(new Error('failed'), { token: 's3cret' })) },
    )

    expect(JSON.stringify(result)).not.toMatch(/realm\.test|s3cret/)
  })
})
