import { ModError } from '../../runtime/base/errors.js'
import type { Notice } from '../base/reports.js'
import type { PluginDetails } from '../plugins/plugin-spec.js'
import type { Host } from '../session/host.js'
import type { SessionOptions } from '../session/options.js'
import { TapedSession } from '../session/taped-session.js'
import { absentFunctions, absentToolHost, callsOn } from './calls.js'
import type { Difference } from './differences.js'
import { type CallMaker, Player } from './player.js'
import { invalidRecording, type NumberedLine, type Recording } from './read.js'

export interface ReplaySetup {
  file: string
  recording: Recording
  plugins: readonly PluginDetails[]
  onDifference(difference: Difference): void
  onNotice(notice: Notice): void
  /** Hears, before any difference, the values of the sensitive options that are no stand-ins. */
  onSecrets(secrets: string[]): void
}

export interface ReplayCounts {
  calls: number
  toolCalls: number
}

/** The faults of a session's options, which in a replay come from the header. */
const OF_HEADER = /^(SESSION_OPTIONS|PROFILE|DIALECT|LIMIT|GRANT|PLUGIN_SPEC|EVENT)_/

/** Runs a recording through the plugins. Nothing leaves the sandbox, and only the plugins' own files are read. */
export async function replay(host: Host, setup: ReplaySetup): Promise<ReplayCounts> {
  const { file, recording, plugins, onDifference, onNotice, onSecrets } = setup
  const { header, lines } = recording
  const moved = new Map<string, string>()
  const counts = { calls: 0, toolCalls: 0 }
  let failedOpening: { error: unknown } | undefined
  const player = new Player({
    header,
    moved,
    onDifference,
    onComparing({ method }) {
      if (failedOpening) throw failedOpening.error
      if (method !== 'open' && method !== 'close') counts.calls += 1
      if (method === 'callTool') counts.toolCalls += 1
    },
  })
  try {
    // The session checks these, as it checks any host's.
    const options = {
      ...header.options,
      plugins,
      handlers: absentFunctions(header.handlers),
      tools: header.tools && absentToolHost(header.tools),
      on: { failure: (failure) => player.noteFailure(failure) },
    } satisfies Pick<SessionOptions, 'on' | 'tools'> & Record<string, unknown> as SessionOptions
    const parts = host.assemble(options, undefined, player)
    const { limits, discovery, worker } = parts
    const recorded = header.plugins.flatMap(({ options }) => Object.values(options).flat().map(String))
    onSecrets(discovery.plugins.flatMap(({ secrets }) => secrets).filter((secret) => !recorded.includes(secret)))
    for (const { name, root } of discovery.plugins) {
      const { dir = root } = header.plugins.find((recorded) => recorded.name === name) ?? {}
      if (dir !== root) moved.set(root, dir)
    }
    player.attach(worker, limits.startupMs)
    await TapedSession.prepare(parts)

    const session = new TapedSession(parts, player)
    const onSession = callsOn(session)
    let hasOpened = false
    const make: CallMaker = (entry, ...rest) => {
      if (hasOpened) return onSession(entry, ...rest)
      if (entry.method !== 'open') throw invalidRecording(file, entry.line, 'A call comes before the session opens.')
      hasOpened = true
      return session.open().catch((error: unknown) => void (failedOpening = { error }))
    }

    let closing: NumberedLine<'call'> | undefined
    let isWhole = false
    for await (const entry of lines) {
      if (entry.type === 'call' && entry.method === 'close') closing = entry
      isWhole ||= entry.type === 'result' && entry.n === closing?.n
      await player.play(entry, make, limits)
    }
    await player.finish(isWhole, limits)
    if (failedOpening) throw failedOpening.error
    if (!isWhole) {
      const message = 'The recording ends before its session did, and was replayed as far as it goes.'
      onNotice({ code: 'RECORDING_CUT_SHORT', message })
    }
    return counts
  } catch (error) {
    if (!(error instanceof ModError) || !OF_HEADER.test(error.code)) throw error
    throw invalidRecording(file, 1, `The header is damaged: ${error.message}`)
  } finally {
    player.stop()
    await lines.return(undefined)
  }
}
