import { basename } from 'node:path'
import { ModError } from '../../runtime/base/errors.js'
import type { SessionListeners } from '../base/reports.js'
import type { EndReason, ModSession } from '../session/mod-session.js'
import { type Conversation, type ConversationOptions, openConversation } from '../conversation/index.js'
import { agentOf } from './conversations.js'
import { Callbacks } from './callbacks.js'
import type { ClientConnection } from './connection.js'
import { ServedDrawings } from './drawings.js'
import { refusal, sessionClosed } from '../rpc/errors.js'
import type { RpcIncoming } from '../rpc/peer.js'
import { Overseer } from './overseer.js'
import { applyPolicy } from './policy.js'
import type { Params } from '../rpc/protocol.js'

interface Opened {
  session: ModSession
  /** Set if the client described its `agent`. */
  conversation: Conversation | undefined
}

interface Entry {
  /** A promise, so that a client may send calls right behind `session.open`. */
  opening: Promise<Opened>
  callbacks: Callbacks
  drawings: ServedDrawings
  isClosing: boolean
  forget(): void
}

export interface ServedSession extends Opened {
  callbacks: Callbacks
  drawings: ServedDrawings
}

/** The sessions of one connection, by the client's names for them. No other connection can reach this table. */
export class Sessions {
  readonly #connection: ClientConnection
  readonly #entries = new Map<string, Entry>()

  constructor(connection: ClientConnection) {
    this.#connection = connection
  }

  open(params: Params<'session.open'>, { signal, size }: RpcIncoming): Promise<ModSession> {
    const { session: name, plugins = [] } = params
    if (this.#entries.has(name)) throw refusal('SESSION_NAME_TAKEN', `This connection already has a session "${name}".`)
    // A session keeps its options, so their bytes count for as long as it lives.
    const release = this.#connection.hold({ sessions: 1, realms: plugins.length, bytes: size })
    const ended = new AbortController()
    const overseer = new Overseer(this.#connection, name, ended.signal)
    const drawings = new ServedDrawings(this.#connection, overseer)
    const callbacks = new Callbacks(this.#connection.peer, name, ended.signal)
    const forget = (): void => {
      if (ended.signal.aborted) return
      ended.abort()
      this.#entries.delete(name)
      drawings.forgetAll()
      release()
    }
    const opening = this.#start(params, callbacks, overseer, signal)
    this.#entries.set(name, { opening, callbacks, drawings, forget, isClosing: false })
    opening.catch(forget)
    return opening.then(({ session }) => session)
  }

  async get(name: string): Promise<ServedSession> {
    const { opening, callbacks, drawings } = this.#entry(name)
    return { callbacks, drawings, ...(await opening) }
  }

  async close(name: string, reason: EndReason | undefined): Promise<void> {
    const entry = this.#entry(name)
    entry.isClosing = true
    await end(entry, reason)
  }

  async closeAll(): Promise<void> {
    await Promise.allSettled([...this.#entries.values()].map((entry) => end(entry, undefined)))
  }

  #entry(name: string): Entry {
    const entry = this.#entries.get(name)
    if (!entry) throw refusal('SESSION_UNKNOWN', `This connection has no session "${name}".`)
    if (entry.isClosing) throw sessionClosed()
    return entry
  }

  async #start(
    params: Params<'session.open'>,
    callbacks: Callbacks,
    overseer: Overseer,
    signal: AbortSignal,
  ): Promise<Opened> {
    const connection = this.#connection
    const { host, options } = connection.service
    const { session: name, handlers = [], hooks, tools, model, trace = false, agent, ...plain } = params
    await overseer.takeFromTotals({ sessions: 1, realms: params.plugins?.length })
    const given = {
      ...plain,
      ...(await applyPolicy(params, options.policy, overseer.grantRefused)),
      handlers: callbacks.handlers(handlers),
      hooks: hooks && callbacks.hooks(hooks),
      tools: tools && callbacks.toolHost(undefined, tools),
      model: model ? callbacks.model() : undefined,
      on: this.#listeners(name, trace),
      signal,
    }
    async function openSession(all: ConversationOptions): Promise<ModSession> {
      const session = await host.openOverseen(all, overseer).catch((error: unknown) => {
        if (!(error instanceof ModError) || error.code !== 'RECORDING_FAILED') throw error
        // The path is the operator's to know.
        connection.log('warn', 'recording failed', { session: name, reason: error.message })
        throw refusal('RECORDING_FAILED', 'The server cannot write to its folder of recordings.')
      })
      const recording = given.record && basename(given.record)
      overseer.record('session opened', { sessionId: session.id, profile: params.profile ?? 'claude', recording })
      return session
    }
    if (!agent) return { session: await openSession(given), conversation: undefined }
    const conversation = await openConversation({ openSession }, given, agentOf(agent, name, callbacks))
    return { session: conversation.session, conversation }
  }

  #listeners(session: string, isTraced: boolean): SessionListeners {
    const connection = this.#connection
    const { metrics } = connection.service
    return {
      log: (log) => connection.tell('log', { session, ...log }),
      notice: (notice) => connection.tell('notice', { session, ...notice }),
      trace: isTraced ? (trace): void => connection.tell('trace', { session, ...trace }) : undefined,
      failure(failure) {
        metrics.failures.inc({ kind: failure.kind })
        connection.tell('failure', { session, ...failure })
      },
      recovery(recovery) {
        metrics.recoveries.inc()
        connection.log('warn', 'recovery', { session, ...recovery })
        connection.tell('recovery', { session, ...recovery })
      },
    }
  }
}

async function end({ opening, forget }: Entry, reason: EndReason | undefined): Promise<void> {
  try {
    const { session, conversation } = await opening
    await (conversation ?? session).close(reason)
  } finally {
    forget()
  }
}
