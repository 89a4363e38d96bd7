import { existsSync } from 'node:fs'
import { ModError } from '../../runtime/base/errors.js'
import { didYouMean } from '../base/suggest.js'
import { stderr, stdout } from './terminal.js'
import { EXIT, usageError } from './usage.js'

/** Resolves to the exit status. */
type Command = (args: string[]) => Promise<number>

/** A worker boots on another core while the command's own code loads. */
async function headStart(): Promise<void> {
  const { startThreadEarly } = await import('../pool/worker-pool.js')
  startThreadEarly()
}

/** Each is imported when it is asked for, so that no command pays for another's start-up. */
const COMMANDS = new Map<string, () => Promise<Command>>([
  ['run', async () => (await headStart(), await import('./run.js')).runEvents],
  ['check', async () => (await import('./check.js')).runCheckCommand],
  ['serve', async () => (await import('./serve.js')).runServeCommand],
  ['test', async () => (await headStart(), await import('./test.js')).runTestCommand],
])

/** The faults of what the user typed or handed in. */
const BAD_INPUT = new Set(['USAGE', 'EVENT_FILE_INVALID', 'SETTINGS_INVALID', 'GRANT_INVALID'])

async function main(args: string[]): Promise<number> {
  const flags = args.includes('--') ? args.slice(0, args.indexOf('--')) : args
  if (flags.includes('--version') || flags.includes('-v')) {
    stdout.line((await import('./help.js')).VERSION)
    return EXIT.ok
  }
  const [name = '', ...rest] = args
  if (args.length === 0 || flags.includes('--help') || flags.includes('-h')) {
    const { helpLines } = await import('./help.js')
    for (const line of helpLines(name)) (args.length === 0 ? stderr : stdout).line(line)
    return args.length === 0 ? EXIT.badInput : EXIT.ok
  }
  const load = COMMANDS.get(name)
  if (load) return (await load())(rest)
  // A first word that is no flag, no path and no file was meant as a command.
  const suggestion = /^[a-z]+$/.test(name) && !existsSync(name) ? didYouMean(name, [...COMMANDS.keys(), '--help']) : ''
  if (suggestion) throw usageError(`"${name}" is neither a command nor a plugin folder.${suggestion}`)
  return main(['run', ...args])
}

function statusOf(error: unknown): number {
  stderr.error(error)
  if (!(error instanceof ModError)) return EXIT.failed
  if (error.code === 'USAGE') stderr.line(['dim', 'See mod-run --help.'])
  return BAD_INPUT.has(error.code) ? EXIT.badInput : EXIT.notLoaded
}

for (const stream of [process.stdout, process.stderr]) {
  // A reader that has had enough, such as `head`, must not cut the session short of its `session.end`.
  stream.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') throw error
  })
}

void main(process.argv.slice(2))
  .catch(statusOf)
  .then((status) => (process.exitCode = status))
