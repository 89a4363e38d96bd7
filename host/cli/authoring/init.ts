import { scaffold, type TemplateName, TEMPLATES } from '../../authoring/scaffold.js'
import { section } from '../base/help.js'
import type { Command, Io } from '../base/io.js'
import { EXIT, oneOf, parseFlags, usageError } from '../base/usage.js'

export const command: Command = {
  help: [
    'Writes a small mod into the folder NAME, with a test, an event file and types. It overwrites nothing.',
    ...section('Flags:', [['-t, --template KIND', 'What the mod does (default: guard)']]),
    ...section(
      'Templates:',
      Object.entries(TEMPLATES).map(([name, { description }]) => [name, description]),
    ),
  ],
  run,
}

async function run(args: string[], { stdout, stderr }: Io): Promise<number> {
  const { values, positionals } = parseFlags(args, { template: { type: 'string', short: 't' } })
  const [dir, ...more] = positionals
  if (!dir || more.length > 0) throw usageError('Name one folder for the new mod: mod-run init NAME [--template KIND]')
  const template = oneOf('template', values.template, Object.keys(TEMPLATES) as TemplateName[]) ?? 'guard'
  const { name, written, notices } = scaffold(dir, template)
  stdout.line(['bold', name], `: ${TEMPLATES[template].description}`)
  for (const file of written) stdout.line('  ', ['dim', 'wrote '], file)
  for (const notice of notices) stderr.notice(notice)
  stdout.line('In its folder, try:')
  for (const next of ['mod-run dev', 'mod-run . event.json', 'mod-run test', 'mod-run check --types .'])
    stdout.line('  ', ['cyan', next])
  return EXIT.ok
}
