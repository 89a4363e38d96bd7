import type { Trace } from '../../runtime/contract/reports.js'
import { ENGINE_ORIGIN } from '../../runtime/contract/rows/row.js'
import type { SessionListeners } from '../base/reports.js'
import type { Remark } from '../conversation/types.js'
import { showFailure, showLog } from '../terminal/reports.js'
import { isHeard, showTrace } from '../terminal/trace-tree.js'
import type { Frontend } from './frontend.js'
import { INDENT } from './stand-ins.js'
import { mistyped } from './typed-line.js'

const TRACE_LEVELS = ['off', 'on', 'all'] as const
export type TraceLevel = (typeof TRACE_LEVELS)[number]

/** Shows what mods do besides answering, as it happens. */
export class Reports {
  readonly listeners: SessionListeners
  readonly #frontend: Frontend
  #trace: TraceLevel

  /** `onEnded` hears of a session that could not recover from a crash. */
  constructor(frontend: Frontend, trace: TraceLevel, onEnded: () => void) {
    const { out } = frontend
    this.#frontend = frontend
    this.#trace = trace
    this.listeners = {
      log: (log) => showLog(out, log, INDENT),
      failure: (failure) => showFailure(out, failure, INDENT),
      notice: (notice) => out.notice(notice, INDENT),
      trace: (dispatch) => this.#isShown(dispatch) && showTrace(out, dispatch, INDENT),
      recovery({ plugin, reason, unloaded, isEnded }) {
        const sequel = isEnded || unloaded.length > 0 ? 'Save, or type :reload, to go on.' : 'It was loaded afresh.'
        out.notice({ code: 'REALM_LOST', plugin, message: `${reason.replace(/\.?$/, '.')} ${sequel}` }, INDENT)
        if (isEnded) onEnded()
      },
    }
  }

  /** With no level, it switches the trace off or on. */
  setTrace(typed: string): void {
    const level = TRACE_LEVELS.find((known) => known === (typed || (this.#trace === 'off' ? 'on' : 'off')))
    if (!level) throw mistyped(`:trace takes off, on or all, not "${typed}".`)
    this.#trace = level
    this.#frontend.out.line(INDENT, ['dim', `trace: ${level}`])
  }

  showRemark(remark: Remark): void {
    const { kind, plugin, text } = remark
    if (kind === 'status') return this.#frontend.setStatus(remark)
    this.#frontend.out.line(INDENT, ['yellow', `${kind} `], ['cyan', plugin ?? ''], plugin ? ': ' : '', text)
  }

  /** Drawing and timers never rest, and would bury what the author did. */
  #isShown(trace: Trace): boolean {
    const isOfHost = trace.origin.plugin === ENGINE_ORIGIN.plugin
    if (this.#trace === 'all') return !isOfHost || isHeard(trace)
    return this.#trace === 'on' && isOfHost && trace.event !== 'ui.render' && isHeard(trace)
  }
}
