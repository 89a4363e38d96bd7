import { join } from 'node:path'
import { openPlugin } from '../../authoring/find-plugins.js'
import { writeTypes } from '../../authoring/write-types.js'
import { section } from '../base/help.js'
import type { Command, Io } from '../base/io.js'
import { EXIT, parseFlags, usageError } from '../base/usage.js'

export const command: Command = {
  help: [
    "Writes the declarations of claude-code and claude-code/testing, and of the mod's dependencies, to",
    '.claude-plugin/types/, and a tsconfig.json if there is none. Those that Claude Code wrote are kept.',
    ...section('Flags:', [['--with DIR', 'A dependency that is neither beside the mod nor installed']]),
  ],
  run,
}

async function run(args: string[], { stdout, stderr }: Io): Promise<number> {
  const { values, positionals } = parseFlags(args, { with: { type: 'string', multiple: true } })
  if (positionals.length > 1) throw usageError('Name one plugin folder, and each dependency with --with DIR.')
  const [dir = '.'] = positionals
  const { written, notices } = writeTypes(openPlugin(dir), values.with?.map(openPlugin))
  for (const file of written) stdout.line(['dim', 'wrote '], join(dir, file))
  for (const notice of notices) stderr.notice(notice)
  return EXIT.ok
}
