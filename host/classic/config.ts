import * as z from 'zod'
import { LONGEST_MS } from '../../runtime/base/timers.js'
import { messageOf } from '../../runtime/base/errors.js'
import { isRecord } from '../../runtime/base/equal.js'
import { didYouMean } from '../base/suggest.js'
import type { Notice } from '../base/reports.js'
import { defined } from '../../runtime/base/data.js'
import { type Dialect, ruleOf } from './format/dialects.js'
import { HOOK_EVENTS, isHookEvent } from './format/events.js'
import type { ConfiguredGroup, ConfiguredHook, Executor, HookSource } from './format/hook.js'
import { parseMatcher } from './format/matcher.js'
import type { HookEventName } from './format/types.js'

type Report = (path: string, problem: string) => void
type Written = Executor & { name?: string; timeout?: unknown; if?: string }
type Group = { matcher?: string | null; sequential?: boolean; timeout?: unknown; hooks: unknown[] }

let schemas: { group: z.ZodType<Group>; hook: z.ZodType<Written> } | undefined

function buildSchemas(): NonNullable<typeof schemas> {
  const text = z.string().regex(/\S/, 'must not be blank')
  const texts = z.record(z.string(), z.string()).optional()
  const base = {
    name: z.string().optional(),
    timeout: z.custom<number | string>().optional(),
    if: z.string().optional(),
  }
  const callback = z.custom<() => never>((value) => typeof value === 'function', 'must be a function, given in code')
  return {
    group: z.object({
      matcher: z.string().nullish(),
      sequential: z.boolean().optional(),
      timeout: base.timeout,
      hooks: z.array(z.unknown()),
    }),
    hook: z.discriminatedUnion('type', [
      z.object({
        ...base,
        type: z.literal('command'),
        command: text,
        args: z.array(z.string()).optional(),
        env: texts,
        shell: z.enum(['bash', 'powershell']).optional(),
        async: z.boolean().optional(),
      }),
      z.object({
        ...base,
        type: z.literal('http'),
        url: text,
        headers: texts,
        allowedEnvVars: z.array(z.string()).optional(),
        once: z.boolean().optional(),
      }),
      z.object({ ...base, type: z.literal('prompt'), prompt: text, model: z.string().optional() }),
      z.object({ ...base, type: z.literal('function'), callback, errorMessage: z.string().optional() }),
    ]),
  }
}

/** Reads one `hooks` object. What is malformed is reported and dropped, and the rest loads. */
export function readHooks(hooks: unknown, source: HookSource, notify: (notice: Notice) => void): ConfiguredGroup[] {
  const report: Report = (path, problem) => {
    const message = `hooks${path} (${source.scope} scope) is ignored: ${problem}`
    const at = source.file === undefined ? undefined : { file: source.file }
    notify(defined({ code: 'HOOK_CONFIG_INVALID', message, plugin: source.plugin?.name, at }))
  }
  if (hooks === undefined || hooks === null) return []
  if (!isRecord(hooks)) {
    report('', 'it must be an object with a list for each event.')
    return []
  }
  return Object.entries(hooks).flatMap(([event, groups]) => {
    if (!isHookEvent(event)) {
      report(`.${event}`, `there is no such event.${didYouMean(event, Object.keys(HOOK_EVENTS))}`)
    } else if (Array.isArray(groups)) {
      const reportAt =
        (index: number): Report =>
        (path, problem) =>
          report(`.${event}[${index}]${path}`, problem)
      return groups.flatMap((group, index) => readGroup(group, event, source, reportAt(index)) ?? [])
    } else if (groups !== undefined) {
      report(`.${event}`, 'it must be a list of { matcher, hooks } groups.')
    }
    return []
  })
}

function readGroup(
  given: unknown,
  event: HookEventName,
  source: HookSource,
  report: Report,
): ConfiguredGroup | undefined {
  schemas ??= buildSchemas()
  const group = check(schemas.group, given, '', report)
  if (!group) return undefined
  const hookSchema = schemas.hook
  const hooks = group.hooks.flatMap((entry, index): ConfiguredHook[] => {
    const written =
      typeof entry === 'function'
        ? ({ type: 'callback', callback: entry, name: entry.name || undefined } as Written)
        : check(hookSchema, entry, `.hooks[${index}]`, report)
    if (!written) return []
    const timeoutMs = timeoutOf(written, group, event, source.dialect)
    const subject = subjectOf(written)
    const label = written.name ?? subject ?? `${event} function`
    // Two plugins may well write the same command, each for a script of its own.
    const key =
      subject && JSON.stringify([source.plugin?.root, written.name, subject, 'args' in written && written.args])
    return [{ executor: written, source, label, key, timeoutMs, condition: written.if }]
  })
  try {
    const hasTarget = ruleOf(event, source.dialect).target !== undefined
    const matcher = hasTarget ? parseMatcher(group.matcher ?? '', source.dialect) : undefined
    return { event, source, matcher, isSequential: group.sequential === true, hooks }
  } catch (error) {
    report('', `its matcher fits nothing. ${messageOf(error)}`)
    return undefined
  }
}

function check<Value>(schema: z.ZodType<Value>, given: unknown, path: string, report: Report): Value | undefined {
  const { data, error } = schema.safeParse(given)
  if (error) report(path, error.issues.map((issue) => [...issue.path, issue.message].join(': ')).join('; '))
  return data
}

function subjectOf(executor: Executor): string | undefined {
  if (executor.type === 'command') return executor.command
  if (executor.type === 'http') return executor.url
  return executor.type === 'prompt' ? executor.prompt : undefined
}

function timeoutOf({ type, timeout }: Written, group: Group, event: HookEventName, dialect: Dialect): number {
  const own = positive(timeout)
  const shared = positive(group.timeout)
  const fallback = Math.min(dialect.defaultMs[type], dialect.eventDefaultMs[event] ?? Infinity)
  const ms = own ? dialect.timeoutMs(own, type) : shared ? shared * 1000 : fallback
  return Math.min(ms, HOOK_EVENTS[event].capMs ?? LONGEST_MS)
}

function positive(value: unknown): number | undefined {
  const number = typeof value === 'string' ? Number(value) : value
  return typeof number === 'number' && number > 0 && Number.isFinite(number) ? number : undefined
}
