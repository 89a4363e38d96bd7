import type { NoticeCode } from '../../runtime/base/codes/table.js'
import { isRecord } from '../../runtime/base/equal.js'
import type { ToolAliases } from '../base/aliases.js'
import type { Notice } from '../base/reports.js'
import { defined } from '../../runtime/base/data.js'
import type { Plugin } from '../plugins/plugin.js'
import type { Settings, SettingsScope } from '../plugins/settings.js'
import { DIALECTS } from './format/dialects.js'
import { isHookEvent } from './format/events.js'
import type { ConfiguredGroup, HookSource } from './format/hook.js'
import { readHooks } from './config.js'
import type { ClassicOptions, DialectName } from './format/types.js'

export interface HookSources {
  /** The session's options. */
  options: ClassicOptions & { store?: string | undefined; knownTools?: readonly string[] | undefined }
  dialect: DialectName
  toolAliases: ToolAliases | undefined
  /** Parsed files, of any shape. */
  settings: Settings
  trustedWorkspace: boolean
  /** By `disableAllHooks`, safe mode or bare mode. */
  isDisabled: boolean
  /** Those that no switch has turned off. */
  plugins: readonly Plugin[]
  notify(notice: Notice): void
}

/** Every hook that may run, in the order in which outputs merge. */
export function loadGroups(sources: HookSources): ConfiguredGroup[] {
  const { notify, options, isDisabled } = sources
  if (settingAt(sources, 'system', 'disableAllHooks') === true) return []
  const dialect = DIALECTS[sources.dialect]
  const hostTools = [...(options.knownTools ?? []), ...Object.entries(sources.toolAliases ?? {}).flat(2)]
  const read = (hooks: unknown, source: HookSource): ConfiguredGroup[] => readHooks(hooks, source, notify, hostTools)
  const leaveOut = (hooks: unknown, code: NoticeCode, why: string, place: Partial<Notice>): [] => {
    const events = isRecord(hooks) ? Object.keys(hooks).join(', ') : ''
    if (events) notify(defined({ ...place, code, message: `${place.message} (${events}) are not run: ${why}` }))
    return []
  }
  const isManagedOnly = settingAt(sources, 'system', 'allowManagedHooksOnly') === true
  const byPolicy = 'the system settings have allowManagedHooksOnly.'

  const fromSettings = (['system', 'workspace', 'user', 'systemDefaults'] as const).flatMap((scope) => {
    if (isDisabled && scope !== 'system') return []
    for (const event of Object.keys(settingAt(sources, scope) ?? {}).filter(isHookEvent)) {
      notify({ code: 'HOOK_CONFIG_INVALID', message: `${event} (${scope} scope) is ignored: put it inside "hooks".` })
    }
    const hooks = settingAt(sources, scope, 'hooks')
    const place = { message: `The hooks of the ${scope} settings` }
    if (isManagedOnly && scope !== 'system') return leaveOut(hooks, 'HOOK_SKIPPED', byPolicy, place)
    if (scope !== 'workspace' || sources.trustedWorkspace) return read(hooks, { scope, dialect })
    return leaveOut(hooks, 'HOOKS_NOT_TRUSTED', 'the folder is not trusted.', place)
  })
  const fromPlugins = sources.plugins.flatMap(({ name, id, root, hooks, hooksFile: file, ...plugin }) => {
    const place = { message: 'Its classic hooks', plugin: name, at: file ? { file } : undefined }
    if (isManagedOnly && !plugin.isManaged) return leaveOut(hooks, 'HOOK_SKIPPED', byPolicy, place)
    if (!plugin.trustHooks) {
      const why = 'they would run outside the sandbox. If you trust the plugin, set trustHooks (--trust-hooks).'
      return leaveOut(hooks, 'HOOKS_NOT_TRUSTED', why, place)
    }
    return read(hooks, {
      scope: 'plugin',
      // Claude's manifest is read by every host, so only Qwen's own says which dialect the author meant.
      dialect: plugin.format === 'qwen' ? DIALECTS.qwen : dialect,
      plugin: { name, id, root, options: plugin.hookOptions, secrets: plugin.secrets },
      file,
    })
  })
  return [...fromSettings, ...fromPlugins, ...(isDisabled ? [] : read(options.hooks, { scope: 'code', dialect }))]
}

export function settingAt({ settings }: HookSources, scope: SettingsScope, ...path: string[]): unknown {
  return path.reduce((value, key) => (isRecord(value) ? value[key] : undefined), settings[scope]) ?? undefined
}
