import { ModError } from '../../runtime/base/errors.js'
import { isRecord } from '../../runtime/base/equal.js'
import { EVENT_NAMES } from '../../runtime/contract/table.js'
import type { HostOptions } from './host.js'
import { didYouMean } from '../base/suggest.js'
import { REPORTS } from '../base/reports.js'
import type { SessionOptions } from './options.js'

interface Rule {
  expected: string
  fits(value: unknown): boolean
  /** For an object: the keys that it may have, and the rule for their values. */
  members?: ReadonlyMap<string, Rule>
}

const isText = (value: unknown): boolean => typeof value === 'string'

const TEXT: Rule = { expected: 'a string', fits: isText }
const PATH: Rule = { expected: 'the path of a folder', fits: (value) => isText(value) && value !== '' }
const SWITCH: Rule = { expected: 'true or false', fits: (value) => typeof value === 'boolean' }
const FUNCTION: Rule = { expected: 'a function', fits: (value) => typeof value === 'function' }
const OBJECT: Rule = { expected: 'an object', fits: isRecord }
const NAMES: Rule = { expected: 'a list of strings', fits: (value) => Array.isArray(value) && value.every(isText) }
/** Its reader has a more exact error. */
const CHECKED_LATER: Rule = { expected: 'anything', fits: () => true }

function objectOf(keys: readonly string[], rule: Rule): Rule {
  return { ...OBJECT, members: new Map(keys.map((key) => [key, rule])) }
}

const SESSION_RULES: Record<keyof SessionOptions, Rule> = {
  plugins: { expected: 'a list of plugins', fits: Array.isArray },
  unavailableGuards: { expected: 'a list of guards', fits: Array.isArray },
  profile: CHECKED_LATER,
  limits: OBJECT,
  cwd: TEXT,
  signal: { expected: 'an AbortSignal', fits: (value) => value instanceof AbortSignal },
  sessionId: TEXT,
  surface: CHECKED_LATER,
  isInteractive: SWITCH,
  settings: objectOf(['systemDefaults', 'user', 'workspace', 'system'], CHECKED_LATER),
  trustedWorkspace: SWITCH,
  mode: { expected: 'normal, safe or bare', fits: (value) => ['normal', 'safe', 'bare'].includes(value as string) },
  builtinCommands: NAMES,
  disabledCommands: NAMES,
  toolAliases: OBJECT,
  tools: OBJECT,
  handlers: objectOf(EVENT_NAMES, FUNCTION),
  store: PATH,
  on: objectOf(REPORTS, FUNCTION),
  hooks: CHECKED_LATER,
  dialect: CHECKED_LATER,
  model: FUNCTION,
  modelName: TEXT,
  transcriptPath: TEXT,
  permissionMode: TEXT,
  hiddenEnv: NAMES,
  resolveHost: FUNCTION,
  knownTools: NAMES,
  raises: NAMES,
}

const HOST_RULES: Record<keyof HostOptions, Rule> = {
  pool: { expected: 'dedicated or shared', fits: (value) => value === 'dedicated' || value === 'shared' },
  workers: { expected: 'a whole number above 0', fits: (value) => Number.isInteger(value) && (value as number) > 0 },
  cache: { expected: 'the path of a folder, or false', fits: (value) => value === false || PATH.fits(value) },
}

/** Strict, because a misspelt `plugins` or `mode` would open a session that is not what the host believes. */
export function checkSessionOptions(options: unknown): void {
  const problem = problemOf(options, { ...OBJECT, members: new Map(Object.entries(SESSION_RULES)) }, 'options')
  if (problem) throw new ModError('SESSION_OPTIONS_INVALID', { message: `openSession: ${problem}` })
}

export function checkHostOptions(options: unknown): void {
  const problem = problemOf(options, { ...OBJECT, members: new Map(Object.entries(HOST_RULES)) }, 'options')
  if (problem) throw new ModError('HOST_OPTIONS_INVALID', { message: `createHost: ${problem}` })
}

function problemOf(value: unknown, { expected, fits, members }: Rule, path: string): string | undefined {
  if (!fits(value)) return `${path} must be ${expected}.`
  if (!members) return undefined
  for (const [key, member] of Object.entries(value as object)) {
    if (member === undefined) continue
    const rule = members.get(key)
    if (!rule) return `${path} has no "${key}".${didYouMean(key, [...members.keys()])}`
    const problem = problemOf(member, rule, `${path}.${key}`)
    if (problem) return problem
  }
  return undefined
}
