import { existsSync } from 'node:fs'
import { ModError } from '../../../runtime/base/errors.js'
import type { DialectName } from '../../classic/format/types.js'
import { discoverPlugins, type PluginSpec } from '../../plugins/discover.js'
import { findPlugin } from '../../plugins/plugin.js'
import type { UnavailableGuard } from '../../session/options.js'
import { type FileEvent, readEventFile } from './event-file.js'
import { strayListHint, parseWithGrants } from '../base/grant-flags.js'
import type { Io } from '../base/io.js'
import { isFolder, readRunningFlags, RUNNING_FLAGS, type SessionSetup, sessionSetup } from '../base/session-flags.js'
import { usageError } from '../base/usage.js'

const RUN_FLAGS = {
  ...RUNNING_FLAGS,
  installed: { type: 'boolean' },
  record: { type: 'string' },
  json: { type: 'boolean' },
  strict: { type: 'boolean' },
} as const

interface RunPlan {
  flags: { store?: string; record?: string; json?: boolean; trace?: boolean; strict?: boolean }
  dialect: DialectName | undefined
  setup: SessionSetup
  /** Those of `setup`, and then the installed mods if they were asked for. */
  plugins: PluginSpec[]
  unavailableGuards: UnavailableGuard[] | undefined
  events: FileEvent[]
  /** Known before any mod runs, because a load error or the first log may quote one. */
  secrets: string[]
}

/** Reads the command line and the files that it names. No mod runs yet. */
export async function readRunPlan(args: string[], io: Io): Promise<RunPlan> {
  try {
    return await read(args, io)
  } catch (error) {
    const hint = strayListHint(args)
    if (!hint || !(error instanceof ModError) || !isOfAnOperand(error)) throw error
    throw new ModError(error.code, { at: error.at, message: `${error.reason.replace(/\.?$/, '.')} ${hint}` })
  }
}

async function read(args: string[], io: Io): Promise<RunPlan> {
  const { grants, values: flags, positionals } = parseWithGrants(args, RUN_FLAGS)
  const { dialect } = readRunningFlags(flags)
  if (flags.record === '') throw usageError('--record takes the name of a new file.')
  const hasOtherHooks = Boolean(flags.installed ?? flags.settings ?? flags['workspace-settings'])
  const { dirs, eventFile } = splitOperands(positionals, hasOtherHooks)
  const setup = sessionSetup(dirs, flags, grants)
  const events = await readEventFile(eventFile, io)
  const installed = flags.installed ? (await import('../../installed/installed-set.js')).installedSet() : undefined
  for (const notice of installed?.notices ?? []) io.stderr.notice(notice)
  const plugins = [...setup.plugins, ...(installed?.options.plugins ?? [])]
  const secrets = discoverPlugins({ ...setup, plugins }).plugins.flatMap((plugin) => plugin.secrets)
  const unavailableGuards = installed?.options.unavailableGuards
  return {
    flags: { store: installed?.options.store, ...flags },
    dialect,
    setup,
    plugins,
    unavailableGuards,
    events,
    secrets,
  }
}

/** Whether this is a command line of the main job, with a plugin folder first and an event file last. */
export function namesPluginAndEventFile(args: string[]): boolean {
  try {
    const { dirs, eventFile } = splitOperands(parseWithGrants(args, RUN_FLAGS).positionals, false)
    if (eventFile !== '-' && !existsSync(eventFile)) return false
    const setup = sessionSetup(dirs, {}, {})
    for (const plugin of setup.plugins) findPlugin(plugin, setup)
    return true
  } catch (error) {
    // A plugin with a fault is still a plugin, and running it reports the fault.
    return error instanceof ModError && !isOfAnOperand(error)
  }
}

/** An event file's fault has no line when the file itself is wrong. */
function isOfAnOperand({ code, at }: ModError): boolean {
  return code === 'USAGE' || code === 'PLUGIN_NOT_FOUND' || (code === 'EVENT_FILE_INVALID' && at?.line === undefined)
}

function splitOperands(operands: readonly string[], hasOtherHooks: boolean): { dirs: string[]; eventFile: string } {
  const eventFile = operands.at(-1)
  if (eventFile === undefined || isFolder(eventFile)) {
    throw usageError('Name an event file after the plugin folders, or "-" for standard input.')
  }
  // The installed mods, and the classic hooks of settings, need no plugin folder.
  if (operands.length === 1 && !hasOtherHooks)
    throw usageError('Name a plugin folder and an event file, in this order.')
  return { dirs: operands.slice(0, -1), eventFile }
}
