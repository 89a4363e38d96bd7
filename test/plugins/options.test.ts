import { describe, expect, test } from 'vitest'
import { discover, field, MANIFEST, mod, refusal, withoutModule } from './support.js'

const configured = (userConfig, options?) => [{ dir: mod('p', '', { userConfig }), options }]
const optionsOf = (plugins, more?) => discover(plugins, more).plugins[0].options
const stored = (configs) => ({
  pluginConfigs: Object.fromEntries(Object.entries(configs).map(([id, options]) => [id, { options }])),
})

describe('an option', () => {
  test.each([
    [field('string', { default: 'd' }), undefined, 'd'],
    [field('number'), undefined, ''],
    [field('number', { min: 1, default: 2 }), '', ''],
    [field('number', { required: true, min: 0, max: 0 }), 0, 0],
    [field('boolean', { required: true, default: true }), false, false],
    [field('string', { multiple: true }), ['a', 'b'], ['a', 'b']],
    [field('file'), 'no/such/file', 'no/such/file'],
    [field('directory'), 'no/such/folder', 'no/such/folder'],
    [field('string', { options: ['a', 'b'], default: 'a' }), 'b', 'b'],
    [field('string', { options: ['a', 'b'], default: 'a' }), 'B', 'a'],
  ])('declared as %j and stored as %j arrives as %j', (declared, value, expected) => {
    expect(optionsOf(configured({ key: declared }, { key: value }))).toEqual({ key: expected })
  })

  test.each([
    [field('string', { required: true }), undefined, 'is required'],
    [field('string', { required: true, default: 'd' }), '', 'is required'],
    [field('string', { required: true, options: ['a'] }), 'b', 'is required'],
    [field('string'), ['a'], 'must be a string'],
    [field('string', { multiple: true }), ['a', 1], 'must be a list of strings'],
    [field('number'), '5', 'must be a number'],
    [field('number', { min: 1 }), 0, 'must be at least 1'],
    [field('number', { max: 1, default: 2 }), undefined, 'must be at most 1'],
    [field('boolean'), 'true', 'must be true or false'],
    [field('file'), 1, 'must be a path'],
  ])('declared as %j and stored as %j rejects the session', (declared, value, problem) => {
    const error = refusal(configured({ key: declared }, { key: value }))
    expect(error).toMatchObject({ code: 'OPTIONS_INVALID', plugin: 'p', at: { file: MANIFEST, line: 5 } })
    expect(error.message).toContain(`options do not fit plugin.json userConfig: "key" ${problem}`)
  })

  test.each([
    { type: 'string', title: 'No description' },
    field('integer'),
    field('string', { defualt: 'x' }),
    field('number', { options: ['1'], default: '1' }),
    field('string', { options: ['a'] }),
    field('string', { options: ['a'], default: 'b' }),
  ])('cannot be declared as %j', (declared) => {
    expect(refusal(configured({ key: declared })).code).toBe('MANIFEST_INVALID')
  })

  test('that the manifest lacks is passed on with a notice, if it is of a type that options have', () => {
    const userConfig = { greeting: field('string') }
    const { plugins, notices } = discover(configured(userConfig, { greetings: ['x'] }))
    expect(plugins[0].options).toEqual({ greeting: '', greetings: ['x'] })
    expect(notices).toMatchObject([
      { code: 'OPTION_UNKNOWN', message: expect.stringContaining('Did you mean "greeting"?') },
    ])
    expect(refusal(configured(userConfig, { extra: { nested: 1 } })).code).toBe('OPTIONS_INVALID')
  })

  test.each([undefined, {}])('is not passed on where userConfig is %j', (userConfig) => {
    expect(optionsOf(configured(userConfig, { extra: 1 }))).toEqual({})
  })

  test('named __proto__ or constructor stays data', () => {
    const options = optionsOf(configured({ constructor: field('string') }, JSON.parse('{"__proto__":["x"]}')))
    expect(Object.entries(options)).toEqual([
      ['constructor', ''],
      ['__proto__', ['x']],
    ])
  })

  test('that is sensitive is delivered and marked in one profile, and refused in the other', () => {
    const plugins = configured({ token: field('string', { sensitive: true, default: 'hunter2' }) })
    expect(discover(plugins).plugins).toMatchObject([{ options: { token: 'hunter2' }, secrets: ['hunter2'] }])
    expect(refusal(plugins, { profile: 'qwen' }).code).toBe('OPTION_SENSITIVE')
  })

  test('of a plugin without a module is not looked at', () => {
    expect(optionsOf([withoutModule('p', { userConfig: { key: field('string', { required: true }) } })])).toEqual({})
  })
})

describe('pluginConfigs', () => {
  const userConfig = Object.fromEntries(['a', 'b', 'c', 'd'].map((key) => [key, field('string')]))

  test('merge by key: system defaults, user, system, then the host; the workspace has no say', () => {
    const settings = {
      systemDefaults: stored({ p: { a: 'defaults', b: 'defaults' } }),
      user: stored({ p: { b: 'user', c: 'user' } }),
      workspace: stored({ p: { a: 'workspace', b: 'workspace' } }),
      system: stored({ p: { c: 'system', d: 'system' } }),
    }
    expect(optionsOf(configured(userConfig, { d: 'host' }), { settings })).toEqual({
      a: 'defaults',
      b: 'user',
      c: 'system',
      d: 'host',
    })
  })

  test('prefer name@inline to the name within a source, and a higher source to either', () => {
    const settings = {
      user: stored({ 'p@inline': { a: 'id', b: 'id' }, p: { a: 'name', c: 'name' } }),
      system: stored({ p: { b: 'system' } }),
    }
    expect(optionsOf(configured(userConfig), { settings })).toMatchObject({ a: 'id', b: 'system', c: 'name' })
  })

  test('know a marketplace plugin by its full id only', () => {
    const settings = { user: stored({ p: { a: 'name' }, 'p@inline': { b: 'inline' }, 'p@team': { c: 'team' } }) }
    const dir = mod('p', '', { userConfig })
    expect(optionsOf([{ dir, marketplace: 'team' }], { settings })).toEqual({ a: '', b: '', c: 'team', d: '' })
  })

  test('add grants to those of the host, but never at workspace scope', () => {
    const granting = (grants) => ({ pluginConfigs: { p: { grants } } })
    const settings = { user: granting({ read: ['a'] }), workspace: granting({ all: true }) }
    const [plugin] = discover([{ dir: mod('p'), grants: { read: ['b'], model: true } }], { settings }).plugins
    expect(plugin.grants).toEqual({ read: ['a', 'b'], model: true })
  })

  test('of the wrong shape are refused by their path', () => {
    const { code, message } = refusal([mod('p')], { settings: { user: stored({ p: ['a'] }) } })
    expect([code, message]).toEqual([
      'SETTINGS_INVALID',
      'pluginConfigs.p.options in the user settings must be an object.',
    ])
  })
})

test.each([
  [undefined, ''],
  ['warm', 'warm'],
  ['loud', ''],
])('in qwen, an optional choice needs no default: %s gives %j', (tone, value) => {
  const dir = mod('p', '', { userConfig: { tone: field('string', { options: ['dry', 'warm'] }) } })
  expect(discover([{ dir, options: { tone } }], { profile: 'qwen' }).plugins[0].options).toEqual({ tone: value })
})
