import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { discover, mod, refusal, withoutModule } from './support.js'

const needing = (name, ...dependencies) => mod(name, '', { dependencies })
const from = (marketplace, dir) => ({ dir, marketplace })
const order = (plugins, more?) => discover(plugins, more).plugins.map(({ name }) => name)

describe('a dependency', () => {
  test.each(['base', 'base@team', 'base@team@^1.0', { name: 'base', marketplace: 'team', version: '^1.0.0' }])(
    'written as %j puts the consumer first',
    (dependency) => {
      expect(order([from('team', mod('base')), from('team', needing('app', dependency))])).toEqual(['app', 'base'])
    },
  )

  test("with a bare name is looked for in the consumer's marketplace", () => {
    const error = refusal([from('other', mod('base')), from('team', needing('app', 'base'))])
    expect(error).toMatchObject({
      code: 'DEPENDENCY_MISSING',
      message: expect.stringContaining('app@team -> base@team'),
    })
  })

  test('on a marketplace is met by an inline plugin of any version', () => {
    const app = needing('app', { name: 'base', marketplace: 'team', version: '^9' })
    expect(order([mod('base'), from('team', mod('base')), app])).toEqual(['app', 'base'])
  })

  test.each([['team'], [undefined]])(
    'is otherwise checked against the version in the manifest (marketplace %s)',
    (marketplace) => {
      const error = refusal([
        from(marketplace, mod('base')),
        from(marketplace, needing('app', { name: 'base', version: '^2' })),
      ])
      expect(error).toMatchObject({
        code: 'DEPENDENCY_INCOMPATIBLE',
        message: expect.stringContaining('^2, and has 1.0.0'),
      })
    },
  )

  test('that is disabled is missing', () => {
    expect(refusal([{ dir: mod('base'), enabled: false }, needing('app', 'base')]).message).toContain('is disabled')
  })

  test('that two plugins could meet is ambiguous', () => {
    const app = needing('app', 'base')
    expect(refusal([mod('base'), mod('base'), app]).code).toBe('DEPENDENCY_AMBIGUOUS')
    expect(refusal([from('a', mod('base')), from('b', mod('base')), app]).message).toContain('base@a, base@b')
  })

  test('can be a plugin without a module, whose own dependencies are then checked', () => {
    const plain = withoutModule('plain', { dependencies: ['absent'] })
    expect(order([plain, mod('app')])).toEqual(['plain', 'app'])
    expect(refusal([plain, needing('app', 'plain')]).message).toContain('app@inline -> plain@inline -> absent@inline')
  })

  test('through a plugin without a module does not order the mods', () => {
    const plugins = [mod('base'), withoutModule('plain', { dependencies: ['base'] }), needing('app', 'plain')]
    expect(order(plugins)).toEqual(['base', 'plain', 'app'])
  })

  test('in a cycle is refused with the path', () => {
    const error = refusal([needing('a', 'b'), withoutModule('b', { dependencies: ['a'] })])
    expect(error).toMatchObject({
      code: 'DEPENDENCY_CYCLE',
      message: expect.stringContaining('a@inline -> b@inline -> a@inline'),
    })
    expect(refusal([needing('self', 'self')]).code).toBe('DEPENDENCY_CYCLE')
  })

  test.each([7, '', 'a@b@c', { name: 'a', version: 'newest' }])('cannot be written as %j', (dependency) => {
    expect(refusal([needing('app', dependency)])).toMatchObject({
      code: 'MANIFEST_INVALID',
      at: { line: expect.any(Number) },
    })
  })
})

describe('the order of plugins', () => {
  test('is by tier first, in a profile that has tiers', () => {
    const plugins = [
      { dir: needing('last', 'first'), tier: 'append' },
      mod('middle'),
      { dir: mod('first'), tier: 'prepend' },
    ]
    expect(order(plugins)).toEqual(['first', 'middle', 'last'])
    expect(order(plugins, { profile: 'qwen' })).toEqual(['last', 'middle', 'first'])
  })

  test('has every consumer before its providers, and moves nothing that is already in order', () => {
    const names = ['a', 'b', 'c', 'd', 'e', 'f']
    const edges = fc.tuple(...names.map((_name, index) => fc.subarray(names.slice(index + 1))))
    const property = fc.property(edges, fc.shuffledSubarray(names, { minLength: names.length }), (needs, given) => {
      const dirs = new Map(names.map((name, index) => [name, needing(name, ...needs[index])]))
      const ordered = order(given.map((name) => dirs.get(name)))
      expect(ordered.toSorted()).toEqual(names)
      for (const [index, name] of names.entries()) {
        for (const provider of needs[index]) expect(ordered.indexOf(name)).toBeLessThan(ordered.indexOf(provider))
      }
      const isFree = (name) => !needs.flat().includes(name)
      expect(ordered.filter(isFree)).toEqual(given.filter(isFree))
      expect(order(ordered.map((name) => dirs.get(name)))).toEqual(ordered)
    })
    fc.assert(property, { seed: 20, numRuns: 40 })
  })
})

test('a namesake from another marketplace does not stand in for a dependency', () => {
  const [other, team] = ['other', 'team'].map((marketplace) => ({ dir: mod('base'), marketplace }))
  const app = mod('app', '', { dependencies: ['base@team'] })
  expect(refusal([other, team, app])).toMatchObject({
    code: 'DEPENDENCY_MISSING',
    message: expect.stringContaining('base@other has its name'),
  })
  expect(discover([team, other, app]).plugins.map(({ id }) => id)).toEqual(['app@inline', 'base@team'])
})
