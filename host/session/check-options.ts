import type * as z from 'zod'
import { isRecord } from '../../runtime/base/equal.js'
import { ModError } from '../../runtime/base/errors.js'
import { EVENT_NAMES } from '../../runtime/contract/table.js'
import { REPORTS } from '../base/reports.js'
import { didYouMean } from '../base/suggest.js'
import { SETTINGS_SCOPES } from '../plugins/settings.js'
import { HOST_OPTIONS, SESSION_OPTIONS, type SessionOptions } from './options.js'

/** The options whose readers have more exact errors, each with the depth inside it at which they take over. */
const READER_CHECKS: ReadonlyMap<string, number> = new Map<keyof SessionOptions, number>([
  ['profile', 0],
  ['surface', 0],
  ['dialect', 0],
  ['plugins', 1],
  ['limits', 1],
  ['settings', 1],
  ['toolAliases', 1],
])

/** For the hint after a misspelt key. */
const MEMBERS: Record<string, readonly string[]> = { handlers: EVENT_NAMES, on: REPORTS, settings: SETTINGS_SCOPES }

/** Strict, because a misspelt `plugins` or `mode` would open a session that is not what the host believes. */
export function checkSessionOptions(options: unknown): void {
  const problem = problemOf(SESSION_OPTIONS, options)
  if (problem) throw new ModError('SESSION_OPTIONS_INVALID', { message: `openSession: ${problem}` })
}

export function checkHostOptions(options: unknown): void {
  const problem = problemOf(HOST_OPTIONS, options)
  if (problem) throw new ModError('HOST_OPTIONS_INVALID', { message: `createHost: ${problem}` })
}

function problemOf(schemas: Record<string, z.ZodType>, options: unknown): string | undefined {
  if (!isRecord(options)) return 'options must be an object.'
  for (const [name, value] of Object.entries(options)) {
    const depth = READER_CHECKS.get(name) ?? Infinity
    if (value === undefined || depth === 0) continue
    if (!Object.hasOwn(schemas, name)) return `options has no "${name}".${didYouMean(name, Object.keys(schemas))}`
    // Compiling the schema would cost more than it saves.
    const issues = schemas[name]!.safeParse(value, { jitless: true }).error?.issues ?? []
    const [problem] = issues.flatMap((issue) => (issue.path.length < depth ? describe(issue, name, value) : []))
    if (problem) return problem
  }
  return undefined
}

function describe(issue: z.core.$ZodIssue, name: string, value: unknown): string[] {
  const subject = ['options', name, ...issue.path.filter((step) => typeof step === 'string')].join('.')
  if (issue.code === 'unrecognized_keys') {
    const given = issue.keys.filter((key) => isRecord(value) && value[key] !== undefined).slice(0, 1)
    return given.map((key) => `${subject} has no "${key}".${didYouMean(key, MEMBERS[name] ?? [])}`)
  }
  // An instance of a class is an object too, though zod takes it for no record.
  const isInstance = issue.code === 'invalid_type' && issue.expected === 'record' && isRecord(value)
  return isInstance && issue.path.length === 0 ? [] : [`${subject} must be ${issue.message}.`]
}
