import { basename } from 'node:path'
import { setImmediate as nextTurn } from 'node:timers/promises'
import { isRecord } from '../../runtime/base/equal.js'
import type { Fields } from '../../runtime/contract/rows/row.js'
import type { ToolNames } from '../base/aliases.js'
import type { Notice } from '../base/reports.js'
import { defined } from '../../runtime/base/data.js'
import { ruleOf } from './format/dialects.js'
import type { ConfiguredGroup, ConfiguredHook } from './format/hook.js'
import { fitsCondition } from './format/condition.js'
import { testWithin } from './format/pattern.js'
import type { HookEventName } from './format/types.js'

/** System-scope hooks run before the mods, and all others at the end of the mods' chain. */
export type Stage = 'system' | 'core'

export interface HookSelection {
  hooks: ConfiguredHook[]
  isSequential: boolean
}

interface SelectorSetup {
  groups: readonly ConfiguredGroup[]
  namesFor(group: ConfiguredGroup): ToolNames
  cwd: string
  matcherMs: number
  notify(notice: Notice): void
}

const REMEMBERED_TARGETS = 256

/** Finds the hooks that an event concerns. */
export class HookSelector {
  readonly #setup: SelectorSetup
  readonly #verdicts = new Map<RegExp, Map<string, boolean>>()

  constructor(setup: SelectorSetup) {
    this.#setup = setup
  }

  async select(event: HookEventName, input: Fields, stage: Stage): Promise<HookSelection> {
    const selection: HookSelection = { hooks: [], isSequential: false }
    const keys = new Set<string | undefined>()
    for (const group of this.#setup.groups) {
      const isSystem = group.source.scope === 'system'
      if (group.event !== event || (stage === 'system' && !isSystem)) continue
      const { target: field, matchesBaseName } = ruleOf(event, group.source.dialect)
      const given = field && typeof input[field] === 'string' ? input[field] : ''
      const target = matchesBaseName ? basename(given) : given
      const names = this.#setup.namesFor(group)
      const isTool = field === 'tool_name'
      const all = isTool ? names.all(target) : [target]
      // A pattern meets the host's name and the name that the hook will read, and no other alias.
      const shown = isTool ? [target, names.shown(target)] : [target]
      if (target && !(await this.#matches(group, all, shown))) continue
      selection.isSequential ||= group.isSequential
      for (const hook of group.hooks) {
        const toolInput = isRecord(input.tool_input) ? input.tool_input : {}
        if (hook.condition && !fitsCondition(hook.condition, all, toolInput, this.#setup.cwd)) continue
        if (hook.key !== undefined && keys.has(hook.key)) continue
        keys.add(hook.key)
        if (isSystem === (stage === 'system')) selection.hooks.push(hook)
      }
    }
    return selection
  }

  async #matches(group: ConfiguredGroup, names: readonly string[], targets: readonly string[]): Promise<boolean> {
    const { matcher } = group
    if (!matcher || names.some((name) => matcher.names.includes(name))) return true
    const { pattern } = matcher
    if (!pattern) return false
    const known = this.#verdicts.get(pattern) ?? new Map<string, boolean>()
    this.#verdicts.set(pattern, known)
    for (const target of new Set(targets)) {
      const fits = known.get(target) ?? (await this.#test(pattern, target, group))
      if (known.size >= REMEMBERED_TARGETS) known.clear()
      known.set(target, fits)
      if (fits) return true
    }
    return false
  }

  async #test(pattern: RegExp, target: string, { event, source }: ConfiguredGroup): Promise<boolean> {
    const { matcherMs, notify } = this.#setup
    const fits = testWithin(pattern, target, matcherMs)
    if (fits !== undefined) return fits
    const message =
      `The ${event} matcher ${String(pattern)} took longer than limits.matcherMs (${matcherMs}), ` +
      'so its hooks did not run. Write it without nested quantifiers.'
    notify(defined({ code: 'HOOK_MATCHER_TIMEOUT', message, plugin: source.plugin?.name }))
    // Many such matchers in a row must not add up to a frozen thread.
    await nextTurn()
    return false
  }
}
