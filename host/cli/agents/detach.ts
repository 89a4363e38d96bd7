import { agentNamed } from '../../adapters/agents.js'
import { Attachment } from '../../adapters/attaching/attachments.js'
import { modRunHome } from '../../installed/home.js'
import type { Command, Io } from '../base/io.js'
import { EXIT, parseFlags, usageError } from '../base/usage.js'

export const command: Command = {
  help: ["Takes all that attach added out of an agent's settings. The mods stay installed."],
  run,
}

async function run(args: string[], { stdout }: Io): Promise<number> {
  // Nothing is asked, but scripts pass --yes to every command.
  const { positionals } = parseFlags(args, { yes: { type: 'boolean', short: 'y' } })
  if (positionals.length === 0) throw usageError('Name an agent to detach: mod-run detach AGENT...')
  for (const table of positionals.map(agentNamed)) {
    const changed = await new Attachment(table, modRunHome()).detach()
    stdout.line(changed.length === 0 ? `${table.title} is not attached.` : `Detached ${table.title}.`)
    for (const path of changed) stdout.line('  ', `Took mod-run out of ${path}`)
  }
  return EXIT.ok
}
