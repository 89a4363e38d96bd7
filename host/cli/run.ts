import { constants } from 'node:os'
import type { Profile } from '../../runtime/contract/profiles.js'
import type { Fields } from '../../runtime/contract/rows/row.js'
import { createHost, type Host } from '../index.js'
import type { FileEvent } from './event-file.js'
import { type Activity, type EventReport, showActivity, showReport } from './event-report.js'
import { MemoryHost } from './memory-host.js'
import { errorOf, raise } from './raise.js'
import { readRunPlan } from './run-plan.js'
import { stderr, stdout } from './terminal.js'
import { EXIT } from './usage.js'

/** The main job: one session of the named plugins, and the events of a file through it. */
export async function runEvents(args: string[]): Promise<number> {
  const { flags, dialect, setup, events, secrets } = await readRunPlan(args)
  warnOfAbsentEvents(events, setup.profile)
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
