import * as z from 'zod'
import type { NoticeCode } from '../../runtime/base/codes/table.js'
import { defined } from '../../runtime/base/data.js'
import { isRecord } from '../../runtime/base/equal.js'
import { timerMs } from '../../runtime/base/timers.js'
import type { Notice } from '../base/reports.js'
import { didYouMean } from '../base/suggest.js'
import { parseCondition } from './format/condition.js'
import { whyMatcherMisses } from './format/dead-matchers.js'
import { ruleOf } from './format/dialects.js'
import { HOOK_EVENTS, isHookEvent } from './format/events.js'
import type { ConfiguredGroup, ConfiguredHook, HookExecutor, HookSource } from './format/hook.js'
import { fitsEverything, parseMatcher } from './format/matcher.js'
import type { HookEventName } from './format/types.js'

type WrittenHook = HookExecutor & { name?: string; timeout?: unknown; if?: string; statusMessage?: string }

/** Fields for the reader of the file, which mean nothing to any agent. */
const COMMENT = /^(description|comment|id|[$_#/].*)$/
const NOT_RUN = new Set<unknown>(['agent', 'mcp_tool'])

let schemas: ReturnType<typeof buildSchemas> | undefined

function buildSchemas() {
  const text = z.string().regex(/\S/, 'must not be blank')
  const texts = z.record(z.string(), z.string()).optional()
  const flag = z.boolean().optional()
  const onFailure = z.enum(['continue', 'block']).optional()
  const base = {
    name: z.string().optional(),
    timeout: z.custom<number | string>().optional(),
    if: z.string().optional(),
    statusMessage: z.string().optional().catch(undefined),
  }
  const callback = z.custom<() => never>((value) => typeof value === 'function', 'must be a function, given in code')
  return {
    group: z.object({
      matcher: z.string().nullish(),
      sequential: flag,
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
        async: flag,
        asyncRewake: flag,
        onFailure,
      }),
      z.object({
        ...base,
        type: z.literal('http'),
        url: text,
        headers: texts,
        allowedEnvVars: z.array(z.string()).optional(),
        once: flag,
        onFailure,
      }),
      z.object({
        ...base,
        type: z.literal('prompt'),
        prompt: text,
        model: z.string().optional(),
        continueOnBlock: flag,
      }),
      z.object({ ...base, type: z.literal('function'), callback, errorMessage: z.string().optional() }),
    ]),
  }
}

/** A place in a `hooks` object, about which notices can be given. */
class ConfigPlace {
  constructor(
    readonly source: HookSource,
    readonly notify: (notice: Notice) => void,
    readonly path = 'hooks',
  ) {}

  at(step: string): ConfigPlace {
    return new ConfigPlace(this.source, this.notify, this.path + step)
  }

  drop(problem: string): [] {
    this.tell('HOOK_CONFIG_INVALID', `is ignored: ${problem}`)
    return []
  }

  ignore(field: string, problem: string): void {
    this.at(`.${field}`).tell('HOOK_FIELD_IGNORED', `is ignored: ${problem}`)
  }

  tell(code: NoticeCode, what: string): void {
    const { scope, plugin, file } = this.source
    const at = file === undefined ? undefined : { file }
    this.notify(defined({ code, message: `${this.path} (${scope} scope) ${what}`, plugin: plugin?.name, at }))
  }

  check<Value>(schema: z.ZodType<Value>, given: unknown): Value | undefined {
    const { data, error } = schema.safeParse(given)
    if (error) this.drop(error.issues.map((issue) => [...issue.path, issue.message].join(': ')).join('; '))
    return data
  }

  /** Names each field of `given` that has no effect. */
  checkFields(given: unknown, known: string[], owner: string): void {
    for (const [field, value] of Object.entries(isRecord(given) ? given : {})) {
      if (value === undefined || value === null || COMMENT.test(field)) continue
      if (!known.includes(field)) this.ignore(field, `${owner} has no such field.${didYouMean(field, known)}`)
      else if (field === 'timeout' && !positive(value)) this.ignore(field, 'it must be a number above 0.')
    }
  }
}

/** Reads one `hooks` object. What is malformed, has no effect or can never run is reported, and the rest loads. */
export function readHooks(
  hooks: unknown,
  source: HookSource,
  notify: (notice: Notice) => void,
  hostTools: readonly string[] = [],
): ConfiguredGroup[] {
  const top = new ConfigPlace(source, notify)
  if (hooks === undefined || hooks === null) return []
  if (!isRecord(hooks)) return top.drop('it must be an object with a list for each event.')
  return Object.entries(hooks).flatMap(([event, groups]) => {
    const place = top.at(`.${event}`)
    if (groups === undefined || COMMENT.test(event)) return []
    if (!isHookEvent(event)) return place.drop(`there is no such event.${didYouMean(event, Object.keys(HOOK_EVENTS))}`)
    if (!Array.isArray(groups)) return place.drop('it must be a list of { matcher, hooks } groups.')
    return groups.flatMap((group, index) => readGroup(group, event, place.at(`[${index}]`), hostTools))
  })
}

function readGroup(
  given: unknown,
  event: HookEventName,
  place: ConfigPlace,
  hostTools: readonly string[],
): ConfiguredGroup[] {
  schemas ??= buildSchemas()
  const group = place.check(schemas.group, given)
  if (!group) return []
  place.checkFields(given, Object.keys(schemas.group.shape), 'a group')
  const { source } = place
  const rule = ruleOf(event, source.dialect)
  const text = group.matcher ?? ''
  const matcher = rule.target === undefined ? undefined : parseMatcher(text, source.dialect)
  if (rule.target === undefined && !fitsEverything(text)) place.ignore('matcher', `${event} has nothing to match.`)
  const why = matcher && whyMatcherMisses(text, rule, source.dialect, hostTools)
  if (why) place.tell('HOOK_NEVER_RUNS', `has the matcher "${text}", but ${why}`)
  else if (matcher?.fault)
    place.tell('HOOK_CONFIG_INVALID', `has a matcher that fits only exact names. ${matcher.fault}`)
  const hooks = group.hooks.flatMap((entry, index) =>
    readHook(entry, event, positive(group.timeout), place.at(`.hooks[${index}]`), hostTools),
  )
  return [{ event, source, matcher, isSequential: group.sequential === true, hooks }]
}

function readHook(
  entry: unknown,
  event: HookEventName,
  groupSeconds: number | undefined,
  place: ConfigPlace,
  hostTools: readonly string[],
): ConfiguredHook[] {
  const written = checkHook(entry, place)
  if (!written) return []
  const { source } = place
  const rule = ruleOf(event, source.dialect)
  const condition = written.if ? parseCondition(written.if) : undefined
  if (written.if && (!condition || rule.target !== 'tool_name')) {
    const why = condition ? `${event} is not about a tool` : 'it takes exactly one rule, such as Bash(git *)'
    place.tell('HOOK_NEVER_RUNS', `never runs: its "if" is "${written.if}", and ${why}.`)
    return []
  }
  const why =
    condition && whyMatcherMisses(condition.tool, rule, { ...source.dialect, matchesNamesExactly: true }, hostTools)
  if (why && !condition.tool.startsWith('mcp__'))
    place.tell('HOOK_NEVER_RUNS', `has the "if" "${written.if}", but ${why}`)
  const isAsync = written.type === 'command' && (written.async === true || written.asyncRewake === true)
  if (written.type === 'command' && written.asyncRewake) {
    const effect = 'runs in the background, but asyncRewake starts no turn here'
    place.tell('HOOK_FIELD_IGNORED', `${effect}: what it says with exit 2 arrives with the next prompt.`)
  }
  const wantsBlock = 'onFailure' in written && written.onFailure === 'block'
  const canBlock = rule.power === 'block' && !isAsync && !rule.blockKeepsWorking
  if (wantsBlock && !canBlock) place.ignore('onFailure', `a failure blocks no ${isAsync ? 'async hook' : event}.`)
  const subject = subjectOf(written)
  const own = positive(written.timeout)
  const { defaultMs, eventDefaultMs } = source.dialect
  const fallback = Math.min(defaultMs[written.type], (!isAsync && eventDefaultMs[event]) || Infinity)
  const ms = own ? source.dialect.timeoutMs(own, written.type) : groupSeconds ? groupSeconds * 1000 : fallback
  if (own && ms > (rule.capMs ?? Infinity)) place.ignore('timeout', `${event} allows at most ${rule.capMs} ms.`)
  const hook: ConfiguredHook = {
    executor: written,
    source,
    label: written.name ?? subject ?? `${event} function`,
    statusMessage: written.statusMessage,
    // Two plugins may well write the same command, each for a script of its own.
    key: subject && JSON.stringify([source.plugin?.root, written.name, subject, 'args' in written && written.args]),
    timeoutMs: timerMs(Math.min(ms, rule.capMs ?? ms)),
    condition,
    isAsync,
    failureBlocks: canBlock && (wantsBlock || rule.failureBlocks === true),
  }
  return [hook]
}

function checkHook(entry: unknown, place: ConfigPlace): WrittenHook | undefined {
  if (typeof entry === 'function')
    return { type: 'callback', callback: entry, name: entry.name || undefined } as WrittenHook
  if (isRecord(entry) && NOT_RUN.has(entry.type)) return void place.drop(`the type "${entry.type}" is not supported.`)
  const { hook } = (schemas ??= buildSchemas())
  // Programs that write settings put `null` for a field that they leave unset.
  const set = isRecord(entry) && Object.fromEntries(Object.entries(entry).filter(([, value]) => value !== null))
  const written = place.check(hook, set || entry)
  const fields = hook.options.find(({ shape }) => shape.type.value === written?.type)?.shape
  if (fields) place.checkFields(entry, Object.keys(fields), `a hook of the type ${written?.type}`)
  return written
}

function subjectOf(executor: HookExecutor): string | undefined {
  if (executor.type === 'command') return executor.command
  if (executor.type === 'http') return executor.url
  return executor.type === 'prompt' ? executor.prompt : undefined
}

function positive(value: unknown): number | undefined {
  const number = typeof value === 'string' ? Number(value) : value
  return typeof number === 'number' && number > 0 && Number.isFinite(number) ? number : undefined
}
