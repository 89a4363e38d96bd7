import { existsSync, mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { modRunHome } from '../../installed/home.js'
import { isRecordingOn, recordingsPath, recordingSwitchPath } from '../../recording/places.js'
import type { Command, Io } from '../base/io.js'
import { EXIT, parseFlags, usageError } from '../base/usage.js'

export const command: Command = {
  help: [
    'Turns on or off the recording of sessions in attached agents, for mod-run replay. Each session gets a file.',
    'With no word, it says whether recording is on, and lists the files, the newest last.',
  ],
  run,
}

async function run(args: string[], { stdout }: Io): Promise<number> {
  const { positionals } = parseFlags(args, {})
  const word = positionals.join(' ')
  const home = modRunHome()
  const folder = recordingsPath(home)
  if (word === 'on') {
    mkdirSync(folder, { recursive: true, mode: 0o700 })
    writeFileSync(recordingSwitchPath(home), '')
    stdout.line(`Attached agents record each new session to ${folder}.`)
    stdout.line('A recording holds prompts and the output of tools, also what a mod keeps from the model.')
  } else if (word === 'off') {
    rmSync(recordingSwitchPath(home), { force: true })
    stdout.line('New sessions are not recorded. One that is being recorded goes on until it ends.')
  } else if (word === '') {
    stdout.line(`Recording is ${isRecordingOn(home) ? 'on' : 'off'}.`)
    const names = existsSync(folder) ? readdirSync(folder).filter((name) => name.endsWith('.jsonl')) : []
    for (const path of names.sort().map((name) => join(folder, name)))
      stdout.line(path, ['dim', `  ${Math.ceil(statSync(path).size / 1024)} KiB`])
  } else throw usageError(`record takes on or off, not "${word}".`)
  return EXIT.ok
}
