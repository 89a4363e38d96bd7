import { type Grants, mergeGrants } from '../../effects/grants.js'
import { install } from '../../installed/changes/apply.js'
import type { Change, Group } from '../../installed/changes/gather.js'
import { additionsOf } from '../../installed/changes/additions.js'
import { fitsDigest } from '../../installed/digest.js'
import { copyPath } from '../../installed/home.js'
import { addressOf } from '../../installed/sources/place.js'
import type { Options } from '../../plugins/options.js'
import type { HelpRow } from '../base/help.js'
import type { InstallJob } from './job.js'
import { completeOptions, knownOptions, missingOptions } from './options.js'
import { showAdditions, showReview, titleOf } from './review.js'

export const CONSENT_FLAGS = {
  yes: { type: 'boolean', short: 'y' },
  'trust-hooks': { type: 'boolean' },
  option: { type: 'string', multiple: true },
} as const

export const CONSENT_HELP: HelpRow[] = [
  ['-y, --yes', 'Agree to the events and grants that are shown. Needed where there is no terminal'],
  ['--trust-hooks', 'Agree to classic hooks, which are not sandboxed. --yes does not'],
  ['--option [MOD.]KEY=VALUE', 'Set an option'],
  ['--allow-NAME[=LIST]', 'Add a grant that cannot be inferred. mod-run --help lists them'],
]

/** What the command line says. All but the options are for the mod that was named, not for its dependencies. */
export interface InstallChoices {
  grants: Grants
  options: Map<Change, Options>
  trustsHooks: boolean
  isGuard: boolean
  /** An update asks only about what is new. `add` always asks. */
  isUpdate: boolean
}

/** Shows a mod and its dependencies, gets the person's consent to each, and installs all of them or none. */
export async function installWithConsent(group: Group, choices: InstallChoices, job: InstallJob): Promise<void> {
  const [named] = group
  const { stdout, stderr } = job.io
  for (const change of group) {
    decide(change, change === named, choices)
    const obstacle = await obstacleTo(change, change === named && choices.trustsHooks, choices, job)
    if (obstacle === undefined) continue
    const outcome = named.previous ? `${titleOf(named.previous)} stays as it is` : `${named.mod.name} was not added`
    return job.leave(`${outcome}: ${obstacle}.`)
  }
  job.signal.throwIfAborted()
  const outcomes = group.map((change) => outcomeOf(change, choices, job.home))
  for (const notice of await install(group, job)) stderr.notice(notice)
  for (const outcome of outcomes) stdout.line(['green', outcome])
  for (const { mod, previous } of group) {
    if (mod.classicHooks.length > 0 && !mod.trustsHooks && !(choices.isUpdate && previous?.digest === mod.digest)) {
      stdout.line(['yellow', `The classic hooks of ${mod.name} are off. To run them, add it again with --trust-hooks.`])
    }
  }
}

/** Fills in the person's part of the new record, from the old one and the command line. */
function decide(change: Change, isNamed: boolean, choices: InstallChoices): void {
  const { mod, previous, optionFields } = change
  mod.givenGrants = mergeGrants(previous?.givenGrants ?? {}, isNamed ? choices.grants : {})
  mod.isGuard = previous?.isGuard === true || (isNamed && choices.isGuard)
  mod.isDependency = (previous?.isDependency ?? true) && (!isNamed || choices.isUpdate)
  mod.options = knownOptions(change, choices.options.get(change))
  // A commit that leaves the files as they are is no reason to write the lock file, which sessions watch.
  if (previous?.digest === mod.digest && addressOf(previous.origin) === addressOf(mod.origin))
    mod.commit = previous.commit
  // A secret stays one, whatever a later manifest says.
  mod.sensitiveOptions = [...optionFields]
    .filter(([key, { sensitive }]) => sensitive || previous?.sensitiveOptions.includes(key))
    .map(([key]) => key)
  mod.trustsHooks = previous?.trustsHooks === true && previous.digest === mod.digest
}

/** Asks what has to be asked. Returns why the change cannot be made, as a clause. */
async function obstacleTo(
  change: Change,
  hasTrustFlag: boolean,
  { isUpdate }: InstallChoices,
  job: InstallJob,
): Promise<string | undefined> {
  const { mod, previous, notices } = change
  const { questions, isYes, io } = job
  const news = previous && (await additionsOf(mod, previous))
  const isCovered = isUpdate && previous !== undefined && !news
  if (!isCovered) showReview(io.stdout, mod)
  if (news) showAdditions(io.stdout, mod, news)
  if (previous?.digest !== mod.digest) for (const notice of notices) io.stderr.notice(notice)

  if (!isCovered && !isYes && !questions.canAsk) {
    const missing = missingOptions(change).map((key) => ` --option ${mod.name}.${key}=VALUE`)
    return `it waits for your consent. Run this in a terminal, or with --yes${missing.join('')}`
  }
  await completeOptions(change, job)
  const question = `${previous ? 'Update' : 'Add'} ${mod.name}?`
  if (!isCovered && !isYes && !(await questions.confirm(question))) return 'you declined'

  const isTrustAtStake = !isUpdate || !previous || Boolean(news?.classicHooks.length)
  if (mod.classicHooks.length > 0 && !mod.trustsHooks && isTrustAtStake) {
    // Hooks that ran until now may be all that guards something, so they are not switched off in silence.
    if (!hasTrustFlag && isYes && previous?.trustsHooks) return `the classic hooks of ${mod.name} need --trust-hooks`
    mod.trustsHooks =
      hasTrustFlag ||
      (!isYes && (await questions.confirm(`Run the classic hooks of ${mod.name}, outside the sandbox?`)))
  }
  const guardsNothing = mod.isGuard && mod.hooks.length === 0 && !mod.trustsHooks
  if (!guardsNothing) return undefined
  return mod.classicHooks.length > 0
    ? 'it guards nothing without --trust-hooks'
    : 'a guard needs hooks, and it has none'
}

function outcomeOf({ mod, previous }: Change, { isUpdate }: InstallChoices, home: string): string {
  if (!previous) return `Added ${titleOf(mod)}.`
  if (previous.digest !== mod.digest) {
    return `Updated ${titleOf(previous)} to ${titleOf(previous) === titleOf(mod) ? 'new content' : titleOf(mod)}.`
  }
  if (!fitsDigest(copyPath(home, mod.digest), mod.digest)) return `Restored ${titleOf(mod)}.`
  return isUpdate ? `${titleOf(mod)} is up to date.` : `Saved ${titleOf(mod)}.`
}
