import { existsSync } from 'node:fs'
import { resolve } from 'node:path'
import { ModError } from '../../../runtime/base/errors.js'
import { type Grants, mergeGrants, parseGrants } from '../../effects/grants.js'
import type { PluginDetails } from '../../plugins/plugin-spec.js'
import { findPlugin } from '../../plugins/plugin.js'
import type { RecordingHeader } from '../../recording/format.js'
import { readRecording } from '../../replay/read.js'
import { replay } from '../../replay/replay.js'
import { createHost } from '../../session/host.js'
import { parseWithGrants } from '../base/grant-flags.js'
import { section } from '../base/help.js'
import type { Command, Io } from '../base/io.js'
import { ReplayReport } from './report.js'
import { applyPluginFlags, SESSION_FLAGS, sessionSetup } from '../base/session-flags.js'
import { EXIT, usageError } from '../base/usage.js'

const FLAGS = {
  option: SESSION_FLAGS.option,
  'fail-closed': SESSION_FLAGS['fail-closed'],
  json: { type: 'boolean' },
} as const

export const command: Command = {
  help: [
    'Runs a recorded session again, with no tool, process or network, and shows each decision that differs.',
    'A plugin folder takes the place of the recorded plugin of its name. Any other is added, after the recorded ones.',
    ...section('Flags:', [
      ['--fail-closed PLUGIN', 'Make this plugin a guard'],
      ['--option PLUGIN.KEY=VALUE', "Set one of a plugin's options"],
      ['--allow-NAME[=LIST]', 'Let the named folders hear calls that need this grant'],
      ['--json', 'One line of JSON for each difference, and one for the totals'],
    ]),
    ...section('Exit status:', [
      ['0', 'Nothing differs'],
      ['1', 'Something differs, or was not recorded'],
      ['2', 'Bad usage, or a bad recording'],
      ['3', 'A plugin did not load'],
    ]),
  ],
  run,
}

async function run(args: string[], { stdout, stderr }: Io): Promise<number> {
  const { grants, values: flags, positionals } = parseWithGrants(args, FLAGS)
  const [file, ...dirs] = positionals
  if (file === undefined) throw usageError('Name a recording, and then any plugin folders to try on it.')
  const { header, lines } = await readRecording(file)
  const host = createHost()
  try {
    const setup = sessionSetup(dirs, {}, {})
    const given = new Map(setup.plugins.map((plugin) => [findPlugin(plugin, setup).manifest.name, resolve(plugin.dir)]))
    const plugins = pluginsToReplay(header, given, grants)
    applyPluginFlags({ ...setup, plugins }, flags)
    const unavailableGuards = header.options.unavailableGuards?.filter(({ name }) => !given.has(name))
    // Workers take the zone from the process.
    if (header.timeZone !== new Intl.DateTimeFormat().resolvedOptions().timeZone) process.env.TZ = header.timeZone

    const report = new ReplayReport(stdout, flags.json === true)
    const counts = await replay(host, {
      file,
      recording: { header: { ...header, options: { ...header.options, unavailableGuards } }, lines },
      plugins,
      onDifference: (difference) => report.add(difference),
      onNotice: (notice) => stderr.notice(notice),
      onSecrets: (secrets) => [stdout, stderr].forEach((terminal) => terminal.hide(secrets)),
    })
    report.sumUp(counts, [...given.keys()])
    return report.hasDifferences ? EXIT.failed : EXIT.ok
  } finally {
    await host.close()
  }
}

/** A plugin that takes another's place keeps its tier, options and grants, and stays a guard. */
function pluginsToReplay(header: RecordingHeader, given: ReadonlyMap<string, string>, grants: Grants): PluginDetails[] {
  const recorded = header.plugins.flatMap(({ name, isMod, ...details }) => {
    const dir = given.get(name)
    if (dir !== undefined) return [{ ...details, dir, grants: mergeGrants(parseGrants(details.grants, name), grants) }]
    // What its classic hooks said is in the recording, but a mod may depend on it.
    if (!isMod && (!existsSync(details.dir) || hasModule(details))) return []
    if (existsSync(details.dir)) return [details]
    const message = `It was recorded in ${details.dir}, which is not here. Name its folder after the recording.`
    throw new ModError('PLUGIN_NOT_FOUND', { plugin: name, message })
  })
  const wasGuard = (name: string): boolean =>
    header.options.unavailableGuards?.some((guard) => guard.name === name) === true
  const added = [...given].filter(([name]) => !header.plugins.some((plugin) => plugin.name === name))
  return [...recorded, ...added.map(([name, dir]) => ({ dir, grants, failClosed: wasGuard(name) }))]
}

function hasModule({ dir }: PluginDetails): boolean {
  return findPlugin({ dir }, sessionSetup([], {}, {})).declared.entry !== undefined
}
