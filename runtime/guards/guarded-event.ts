import { defined } from '../base/data.js'
import { isSameData } from '../base/equal.js'
import type { Cancel } from '../base/cancel.js'
import { ChainRun, TOP } from '../chain/chain-run.js'
import type { Beneath, InternalLink, Link, RaisedEvent } from '../chain/link.js'
import { PASS_ON } from '../chain/plugin-turn.js'
import { runChain, takeTurn } from '../chain/run-chain.js'
import type { Fields } from '../contract/rows/row.js'
import { GuardRecord, latest, remember } from './guard-record.js'
import { GuardWords } from './guard-words.js'
import { altersOutput, hasWords } from './output-watch.js'
import type { GuardRule } from './rules.js'
import type { GuardSetting } from './setting.js'
import { ShownOutputs } from './shown-outputs.js'

const OUTPUT_EVENTS = ['tool.call', 'tool.run', 'classic.PostToolUse']

type Step = (input: Fields, beneath: Beneath, dispatch: RaisedEvent, chainRun: ChainRun) => Promise<Fields>

/** How a plugin used its `next`. */
interface Attempts {
  /** It answered while an output was on its way to this guard. */
  outrun: string | undefined
  /** One began while another was open, or after a guard had prevailed. Its arguments or checks may quote the other. */
  mayCarryWithheld: boolean
}

/**
 * One event in a session with guards. The chain runs by its usual rules, under which the outermost answer wins. This
 * wraps each link to record what the guards say, and holds the outcome to it.
 */
export class GuardedEvent {
  readonly #dispatch: RaisedEvent
  /** The event as it really is, whatever plugins have made of it. */
  #input: Fields
  readonly #setting: GuardSetting
  readonly #rule: GuardRule
  readonly #guards: GuardRecord[] = []
  readonly #shown: ShownOutputs
  readonly #words: GuardWords
  #rewriter = 'another plugin'
  #unfinishedCores = 0
  /** What the core said: the host and its hooks for a `verdict`, and for an `entry` that every guard has passed. */
  readonly #fromCore: Fields[] = []

  constructor(dispatch: RaisedEvent, input: Fields, setting: GuardSetting) {
    this.#input = input
    this.#setting = setting
    this.#rule = setting.rule
    this.#shown = new ShownOutputs(setting.review)
    this.#words = new GuardWords(dispatch, input, setting)
    const core: RaisedEvent['core'] = async (reached, run, raised) => {
      this.#unfinishedCores += 1
      const answer = (await dispatch.core(reached, run, raised)) as Fields
      if (!run.cancel.reason) this.#unfinishedCores -= 1
      if (setting.rule.isAsk) remember(this.#fromCore, answer)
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
    const isOpen = !this.#rule.isRefusal(given) && !this.#words.refusal
    const answer = this.#words.clamp(isOpen ? await this.#askThoseLeftOut(given, chainRun.cancel) : given)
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
      step(async (input, beneath, dispatch, chainRun) =>
        guard.takePass(input, chainRun)
          ? ((await beneath(input)) as Fields)
          : this.#guardTurn(guard, input, beneath, dispatch, chainRun),
      ),
    )
    const lastCheck = step((...turn) => this.#goAhead(above, ...turn))
    return wrapped.toSpliced(links.findLastIndex(isUsersOrAbove) + 1, 0, ...secondLooks, lastCheck)
  }

  async #goAhead(guards: readonly GuardRecord[], ...[input, beneath, , chainRun]: Parameters<Step>): Promise<Fields> {
    const { event } = this.#dispatch
    const guard = guards.find((one) => one.link.hooksOn(event).length > 0 && !one.takePass(input, chainRun))?.link.name
    if (guard !== undefined) {
      const message = `${this.#rewriter} changed the ${event} after the guard ${guard} had judged it twice`
      this.#setting.notify({ code: 'GUARD_CONFLICT', plugin: guard, message: `${message}, so it is refused.` })
      return this.#words.refuse(guard, message)
    }
    this.#words.refusal = undefined
    const answer = (await beneath(input)) as Fields
    if (this.#rule.entering) remember(this.#fromCore, answer)
    return answer
  }

  async #guardTurn(guard: GuardRecord, ...[input, beneath, dispatch, chainRun]: Parameters<Step>): Promise<Fields> {
    const { link } = guard
    const { outputs, isStage, report } = this.#setting
    const { kind, isAsk, isRefusal } = this.#rule
    if (link.isStartingFor(dispatch.event)) await this.#setting.hurry(link)
    const unable = guard.whyUnable(dispatch, input)
    if (unable) return this.#words.refuse(link.name, `${link.name} ${unable}, and is set to fail closed`)
    if (kind === 'review' && guard.mayReview(dispatch.event, input.tool_name, dispatch))
      outputs.judged(link.name, isStage)

    const shown: Fields[] = []
    let passed = input
    let unanswered = 0
    let hasLostOne = false
    const next: Beneath = async (given, run = chainRun) => {
      guard.pass((passed = given), run)
      if (given !== input) this.#rewriter = link.name
      if (kind === 'run' && !isSameData(given, input)) report.rewrite = { guard: link.name, input: given, isOwn: true }
      unanswered += 1
      try {
        const below = (await beneath(given, run)) as Fields
        remember(shown, kind === 'run' ? await this.#shown.forGuard(below) : below)
        return shown.at(-1)
      } catch (error) {
        hasLostOne = true
        throw error
      } finally {
        // A call that was cancelled can end before the tool and its stages do.
        if (!run.cancel.reason) unanswered -= 1
      }
    }
    // A guard needs no grant to hear another plugin's call, or that call would pass it by.
    const view: RaisedEvent = { ...dispatch, needsGrantToHear: false, row: this.#words.rowFor(link.name) }
    const { concealedFrom } = chainRun
    const place = chainRun.steps.length
    if (kind === 'run') chainRun.concealedFrom = Math.min(concealedFrom, place)
    let given: Fields | typeof PASS_ON
    guard.openTurns += 1
    try {
      given = (await takeTurn(view, link, input, chainRun, next)) as Fields | typeof PASS_ON
    } finally {
      guard.openTurns -= 1
      guard.vouched = undefined
      // Others may hear an output that the guard gave up waiting for, or that was lost on its way to the guard.
      if (kind === 'run' && unanswered > 0) outputs.leftBehind(link.name)
      else if (kind === 'run' && hasLostOne) outputs.withheld(link.name, isStage)
    }
    const isReal = isSameData(input, this.#input)
    if (isReal) guard.hasAnswered = true
    if (given === PASS_ON) {
      chainRun.concealedFrom = concealedFrom
      guard.pass(input, chainRun)
      return (await beneath(input)) as Fields
    }

    const below = shown.at(-1)
    const { isPassedOn, isForwarded } = chainRun.steps[place]?.reply ?? {}
    const answer = kind === 'run' ? await this.#shown.fromGuard(given, shown) : given
    if (kind === 'run' && below && (!isForwarded || shown.length > 1)) {
      outputs.judged(link.name, isStage)
      if (shown.some((output) => altersOutput(given, output))) outputs.withheld(link.name, isStage)
    }
    if (kind === 'entry' && !isRefusal(answer) && this.#hasJudged(answer, passed, below)) guard.vouched = answer
    // Whatever a guard lets stand is its word, but for the host's own question, which the host's classifier may answer.
    const isHostsAsk =
      (isPassedOn || isForwarded) && isAsk?.(answer) && this.#fromCore.some((hosts) => isSameData(hosts, answer))
    if (!isHostsAsk) this.#words.record(link.name, answer, below, isReal)
    return answer
  }

  /** Whether all that enters with a guard's answer is its own, or what it passed, or what the core made of that. */
  #hasJudged(answer: Fields, passed: Fields, below: Fields | undefined): boolean {
    if (!below || this.#fromCore.some((entered) => this.#entersAlike(entered, below))) return true
    return this.#rule.entering!.every(
      (field) => !isSameData(answer[field], below[field]) || isSameData(below[field], passed[field]),
    )
  }

  #entersAlike(one: Fields, other: Fields | undefined): boolean {
    return other !== undefined && this.#rule.entering!.every((field) => isSameData(one[field], other[field]))
  }

  async #neighbourTurn(link: Link, ...[input, beneath, dispatch, chainRun]: Parameters<Step>): Promise<Fields> {
    const { outputs } = this.#setting
    const { kind, isAsk } = this.#rule
    const isWatched = link.tier === 'user' && (kind === 'run' || kind === 'review')
    const below: Fields[] = []
    const hearsChecks = link.tier === 'user' && kind === 'verdict'
    let unanswered = 0
    let mayCarryWithheld = false
    const next: Beneath = async (offered, run) => {
      mayCarryWithheld ||= unanswered > 0 || (below.length > 0 && outputs.overruler !== undefined)
      // The hooks beneath may quote what they are given.
      const given = isWatched && kind === 'review' && outputs.overrulerOf(link.name) ? input : offered
      if (given !== input) this.#rewriter = link.name
      unanswered += 1
      const answer = (await beneath(given, run)) as Fields
      // A hook that nobody waits for any longer would hear the output with no guard left to judge it.
      if (isWatched) run?.cancel.throwIfCancelled()
      unanswered -= 1
      if (isWatched || (hearsChecks && hasWords(answer, this.#rule))) outputs.heard(link.name)
      remember(below, answer)
      return answer
    }
    if (isWatched && kind === 'review' && link.hooksOn(dispatch.event).length > 0) outputs.heard(link.name)
    const place = chainRun.steps.length
    const given = await takeTurn(dispatch, link, input, chainRun, next)
    if (given === PASS_ON) return (await beneath(input)) as Fields
    const answer = this.#shown.fromNeighbour(given as Fields, below)
    const last = below.at(-1)
    if (link.mayApprove && last && isAsk?.(last) && (answer.decision === 'allow' || answer.allow))
      this.#words.ask = undefined
    if (hearsChecks && below.some((heard) => hasWords(heard, this.#rule) && altersOutput(answer, heard)))
      outputs.altered()
    if (!isWatched) return answer

    const outrun = unanswered > 0 ? this.#guardOn(...(kind === 'run' ? OUTPUT_EVENTS : [dispatch.event])) : undefined
    const standing = this.#heldBack(link.name, answer, below, { outrun, mayCarryWithheld })
    if (outrun) outputs.leftBehind(outrun)
    // A plugin above could read an answer that is set aside in `next.trace`, and give it as its own.
    if (!isSameData(standing, answer)) chainRun.concealedFrom = Math.min(chainRun.concealedFrom, place)
    return standing
  }

  /** What counts of the answer of a plugin that may know more of the output than a guard has let through. */
  #heldBack(plugin: string, answer: Fields, below: readonly Fields[], { outrun, mayCarryWithheld }: Attempts): Fields {
    const { outputs, notify, isStage } = this.#setting
    const { event } = this.#dispatch
    const isReview = this.#rule.kind === 'review'
    const last = below.at(-1)
    // The output was still on its way to a guard, or came of an attempt that began after a guard had judged another.
    const unjudgedBy =
      (outputs.isHeard && outrun) ||
      (event === 'tool.call' && below.length > 1 && (outputs.stageGuard || (mayCarryWithheld && outputs.overruler)))
    if (unjudgedBy) outputs.withheld(unjudgedBy, isStage)
    // A guard on PostToolUse is not raised for a refusal or a failure, and is not shown context or blocks.
    const reviews = (guard: GuardRecord): boolean =>
      guard.mayReview('classic.PostToolUse', this.#input.tool, this.#dispatch)
    const reviewer = event === 'tool.run' && last ? this.#guards.find(reviews)?.link.name : undefined
    const guard = unjudgedBy || reviewer || outputs.overrulerOf(plugin)
    if (!guard) {
      if (below.length > 1 || ((last || isReview) && altersOutput(answer, last ?? {}))) outputs.altered()
      return answer
    }
    const standing = this.#words.replacement?.answer ?? last
    if (!unjudgedBy && isSameData(answer, standing)) return standing!
    const message = `Its answer to ${event} is set aside: it could bring back what the guard ${guard} withheld.`
    notify({ code: 'GUARD_PREVAILED', plugin, message })
    if (isReview) return standing ?? {}
    if (last && !unjudgedBy && !this.#rule.isRefusal(answer)) return last
    // Its refusal stands, without its words.
    outputs.withheld(guard, isStage)
    return this.#words.refuse(guard, `the guard ${guard} could not judge the answer of ${plugin}`)
  }

  #guardOn(...events: string[]): string | undefined {
    return this.#guards.find(({ link }) => events.some((event) => link.hooksOn(event).length > 0))?.link.name
  }

  /** A plugin above a guard can answer without `next`, or ask the guard about something else. */
  async #askThoseLeftOut(answer: Fields, cancel: Cancel): Promise<Fields> {
    const { kind, entering = [] } = this.#rule
    const { event, row, authorship } = this.#dispatch
    if (kind === 'run') return answer
    const left = this.#guards.filter((guard) =>
      kind === 'entry' ? guard.openTurns > 0 || !this.#entersAlike(answer, guard.vouched) : !guard.hasAnswered,
    )
    if (left.length === 0) return answer

    const entered = (from: Fields): Fields => Object.fromEntries(entering.map((field) => [field, from[field]]))
    // A redactor goes on from what those before it have left.
    const standing = this.#words.replacement?.answer
    const output = standing?.updatedToolOutput ?? standing?.updatedMCPToolOutput
    if (output !== undefined && 'tool_response' in this.#input) this.#input = { ...this.#input, tool_response: output }
    const core = (reached: Fields): unknown =>
      kind === 'review' ? (standing ?? row.neutral!(reached)) : defined({ ...answer, ...entered(reached) })
    const links = left.map((guard): InternalLink => ({
      tier: 'core',
      event,
      run: (...turn) => this.#guardTurn(guard, ...turn),
    }))
    const input = { ...this.#input, ...entered(answer) }
    const judged = await runChain({ ...this.#dispatch, links, core }, 0, input, new ChainRun(cancel, TOP, undefined))
    if (kind === 'entry') return judged as Fields
    if (kind === 'verdict') return answer
    const isOverruled = this.#setting.outputs.overrulerOf(authorship?.plugin ?? '') !== undefined
    return this.#words.replacement?.answer ?? (isOverruled ? {} : answer)
  }
}
