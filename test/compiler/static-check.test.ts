import { describe, expect, test } from 'vitest'
import { build, codesOf, graphOf, hook } from './support.js'

const STATE = "import { atom, derive, memberOf, read, update } from 'claude-code'\n"
const PASS = '($, e, next) => next(e)'
const register = (body, top = '') => `${top}\nexport function register(on) {\n${body}\n}`
const creating = (body) => register(`on('engine.create', async ($, e, next) => { ${body} })`)
const check = (source) => codesOf(build({ 'main.tsx': source, 'lib.ts': 'export function register(on) {}' }))
const footprintOf = (source, files = {}, options = {}) => graphOf({ 'main.tsx': source, ...files }, options).footprint

const REFUSED = {
  REGISTER_MISSING: ['export default function register(on) {}', 'export type register = 1'],
  REGISTER_REEXPORTED: ["export { register } from './lib'", "export * from './lib'"],
  REGISTER_NOT_FUNCTION: ['export let register = () => {}', 'export const register = wrap(() => {})'],
  ON_ALIASED: ['const add = on', 'keep({ on })', 'const local = () => {}; local(on)'].map((body) => register(body)),
  NAME_SHADOWED: [
    register('{ const on = 1 }'),
    hook('list.map(($) => 1)'),
    hook('var $'),
    hook('try {} catch (next) {}'),
  ],
  REGISTRATION_KEPT: [
    register(`const kept = on('tool.call', ${PASS})`),
    register(`list.forEach(() => on('tool.call', ${PASS}))`),
    register(`on('tool.call', ${PASS}).catch(${PASS}).catch(${PASS})`),
  ],
  EVENT_NOT_LITERAL: [register(`on(name, ${PASS})`, "const name = 'tool.call'")],
  EVENT_UNKNOWN: [register(`on('!tool.calls', ${PASS})`)],
  PATTERN_INVALID: ['!*', 'tool.c*', 'tool', 'a.b.c', ''].map((pattern) => register(`on('${pattern}', ${PASS})`)),
  HOOK_DUPLICATE: [
    register(`on('tool.call', ${PASS}); on('tool.call', ${PASS}).catch(${PASS})`),
    register(`on('tool.*', { a: 1 }, ${PASS}); on('tool.*', { a: 2 }, ${PASS})`),
  ],
  HOOK_NOT_FUNCTION: [
    register("on('tool.call', make())"),
    register("on('tool.call')"),
    register(`const local = ${PASS}; on('tool.call', local)`),
    register("on('tool.call', named)", 'function named() {}; named = other'),
    register(`on('tool.call', ${PASS}).catch(make())`),
  ],
  HOOK_WRONG_KIND: [
    register(`on('turn.step', ${PASS})`),
    register(`on('turn.step', async function* () {}).catch(${PASS})`),
    register("on('tool.call', async function* () {})"),
    register("on('*', async function* () {})"),
  ],
  CATCH_REFUSED: [register(`on('engine.create', ${PASS}).catch(${PASS})`)],
  PARAMETER_NOT_PLAIN: [
    ...['{ ui }', '...all', '$ = 1', '$, ...rest'].map((list) => register(`on('tool.call', (${list}) => 1)`)),
    hook('use($)', 'function use({ ui }) {}'),
  ],
  ARGUMENTS_READ: [register("on('tool.call', function () { return () => arguments[0] })")],
  API_ALIASED: [
    ...['const a = $', 'return $', 'return { ...$ }', 'const { ui } = $', 'tools.use($)', 'e[$]'].map((body) =>
      hook(body),
    ),
    hook('const nested = (a) => a; nested($)'),
    hook('use(...e, $)', 'function use() {}'),
    hook('return <View api={$} />'),
    hook('library.read($, {})', "import * as library from 'claude-code'"),
    creating('return wrap(await next(e))'),
  ],
  API_COMPUTED: ['$[e.noun].run()', "$.ui['log']()", '$.ui?.log()', '$?.ui.log()'].map((body) => hook(body)),
  API_USED_AS_VALUE: [
    ...['const { log } = $.ui', 'typeof $.ui.log', '$.ui.log.call()', '$.plugin.version'].map((body) => hook(body)),
    creating('const { fs, ...rest } = await next(e); fs.read()'),
  ],
  NEXT_ALIASED: ['let go; go = next', 'const { to } = next', 'const to = next.to', 'next[e.key]'].map((body) =>
    hook(body),
  ),
  TIER_NOT_LITERAL: [hook('next.to(e, e.tier)')],
  ENV_NOT_LITERAL: [hook('$.env.get(NAME)', "const NAME = 'HOME'")],
  COMPONENT_NOT_LITERAL: [hook('$.ui.render(e)')],
  STATE_NOT_LITERAL: [
    hook("$.state.get({ plugin: 'p', key: e.key })"),
    hook("$.state.get({ plugin: 'p', key: 'k', ...e })"),
    hook('$.state.get({})'),
    hook("$.state.set({ plugin: 'p', key: 'k' }, 1, { lasts: e.lasts })"),
    hook('read($, count)', `${STATE}let count = atom({ plugin: 'p', key: 'k' }, 0)`),
  ],
  CLIENT_NOT_LITERAL: ['<Client module={e.path} />', 'ui.Client({})', '<Client module="lib.ts" />'].map((body) =>
    hook(body),
  ),
}

const ACCEPTED = [
  'const start = (add) => add(`tool.call`, (api, e, go) => api.ui.log(go)); export { start as register }',
  'export function register(on: On): void\nexport function register(this: void, on) {}',
  register(`if (a) on('tool.call', ${PASS}); else on('tool.call', ${PASS})`),
  register(`for (const tool of tools) on('tool.call', { tool }, ${PASS}); on('tool.*', ${PASS})`),
  register(`on('weather.read', async function* () {}); on('!weather.*', ${PASS})`),
  hook('($ as any)!.fs.read(); $.unknown.method(); $.plugin.name.length; let type: typeof $'),
  hook("const { signal } = next; next['event']; return Promise.resolve(e).then(next)"),
  hook('eval; require; fetch; process; e.$; ({ $: 1, next: 2 }); $: for (;;) break $'),
  hook('return 1', 'function unrelated($, on, next) { return [$, on, next] }'),
  creating('const { fs, ...rest } = await next(e); return rest'),
]

describe('the static check', () => {
  test.each(Object.entries(REFUSED))('refuses with %s', (code, sources) => {
    expect(sources.map((source) => [source, check(source)])).toEqual(sources.map((source) => [source, [code]]))
  })

  test.each(ACCEPTED)('accepts %j', (source) => {
    expect(check(source)).toEqual([])
  })

  test('reports every error once, in order, with its place and a suggestion', () => {
    const source = register("on('tool.cal', shared)\non('tool.check', shared)", 'const shared = ($) => $')
    expect(build({ 'main.ts': source }).errors).toMatchObject([
      { code: 'API_ALIASED', plugin: 'demo', at: { file: 'main.ts', line: 1, column: 23 } },
      { code: 'EVENT_UNKNOWN', at: { line: 3 }, message: expect.stringContaining('"tool.call"') },
    ])
  })

  test('where it is off, the footprint holds what could be followed', () => {
    const files = { 'main.ts': hook("const api = $; $.ui.log('hi')") }
    expect(graphOf(files, { profile: 'qwen' }).footprint.uses).toEqual({ events: ['tool.call'], calls: ['ui.log'] })
  })
})

describe('the footprint', () => {
  test('follows $ through helpers, recursion, re-exports, closures and catch handlers', () => {
    const source = register(
      "on('tool.call', ($) => { near($); return () => $.clock.now() }).catch(($) => far(1, $))",
      "import { far } from './all'\nconst near = (api) => { api.fs.read('a'); near(api) }",
    )
    const { uses } = footprintOf(source, {
      'all.ts': "export * from './all'; export * from './named'",
      'named.ts': "export { default as far } from './far'",
      'far.ts': 'export default function (_, host) { host.store.get() }; function unused($) { $.fs.write() }',
    })
    expect(uses.calls).toEqual(['clock.now', 'fs.read', 'store.get'])
  })

  test('follows what next gives an engine.create hook', () => {
    const source = creating(`const built = await next(e); const { fs, ...rest } = built; (await next(e)).ui.log()
      return { ...rest, mine: { id: () => built.session.id(), now: () => rest.clock.now() } }`)
    expect(footprintOf(source).uses.calls).toEqual(['clock.now', 'session.id', 'ui.log'])
  })

  test('lists hooks in the order in which they register, with matchers, catches and skips', () => {
    const source = register(
      `on('tool.call', { tool: ['Bash', 'Edit'], command: /rm/ }, ${PASS}).catch(${PASS})
      more(on)
      on('tool.call', (_, e, next) => next.to(e, 'core'))`,
      "import { more } from './more'",
    )
    const { uses, hooks, skipsTo } = footprintOf(source, { 'more.ts': `export const more = (on) => on('*', ${PASS})` })
    expect(uses.events).toEqual(['tool.call', '*'])
    expect(hooks).toEqual([
      { pattern: 'tool.call', matcher: { tool: ['Bash', 'Edit'] }, hasCatch: true, file: 'main.tsx', line: 3 },
      { pattern: '*', hasCatch: false, file: 'more.ts', line: 1 },
      { pattern: 'tool.call', hasCatch: false, file: 'main.tsx', line: 5 },
    ])
    expect(skipsTo).toEqual([{ tier: 'core', file: 'main.tsx', line: 5 }])
  })

  test('reads state through atoms, members, derived values and spreads', () => {
    const top = `${STATE}const ref = { plugin: 'p', key: 'c' } as const
      const a = atom({ plugin: 'p', key: 'a' }, 0), both = derive([a, { plugin: 'q', key: 'b' }], sum)`
    const body =
      "read($, both); update($, memberOf(a, e), add, { lasts: 'transcript' }); $.state.set({ ...ref, id }, 1)"
    const [a, b, c] = [
      ['p', 'a'],
      ['q', 'b'],
      ['p', 'c'],
    ].map(([plugin, key]) => ({ plugin, key }))
    expect(footprintOf(hook(body, top)).uses).toMatchObject({
      calls: ['state.get', 'state.set'],
      state: { reads: [a, b], writes: [a, c], kept: [a] },
    })
  })

  test('reads variables, hosts, registered names and first arguments', () => {
    const { uses, calls } = footprintOf(
      hook(`$.process.run(['git', e.verb]); $.env.get('B'); $.env.get('A'); $.env.set('C', '')
        $.http.fetch(\`https://Example.com/\${e.path}\`); $.http.fetch(\`https://example.com\${e.rest}\`)
        $.command.register({ name: 'hello' }); $.tool.register(e)`),
    )
    expect(calls[0]).toEqual({ method: 'process.run', literal: 'git', file: 'main.tsx', line: 3 })
    expect(uses).toMatchObject({
      env: { reads: ['A', 'B'], writes: ['C'] },
      hosts: { named: ['example.com'], unread: ['http.fetch'] },
      registers: { command: ['hello'], tool: [], agent: [], unread: ['tool.register'] },
    })
  })

  test.each([
    '<Client module="./dial.tsx" />',
    "<ui.Client module={'./dial.tsx'} />",
    "Client({ module: './dial.tsx' as const })",
    "h(Client, { module: '../hooks/dial.tsx' })",
  ])('%s compiles its module and names it from the root', (element) => {
    const graph = graphOf({
      'hooks/main.tsx': hook(`return ${element}`),
      'hooks/dial.tsx': "import './x'",
      'hooks/x.ts': '',
    })
    expect(graph.footprint.clients).toEqual(['hooks/dial.tsx'])
    expect(Object.keys(graph.modules)).toEqual(['hooks/main.tsx', 'hooks/dial.tsx', 'hooks/x.ts'])
    expect(graph.modules['hooks/main.tsx'].code).toContain('module: "hooks/dial.tsx"')
  })
})
