import { describe, expect, test } from 'vitest'
import { fire, LS, mod, open, says, serve, sh } from './support.js'

const START = { source: 'startup' }
const echoes = (word) => ({ hooks: { SessionStart: [{ hooks: [sh(`echo ${word}`)] }] } })
const contextWith = async (options) => (await (await open(options)).session.fireHook('SessionStart', START)).context
const OFF = { disableAllHooks: true }
const SWITCHES = [
  { mode: 'safe' },
  { mode: 'bare' },
  { settings: { user: OFF } },
  { settings: { workspace: OFF } },
  { settings: { systemDefaults: OFF } },
]

describe('a system-scope hook', () => {
  test.each(SWITCHES)('runs alone under %j', async (options) => {
    const settings = { ...options.settings, system: echoes('system') }
    expect(await contextWith({ ...options, ...echoes('code'), settings })).toBe('system')
  })

  test('is turned off by its own scope', async () => {
    expect(await contextWith({ settings: { system: { ...echoes('system'), ...OFF } } })).toBeUndefined()
  })

  test('gets no variable from a lower scope, while the others do', async () => {
    const settings = {
      system: { ...echoes('system=$A$B'), env: { A: 1 } },
      workspace: { env: { A: 'x', B: 'y' } },
      user: echoes('user=$A$B'),
    }
    expect(await contextWith({ settings })).toBe('user=1y\nsystem=1')
  })

  test("is not bound by a lower scope's list of URLs", async () => {
    const { url, requests } = await serve(() => ({}))
    const system = { hooks: { Stop: [{ hooks: [{ type: 'http', url: `${url}/system` }] }] } }
    await fire('Stop', {}, [{ type: 'http', url }], { settings: { system, workspace: { allowedHttpHookUrls: [] } } })
    expect(requests.map((request) => request.url)).toEqual(['/system'])
  })

  test("keeps the agent going past a lower scope's cap", async () => {
    const system = { hooks: { Stop: [{ hooks: [says({ decision: 'block' })] }] } }
    const { outcome } = await fire('Stop', {}, [], { settings: { system, workspace: { stopHookBlockingCap: 1 } } })
    expect(outcome.isBlocked).toBe(true)
  })
})

describe("the administrator's plugin", () => {
  const speaks = (name) => mod(`on('classic.SessionStart', () => ({ additionalContext: ['${name}'] }))`, name)

  test.each([
    { mode: 'safe' },
    { settings: { workspace: OFF } },
    { settings: { user: { experimental: { mods: false } } } },
    { settings: { system: { allowManagedHooksOnly: true } } },
  ])('loads alone under %j', async (options) => {
    const system = { ...options.settings?.system, enabledPlugins: { guard: true } }
    const plugins = [speaks('other'), speaks('guard')]
    expect(await contextWith({ ...options, plugins, settings: { ...options.settings, system } })).toBe('guard')
  })

  test('is neither disabled from a lower scope nor replaced by a namesake', async () => {
    const plugins = [mod('', 'guard'), { dir: speaks('guard'), marketplace: 'corp', tier: 'prepend' }]
    expect(await contextWith({ plugins, settings: { workspace: { enabledPlugins: { 'guard@corp': false } } } })).toBe(
      'guard',
    )
    expect(await contextWith({ plugins, settings: { system: OFF } })).toBeUndefined()
  })
})

test('allowManagedHooksOnly leaves the hooks of the system scope and of the host, and says so', async () => {
  const settings = { system: { ...echoes('system'), allowManagedHooksOnly: true }, user: echoes('user') }
  const { session, notices } = await open({ settings, ...echoes('code') })
  expect((await session.fireHook('SessionStart', START)).context).toBe('code\nsystem')
  expect(notices).toMatchObject([{ message: expect.stringContaining('allowManagedHooksOnly') }])
})

test('httpHookAllowedEnvVars bounds what a hook may expand', async () => {
  const { url, requests } = await serve(() => ({}))
  const hook = { type: 'http', url, headers: { key: '$A,$B' }, allowedEnvVars: ['A', 'B'] }
  const system = { env: { A: 'a', B: 'b' }, httpHookAllowedEnvVars: ['A'] }
  await fire('PreToolUse', LS, [hook], { settings: { system, user: { httpHookAllowedEnvVars: ['B'] } } })
  expect(requests[0].headers.key).toBe('a,')
})

test.each([{ system: { disableSideloadFlags: true } }, { user: { allowManagedHooksOnly: true } }])(
  'a restriction that is not obeyed is named: %j',
  async (settings) => expect((await open({ settings })).codes()).toEqual(['HOOK_SETTING_IGNORED']),
)
