import { rmSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { whyStale } from '../../host/plugins/discover.js'
import { loadWarnings } from '../../host/plugins/warnings.js'
import { discover, HOOKS, inputOf, MANIFEST, mod, refusal, write } from './support.js'

const broken = () => mod('broken', '', {}, { [MANIFEST]: '{' })

describe('switches', () => {
  test.each([{ mode: 'safe' }, { mode: 'bare' }, { settings: { user: { disableAllHooks: true } } }])(
    '%j loads nothing, so a broken plugin stops nothing',
    (switches) => {
      expect(discover([broken()], switches)).toMatchObject({
        plugins: [],
        hooksAreDisabled: true,
        notices: [{ code: 'MODS_OFF' }],
      })
    },
  )

  test.each([{ trustedWorkspace: false }, { settings: { user: { experimental: { mods: false } } } }])(
    '%j loads no mod and leaves classic hooks',
    (switches) => {
      const dir = mod(
        'p',
        '',
        { dependencies: ['absent'] },
        { [HOOKS]: { modules: ['./register.js'], hooks: { Stop: [] } } },
      )
      expect(discover([dir], switches)).toMatchObject({
        plugins: [{ entry: undefined, hooks: { Stop: [] } }],
        hooksAreDisabled: false,
      })
    },
  )

  test('follow the highest scope that sets them, and a workspace only when it is trusted', () => {
    const [on, off] = [{ disableAllHooks: true }, { disableAllHooks: false }]
    expect(discover([], { settings: { user: on, system: off } }).hooksAreDisabled).toBe(false)
    expect(discover([], { settings: { user: off, workspace: on } }).hooksAreDisabled).toBe(true)
    expect(discover([], { settings: { workspace: on }, trustedWorkspace: false }).hooksAreDisabled).toBe(false)
  })

  test('that are not booleans are refused, not guessed at', () => {
    expect(refusal([], { settings: { user: { disableAllHooks: 'false' } } }).code).toBe('SETTINGS_INVALID')
  })

  test('leave out a plugin that the host or the settings disable', () => {
    const settings = { user: { enabledPlugins: { 'off@inline': false, 'on@inline': true } } }
    expect(discover([{ dir: broken(), enabled: false }, mod('off'), mod('on')], { settings }).plugins).toMatchObject([
      { name: 'on' },
    ])
  })
})

describe('a loaded plugin', () => {
  test.each([
    ['its manifest changes', ({ dir }) => write(dir, { [MANIFEST]: { name: 'p', version: '2' } }), 'changed'],
    ['its hooks.json changes', ({ dir }) => write(dir, { [HOOKS]: { modules: [] } }), 'changed'],
    ['its manifest breaks', ({ dir }) => write(dir, { [MANIFEST]: '{' }), 'no longer loads'],
    ['its folder goes', ({ dir }) => rmSync(dir, { recursive: true }), 'removed'],
    ['the host disables it', (spec) => (spec.enabled = false), 'disabled'],
    ['the settings disable it', (_spec, user) => (user.enabledPlugins = { p: false }), 'disabled'],
  ])('is stale once %s', (_what, change, reason) => {
    const [spec, user] = [{ dir: mod('p') }, {}]
    const input = inputOf([spec], { settings: { user } })
    const [plugin] = discover([spec]).plugins
    write(spec.dir, { 'README.md': 'Not read.' })
    expect(whyStale(plugin, input)).toBeUndefined()
    change(spec, user)
    expect(whyStale(plugin, input)).toContain(reason)
  })
})

describe('a hook that can never run', () => {
  const warned = (pattern, tool, host) => {
    const hooks = [{ pattern, matcher: tool && { tool }, hasCatch: false, file: 'a.ts', line: 1 }]
    return loadWarnings({ name: 'p' }, { hooks } as any, host).map(({ code }) => code)
  }

  test.each([
    [['bash'], undefined, ['MATCHER_CASE']],
    [['Write_File'], undefined, ['MATCHER_CASE']],
    [['deploy'], ['Deploy'], ['MATCHER_CASE']],
    [['edit'], ['Edit'], ['MATCHER_CASE']],
    [['edit'], undefined, []],
    [['bash'], ['bash'], []],
    [['bash', 'Bash'], undefined, []],
  ])('with the tools %j on a host that has %j gives %j', (tool, knownTools, codes) => {
    expect(warned('tool.call', tool, { knownTools })).toEqual(codes)
  })

  const shell = { knownTools: ['run_shell_command'] }

  test.each([
    ['tool.call', { tool: ['Bash'] }, shell, 'If "run_shell_command" is that tool'],
    ['classic.PostToolUse', { tool_name: ['deploi'] }, { knownTools: ['deploy'] }, 'Did you mean "deploy"?'],
    ['tool.call', { tool: ['Edit|Write'] }, {}, 'plain text'],
    ['tool.call', { tool_name: ['Bash'] }, {}, 'in "tool"'],
    ['tool.check', { tool: [] }, {}, 'is empty'],
    ['tool.call', { tool: ['tool_search'] }, { profile: 'qwen' }, 'mods do not hear'],
    ['command.run', { command: ['/hello'] }, {}, 'without its slash'],
    ['ui.render', { component: ['Pain'] }, {}, 'no component "Pain"'],
    ['tool.call', { tool: ['Bash'] }, { ...shell, toolAliases: { run_shell_command: 'Bash' } }, undefined],
    ['tool.call', { tool: ['Bash', 'run_shell_command'] }, shell, undefined],
    ['tool.call', { tool: ['mcp__mine__ask'] }, shell, undefined],
    ['tool.call', { tool: ['Bash'] }, {}, undefined],
  ])('on %s with the matcher %j, on the host %j, is named with the cause %j', (pattern, matcher, host: any, cause) => {
    const warnings = loadWarnings({ name: 'p' }, { hooks: [{ pattern, matcher }] } as any, host)
    expect(warnings).toMatchObject(
      cause ? [{ code: 'MATCHER_NEVER_MATCHES', message: expect.stringContaining(cause) }] : [],
    )
  })

  test.each([
    ['turn.start', ['tool.call'], ['EVENT_NEVER_RAISED']],
    ['turn.start', ['turn.*'], []],
    ['turn.start', undefined, []],
    ['tool.check', ['tool.call'], []],
    ['session.start', [], []],
    ['fs.read', [], []],
    ['classic.*', ['turn.*'], ['EVENT_NEVER_RAISED']],
    ['classic.*', ['tool.call'], []],
    ['own.noun', [], []],
  ])('on %s with a host that raises %j gives %j', (pattern, raises, codes) => {
    expect(warned(pattern, undefined, { raises })).toEqual(codes)
  })
})
