import fc from 'fast-check'
import { expect, test } from 'vitest'
import { probeMod } from './probe.js'

declare const thrown: (run: () => unknown) => string

const likeNode = {
  'a URL and its search parameters follow each other': () => {
    const url = new URL('https://user:pw@bücher.test:8080/a/../b?x=1&y=%20#top')
    const params = url.searchParams
    const seen = [url.href, url.origin, url.host, JSON.stringify(url)]
    params.append('z', "é ~!'")
    params.delete('x')
    seen.push(url.search)
    url.search = '?b=2&a=1&b=0'
    params.sort()
    url.port = 'not a port'
    url.hash = 'a b'
    return [seen, `${url}`, [...params], params.size, thrown(() => (url.href = 'relative'))]
  },
  'search parameters are made from text, pairs, records and each other': () => [
    ['?a=1&&b', [['a', 1]], { a: null }, new Map([['k', 'v']]), new URLSearchParams('a=%zz')].map(
      (init: any) => `${new URLSearchParams(init)}`,
    ),
    thrown(() => new URLSearchParams([['alone']])),
  ],
  'encodeInto writes whole characters only': () =>
    [0, 1, 2, 3, 4, 5, 6, 7, 8].map((size) => ({ ...new TextEncoder().encodeInto('aé😀b', new Uint8Array(size)) })),
  'structuredClone keeps types, shared parts and holes': () => {
    const buffer = new ArrayBuffer(8)
    const holey = Object.assign([], { 2: 'x' })
    const failure = new RangeError('m', { cause: 1 })
    const source = [/a/gi, new Set([holey]), failure, new Int16Array(buffer, 2, 2), buffer, holey]
    const [pattern, set, error, view, copied, list] = structuredClone(source) as any[]
    return [
      `${pattern}`,
      set.has(list),
      0 in list,
      list.length,
      error instanceof RangeError,
      error.message,
      error.cause,
      view.buffer === copied,
      copied === buffer,
      view.byteOffset,
      view.length,
      Object.keys(structuredClone(JSON.parse('{"__proto__":1,"constructor":2}'))),
      thrown(() => structuredClone(Symbol('s'))),
    ]
  },
  'each digest gives its bytes, and an unknown one is refused': () =>
    Promise.all(
      ['SHA-1', 'sha-256', { name: 'SHA-384' }, 'SHA-512', 'MD5'].map((name) =>
        crypto.subtle.digest(name, Uint8Array.of(1, 2, 3).subarray(1)).then(
          (digest) => [...new Uint8Array(digest)],
          (error) => error.name,
        ),
      ),
    ),
  'getRandomValues refuses floats and more than its quota': () => [
    thrown(() => crypto.getRandomValues(new Float32Array(1) as any)),
    thrown(() => crypto.getRandomValues(new Uint8Array(65_537))),
    crypto.getRandomValues(new BigUint64Array(8192)).length,
  ],
  'a combined signal takes the first reason and calls its listeners once': () => {
    const [first, second] = [new AbortController(), new AbortController()]
    const signal = AbortSignal.any([first.signal, second.signal])
    const calls: unknown[] = []
    signal.onabort = (event) => calls.push(event.type)
    signal.addEventListener('abort', { handleEvent: () => calls.push(signal.reason) })
    second.abort('second')
    first.abort('first')
    return [calls, AbortSignal.any([signal]).reason, AbortSignal.abort().reason.name]
  },
  'a timeout signal aborts with a TimeoutError': () => {
    const signal = AbortSignal.timeout(1)
    return new Promise((resolve) => signal.addEventListener('abort', () => resolve(signal.reason.name)))
  },
  'classes keep their names': () =>
    [URL, URLSearchParams, TextEncoder, TextDecoder, AbortController, AbortSignal].map((each) => each.name),
}

const cases = {
  ...likeNode,
  url: ([input, base]: string[]) => thrown(() => new URL(input, base)) === 'nothing' && new URL(input, base).href,
  query: (pairs: string[][]) => {
    const text = `${new URLSearchParams(pairs)}`
    return [text, [...new URLSearchParams(text)]]
  },
  stream: (chunks: number[][]) => {
    const decoder = new TextDecoder()
    return chunks.map((chunk) => decoder.decode(new Uint8Array(chunk), { stream: true })).join('') + decoder.decode()
  },
  encode: (text: string) => [...new TextEncoder().encode(text)],
  deepClone: () => {
    let list: any = null
    for (let i = 0; i < 20_000; i++) list = { list }
    let depth = 0
    for (let link = structuredClone(list); link; link = link.list) depth++
    return depth
  },
  cloneInstance: () => thrown(() => structuredClone(new (class {})())),
  random: () => Array.from({ length: 1000 }, Math.random),
  elapsed: async () => {
    const start = performance.now()
    await new Promise((resolve) => setTimeout(resolve, 20))
    return performance.now() - start
  },
}
const mod = probeMod(cases)

const agreesWithNode = <Input>(name: keyof typeof cases, inputs: fc.Arbitrary<Input>) =>
  fc.assert(
    fc.asyncProperty(inputs, async (input) => {
      expect(await mod.run(name, input)).toEqual((cases[name] as any)(input))
    }),
    { seed: 1, numRuns: 150 },
  )

const anyText = fc.string({ unit: fc.constantFrom(...'a +%&=~*é😀\0\ufeff', '\ud800') })
const anyByte = fc.constantFrom(0x61, 0xc3, 0xa9, 0xef, 0xbb, 0xbf, 0xf0, 0x9f, 0x98, 0xff)
const anyBase = fc.option(fc.webUrl(), { nil: undefined })

test.each(Object.keys(likeNode) as (keyof typeof likeNode)[])('as in Node, %s', async (name) => {
  expect(await mod.run(name)).toEqual(await likeNode[name]())
})

test('URLs resolve as in Node', () =>
  agreesWithNode('url', fc.tuple(fc.oneof(fc.webUrl(), fc.webPath(), anyText), anyBase)))

test('search parameters are written and read back as in Node', () =>
  agreesWithNode('query', fc.array(fc.tuple(anyText, anyText))))

test('any text encodes as in Node', () => agreesWithNode('encode', anyText))

test('a stream decodes as in Node wherever its chunks end', () => agreesWithNode('stream', fc.array(fc.array(anyByte))))

test('structuredClone copies to any depth', async () => {
  expect(await mod.run('deepClone')).toBe(20_000)
})

test('structuredClone refuses an instance of a class, as Claude Code does', async () => {
  expect(await mod.run('cloneInstance')).toBe('DataCloneError')
})

test('Math.random is spread over [0, 1) and differs from realm to realm', async () => {
  const [first, second] = await Promise.all([mod.openAnother(), mod.openAnother()])
  const numbers: number[] = await first('random')
  expect(new Set(numbers.map((each) => Math.floor(each * 10)))).toEqual(new Set([0, 1, 2, 3, 4, 5, 6, 7, 8, 9]))
  expect(new Set([...numbers, ...(await second('random'))]).size).toBe(2000)
})

test('performance.now moves with real time', async () => {
  expect(await mod.run('elapsed')).toBeGreaterThan(10)
})
