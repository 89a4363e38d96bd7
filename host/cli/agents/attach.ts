import { AGENT_TABLES, agentNamed } from '../../adapters/agents.js'
import { Attachment } from '../../adapters/attaching/attachments.js'
import { refreshLaunchers } from '../../adapters/attaching/launchers.js'
import { modRunHome } from '../../installed/home.js'
import { installedStamp } from '../../installed/installed-set.js'
import { section } from '../base/help.js'
import type { Command, Io } from '../base/io.js'
import { EXIT, parseFlags } from '../base/usage.js'

export const command: Command = {
  help: [
    `Makes an agent run the installed mods, from its next session on. The agents are ${AGENT_TABLES.map(({ name }) => name).join(', ')}.`,
    'With no name, it lists the agents that are here, and says whether each attachment works.',
    ...section('Flags:', [
      ['--json', 'With no name: one line of JSON for each agent'],
      ['--refresh', 'Only have the agents that are attached use this mod-run'],
    ]),
  ],
  run,
}

async function run(args: string[], io: Io): Promise<number> {
  const { stdout } = io
  // Nothing is asked, but scripts pass --yes to every command.
  const { values, positionals } = parseFlags(args, {
    json: { type: 'boolean' },
    refresh: { type: 'boolean' },
    yes: { type: 'boolean', short: 'y' },
  })
  const home = modRunHome()
  const stop = new AbortController()
  void io.stopSignal().then(() => stop.abort())
  if (values.refresh) refreshLaunchers(home)
  else if (positionals.length === 0) return list(io, home, stop.signal, values.json === true)
  let status: number = EXIT.ok
  for (const table of positionals.map(agentNamed)) {
    const { changed, notes, obstacle } = await new Attachment(table, home, stop.signal).attach()
    if (changed.length === 0) stdout.line(`${table.title} is already attached, and now uses this mod-run.`)
    else stdout.line(`Attached ${table.title}. Its next session runs the installed mods.`)
    for (const line of [...changed.map((path) => `Wrote ${path}`), ...notes]) stdout.line('  ', line)
    if (!obstacle) continue
    io.stderr.line(['yellow', 'warning'], `: It will not work yet: ${obstacle}`)
    status = EXIT.failed
  }
  if (installedStamp(home) === 'none') stdout.line('No mod is installed yet. Add one with mod-run add SOURCE.')
  return status
}

async function list({ stdout }: Io, home: string, signal: AbortSignal, asJson: boolean): Promise<number> {
  for (const table of AGENT_TABLES) {
    const attachment = new Attachment(table, home, signal)
    const { isFound, isAttached, fault } = await attachment.state()
    const name = table.name.padEnd(10)
    const works = isAttached && !fault
    if (asJson) stdout.json({ agent: table.name, folder: attachment.folder, isFound, isAttached, works, fault })
    else if (works) stdout.line(name, ['green', 'attached, and works'])
    else if (isAttached) stdout.line(name, ['red', 'attached, but does not work'], `: ${fault}`)
    else if (isFound) stdout.line(name, 'not attached', fault ? `: ${fault}` : '')
    else stdout.line(name, ['dim', 'not found'])
  }
  return EXIT.ok
}
