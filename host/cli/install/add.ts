import { ModError } from '../../../runtime/base/errors.js'
import { didYouMean } from '../../base/suggest.js'
import type { Group } from '../../installed/changes/gather.js'
import { readLock } from '../../installed/lock.js'
import { claudeContents } from '../../installed/sources/claude.js'
import { parseSource } from '../../installed/sources/place.js'
import { openContents, type SourceContents } from '../../installed/sources/contents.js'
import { strayListHint, parseWithGrants } from '../base/grant-flags.js'
import { section } from '../base/help.js'
import { CONSENT_FLAGS, CONSENT_HELP, installWithConsent } from './consent.js'
import { InstallJob } from './job.js'
import { assignOptions } from './options.js'
import type { Command, Io } from '../base/io.js'
import { usageError } from '../base/usage.js'

export const command: Command = {
  help: [
    'Shows what a mod may do, asks, and installs a copy. Nothing from the source runs.',
    'SOURCE is the folder of a plugin or marketplace, a git URL[#ref], or owner/repo[@ref] on GitHub.',
    "Each NAME is a plugin in the source's marketplace. Adding a mod again changes its options and grants.",
    ...section('Flags:', [
      ...CONSENT_HELP,
      ['--guard', 'Refuse whatever the mod cannot judge, and keep it last in the order'],
      ['--from-claude', 'In place of a SOURCE: what you have enabled in Claude Code, with options and stores'],
    ]),
  ],
  run,
}

async function run(args: string[], io: Io): Promise<number> {
  const {
    grants,
    values: flags,
    positionals,
  } = parseWithGrants(args, {
    ...CONSENT_FLAGS,
    guard: { type: 'boolean' },
    'from-claude': { type: 'boolean' },
  })
  const isImport = flags['from-claude'] === true
  const [source, names] = isImport ? [undefined, positionals] : [positionals[0], positionals.slice(1)]
  if (!isImport && source === undefined) throw usageError('Name a source: mod-run add SOURCE [NAME...]')
  const place = source === undefined ? undefined : parseSource(source, process.cwd())
  const hint = strayListHint(args)

  const job = new InstallJob(io, flags.yes === true)
  return job.run(async () => {
    // A lock file that cannot be read is reported before anything is fetched.
    readLock(job.home)
    const contents = place ? await openContents(place, job.downloads) : claudeContents(process.env, job.downloads)
    const isWholeImport = isImport && names.length === 0
    const keys = isWholeImport ? (contents.keys ?? []) : keysOf(names, contents, hint)
    if (keys.length === 0) io.stdout.line('No plugin is enabled in your settings of Claude Code.')

    const gathered: Group[] = []
    for (const key of keys) {
      const group = await job.attempt(key, async () => {
        const found = await job.gather(contents, key)
        const [{ mod }] = found
        if (mod.hooks.length + mod.classicHooks.length + mod.dependencies.length > 0) return found
        const message = 'It has neither a mod nor classic hooks, so mod-run has nothing to run.'
        if (!isWholeImport) throw new ModError('NOT_A_MOD', { plugin: mod.name, message })
        return void io.stdout.line(['dim', `Skipped ${key}. ${message}`])
      })
      if (group) gathered.push(group)
    }
    const stranger = contents.keys ? undefined : names.find((name) => gathered.some(([{ mod }]) => mod.name !== name))
    if (stranger) throw usageError(`This source is one plugin, and its name is not "${stranger}". ${hint}`.trim())
    if (gathered.length === 0) return

    const options = assignOptions(flags.option ?? [], gathered)
    const choices = { grants, options, trustsHooks: flags['trust-hooks'] === true, isGuard: flags.guard === true }
    for (const group of dependenciesFirst(gathered)) {
      const [named, ...dependencies] = group
      await job.attempt(named.mod.name, () => {
        // An earlier mod of this command may have brought the same dependency.
        const installed = new Set(readLock(job.home).map(({ digest }) => digest))
        const needed = dependencies.filter(({ mod }) => !installed.has(mod.digest))
        return installWithConsent([named, ...needed], { ...choices, isUpdate: false }, job)
      })
    }
  })
}

function keysOf(names: readonly string[], contents: SourceContents, hint: string): string[] {
  const { keys } = contents
  if (!keys) return ['']
  if (names.length === 0 && keys.length === 1) return keys
  const choice = keys.length === 0 ? 'It lists no plugin.' : `There are: ${keys.join(', ')}.`
  if (names.length === 0) throw usageError(`This source is a marketplace. Name what to add after it. ${choice}`)
  const found = names.map((name) => {
    const [entry = '', marketplace] = name.split('@')
    const key = contents.find(entry, marketplace) ?? keys.find((listed) => listed === name)
    if (key !== undefined) return key
    throw usageError(`There is no plugin "${name}".${hint ? ` ${hint}` : didYouMean(name, keys) || ` ${choice}`}`)
  })
  return [...new Set(found)]
}

/** A mod that is named, and also needed by another that is named, gets the flags and its own question first. */
function dependenciesFirst(groups: readonly Group[]): Group[] {
  const ordered = new Set<Group>()
  const visit = (group: Group, above: readonly Group[]): void => {
    if (above.includes(group)) return
    const needs = groups.filter(([{ mod }]) => group.slice(1).some((change) => change.mod.name === mod.name))
    for (const needed of needs.filter((other) => !ordered.has(other))) visit(needed, [...above, group])
    ordered.add(group)
  }
  for (const group of groups) visit(group, [])
  return [...ordered]
}
