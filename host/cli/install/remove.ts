import { refreshLaunchers } from '../../adapters/attaching/launchers.js'
import { uninstall } from '../../installed/changes/apply.js'
import { modRunHome } from '../../installed/home.js'
import { titleOf } from './review.js'
import type { Command, Io } from '../base/io.js'
import { EXIT, parseFlags, usageError } from '../base/usage.js'

export const command: Command = {
  help: [
    'Removes mods with their grants and options, and the dependencies that only they needed.',
    'Their stores stay, and sessions that are running keep the mods.',
  ],
  run,
}

async function run(args: string[], { stdout }: Io): Promise<number> {
  // Nothing is asked, but scripts pass --yes to every command.
  const { positionals: names } = parseFlags(args, { yes: { type: 'boolean', short: 'y' } })
  if (names.length === 0) throw usageError('Name a mod to remove: mod-run remove NAME...')
  for (const mod of await uninstall(modRunHome(), names)) stdout.line(`Removed ${titleOf(mod)}.`)
  refreshLaunchers(modRunHome())
  return EXIT.ok
}
