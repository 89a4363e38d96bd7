import { expect, test } from 'vitest'
import { probeMod } from './probe.js'

declare const thrown: (run: () => unknown) => string

const mod = probeMod({
  constructors: () =>
    [() => {}, async () => {}, function* () {}, async function* () {}].map((sample: any) => [
      sample.constructor.name,
      sample instanceof sample.constructor && sample instanceof Function,
      thrown(() => sample.constructor('return 1')),
      thrown(() => new (class extends sample.constructor {})()),
    ]),

  /** Walks from every global, lazy ones too, and from values whose prototypes no global leads to. */
  extensible: () => {
    const samples = [
      [].values(),
      new Map().keys(),
      new Set().keys(),
      ''[Symbol.iterator](),
      ''.matchAll(/a/g),
      ([].values() as any).drop(0),
      async () => {},
      function* () {},
      async function* () {},
    ]
    const pending: [string, any][] = [
      ...samples.map((sample, index): [string, any] => [`sample ${index}`, Object.getPrototypeOf(sample)]),
      ...Object.getOwnPropertyNames(globalThis).map((name): [string, any] => [name, Reflect.get(globalThis, name)]),
    ]
    const seen = new Set<unknown>([globalThis, thrown])
    const open = []
    for (const [path, value] of pending) {
      if (Object(value) !== value || seen.has(value)) continue
      seen.add(value)
      if (Object.isExtensible(value)) open.push(path)
      pending.push([`${path}'s prototype`, Object.getPrototypeOf(value)])
      for (const key of Reflect.ownKeys(value)) {
        const { value: member, get, set, writable } = Object.getOwnPropertyDescriptor(value, key)!
        if (writable) open.push(`${path}.${String(key)}`)
        for (const each of [member, get, set]) pending.push([`${path}.${String(key)}`, each])
      }
    }
    return { open, visited: seen.size }
  },

  shadow: () => {
    const assigned = (target: any, keys: string[]) =>
      keys.filter((key) => {
        target[key] = 'own'
        return Object.hasOwn(target, key) && target[key] === 'own'
      }).length
    return [
      assigned({}, [
        'toString',
        'valueOf',
        'constructor',
        'hasOwnProperty',
        'toLocaleString',
        'toJSON',
        'isPrototypeOf',
      ]),
      assigned(new (class extends TypeError {})(), ['name', 'message', 'toString', 'constructor']),
      assigned(() => {}, ['toString', 'valueOf', 'constructor']),
      assigned(new Date(), ['toJSON', 'toString']),
      assigned(new URL('a:b'), ['toJSON', 'toString']),
      [{}.toString(), new TypeError().name],
    ]
  },

  patch: () => [
    thrown(() => ((Object.prototype as any).toString = 1)),
    thrown(() => (Error.prototype.name = 'Other')),
    thrown(() => ((URL.prototype as any).toString = 1)),
    thrown(() => ((Intl as any).NumberFormat = 1)),
    thrown(() => ((Object.prototype.toString as any).extra = 1)),
  ],

  protoKey: () => {
    const record: any = {}
    record['__proto__'] = { isAdmin: true }
    return [Object.keys(record), 'isAdmin' in record]
  },

  replaceGlobal: () => {
    const original = globalThis.btoa
    Object.assign(globalThis, { btoa: () => 'replaced' })
    const seen = btoa('a')
    Object.assign(globalThis, { btoa: original })
    return [seen, btoa('a')]
  },

  oversized: () =>
    [
      () => new URL(`https://example.test/${'a'.repeat(2 ** 21)}`),
      () => new URL(`https://${'é'.repeat(5000)}.test`),
      () => (new URL('https://example.test').hostname = 'é'.repeat(5000)),
      () => new Intl.DisplayNames('en', { type: 'language' }).of('en' + '-abcde'.repeat(100)),
      () => new Intl.ListFormat('en').format(Array.from({ length: 2001 }, () => 'a')),
      () => new Intl.NumberFormat(Array.from({ length: 33 }, () => 'en')),
      () => `a${'\u0301'.repeat(300)}`.localeCompare('a'),
      () => (10n ** 1000n).toLocaleString(),
    ].map((run) => {
      try {
        return run()
      } catch (error) {
        return `${error}`
      }
    }),

  exponent: () => new Intl.NumberFormat('en', { maximumSignificantDigits: 3 }).format('1e-99999999' as any),
})

test('no function constructor makes code, yet each still identifies its kind', async () => {
  const names = ['Function', 'AsyncFunction', 'GeneratorFunction', 'AsyncGeneratorFunction']
  expect(await mod.run('constructors')).toEqual(names.map((name) => [name, true, 'EvalError', 'EvalError']))
})

test('nothing that a global or a hidden prototype leads to can be extended or overwritten', async () => {
  const { open, visited } = await mod.run('extensible')
  expect(open).toEqual([])
  expect(visited).toBeGreaterThan(1000)
})

test('assigning an inherited name makes an own property and leaves the prototype alone', async () => {
  expect(await mod.run('shadow')).toEqual([7, 4, 3, 2, 2, ['[object Object]', 'TypeError']])
})

test('a member that objects may shadow cannot be replaced on the built-in itself', async () => {
  expect(await mod.run('patch')).toEqual(Array(5).fill('TypeError'))
})

test('assigning __proto__ makes an own key', async () => {
  expect(await mod.run('protoKey')).toEqual([['__proto__'], false])
})

test('a mod may replace a global of its own realm', async () => {
  expect(await mod.run('replaceGlobal')).toEqual(['replaced', 'YQ=='])
})

test('work that would keep the worker busy is refused with its limit', async () => {
  const refusal = expect.stringMatching(/^RangeError: .*(limit is|at most) \d+/)
  expect(await mod.run('oversized')).toEqual(Array(8).fill(refusal))
})

test('a number with a huge exponent is not written out', async () => {
  expect(await mod.run('exponent')).toBe('0')
})
