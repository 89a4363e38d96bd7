import { isRecord } from '../../runtime/base/equal.js'
import type { SettingsScope } from '../plugins/settings.js'
import type { HookPolicy } from './format/hook.js'
import { type HookSources, settingAt } from './sources.js'

/** Stands in for an allow-list that is empty or cannot be read, which must not come to mean "everything". */
const NO_URL = ['']
const MAX_STOP_BLOCKS = 100
/** The scopes that a repository cannot write. */
const OWNED = ['system', 'user', 'systemDefaults'] as const

/** What the settings say about how hooks run. No lower scope has a say that could hinder a system-scope hook. */
export function policiesOf(sources: HookSources, stopBlocks: number): { system: HookPolicy; others: HookPolicy } {
  const workspace = sources.trustedWorkspace ? (['workspace'] as const) : []
  const byPrecedence = ['system', ...workspace, 'user', 'systemDefaults'] as const
  const privateFlags = OWNED.map((scope) => settingAt(sources, scope, 'security', 'allowPrivateNetworkHooks'))
  if (settingAt(sources, 'workspace', 'security', 'allowPrivateNetworkHooks') !== undefined) {
    const message =
      'security.allowPrivateNetworkHooks is ignored in workspace settings. Set it at user or system scope.'
    sources.notify({ code: 'HOOK_SETTING_IGNORED', message })
  }
  const capIn = (scope: SettingsScope): unknown => settingAt(sources, scope, 'stopHookBlockingCap')
  const { QWEN_CODE_STOP_HOOK_BLOCK_CAP, CLAUDE_CODE_STOP_HOOK_BLOCK_CAP } = process.env
  const caps = [QWEN_CODE_STOP_HOOK_BLOCK_CAP, CLAUDE_CODE_STOP_HOOK_BLOCK_CAP, ...byPrecedence.map(capIn)]
  const others: HookPolicy = {
    ...listsOf(sources, [...OWNED, ...workspace]),
    env: envOf(sources, byPrecedence),
    allowsPrivate: privateFlags.find((flag) => flag !== undefined) === true,
    stopBlocks: stopCapIn(caps) ?? stopBlocks,
  }
  const quiet = { ...sources, notify() {} }
  const system: HookPolicy = {
    ...listsOf(quiet, ['system']),
    env: envOf(quiet, ['system', 'systemDefaults']),
    allowsPrivate: (privateFlags[0] ?? privateFlags.includes(true)) === true,
    stopBlocks: Math.max(stopCapIn([capIn('system')]) ?? stopBlocks, others.stopBlocks),
  }
  return { system, others }
}

/** Of each list, that of the first scope which has one. Claude Code keeps them at the top, Qwen Code in `security`. */
function listsOf(
  sources: HookSources,
  scopes: readonly SettingsScope[],
): Pick<HookPolicy, 'allowedUrls' | 'expandableVariables'> {
  const listAt = (scope: SettingsScope, path: string, ifEmpty: string[]): string[] | undefined => {
    const list = settingAt(sources, scope, ...path.split('.'))
    if (list === undefined) return undefined
    if (Array.isArray(list) && list.every((entry) => typeof entry === 'string')) return list.length > 0 ? list : ifEmpty
    const message = `${path} (${scope} scope) must be a list of strings. It allows nothing until it is.`
    sources.notify({ code: 'HOOK_CONFIG_INVALID', message })
    return NO_URL
  }
  const first = (read: (scope: SettingsScope) => string[] | undefined): string[] | undefined =>
    scopes.map(read).find((list) => list !== undefined)
  const allowedUrls = first(
    (scope) =>
      listAt(scope, 'allowedHttpHookUrls', NO_URL) ??
      listAt(scope, 'security.allowedHttpHookUrls', []) ??
      listAt(scope, 'security.allowedUrls', []),
  )
  return {
    allowedUrls: allowedUrls ?? [],
    expandableVariables: first((scope) => listAt(scope, 'httpHookAllowedEnvVars', [])),
  }
}

/** The first of the scopes wins. */
function envOf(sources: HookSources, scopes: readonly SettingsScope[]): Record<string, string> {
  const entries = scopes.toReversed().flatMap((scope) => {
    const env = settingAt(sources, scope, 'env') ?? {}
    const given: [string, unknown][] = isRecord(env) ? Object.entries(env) : [['', env]]
    return given.flatMap(([name, value]): [string, string][] => {
      const isPlain = ['string', 'number', 'boolean'].includes(typeof value) && !`${name}${value}`.includes('\0')
      if (isPlain && /^[^=]+$/.test(name)) return [[name, String(value)]]
      const message = `env${name && `.${name}`} (${scope} scope) is ignored: env holds a string for each variable.`
      sources.notify({ code: 'HOOK_CONFIG_INVALID', message })
      return []
    })
  })
  return Object.fromEntries(entries)
}

function stopCapIn(given: readonly unknown[]): number | undefined {
  const cap = given.map(Number).find((number) => number >= 1)
  return cap && Math.min(Math.floor(cap), MAX_STOP_BLOCKS)
}
