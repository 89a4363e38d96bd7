import * as z from 'zod'
import type { NoticeCode } from '../../runtime/base/codes/table.js'
import type { Profile } from '../../runtime/contract/profiles.js'
import type { Notice } from '../base/reports.js'
import type { Manifest } from './manifest.js'
import { didYouMean } from '../base/suggest.js'

export type OptionValue = string | number | boolean | readonly string[]
export type Options = Record<string, OptionValue>

export interface OptionField {
  type: 'string' | 'number' | 'boolean' | 'directory' | 'file'
  title?: string
  description?: string
  required?: boolean
  default?: OptionValue
  sensitive?: boolean
  multiple?: boolean
  min?: number
  max?: number
  options?: string[]
}

export interface ResolvedOptions {
  options: Options
  fields: ReadonlyMap<string, OptionField>
  secrets: string[]
  notices: Notice[]
}

type OptionRules = Pick<Profile, 'sensitiveOptions' | 'optionalChoices'>

export const valueSchema = z.lazy(() =>
  z.union(
    [z.string(), z.number(), z.boolean(), z.array(z.string()).readonly()],
    'expected a string, number, boolean or list of strings',
  ),
)

const userConfigSchema = z.lazy(() =>
  z.record(
    z.string(),
    z
      .strictObject({
        type: z.enum(['string', 'number', 'boolean', 'directory', 'file']),
        title: z.string(),
        description: z.string(),
        required: z.boolean().optional(),
        default: valueSchema.optional(),
        sensitive: z.boolean().optional(),
        multiple: z.boolean().optional(),
        min: z.number().optional(),
        max: z.number().optional(),
        options: z.array(z.string().min(1).max(64)).min(1).optional(),
      })
      .refine((field) => !field.options || (field.type === 'string' && !field.multiple && !field.sensitive), {
        message: 'only a plain string field can list options',
      }),
  ),
)

function hasUsableChoice(field: OptionField, { optionalChoices }: OptionRules): boolean {
  if (!field.options) return true
  if (field.default === undefined) return optionalChoices || field.required === true
  return field.options.some((label) => label === field.default)
}

export function readOptionFields({ file, fields }: Manifest): Map<string, OptionField> {
  if (fields.userConfig === undefined) return new Map()
  return new Map(Object.entries(file.check(userConfigSchema, fields.userConfig, ['userConfig'])))
}

/** `layers` are records of stored values, lowest precedence first. No message quotes a value: it may be a secret. */
export function resolveOptions(manifest: Manifest, layers: readonly unknown[], rules: OptionRules): ResolvedOptions {
  const fields = readOptionFields(manifest)
  const entries = layers.flatMap((layer): [string, unknown][] => Object.entries(layer ?? {}))
  const stored = new Map(entries.filter(([, value]) => value !== undefined))
  const values = new Map<string, unknown>()
  const misfits = new Map<string, string>()
  const notices: Notice[] = []
  const notify = (code: NoticeCode, message: string): void =>
    void notices.push({ code, plugin: manifest.name, message })

  for (const [key, field] of fields) {
    if (!hasUsableChoice(field, rules)) {
      const message = `userConfig.${key}: a field that lists options needs a default among them, or "required"`
      throw manifest.file.fault(['userConfig', key], message)
    }
    if (field.sensitive && !rules.sensitiveOptions) {
      const message = `The option "${key}" is sensitive, and this profile has no place for secrets.`
      throw manifest.file.fault(['userConfig', key, 'sensitive'], message, 'OPTION_SENSITIVE')
    }
    let value = stored.get(key)
    if (value !== undefined && field.options?.every((label) => label !== value)) {
      notify('OPTION_NOT_A_CHOICE', `The option "${key}" counts as unset: it is none of ${field.options.join(', ')}.`)
      value = undefined
    }
    if (value === undefined) value = field.default ?? ''
    const misfit = misfitOf(field, value)
    if (misfit) misfits.set(key, misfit)
    values.set(key, value)
  }

  for (const [key, value] of stored) {
    if (fields.has(key)) continue
    notify('OPTION_UNKNOWN', `The manifest declares no option "${key}".${didYouMean(key, [...fields.keys()])}`)
    if (fields.size === 0) continue
    if (!valueSchema.safeParse(value).success) misfits.set(key, 'must be a string, number, boolean or list of strings')
    values.set(key, value)
  }

  const [firstMisfit] = misfits.keys()
  if (firstMisfit !== undefined) {
    const list = [...misfits].map(([key, misfit]) => `"${key}" ${misfit}`).join('; ')
    const message = `options do not fit plugin.json userConfig: ${list}`
    throw manifest.file.fault(['userConfig', firstMisfit], message, 'OPTIONS_INVALID')
  }
  // Masking a boolean would hide every "true" in the output, and so give it away.
  const secrets = [...fields].flatMap(([key, field]) =>
    field.sensitive && field.type !== 'boolean' ? [values.get(key)].flat().map(String) : [],
  )
  const options = structuredClone(Object.fromEntries(values)) as Options
  return { options, fields, secrets: secrets.filter((secret) => secret !== ''), notices }
}

export function misfitOf(field: OptionField, value: unknown): string | undefined {
  if (value === '') return field.required ? 'is required' : undefined
  return TYPE_RULES[field.type](value, field)
}

type TypeRule = (value: unknown, field: OptionField) => string | undefined

const pathRule: TypeRule = (value) => (typeof value === 'string' ? undefined : 'must be a path, as a string')

const TYPE_RULES: Record<OptionField['type'], TypeRule> = {
  string(value, { multiple }) {
    if (typeof value === 'string') return undefined
    if (!multiple) return 'must be a string'
    return Array.isArray(value) && value.every((item) => typeof item === 'string')
      ? undefined
      : 'must be a list of strings'
  },
  number(value, { min = -Infinity, max = Infinity }) {
    if (typeof value !== 'number' || !Number.isFinite(value)) return 'must be a number'
    if (value < min) return `must be at least ${min}`
    return value > max ? `must be at most ${max}` : undefined
  },
  boolean: (value) => (typeof value === 'boolean' ? undefined : 'must be true or false'),
  directory: pathRule,
  file: pathRule,
}
