import { isRecord } from '../../runtime/base/equal.js'
import type { Notice } from '../base/reports.js'
import { defined } from '../../runtime/base/data.js'
import { type Dialect, DIALECTS } from './format/dialects.js'
import type { ConfiguredGroup, HookSource, NetworkPolicy } from './format/hook.js'
import { readHooks } from './config.js'
import type { ClassicOptions, DialectName } from './format/types.js'

type SettingsScope = 'systemDefaults' | 'user' | 'workspace' | 'system'

export interface HookSources {
  options: ClassicOptions
  dialect: DialectName
  /** Parsed files, of any shape. */
  settings: Partial<Record<SettingsScope, unknown>>
  trustedWorkspace: boolean
  /** By `disableAllHooks`, safe mode or bare mode. */
  isDisabled: boolean
  plugins: readonly {
    name: string
    root: string
    hooks: unknown
    hooksFile?: string
    trustHooks: boolean
    format: 'claude' | 'qwen'
  }[]
  notify(notice: Notice): void
}

/** Stands in for an allow-list that cannot be read, which must not come to mean "everything". */
const NO_URL = ['']
const MAX_STOP_BLOCKS = 100

/** Every hook that may run, in the order in which outputs merge. */
export function loadGroups(sources: HookSources): ConfiguredGroup[] {
  if (sources.isDisabled) return []
  const { notify } = sources
  const dialect = DIALECTS[sources.dialect]
  const fromSettings = (['system', 'workspace', 'user', 'systemDefaults'] as const).flatMap((scope) => {
    const hooks = settingAt(sources, scope, 'hooks')
    if (scope !== 'workspace' || sources.trustedWorkspace) return readHooks(hooks, { scope, dialect }, notify)
    const message = "The workspace's hooks are not run, because the folder is not trusted."
    if (hasEntries(hooks)) notify({ code: 'HOOKS_NOT_TRUSTED', message })
    return []
  })
  const fromPlugins = sources.plugins.flatMap(({ name, root, hooks, hooksFile, trustHooks, format }) => {
    const source: HookSource = {
      scope: 'plugin',
      dialect: dialectOf(format, dialect),
      plugin: { name, root },
      file: hooksFile,
    }
    if (trustHooks) return readHooks(hooks, source, notify)
    if (hasEntries(hooks)) {
      const message =
        `Its classic hooks (${Object.keys(hooks).join(', ')}) are not run: they would run outside the sandbox. ` +
        'If you trust the plugin, set trustHooks (--trust-hooks).'
      notify(
        defined({ code: 'HOOKS_NOT_TRUSTED', message, plugin: name, at: hooksFile ? { file: hooksFile } : undefined }),
      )
    }
    return []
  })
  return [...fromSettings, ...fromPlugins, ...readHooks(sources.options.hooks, { scope: 'code', dialect }, notify)]
}

/** Claude's manifest is read by every host, so only Qwen's own says which dialect the author meant. */
function dialectOf(format: 'claude' | 'qwen', session: Dialect): Dialect {
  return format === 'qwen' ? DIALECTS.qwen : session
}

export function networkPolicyOf(sources: HookSources): NetworkPolicy {
  if (settingAt(sources, 'workspace', 'security', 'allowPrivateNetworkHooks') !== undefined) {
    const message =
      'security.allowPrivateNetworkHooks is ignored in workspace settings. Set it at user or system scope.'
    sources.notify({ code: 'HOOK_SETTING_IGNORED', message })
  }
  const owned = ['system', 'user', 'systemDefaults'] as const
  const allowsPrivate = firstSet(owned, (scope) => settingAt(sources, scope, 'security', 'allowPrivateNetworkHooks'))
  const urls = firstSet(
    sources.trustedWorkspace ? [...owned, 'workspace'] : owned,
    (scope) =>
      settingAt(sources, scope, 'security', 'allowedHttpHookUrls') ??
      settingAt(sources, scope, 'security', 'allowedUrls'),
  )
  const isList = Array.isArray(urls) && urls.every((url) => typeof url === 'string')
  if (urls !== undefined && !isList) {
    const message = 'security.allowedHttpHookUrls must be a list of strings. No HTTP hook runs until it is.'
    sources.notify({ code: 'HOOK_CONFIG_INVALID', message })
  }
  return { allowsPrivate: allowsPrivate === true, allowedUrls: isList ? urls : urls === undefined ? [] : NO_URL }
}

export function stopCapOf(sources: HookSources, fallback: number): number {
  const scopes = (['system', 'workspace', 'user', 'systemDefaults'] as const).filter(
    (scope) => scope !== 'workspace' || sources.trustedWorkspace,
  )
  const given = [
    process.env.QWEN_CODE_STOP_HOOK_BLOCK_CAP,
    ...scopes.map((scope) => settingAt(sources, scope, 'stopHookBlockingCap')),
  ]
  const cap = given.map(Number).find((number) => number >= 1)
  return cap === undefined ? fallback : Math.min(Math.floor(cap), MAX_STOP_BLOCKS)
}

function firstSet(scopes: readonly SettingsScope[], read: (scope: SettingsScope) => unknown): unknown {
  return scopes.map(read).find((value) => value !== undefined && value !== null)
}

function settingAt({ settings }: HookSources, scope: SettingsScope, ...path: string[]): unknown {
  return path.reduce((value, key) => (isRecord(value) ? value[key] : undefined), settings[scope])
}

function hasEntries(hooks: unknown): hooks is object {
  return isRecord(hooks) && Object.keys(hooks).length > 0
}
