import { isPluginFolder } from '../../testing/find-tests.js'
import { CompilePool } from '../../pool/compile-pool.js'
import { type CheckReport, checkPlugins } from './plugins.js'
import { showCheck } from './report.js'
import { section } from '../base/help.js'
import type { Command, Io } from '../base/io.js'
import { SESSION_FLAGS, SESSION_HELP, sessionSetup } from '../base/session-flags.js'
import { EXIT, parseFlags, usageError } from '../base/usage.js'

export const command: Command = {
  help: [
    'Reports errors, footprint and grants, and runs no mod code. Exits with 3 if a plugin would not load.',
    ...section('Flags:', [
      ...SESSION_HELP,
      ['--types', 'Also check the types of the module and its tests; exit with 1 on an error'],
      ['--claude', 'Also report what Claude Code would not load or validate; exit with 1 on it'],
      ['--agent NAME', 'Also say which hooks and calls work in that agent'],
      ['--json', 'One line of JSON for each plugin'],
      ['--strict', 'Exit with 1 when there is a warning'],
    ]),
  ],
  run,
}

async function run(args: string[], { stdout }: Io): Promise<number> {
  const { values, positionals } = parseFlags(args, {
    ...SESSION_FLAGS,
    json: { type: 'boolean' },
    types: { type: 'boolean' },
    claude: { type: 'boolean' },
    agent: { type: 'string' },
    strict: { type: 'boolean' },
  })
  if (positionals.length === 0 && !isPluginFolder('.'))
    throw usageError('This folder holds no plugin. Name one to check: mod-run check <plugin-dir>...')
  const agent =
    values.agent === undefined ? undefined : (await import('../../adapters/agents.js')).agentNamed(values.agent)
  const setup = sessionSetup(positionals.length > 0 ? positionals : ['.'], values, {})
  const compiler = new CompilePool({ cache: undefined })
  let reports: CheckReport[]
  try {
    reports = await checkPlugins(setup, compiler)
  } finally {
    await compiler.close()
  }
  if (values.types || values.claude) (await import('./extras.js')).addFindings(reports, values)
  for (const report of reports) {
    if (agent) {
      const { fitOf } = await import('../../adapters/base/fit.js')
      const classic = report.classicHooks.map((event) => ({ pattern: `classic.${event}` }))
      report.agent = {
        name: agent.name,
        fits: fitOf(agent, [...report.hooks, ...classic], report.footprint?.calls ?? []),
      }
    }
    if (values.json) stdout.json(report)
    else showCheck(stdout, report)
  }
  if (reports.some(({ errors }) => errors.length > 0)) return EXIT.notLoaded
  if (reports.some(({ findings }) => findings?.length)) return EXIT.failed
  const isFlawed = ({ warnings, agent }: CheckReport): boolean =>
    warnings.length > 0 || agent?.fits.some(({ works }) => works === 'no') === true
  return values.strict && reports.some(isFlawed) ? EXIT.failed : EXIT.ok
}
