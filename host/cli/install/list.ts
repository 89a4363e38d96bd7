import { mergeGrants } from '../../effects/grants.js'
import { copyPath, modRunHome } from '../../installed/home.js'
import { problemsOf } from '../../installed/installed-set.js'
import { dependsOn, type LockedMod, readLock } from '../../installed/lock.js'
import { addressOf } from '../../installed/sources/place.js'
import { consumersFirst } from '../../plugins/dependencies.js'
import { section } from '../base/help.js'
import { grantFlagsOf, originOf, titleOf } from './review.js'
import type { Command, Io } from '../base/io.js'
import type { Terminal } from '../../terminal/terminal.js'
import { EXIT, parseFlags, usageError } from '../base/usage.js'

const LABEL_CHARS = 15

export const command: Command = {
  help: [
    'Shows the installed mods in the order in which they hear an event, and checks each copy against its digest.',
    ...section('Flags:', [['--json', 'One line of JSON for each mod']]),
  ],
  run,
}

async function run(args: string[], { stdout }: Io): Promise<number> {
  const { values, positionals } = parseFlags(args, { json: { type: 'boolean' } })
  if (positionals.length > 0) throw usageError(`list takes no "${positionals[0]}".`)
  const home = modRunHome()
  const mods = readLock(home)
  const problems = problemsOf(home, mods)
  if (mods.length === 0 && !values.json) stdout.line('No mod is installed. Add one with mod-run add SOURCE.')
  for (const mod of consumersFirst(mods, dependsOn)) {
    const listed = listingOf(home, mod, problems.get(mod))
    if (values.json) stdout.json(listed)
    else show(stdout, mod, listed)
  }
  return EXIT.ok
}

function listingOf(home: string, mod: LockedMod, problem: string | undefined) {
  const { name, version, marketplace, commit, digest, classicHooks, isGuard, trustsHooks, isDependency } = mod
  const shown = Object.entries(mod.options).map(([key, value]) => [
    key,
    mod.sensitiveOptions.includes(key) ? '***' : value,
  ])
  return {
    name,
    version,
    marketplace,
    source: addressOf(mod.source),
    origin: addressOf(mod.origin),
    commit,
    digest,
    dir: copyPath(home, digest),
    events: [...new Set(mod.hooks.map(({ pattern }) => pattern))],
    grants: mergeGrants(mod.inferredGrants, mod.givenGrants),
    options: Object.fromEntries(shown),
    dependencies: mod.dependencies.map((dependency) => dependency.name),
    classicHooks,
    trustsHooks,
    isGuard,
    isDependency,
    problem,
  }
}

function show(terminal: Terminal, mod: LockedMod, listed: ReturnType<typeof listingOf>): void {
  const { events, grants, options, dependencies, classicHooks, trustsHooks, isGuard, isDependency, problem } = listed
  terminal.line(['bold', titleOf(mod)], ['cyan', isGuard ? ' guard' : ''], ['dim', isDependency ? ' dependency' : ''])
  if (problem) terminal.line('  ', ['red', `${isGuard ? 'Refuses what it hooks' : 'Does not run'}: ${problem}.`])
  const rows = {
    from: originOf(mod),
    events: events.join(', '),
    grants: grantFlagsOf(grants).join(' ') || 'none',
    options: Object.entries(options)
      .map(([key, value]) => `${key}=${value}`)
      .join(' '),
    needs: dependencies.join(', '),
    'classic hooks': classicHooks.length === 0 ? '' : `${classicHooks.join(', ')} (${trustsHooks ? 'trusted' : 'off'})`,
  }
  for (const [label, text] of Object.entries(rows)) {
    if (text !== '') terminal.line('  ', ['dim', label.padEnd(LABEL_CHARS)], text)
  }
}
