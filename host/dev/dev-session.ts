import { ModError } from '../../runtime/base/errors.js'
import { Semaphore } from '../../runtime/base/semaphore.js'
import type { ProfileName } from '../../runtime/contract/profiles.js'
import type { Conversation } from '../conversation/conversation.js'
import { type ConversationOptions, openConversation } from '../conversation/open.js'
import type { OpenPane } from '../conversation/screen.js'
import { FRAME_COLUMNS, ScreenView } from '../conversation/screen-view.js'
import { createHost } from '../index.js'
import type { DiscoveryInput } from '../plugins/discover.js'
import type { PluginDetails } from '../plugins/plugin-spec.js'
import type { Registered } from '../session/mod-session.js'
import type { Span, Terminal } from '../terminal/terminal.js'
import { completionsOf } from './completion.js'
import type { Frontend, FrontendUser } from './frontend.js'
import { showHelp } from './help.js'
import { Inbox } from './inbox.js'
import { LiveMods } from './live-mods.js'
import { Play } from './play.js'
import { Reports, type TraceLevel } from './reports.js'
import { INDENT, standIns } from './stand-ins.js'
import { AGENT_TOOLS, knownTools } from './tools.js'
import { type ActionName, mistyped, readLine } from './typed-line.js'

type Setup = DiscoveryInput & { profileName: ProfileName; plugins: PluginDetails[] }

export interface DevOptions extends Pick<ConversationOptions, 'dialect' | 'store'> {
  dirs: readonly string[]
  trace: TraceLevel
  readSetup(): Setup
  openFrontend(user: FrontendUser): Frontend
}

export interface DevOutcome {
  /** Whether the files failed to load, as they were at the end. */
  isBroken: boolean
  /** Whether a line could not be read or carried out. */
  hasFailed: boolean
}

const NOTHING_REGISTERED: Registered = { commands: [], tools: [], agents: [] }

/** `mod-run dev`: takes the author's lines one at a time, through mods that follow their files. */
export class DevSession {
  readonly #options: DevOptions
  readonly #host = createHost()
  readonly #inbox = new Inbox()
  readonly #work = new Semaphore(1)
  readonly #frontend: Frontend
  readonly #out: Terminal
  readonly #reports: Reports
  readonly #mods: LiveMods<Setup>
  #view: ScreenView | undefined
  #registered = NOTHING_REGISTERED
  /** Of the line that is being played. */
  #running: { controller: AbortController; letNextIn(): void } | undefined
  /** The panes whose opener waits for them to close. */
  #awaited: OpenPane[] = []
  #hasFailed = false
  #hasQuit = false
  #onQuit: (() => void) | undefined

  readonly #actions: Record<ActionName, (operand: string, play: () => Play) => unknown> = {
    say: (text, play) => play().say(text),
    open: (id, play) => play().open(id, this.#mods.firstName),
    press: (name, play) => play().press(name),
    system: (_, play) => play().showSystem(),
    trace: (level) => this.#reports.setTrace(level),
    reload: () => this.#mods.load(),
    restart: () => {
      this.#mods.giveUpSession()
      return this.#mods.load()
    },
    help: () => showHelp(this.#out),
    quit: () => this.quit(),
  }

  constructor(options: DevOptions) {
    this.#options = options
    this.#frontend = options.openFrontend({
      inbox: this.#inbox,
      view: () => (this.#mods.conversation ? this.#view : undefined),
      hint: () => this.#hint(),
      complete: (line) => completionsOf(line, this.#registered),
      interrupt: () =>
        this.#running?.controller.signal.aborted === false ? this.#running.controller.abort() : this.quit(),
      quit: () => this.quit(),
    })
    this.#out = this.#frontend.out
    this.#reports = new Reports(this.#frontend, options.trace, () => this.#mods.giveUpSession())
    this.#mods = new LiveMods({
      dirs: options.dirs,
      out: this.#out,
      readSetup: options.readSetup,
      open: (setup) => this.#open(setup),
      onLoaded: () => this.#settle(),
    })
  }

  /** Resolves when the input has ended or the author has quit, and the session is closed. */
  async run(): Promise<DevOutcome> {
    try {
      await Promise.race([new Promise<void>((resolve) => (this.#onQuit = resolve)), this.#readLines()])
    } finally {
      this.quit()
      this.#frontend.close()
      await this.#mods.close().finally(() => this.#host.close())
    }
    return { isBroken: this.#mods.isBroken, hasFailed: this.#hasFailed }
  }

  quit(): void {
    this.#hasQuit = true
    this.#running?.controller.abort()
    this.#inbox.end()
    this.#onQuit?.()
  }

  async #readLines(): Promise<void> {
    if (this.#frontend.isLive) showHelp(this.#out)
    await this.#mods.load()
    for (let typed; !this.#hasQuit && (typed = await this.#inbox.next()) !== undefined;) {
      const line = typed.trim()
      if (line !== '') await this.#perform(['bold', `> ${line}`], (play) => this.#playLine(line, play))
    }
    if (this.#mods.conversation) await this.#perform(undefined, (play) => play().endTurn())
  }

  async #playLine(text: string, play: () => Play): Promise<unknown> {
    const line = readLine(text, knownTools(this.#registered.tools))
    if (line.kind === 'action') return this.#actions[line.name](line.operand, play)
    if (line.kind === 'call') return play().call(line.call)
    if (line.kind === 'prompt') return play().prompt(line.text)
    // The session refuses a command of a mod whose files have changed since it was loaded.
    if (this.#mods.isBroken) throw mistyped('No command runs until the files load again.')
    return play().command(line.name, line.text)
  }

  /** One piece of work at a time. One that waits for a pane to close lets the next in, which may be what closes it. */
  #perform(heading: Span | undefined, work: (play: () => Play) => Promise<unknown>): Promise<void> {
    return this.#work.run(async () => {
      await this.#mods.current()
      if (this.#hasQuit) return
      if (heading) this.#out.line(heading)
      const controller = new AbortController()
      await new Promise<void>((letNextIn) => {
        this.#running = { controller, letNextIn }
        void work(() => this.#play(controller.signal))
          .catch((error: unknown) => this.#showError(error))
          .finally(letNextIn)
      })
      this.#running = undefined
      this.#mods.conversation?.parts.prompts.offerQueued()
      await this.#settle()
    })
  }

  #play(signal: AbortSignal): Play {
    const { conversation } = this.#mods
    if (!conversation) throw mistyped('Nothing is loaded. Mend the error above, and save.')
    return new Play(conversation, this.#out, signal)
  }

  #showError(error: unknown): void {
    if (this.#hasQuit) return
    this.#hasFailed = true
    const isMistyped = error instanceof ModError && error.code === 'USAGE'
    this.#out.error(isMistyped ? error.message : error, INDENT)
  }

  async #open({ plugins, profileName: profile, settings }: Setup): Promise<Conversation> {
    const [frontend, out] = [this.#frontend, this.#out]
    const { dialect, store } = this.#options
    this.#view = undefined
    frontend.setStatus()
    const conversation = await openConversation(
      this.#host,
      { plugins, profile, settings, dialect, store, on: this.#reports.listeners },
      {
        ...standIns(this.#inbox, out),
        tools: Object.fromEntries(AGENT_TOOLS.map(({ name }) => [name, { as: name }])),
        screen: {
          columns: Math.max(frontend.size.columns - FRAME_COLUMNS, 1),
          rows: frontend.size.rows,
          onChange: () => this.#onScreenChange(),
        },
        show: (remark) => this.#reports.showRemark(remark),
        onPrompt: (text) => void this.#perform(['dim', '> (a mod submits a prompt)'], (play) => play().send(text)),
        onAbort: () => void this.#perform(['dim', '> (a mod aborts the turn)'], (play) => play().endTurn()),
      },
    )
    this.#view = new ScreenView(conversation.screen, {
      keys: { next: 'ctrl+o', close: 'ctrl+x' },
      color: out.hasColours,
      mask: out.mask,
      edge: (text, isFocused) => out.format([isFocused ? 'cyan' : 'dim', text]),
      onChange: () => frontend.onChange(),
      onError: (error) => out.error(error, INDENT),
    })
    return conversation
  }

  #onScreenChange(): void {
    void this.#view?.update()
    const panes = this.#mods.conversation?.screen.panes ?? []
    const awaited = panes.filter(({ wait, drawing }) => wait && drawing)
    if (awaited.some((pane) => !this.#awaited.includes(pane))) this.#running?.letNextIn()
    this.#awaited = awaited
  }

  async #settle(): Promise<void> {
    const { conversation } = this.#mods
    if (this.#hasQuit) return
    this.#registered = (await conversation?.session.registrations()) ?? NOTHING_REGISTERED
    if (conversation && !this.#frontend.isLive) {
      const { screen } = conversation
      await screen.refresh()
      // A redraw after a change of state may wait for the next frame, and a pipe has no later chance to show it.
      await Promise.allSettled(
        [screen.band, ...screen.panes.map(({ drawing }) => drawing)].map((each) => each?.redraw()),
      )
    }
    await this.#view?.update()
    this.#frontend.onSettled()
  }

  #hint(): Span {
    const { isBroken, conversation } = this.#mods
    if (isBroken) return ['red', `The files do not load${conversation ? ', so the version before goes on' : ''}`]
    if (!conversation) return 'Loading…'
    if (this.#running) return 'Working… Ctrl+C interrupts'
    if (this.#view?.isFocused) return 'Tab moves · Enter presses · Esc returns to the prompt'
    const turn = conversation.parts.turns.main ? ['A turn is running, and :say ends it'] : []
    return [...turn, 'prompt  /command  !bash  @Tool  :help'].join(' · ')
  }
}
