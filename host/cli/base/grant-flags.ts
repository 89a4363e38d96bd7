import { parseArgs } from 'node:util'
import { ModError } from '../../../runtime/base/errors.js'
import { GRANT_FLAGS, type Grants, mergeGrants, parseGrants } from '../../effects/grants.js'
import { didYouMean } from '../../base/suggest.js'
import { type Flags, type Parsed, parseFlags, usageError } from './usage.js'

const PREFIX = '--allow-'

export function parseWithGrants<const Options extends Flags>(
  args: readonly string[],
  options: Options,
): Parsed<Options> & { grants: Grants } {
  const { grants, rest } = takeGrantFlags(args, options)
  return { ...parseFlags(rest, options), grants }
}

/** Takes every `--allow-NAME[=LIST]` out of `args`. A strict parseArgs has no flag whose value is optional. */
export function takeGrantFlags(args: readonly string[], options: Flags = {}): { grants: Grants; rest: string[] } {
  // With the other flags known, the value of one cannot pass for a grant.
  const { tokens } = parseArgs({ args: [...args], options, strict: false, tokens: true })
  const flags = tokens.flatMap((token) =>
    token.kind === 'option' && token.rawName.startsWith(PREFIX) && !Object.hasOwn(options, token.name) ? [token] : [],
  )
  const grants = flags.map(({ rawName, value }) => grantOf(rawName, value)).reduce(mergeGrants, {})
  const rest = args.filter((_arg, position) => !flags.some(({ index }) => index === position))
  return { grants, rest }
}

/** For a command line that makes no sense: `--allow-read docs` may have been meant as `--allow-read=docs`. */
export function strayListHint(args: readonly string[]): string {
  const scoped = GRANT_FLAGS.filter(({ isScoped }) => isScoped).map(({ name }) => PREFIX + name)
  const at = args.findIndex((arg, index) => scoped.includes(arg) && /^[^-]/.test(args[index + 1] ?? ''))
  return at < 0 ? '' : `A grant's list follows an "=", as in ${args[at]}=${args[at + 1]}.`
}

/** Each flag as it is written, with what it allows. */
export function grantFlagHelp(): [flag: string, description: string][] {
  return GRANT_FLAGS.map(({ name, scope, description }) => [
    `${PREFIX}${name}${scope ? `[=${scope}]` : ''}`,
    description,
  ])
}

function grantOf(flag: string, list: string | undefined): Grants {
  const grant = GRANT_FLAGS.find(({ name }) => PREFIX + name === flag)
  if (!grant) {
    throw usageError(
      `There is no flag ${flag}.${didYouMean(
        flag,
        GRANT_FLAGS.map(({ name }) => PREFIX + name),
      )}`,
    )
  }
  if (list === undefined) return { [grant.name]: true }
  if (!grant.isScoped) throw usageError(`${flag} takes no list.`)
  // `--allow-read=$UNSET` must not turn into a grant of everything.
  const entries = list.split(',').map((entry) => entry.trim())
  if (entries.includes(''))
    throw usageError(`${flag}= has an empty entry. To grant it with no scope, leave out the "=".`)
  try {
    return parseGrants({ [grant.name]: entries }, flag)
  } catch (error) {
    throw error instanceof ModError ? usageError(error.message) : error
  }
}
