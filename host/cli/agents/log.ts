import { agentNamed } from '../../adapters/agents.js'
import { readLog } from '../../adapters/base/log.js'
import { modRunHome } from '../../installed/home.js'
import { section } from '../base/help.js'
import type { Command, Io } from '../base/io.js'
import { EXIT, parseFlags, usageError } from '../base/usage.js'

const DEFAULT_ENTRIES = 50

export const command: Command = {
  help: [
    'Shows what the installed mods did in attached agents, and why a call was refused. The newest entry is last.',
    ...section('Flags:', [
      ['--agent NAME', 'Only the entries of this agent'],
      ['-n, --last N', `How many entries to show (default: ${DEFAULT_ENTRIES})`],
      ['--json', 'One line of JSON for each entry'],
    ]),
  ],
  run,
}

async function run(args: string[], { stdout }: Io): Promise<number> {
  const { values, positionals } = parseFlags(args, {
    agent: { type: 'string' },
    last: { type: 'string', short: 'n', default: String(DEFAULT_ENTRIES) },
    json: { type: 'boolean' },
  })
  if (positionals.length > 0) throw usageError(`log takes no "${positionals[0]}".`)
  if (!/^[1-9]\d*$/.test(values.last)) throw usageError(`--last takes a number above 0, not "${values.last}".`)
  const only = values.agent === undefined ? undefined : agentNamed(values.agent).name
  const entries = readLog(modRunHome()).filter(({ agent }) => agent === (only ?? agent))
  if (entries.length === 0 && !values.json) stdout.line('The log is empty.')
  for (const entry of entries.slice(-values.last)) {
    const { time, agent, session, kind, plugin, subject, text } = entry
    // Swedish writes a local time as ISO does.
    const place = `${new Date(time).toLocaleString('sv')} ${agent} ${session.slice(-6)} `
    const style = kind === 'refused' || kind === 'failure' ? 'red' : 'cyan'
    if (values.json) stdout.json(entry)
    else stdout.line(['dim', place], [style, kind], ' ', [plugin, subject, text].filter(Boolean).join(': '))
  }
  return EXIT.ok
}
