import { statSync } from 'node:fs'
import { constants } from 'node:os'
import type { Profile } from '../../runtime/contract/profiles.js'
import type { Fields } from '../../runtime/contract/row.js'
import { DIALECTS } from '../classic/dialects.js'
import type { DialectName } from '../classic/types.js'
import { createHost, type Host } from '../index.js'
import { discoverPlugins } from '../plugins/discover.js'
import { type FileEvent, readEventFile } from './event-file.js'
import { type Activity, type EventReport, showActivity, showReport } from './event-report.js'
import { takeGrantFlags } from './grant-flags.js'
import { MemoryHost } from './memory-host.js'
import { errorOf, raise } from './raise.js'
import { SESSION_FLAGS, sessionSetup } from './session-flags.js'
import { stderr, stdout } from './terminal.js'
import { EXIT, oneOf, parseFlags, usageError } from './usage.js'

const RUN_FLAGS = {
  ...SESSION_FLAGS,
  dialect: { type: 'string' },
  store: { type: 'string' },
  json: { type: 'boolean' },
  trace: { type: 'boolean' },
  strict: { type: 'boolean' },
} as const

/** The main job: one session of the named plugins, and the events of a file through it. */
export async function runEvents(args: string[]): Promise<number> {
  const { grants, rest } = takeGrantFlags(args)
  const { values: flags, positionals } = parseFlags(rest, RUN_FLAGS)
  const dialect = oneOf('dialect', flags.dialect, Object.keys(DIALECTS) as DialectName[])
  const { dirs, eventFile } = splitOperands(positionals, Boolean(flags.settings ?? flags['workspace-settings']))
  const setup = sessionSetup(dirs, flags, grants)
  const events = await readEventFile(eventFile)
  warnOfAbsentEvents(events, setup.profile)
  // Known before any mod runs, because a load error or the first log may quote one.
  const secrets = discoverPlugins(setup).plugins.flatMap((plugin) => plugin.secrets)
  stdout.hide(secrets)
  stderr.hide(secrets)

  const recorder = new Recorder()
  const memory = new MemoryHost((call) => recorder.note({ calls: [call] }))
  const host = createHost()
  closeOnSignal(host)
  try {
    const session = await host.openSession({
      plugins: setup.plugins,
      profile: setup.profileName,
      settings: setup.settings,
      dialect,
      store: flags.store,
      handlers: memory.handlers,
      tools: memory.tools,
      on: {
        log: (log) => recorder.note({ logs: [log] }),
        failure: (failure) => recorder.note({ failures: [failure] }),
        notice: (notice) => stderr.notice(notice),
        recovery: ({ plugin, reason }) => stderr.notice({ code: 'REALM_LOST', plugin, message: reason }),
        trace: flags.trace ? (trace) => recorder.note({ trace: [trace] }) : undefined,
      },
    })
    let hasFailed = false
    for (const event of events) {
      memory.remember(event.event, event.input)
      const report = recorder.begin(event.event)
      await raise(session, event, report, memory)
      recorder.end()
      if (!print(report, event.input, flags.json || !process.stdout.isTTY)) hasFailed = true
    }
    await session.close()
    return hasFailed || (flags.strict && recorder.hasFailures) ? EXIT.failed : EXIT.ok
  } finally {
    await host.close()
  }
}

/** Hooks and mods start programs in groups of their own, which a terminal's interrupt does not reach. */
function closeOnSignal(host: Host): void {
  for (const signal of ['SIGINT', 'SIGTERM'] as const) {
    process.once(signal, () => void host.close().finally(() => process.exit(128 + constants.signals[signal])))
  }
}

function warnOfAbsentEvents(events: readonly FileEvent[], { events: offered }: Profile): void {
  const absent = events.filter(({ event, isClassic }) => !isClassic && offered?.includes(event) === false)
  for (const event of new Set(absent.map((given) => given.event))) {
    stderr.notice({ code: 'EVENT_NOT_IN_PROFILE', message: `No mod hears ${event}: this profile does not have it.` })
  }
}

/** Returns whether the event was answered, in a form that can be shown. */
function print(report: EventReport, input: Fields, asJson: boolean): boolean {
  const { event, result = null, error, ...rest } = report
  const line = { event, ...(error ? { error } : { result }), ...rest }
  try {
    if (asJson) stdout.json(line)
    else showReport(stdout, report, input)
    return error === undefined
  } catch (fault) {
    const { logs, failures } = report
    return print({ event, error: errorOf(fault, 'NOT_JSON'), reached: [], logs, failures }, input, asJson)
  }
}

function splitOperands(operands: readonly string[], hasSettings: boolean): { dirs: string[]; eventFile: string } {
  const eventFile = operands.at(-1)
  if (eventFile === undefined || isFolder(eventFile)) {
    throw usageError('Name an event file after the plugin folders, or "-" for standard input.')
  }
  // Settings can hold classic hooks, which need no plugin.
  if (operands.length === 1 && !hasSettings) throw usageError('Name a plugin folder and an event file, in this order.')
  return { dirs: operands.slice(0, -1), eventFile }
}

function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory()
  } catch {
    return false
  }
}

/** Puts what mods do into the report of the event that is running. Between events it goes to stderr. */
class Recorder {
  #report: EventReport | undefined
  hasFailures = false

  begin(event: string): EventReport {
    this.#report = { event, reached: [], logs: [], failures: [] }
    return this.#report
  }

  end(): void {
    this.hasFailures ||= Boolean(this.#report?.failures.length)
    this.#report = undefined
  }

  note({ logs = [], failures = [], calls, trace }: Partial<Activity>): void {
    this.hasFailures ||= failures.length > 0
    const report = this.#report
    if (!report) return showActivity(stderr, { logs, failures, calls, trace }, '')
    report.logs.push(...logs)
    report.failures.push(...failures)
    if (calls) (report.calls ??= []).push(...calls)
    if (trace) (report.trace ??= []).push(...trace)
  }
}
