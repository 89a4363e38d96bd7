import { defined } from '../base/data.js'
import { isSameData } from '../base/equal.js'
import type { Cancel } from '../base/cancel.js'
import { ChainRun, TOP } from '../chain/chain-run.js'
import type { Beneath, InternalLink, Link, RaisedEvent } from '../chain/link.js'
import { PASS_ON } from '../chain/plugin-turn.js'
import { runChain, takeTurn } from '../chain/run-chain.js'
import type { EventRow, Fields } from '../contract/rows/row.js'
import type { GuardNotice, GuardReport } from '../wire/session-messages.js'
import { GuardRecord, latest, remember } from './guard-record.js'
import { altersOutput, type OutputWatch } from './output-watch.js'
import type { GuardRule } from './rules.js'
import { type Review, ShownOutputs } from './shown-outputs.js'

export interface GuardSetting {
  rule: GuardRule
  outputs: OutputWatch
  /** Whether the event lies inside a call's own `tool.call` chain. */
  isStage: boolean
  review: Review | undefined
  /** Filled in for the host's gate. */
  report: GuardReport
  notify(notice: GuardNotice): void
  /** Starts a guard at once, if it is waiting for its turn in `session.start`. */
  hurry(guard: Link): Promise<unknown> | undefined
}

interface Word {
  guard: string
  answer: Fields
}

const OUTPUT_EVENTS = ['tool.call', 'tool.run', 'classic.PostToolUse']

type Step = (input: Fields, beneath: Beneath, dispatch: RaisedEvent, chainRun: ChainRun) => Promise<Fields>

/**
 * One event in a session with guards. The chain runs by its usual rules, under which the outermost answer wins. This
 * wraps each link to record what the guards say, and holds the outcome to it.
 */
export class GuardedEvent {
  readonly #dispatch: RaisedEvent
  readonly #input: Fields
  readonly #setting: GuardSetting
  readonly #rule: GuardRule
  readonly #guards: GuardRecord[] = []
  readonly #shown: ShownOutputs
  /** For an `entry`: the answers that came from a guard, or from beneath all of the user's plugins. */
  readonly #vouched: Fields[] = []
  #refusal: Word | undefined
  #ask: Word | undefined
  #replacement: (Word & { isOfRealOutput: boolean }) | undefined
  #rewriter = 'another plugin'
  #unfinishedCores = 0
  /** The guards' turns that have begun and not agreed. While there is one, nothing counts as vouched for. */
  #doubts = 0
  /** For a `verdict`: what the host and its hooks said. */
  readonly #fromHost: Fields[] = []

  constructor(dispatch: RaisedEvent, input: Fields, setting: GuardSetting) {
    this.#input = input
    this.#setting = setting
    this.#rule = setting.rule
    this.#shown = new ShownOutputs(setting.review)
    const core: RaisedEvent['core'] = async (reached, run, raised) => {
      this.#unfinishedCores += 1
      const answer = (await dispatch.core(reached, run, raised)) as Fields
      if (!run.cancel.reason) this.#unfinishedCores -= 1
      if (setting.rule.isAsk) remember(this.#fromHost, answer)
      return setting.review ? this.#shown.fromCore(answer) : answer
    }
    this.#dispatch = {
      ...dispatch,
      links: this.#wrap(dispatch),
      ...((setting.review || setting.rule.isAsk) && { core }),
    }
  }

  /** The event as its cores see it. */
  get dispatch(): RaisedEvent {
    return this.#dispatch
  }

  async run(chainRun: ChainRun): Promise<Fields> {
    const given = (await runChain(this.#dispatch, 0, this.#input, chainRun)) as Fields
    this.#setting.report.refs = this.#shown.refsOf(given)
    const isOpen = !this.#rule.isRefusal(given) && !this.#refusal
    const answer = this.#clamp(isOpen ? await this.#askThoseLeftOut(given, chainRun.cancel) : given)
    // The stages of an attempt that was cut short can still be heard, with no guard left to judge its output.
    const unjudgedBy = this.#unfinishedCores > 0 ? this.#guardOn(...OUTPUT_EVENTS) : undefined
    this.#setting.report.guardedBy = this.#setting.outputs.overruler ?? unjudgedBy
    return answer
  }

  #wrap({ links: all, event }: RaisedEvent): InternalLink[] {
    const step = (run: Step): InternalLink => ({ tier: 'core', event, run })
    const isUsersOrAbove = ({ tier }: Link | InternalLink): boolean => tier === 'prepend' || tier === 'user'
    const links = all.filter((link) => 'run' in link || link.failClosed || latest(link).hooksOn(event).length > 0)
    const wrapped = links.map((link) => {
      if ('run' in link) return link
      if (!link.failClosed) return step((...turn) => this.#neighbourTurn(latest(link), ...turn))
      const guard = new GuardRecord(link)
      this.#guards.push(guard)
      return step((...turn) => this.#guardTurn(guard, ...turn))
    })
    if (this.#rule.kind !== 'run' && this.#rule.kind !== 'entry') return wrapped
    // Beneath the user's plugins, each guard judges once more what has changed since it passed it, or comes again.
    const above = this.#guards.filter(({ link }) => isUsersOrAbove(link))
    const secondLooks = above.map((guard) =>
      step(async (input, beneath, ...rest) =>
        guard.mayGoAhead(input) ? ((await beneath(input)) as Fields) : this.#guardTurn(guard, input, beneath, ...rest),
      ),
    )
    const lastCheck = step((input, beneath) => this.#goAhead(above, input, beneath))
    return wrapped.toSpliced(links.findLastIndex(isUsersOrAbove) + 1, 0, ...secondLooks, lastCheck)
  }

  async #goAhead(guards: readonly GuardRecord[], input: Fields, beneath: Beneath): Promise<Fields> {
    const { event } = this.#dispatch
    const guard = guards.find((one) => one.link.hooksOn(event).length > 0 && !one.mayGoAhead(input))?.link.name
    if (guard !== undefined) {
      const message = `${this.#rewriter} changed the ${event} after the guard ${guard} had judged it twice`
      this.#setting.notify({ code: 'GUARD_CONFLICT', plugin: guard, message: `${message}, so it is refused.` })
      return this.#refuse(guard, message)
    }
    for (const one of guards) one.spend(input)
    this.#refusal = undefined
    const answer = (await beneath(input)) as Fields
    if (this.#rule.entering) remember(this.#vouched, answer)
    return answer
  }

  async #guardTurn(guard: GuardRecord, ...[input, beneath, dispatch, chainRun]: Parameters<Step>): Promise<Fields> {
    const { link } = guard
    const { outputs, isStage, report } = this.#setting
    const { kind } = this.#rule
    if (link.isStartingFor(dispatch.event) && !dispatch.cause?.link.failClosed) await this.#setting.hurry(link)
    const unable = guard.whyUnable(dispatch, input)
    if (unable) return this.#refuse(link.name, `${link.name} ${unable}, and is set to fail closed`)
    if (kind === 'review' && link.hooksOn(dispatch.event).length > 0) outputs.judged(link.name, isStage)

    const shown: Fields[] = []
    const next: Beneath = async (given, run) => {
      guard.pass(given)
      if (given !== input) this.#rewriter = link.name
      if (kind === 'run' && !isSameData(given, input)) report.rewrite = { guard: link.name, input: given, isOwn: true }
      const below = (await beneath(given, run)) as Fields
      remember(shown, kind === 'run' ? await this.#shown.forGuard(below) : below)
      return shown.at(-1)
    }
    // A guard needs no grant to hear another plugin's call, or that call would pass it by.
    const view: RaisedEvent = { ...dispatch, needsGrantToHear: false, row: this.#guardRow(link.name) }
    const { concealedFrom } = chainRun
    const place = chainRun.steps.length
    if (kind === 'run') chainRun.concealedFrom = Math.min(concealedFrom, place)
    this.#doubts += 1
    const given = await takeTurn(view, link, input, chainRun, next)
    if (given === PASS_ON || !this.#rule.isRefusal(given as Fields)) this.#doubts -= 1
    const isReal = isSameData(input, this.#input)
    if (isReal) guard.hasAnswered = true
    if (given === PASS_ON) {
      chainRun.concealedFrom = concealedFrom
      guard.pass(input)
      return (await beneath(input)) as Fields
    }
    const answer = kind === 'run' ? await this.#shown.fromGuard(given as Fields, shown) : (given as Fields)
    const { isPassedOn, isForwarded } = chainRun.steps[place]?.reply ?? {}
    if (kind === 'run' && shown.length > 0 && !isForwarded) outputs.judged(link.name, isStage)
    // Whatever a guard lets stand is its word, but for the host's own question, which the host's classifier may answer.
    const isHosts = (isPassedOn || isForwarded) && this.#fromHost.some((hosts) => isSameData(hosts, given))
    if (!isHosts) this.#record(link.name, answer, given as Fields, shown, isReal)
    return answer
  }

  /** Notes a guard's answer, so that nothing above it can undo it. */
  #record(guard: string, answer: Fields, given: Fields, shown: readonly Fields[], isOfRealOutput = true): void {
    const { kind, isRefusal, isAsk } = this.#rule
    const { outputs, report, isStage } = this.#setting
    const below = shown.at(-1) ?? {}
    if (isRefusal(answer)) this.#refusal = { guard, answer }
    else if (isAsk?.(answer)) this.#ask = { guard, answer }
    const isAsShown = shown.some((other) => isSameData(other, given))
    if (kind === 'entry' && !isAsShown) remember(this.#vouched, answer)
    if (kind === 'verdict' && answer.updatedInput && !isSameData(answer.updatedInput, report.rewrite?.input)) {
      const isOwn = !isSameData(answer.updatedInput, below.updatedInput)
      report.rewrite = { guard, input: answer.updatedInput as Fields, isOwn }
    }
    if (kind === 'run' && shown.length > 0 && !isAsShown && altersOutput(given, below)) outputs.withheld(guard, isStage)
    if (kind !== 'review' || !(altersOutput(answer, below) || altersOutput(answer, {}))) return
    outputs.withheld(guard, isStage)
    // A plugin above can ask again about an output that it has made up.
    if (isOfRealOutput || !this.#replacement?.isOfRealOutput) this.#replacement = { guard, answer, isOfRealOutput }
    report.replacedBy = guard
  }

  async #neighbourTurn(link: Link, ...[input, beneath, dispatch, chainRun]: Parameters<Step>): Promise<Fields> {
    const { outputs } = this.#setting
    const { kind, isAsk } = this.#rule
    const isWatched = link.tier === 'user' && (kind === 'run' || kind === 'review')
    const below: Fields[] = []
    let unanswered = 0
    const next: Beneath = async (offered, run) => {
      // The hooks beneath may quote what they are given.
      const given = isWatched && kind === 'review' && outputs.overrulerOf(link.name) ? input : offered
      if (given !== input) this.#rewriter = link.name
      unanswered += 1
      const answer = (await beneath(given, run)) as Fields
      // A hook that nobody waits for any longer would hear the output with no guard left to judge it.
      if (isWatched) run?.cancel.throwIfCancelled()
      unanswered -= 1
      if (isWatched) outputs.heard(link.name)
      remember(below, answer)
      return answer
    }
    if (isWatched && kind === 'review' && link.hooksOn(dispatch.event).length > 0) outputs.heard(link.name)
    const given = await takeTurn(dispatch, link, input, chainRun, next)
    if (given === PASS_ON) return (await beneath(input)) as Fields
    const answer = this.#shown.fromNeighbour(given as Fields, below)
    const last = below.at(-1)
    if (link.mayApprove && last && isAsk?.(last) && (answer.decision === 'allow' || answer.allow)) this.#ask = undefined
    if (!isWatched) return answer

    return this.#heldBack(link.name, answer, below, unanswered > 0)
  }

  /** What counts of the answer of a plugin that may know more of the output than a guard has let through. */
  #heldBack(plugin: string, answer: Fields, below: readonly Fields[], isEarly: boolean): Fields {
    const { outputs, notify, isStage } = this.#setting
    const { event } = this.#dispatch
    const isReview = this.#rule.kind === 'review'
    const last = below.at(-1)
    // The output was still on its way to a guard, or came of an attempt that began after a guard had judged another.
    const unjudgedBy =
      (isEarly && !isReview && outputs.isHeard && this.#guardOn(...OUTPUT_EVENTS)) ||
      (event === 'tool.call' && below.length > 1 && outputs.stageGuard)
    if (unjudgedBy) outputs.withheld(unjudgedBy, isStage)
    // A guard on PostToolUse is not raised for a refusal or a failure, and is not shown context or blocks.
    const reviewer = event === 'tool.run' && last ? this.#guardOn('classic.PostToolUse') : undefined
    const guard = unjudgedBy || reviewer || outputs.overrulerOf(plugin)
    if (!guard) {
      if (below.length > 1 || ((last || isReview) && altersOutput(answer, last ?? {}))) outputs.altered()
      return answer
    }
    const standing = this.#replacement?.answer ?? last
    if (!unjudgedBy && isSameData(answer, standing)) return standing!
    const message = `Its answer to ${event} is set aside: it could bring back what the guard ${guard} withheld.`
    notify({ code: 'GUARD_PREVAILED', plugin, message })
    if (isReview) return standing ?? {}
    if (last && !unjudgedBy && !this.#rule.isRefusal(answer)) return last
    // Its refusal stands, without its words.
    outputs.withheld(guard, isStage)
    return this.#refuse(guard, `the guard ${guard} could not judge the answer of ${plugin}`)
  }

  #guardOn(...events: string[]): string | undefined {
    return this.#guards.find(({ link }) => events.some((event) => link.hooksOn(event).length > 0))?.link.name
  }

  /** A plugin above a guard can answer without `next`, or ask the guard about something else. */
  async #askThoseLeftOut(answer: Fields, cancel: Cancel): Promise<Fields> {
    const { kind, entering = [] } = this.#rule
    const { event, row } = this.#dispatch
    if (kind === 'run') return answer
    const entersAlike = (other: Fields): boolean => entering.every((field) => isSameData(other[field], answer[field]))
    const isCertain = this.#doubts === 0
    if (kind === 'entry' && isCertain && this.#vouched.some(entersAlike)) return answer
    const input = { ...this.#input, ...Object.fromEntries(entering.map((field) => [field, answer[field]])) }
    const left = this.#guards.filter((guard) =>
      kind === 'entry' ? !isCertain || !guard.hasPassed(input) : !guard.hasAnswered,
    )
    if (left.length === 0) return answer

    const links = left.map((guard): InternalLink => ({
      tier: 'core',
      event,
      run: (...turn) => this.#guardTurn(guard, ...turn),
    }))
    const core = (reached: Fields): unknown => (kind === 'verdict' ? answer : row.neutral!(reached))
    const judged = await runChain({ ...this.#dispatch, links, core }, 0, input, new ChainRun(cancel, TOP, undefined))
    if (kind === 'entry') return judged as Fields
    if (kind === 'verdict') return answer
    const isOverruled = this.#setting.outputs.overrulerOf(this.#dispatch.authorship?.plugin ?? '') !== undefined
    return this.#replacement?.answer ?? (isOverruled ? {} : answer)
  }

  #clamp(answer: Fields): Fields {
    const { report } = this.#setting
    const { authorship } = this.#dispatch
    if (this.#rule.isRefusal(answer)) return answer
    // A guard can finish after the plugin above it has answered.
    if (this.#replacement && !altersOutput(answer, {})) return this.#replacement.answer
    const word = this.#refusal ?? this.#ask
    if (word && authorship) authorship.plugin = word.guard
    if (this.#refusal) return this.#refusal.answer
    if (this.#ask) report.askedBy = this.#ask.guard
    const rewrite = report.rewrite && !answer.updatedInput && { updatedInput: report.rewrite.input }
    if (!this.#ask && !rewrite) return answer
    return defined({ ...(this.#ask && this.#ask.answer), ...answer, ...this.#asking(), ...rewrite })
  }

  #asking(): Fields {
    if (!this.#ask) return {}
    const { decision, reason, ask } = this.#ask.answer
    return { decision, reason, ask, allow: undefined }
  }

  #refuse(guard: string, reason: string): Fields {
    const answer = this.#guardRow(guard).refuse!(reason, this.#input) as Fields
    this.#record(guard, answer, answer, [])
    return answer
  }

  /** The event's row, as it binds a guard. */
  #guardRow(guard: string): EventRow {
    const { row } = this.#dispatch
    if (this.#rule.kind === 'review') {
      const refuse = (reason: string): Fields => {
        this.#setting.report.refusal = { guard, reason }
        return { block: reason, updatedToolOutput: reason }
      }
      return { ...row, refuse }
    }
    if (this.#rule.kind !== 'run') return row
    // Other plugins must keep the context from beneath, but that is one of the things that a guard may withhold.
    const withoutContext = (result: unknown): Fields => ({ ...(result as Fields), context: undefined })
    return {
      ...row,
      settle: (answer, context) => row.settle!(answer, { ...context, below: context.below.map(withoutContext) }),
    }
  }
}
