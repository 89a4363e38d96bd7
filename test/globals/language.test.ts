import fc from 'fast-check'
import { expect, test } from 'vitest'
import { probeMod } from './probe.js'

declare const thrown: (run: () => unknown) => string
declare const Uint8Array: any, Array: any, DisposableStack: any, AsyncDisposableStack: any, SuppressedError: any

const mod = probeMod({
  encode: (list: number[]) => {
    const bytes = Uint8Array.from(list)
    const texts = [bytes.toBase64(), bytes.toBase64({ alphabet: 'base64url', omitPadding: true }), bytes.toHex()]
    const back = [
      Uint8Array.fromBase64(texts[0]),
      Uint8Array.fromBase64(texts[1], { alphabet: 'base64url' }),
      Uint8Array.fromHex(texts[2]),
    ]
    return { texts, back: back.map((each) => [...each]) }
  },
  decode: ([text, lastChunkHandling]: string[]) => {
    const decode = () => Uint8Array.fromBase64(text, { lastChunkHandling })
    return thrown(decode) === 'nothing' ? String.fromCharCode(...decode()) : thrown(decode)
  },
  badHex: () => ['abc', 'zz', 1].map((text) => thrown(() => Uint8Array.fromHex(text))),
  fill: () => {
    const target = new Uint8Array(4)
    return [target.setFromBase64('YW Jj ZGVm'), target.setFromHex('0102'), [...target]]
  },
  fromAsync: async () => {
    let isClosed = false
    async function* numbers() {
      try {
        yield* [1, 2]
      } finally {
        isClosed = true
      }
    }
    const failure = await Array.fromAsync(numbers(), () => Promise.reject('stop')).catch((error: unknown) => error)
    return [
      [failure, isClosed],
      await Array.fromAsync(numbers(), async (n: number, index: number) => n * 10 + index),
      await Array.fromAsync([Promise.resolve(1), 2]),
      await Array.fromAsync({ length: 1, 0: 'a' }),
    ]
  },
  dispose: () => {
    const order: unknown[] = []
    const stack = new DisposableStack()
    stack.use({ [Symbol.dispose]: () => order.push('used') })
    stack.defer(() => {
      throw 'later'
    })
    stack.adopt('adopted', (value: string) => order.push(value))
    stack.defer(() => {
      throw 'earlier'
    })
    const moved = stack.move()
    try {
      moved.dispose()
    } catch (error: any) {
      order.push(error instanceof SuppressedError, error.name, error.error, error.suppressed)
    }
    return [order, stack.disposed, thrown(() => moved.defer(() => {}))]
  },
  disposeAsync: async () => {
    const order: string[] = []
    const stack = new AsyncDisposableStack()
    stack.use({ [Symbol.dispose]: () => order.push('sync') })
    const slowly = () => new Promise((done) => setTimeout(done, 1)).then(() => order.push('slow'))
    stack.use({ [Symbol.asyncDispose]: slowly })
    await stack[Symbol.asyncDispose]()
    return order
  },
  stack: function whereCaptured() {
    const target: any = {}
    Error.captureStackTrace(target)
    return target.stack
  },
})

test('bytes become the base64 and hex that Buffer writes, and come back', () =>
  fc.assert(
    fc.asyncProperty(fc.array(fc.nat(255)), async (list) => {
      const texts = (['base64', 'base64url', 'hex'] as const).map((encoding) => Buffer.from(list).toString(encoding))
      expect(await mod.run('encode', list)).toEqual({ texts, back: [list, list, list] })
    }),
    { seed: 1 },
  ))

test.each([
  [' YW\nI ', 'loose', 'ab'],
  ['YWI', 'strict', 'SyntaxError'],
  ['YWJ=', 'loose', 'ab'],
  ['YWJ=', 'strict', 'SyntaxError'],
  ['YWJjZA', 'stop-before-partial', 'abc'],
  ['YQ=', 'loose', 'SyntaxError'],
  ['YWJj=', 'loose', 'SyntaxError'],
  ['Y', 'loose', 'SyntaxError'],
  ['Y-8=', 'loose', 'SyntaxError'],
  ['YQ==', 'other', 'TypeError'],
])('fromBase64 reads %j under the rule %s as %s', async (text, rule, expected) => {
  expect(await mod.run('decode', [text, rule])).toBe(expected)
})

test('fromHex refuses what is not pairs of digits', async () => {
  expect(await mod.run('badHex')).toEqual(['SyntaxError', 'SyntaxError', 'TypeError'])
})

test('decoding into an array stops at the last chunk that fits', async () => {
  expect(await mod.run('fill')).toEqual([{ read: 5, written: 3 }, { read: 4, written: 2 }, [1, 2, 99, 0]])
})

test('Array.fromAsync awaits and maps items, and closes the source on a failure', async () => {
  expect(await mod.run('fromAsync')).toEqual([['stop', true], [10, 21], [1, 2], ['a']])
})

test('a DisposableStack runs every disposer, the last first, and keeps every error', async () => {
  expect(await mod.run('dispose')).toEqual([
    ['adopted', 'used', true, 'SuppressedError', 'later', 'earlier'],
    true,
    'ReferenceError',
  ])
})

test('an AsyncDisposableStack waits for one disposer before the next', async () => {
  expect(await mod.run('disposeAsync')).toEqual(['slow', 'sync'])
})

test('Error.captureStackTrace starts at its caller', async () => {
  expect(await mod.run('stack')).toMatch(/^Error\n *at whereCaptured/)
})
