import { type ParseArgsConfig, parseArgs } from 'node:util'
import { ModError, messageOf } from '../../../runtime/base/errors.js'
import { didYouMean } from '../../base/suggest.js'

export const EXIT = { ok: 0, failed: 1, badInput: 2, notLoaded: 3 } as const

export type Flags = NonNullable<ParseArgsConfig['options']>
export type Parsed<Options extends Flags> = ReturnType<typeof parseArgs<{ options: Options; allowPositionals: true }>>

export function usageError(message: string): ModError {
  return new ModError('USAGE', { message })
}

/** Node's parseArgs, with its faults as usage errors. */
export function parseFlags<const Options extends Flags>(
  args: readonly string[],
  options: Options,
  unknownFlag: string = 'There is no flag',
): Parsed<Options> {
  try {
    return parseArgs({ args: [...args], options, allowPositionals: true })
  } catch (error) {
    const { tokens } = parseArgs({ args: [...args], options, strict: false, tokens: true })
    const unknown = tokens.find((token) => token.kind === 'option' && !Object.hasOwn(options, token.name))
    if (unknown?.kind !== 'option') throw usageError(messageOf(error))
    const known = Object.keys(options).map((name) => `--${name}`)
    throw usageError(`${unknownFlag} ${unknown.rawName}.${didYouMean(unknown.rawName, known)}`)
  }
}

export function oneOf<const Choice extends string>(
  flag: string,
  value: string | undefined,
  choices: readonly Choice[],
): Choice | undefined {
  const choice = choices.find((known) => known === value)
  if (value !== undefined && !choice) throw usageError(`--${flag} takes ${choices.join(' or ')}, not "${value}".`)
  return choice
}
