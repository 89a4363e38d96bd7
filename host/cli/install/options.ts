import { messageOf, ModError } from '../../../runtime/base/errors.js'
import { PROFILES } from '../../../runtime/contract/profiles.js'
import { didYouMean } from '../../base/suggest.js'
import type { Change, Group } from '../../installed/changes/gather.js'
import { misfitOf, type Options, resolveOptions } from '../../plugins/options.js'
import type { InstallJob } from './job.js'
import { readOptionValue } from '../base/option-values.js'
import { usageError } from '../base/usage.js'

/** Reads each `--option [MOD.]KEY=VALUE`. Without MOD, it is for each of the named mods that has such an option. */
export function assignOptions(assignments: readonly string[], groups: readonly Group[]): Map<Change, Options> {
  const assigned = new Map<Change, Options>()
  for (const assignment of assignments) {
    const [, name, key, text] = /^(?:([^=]+)\.)?([^.=]+)=(.*)$/s.exec(assignment) ?? []
    if (key === undefined || text === undefined) throw usageError('--option takes KEY=VALUE or MOD.KEY=VALUE.')
    const meant =
      name === undefined
        ? groups.map(([first]) => first)
        : groups.flat().filter(({ mod }) => [mod.name, mod.entry].includes(name.replace(/@.*/, '')))
    const takers = meant.filter(({ optionFields }) => optionFields.has(key))
    if (takers.length === 0) {
      const keys = meant.flatMap(({ optionFields }) => [...optionFields.keys()])
      const problem = meant.length === 0 ? `mod "${name}" here.` : `option "${key}".${didYouMean(key, keys)}`
      throw usageError(`--option: there is no ${problem}`)
    }
    for (const change of takers) {
      const held = assigned.get(change)
      const value = readOptionValue(`--option ${key}`, text, change.optionFields.get(key), held?.[key])
      assigned.set(change, { ...held, [key]: value })
    }
  }
  return assigned
}

/** The values for a new record: those it had, then Claude Code's, then `typed`. Options that are gone are dropped. */
export function knownOptions({ previous, offer, optionFields }: Change, typed: Options | undefined): Options {
  const known = Object.entries({ ...previous?.options, ...offer.options, ...typed })
  return Object.fromEntries(known.filter(([key]) => optionFields.has(key)))
}

export function missingOptions({ mod, optionFields }: Change): string[] {
  const isUnset = (key: string): boolean => (mod.options[key] ?? optionFields.get(key)?.default ?? '') === ''
  return [...optionFields].filter(([key, { required }]) => required && isUnset(key)).map(([key]) => key)
}

/** Asks for the options that are still needed, and checks them all. */
export async function completeOptions(change: Change, job: InstallJob): Promise<void> {
  const { mod, offer, manifest, optionFields } = change
  const { questions, io, isYes } = job
  const missing = missingOptions(change)
  if (missing.length > 0 && !questions.canAsk) {
    const flags = missing.map((key) => `--option ${mod.name}.${key}=VALUE`).join(' ')
    throw new ModError('OPTIONS_INVALID', { plugin: mod.name, message: `It has required options. Give ${flags}.` })
  }
  for (const key of missing) await askFor(key, change, job)
  // Claude Code keeps sensitive options in a secret store of its own.
  const secrets = offer.options ? mod.sensitiveOptions.filter((key) => !Object.hasOwn(mod.options, key)) : []
  for (const key of secrets) {
    const message = `The sensitive option "${key}" cannot be imported. Give --option ${mod.name}.${key}=VALUE if you need it.`
    if (questions.canAsk && !isYes) await askFor(key, change, job)
    else io.stderr.notice({ code: 'OPTION_NOT_IMPORTED', plugin: mod.name, message })
  }
  if (optionFields.size === 0) return
  // The value may be Claude Code's or an older version's, so the manifest is not the place to look.
  for (const [key, field] of optionFields) {
    const misfit = Object.hasOwn(mod.options, key) && !field.options && misfitOf(field, mod.options[key])
    if (!misfit) continue
    const message = `The option "${key}" ${misfit}. Give --option ${mod.name}.${key}=VALUE.`
    throw new ModError('OPTIONS_INVALID', { plugin: mod.name, message })
  }
  for (const notice of resolveOptions(manifest, [mod.options], PROFILES.claude).notices) io.stderr.notice(notice)
}

async function askFor(key: string, { mod, optionFields }: Change, { questions, io }: InstallJob): Promise<void> {
  const field = optionFields.get(key)
  if (!field) return
  const choices = field.options ? ` [${field.options.join(', ')}]` : ''
  io.stdout.line('  ', ['dim', [field.title, field.description].filter(Boolean).join(': ')])
  for (;;) {
    const hint = field.required ? '' : ' (Enter for none)'
    const text = await questions.text(`  ${key}${choices}${hint}:`, { isSecret: field.sensitive })
    if (text === '' && !field.required) return
    if (text === '' || field.options?.includes(text) === false) continue
    try {
      const value = readOptionValue(key, text, field)
      const misfit = misfitOf(field, value)
      if (misfit) throw usageError(`${key} ${misfit}.`)
      mod.options[key] = value
      return
    } catch (error) {
      io.stdout.line('  ', ['yellow', messageOf(error)])
    }
  }
}
