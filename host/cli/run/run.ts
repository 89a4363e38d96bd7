import { constants } from 'node:os'
import type { Profile } from '../../../runtime/contract/profiles.js'
import type { Trace } from '../../../runtime/contract/reports.js'
import type { Fields } from '../../../runtime/contract/rows/row.js'
import { createHost } from '../../index.js'
import { type ConversationOptions, openQuietly } from '../../conversation/open.js'
import { DrawnSites } from './drawn-sites.js'
import { COLUMNS, widthOf } from './show-tree.js'
import type { FileEvent } from './event-file.js'
import { type Activity, type EventReport, showActivity, showReport } from './event-report.js'
import { grantFlagHelp } from '../base/grant-flags.js'
import { section } from '../base/help.js'
import type { Command, Io } from '../base/io.js'
import { MemoryHost } from './memory-host.js'
import { errorOf, raise } from './raise.js'
import { readRunPlan } from './plan.js'
import { RUNNING_HELP } from '../base/session-flags.js'
import type { Terminal } from '../../terminal/terminal.js'
import { EXIT } from '../base/usage.js'

export const command: Command = {
  help: [
    'An event file holds one event, an array of events, or JSON Lines:',
    '  { "event": "command.run", "input": { "command": "hello", "args": "Qwen" } }',
    '  { "event": "tool.call", "input": { "tool": "Bash", "command": "ls" }, "core": { "result": "a.txt" } }',
    '  { "hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": { "command": "ls" } }',
    ...section('Flags:', [
      ...RUNNING_HELP,
      ['--installed', 'Run the installed mods, with their grants and stores, after any that are named'],
      ['--record FILE', 'Record the session to a new file, for mod-run replay'],
      ['--json', 'One line of JSON for each event (the default in a pipe)'],
      ['--trace', 'Show what each plugin did with each event'],
      ['--strict', 'Exit with 1 when a hook fails'],
      ['-h, --help', 'Show this text'],
      ['-v, --version', 'Show the version'],
    ]),
    ...section('Grants, given to every plugin that is named. Lists are separated by commas:', grantFlagHelp()),
    ...section('Exit status:', [
      ['0', 'Every event was answered. A deny is an answer'],
      ['1', 'A dispatch failed, or with --strict a hook did'],
      ['2', 'Bad usage, or a bad event or settings file'],
      ['3', 'A plugin did not load'],
    ]),
  ],
  run,
}

/** The main job: one session of the named plugins, and the events of a file through it. */
async function run(args: string[], io: Io): Promise<number> {
  const { stdout, stderr } = io
  const { flags, dialect, setup, plugins, unavailableGuards, events, secrets } = await readRunPlan(args, io)
  warnOfAbsentEvents(stderr, events, setup.profile)
  stdout.hide(secrets)
  stderr.hide(secrets)

  const activity = new ActivityCollector(stderr)
  const memory = new MemoryHost(setup.profileName, (call) => activity.note({ calls: [call] }))
  const host = createHost()
  void io.stopSignal().then((signal) => host.close().finally(() => process.exit(128 + constants.signals[signal])))
  try {
    // The answers of the first event also serve `session.start`.
    memory.script(events[0]?.answers)
    const options: ConversationOptions = {
      plugins,
      unavailableGuards,
      profile: setup.profileName,
      settings: setup.settings,
      dialect,
      store: flags.store,
      record: flags.record,
      handlers: memory.handlers,
      tools: memory.tools,
      on: {
        log: (log) => activity.note({ logs: [log] }),
        failure: (failure) => activity.note({ failures: [failure] }),
        notice: (notice) => stderr.notice(notice),
        recovery: ({ plugin, reason }) => stderr.notice({ code: 'REALM_LOST', plugin, message: reason }),
        trace: flags.trace ? (trace) => isWorthShowing(trace) && activity.note({ trace: [trace] }) : undefined,
      },
    }
    const { session } = await openQuietly(host, options, memory.state)
    const asJson = flags.json || !stdout.stream.isTTY
    const sites = new DrawnSites(session, asJson ? COLUMNS : widthOf(stdout))
    let hasFailed = false
    for (const event of events) {
      memory.script(event.answers)
      memory.remember(event.event, event.input)
      const report = activity.begin(event.event)
      if (flags.trace) report.classicHooks = []
      await raise(session, event, report, { memory, sites })
      activity.end()
      if (!(await print(stdout, report, event.input, asJson))) hasFailed = true
    }
    await session.close()
    return hasFailed || (flags.strict && activity.hasFailures) ? EXIT.failed : EXIT.ok
  } finally {
    await host.close()
  }
}

/** The rows of a tool call are stored whether or not a mod listens. */
function isWorthShowing({ event, links }: Trace): boolean {
  return event !== 'session.append' || links.length > 0
}

function warnOfAbsentEvents(stderr: Terminal, events: readonly FileEvent[], { events: offered }: Profile): void {
  const absent = events.filter(({ event, isClassic }) => !isClassic && offered?.includes(event) === false)
  for (const event of new Set(absent.map((given) => given.event))) {
    stderr.notice({ code: 'EVENT_NOT_IN_PROFILE', message: `No mod hears ${event}: this profile does not have it.` })
  }
}

/** Returns whether the event was answered, in a form that can be shown. */
async function print(stdout: Terminal, report: EventReport, input: Fields, asJson: boolean): Promise<boolean> {
  const { event, result = null, error, ...rest } = report
  const line = { event, ...(error ? { error } : { result }), ...rest }
  try {
    if (asJson) stdout.json(line)
    else await showReport(stdout, report, input)
    return error === undefined
  } catch (fault) {
    const { logs, failures } = report
    return print(stdout, { event, error: errorOf(fault, 'NOT_JSON'), reached: [], logs, failures }, input, asJson)
  }
}

/** Puts what mods do into the report of the event that is running. Between events it goes to stderr. */
class ActivityCollector {
  readonly #stderr: Terminal
  #report: EventReport | undefined
  hasFailures = false

  constructor(stderr: Terminal) {
    this.#stderr = stderr
  }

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
    if (!report) return showActivity(this.#stderr, { logs, failures, calls, trace }, '')
    report.logs.push(...logs)
    report.failures.push(...failures)
    if (calls) (report.calls ??= []).push(...calls)
    if (trace) (report.trace ??= []).push(...trace)
  }
}
