import { defined } from '../../runtime/base/data.js'
import type { Tape } from '../base/tape.js'
import type { Plugin } from '../plugins/discover.js'
import { PLAIN_OPTIONS, type RecordedPlugin, type RecordedSetup } from '../recording/format.js'
import { Recorder } from '../recording/recorder.js'
import { StandIns } from '../recording/stand-ins.js'
import type { SessionParts } from './parts.js'
import type { Session } from './session.js'
import { TapedSession } from './taped-session.js'
import { functionsOf } from './taping.js'

/** Opens a session that is recorded to a new file. One that does not open leaves none. */
export async function openRecorded(path: string, assemble: (tape: Tape) => SessionParts): Promise<Session> {
  const recorder = new Recorder()
  const parts = assemble(recorder)
  const { reporter, worker, discovery } = parts
  try {
    await TapedSession.prepare(parts)
    const standIns = new StandIns(discovery.plugins)
    const setup = await setupOf(parts, standIns)
    const onStopped = (message: string): void => reporter.emit('notice', { code: 'RECORDING_STOPPED', message })
    recorder.begin({ path, setup, standIns, worker, onStopped, startupMs: parts.limits.startupMs })
    reporter.on('failure', (failure) => recorder.noteFailure(failure))
    const session = new TapedSession(parts, recorder)
    await session.open()
    return session
  } catch (error) {
    recorder.discard()
    await parts.abandon()
    throw error
  }
}

/** Settings and classic hooks are left out: they may hold credentials, and the tape has what came of them. */
async function setupOf(parts: SessionParts, standIns: StandIns): Promise<RecordedSetup> {
  const { options, facts, discovery } = parts
  const { tools, handlers = {} } = options
  const { hookedStages, stopBlocks } = (await parts.classic()).outline
  return {
    options: {
      ...facts,
      ...Object.fromEntries(PLAIN_OPTIONS.map((name) => [name, options[name]])),
      limits: { ...options.limits, stopBlocks },
      unavailableGuards: discovery.hooksAreDisabled ? undefined : options.unavailableGuards,
    },
    plugins: discovery.plugins.map((plugin) => recordOf(plugin, standIns)),
    handlers: Object.keys(defined(handlers)),
    tools: tools && {
      has: functionsOf(tools),
      exempt: Array.isArray(tools.exempt) ? tools.exempt : undefined,
      results: tools.results,
    },
    hookedStages,
  }
}

function recordOf(plugin: Plugin, standIns: StandIns): RecordedPlugin {
  const { name, id, root, tier, grants, failClosed, entry, hookOptions } = plugin
  // An option that was left at its default follows a changed mod's new default.
  const options = Object.entries(plugin.options).flatMap(([key, value]) => {
    const masked = standIns.inOption(value)
    return Object.hasOwn(hookOptions, key) || String(masked) !== String(value) ? [[key, masked] as const] : []
  })
  const marketplace = id.slice(name.length + 1)
  return {
    name,
    isMod: entry !== undefined,
    dir: root,
    marketplace,
    tier,
    grants,
    failClosed,
    options: Object.fromEntries(options),
  }
}
