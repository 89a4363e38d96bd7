import { existsSync } from 'node:fs'
import { ModError } from '../../runtime/base/errors.js'
import { didYouMean } from '../base/suggest.js'
import { type CommandRow, COMMANDS, RUN } from './commands.js'
import { section, VERSION } from './base/help.js'
import type { Io } from './base/io.js'
import { EXIT, usageError } from './base/usage.js'

/** The faults of what the user typed or handed in. */
const BAD_INPUT = new Set([
  'USAGE',
  'EVENT_FILE_INVALID',
  'SETTINGS_INVALID',
  'GRANT_INVALID',
  'TENANTS_INVALID',
  'FILE_EXISTS',
  'FILE_UNWRITABLE',
  'RECORDING_FAILED',
  'RECORDING_INVALID',
])

/** Runs one command line, and resolves to its exit status. */
export async function main(args: string[], io: Io, commands: readonly CommandRow[] = COMMANDS): Promise<number> {
  let named: CommandRow | undefined
  try {
    named = await commandNamedIn(args, commands)
    return await run(args, io, commands, named)
  } catch (error) {
    io.stderr.error(error)
    if (!(error instanceof ModError)) return EXIT.failed
    if (error.code === 'USAGE') io.stderr.line(['dim', `See mod-run ${named ? `${named.name} ` : ''}--help.`])
    return BAD_INPUT.has(error.code) ? EXIT.badInput : EXIT.notLoaded
  }
}

async function run(
  args: string[],
  io: Io,
  commands: readonly CommandRow[],
  named: CommandRow | undefined,
): Promise<number> {
  const flags = args.includes('--') ? args.slice(0, args.indexOf('--')) : args
  if (flags.includes('--version') || flags.includes('-v')) {
    io.stdout.line(VERSION)
    return EXIT.ok
  }
  const row = named ?? RUN
  if (args.length === 0 || flags.includes('--help') || flags.includes('-h')) {
    for (const line of await helpOf(row, commands)) (args.length === 0 ? io.stderr : io.stdout).line(line)
    return args.length === 0 ? EXIT.badInput : EXIT.ok
  }
  if (!named) refuseMisspeltCommand(args, commands)
  if (row.needsWorker) await io.startWorker?.()
  return (await row.load()).command.run(named ? args.slice(1) : args, io)
}

/** `mod-run list event.json` runs the plugin in the folder `list`, so that a new command breaks no script. */
async function commandNamedIn(args: string[], commands: readonly CommandRow[]): Promise<CommandRow | undefined> {
  const row = commands.find(({ name }) => name === args[0])
  if (!row || row.isReserved || !existsSync(row.name)) return row
  return (await import('./run/plan.js')).namesPluginAndEventFile(args) ? undefined : row
}

/** A first word that is no flag, no path and no file was meant as a command. */
function refuseMisspeltCommand([word = '']: string[], commands: readonly CommandRow[]): void {
  if (!/^[a-z]+$/.test(word) || existsSync(word)) return
  const suggestion = didYouMean(word, [...commands.map(({ name }) => name), '--help'])
  if (suggestion) throw usageError(`"${word}" is neither a command nor a plugin folder.${suggestion}`)
}

/** The page of the main job also lists the commands. */
async function helpOf(row: CommandRow, commands: readonly CommandRow[]): Promise<string[]> {
  const { help } = (await row.load()).command
  if (row !== RUN) return [`Usage: ${usageOf(row)}`, '', ...help]
  return [
    'Runs Claude Code mods and classic agent hooks, the mods inside a sandbox.',
    ...section('Usage:', [
      ...commands.map((each) => [usageOf(each), each.summary] as const),
      ['mod-run COMMAND --help', "Show that command's flags"],
    ]),
    '',
    ...help,
  ]
}

function usageOf(row: CommandRow): string {
  return ['mod-run', row !== RUN && row.name, row.usage].filter(Boolean).join(' ')
}
