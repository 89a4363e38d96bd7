import { OP } from '../base/ops.js'
import { Semaphore } from '../base/semaphore.js'
import { isTurnSpent, takeTurn } from '../base/turns.js'
import { fromThread } from './errors.js'
import { type CodecOptions, UNLIMITED, weightOf } from './format.js'
import { Line, type LineOptions, type Parcel } from './line.js'
import { type Incoming, Peer } from './peer.js'
import type { Protocol, Services } from './protocol.js'
import type { Branch } from './trunk.js'

export interface PortOptions<Local extends Protocol<Local>> extends Pick<LineOptions, 'digested'> {
  services: Services<Local, Incoming>
  /** Says which outgoing messages hold a payload that must be bounded. */
  limitsOf?(op: number, requestName: string | undefined, value: unknown): CodecOptions
  /** Names what a request is about, where a later one about the same makes it needless. */
  topicOf?(requestName: string, payload: unknown): string | undefined
  /** On the host's thread, a message is read or answered only in a turn that has time, and while the line has room. */
  isHost?: boolean
}

/** A peer on a port between threads. Both ends are our own code, so their messages are taken as typed. */
export class PortPeer<Remote extends Protocol<Remote>, Local extends Protocol<Local>> extends Peer<Remote> {
  readonly line: Line
  readonly #unread: Parcel[] = []
  readonly #turns = new Semaphore(1)
  #onRoom: (() => void) | undefined
  #isClosed = false
  #lastTurn: Promise<void> | undefined

  constructor(branch: Branch, { services, limitsOf, topicOf, digested, isHost = false }: PortOptions<Local>) {
    super({
      serve: (name, payload, request) => {
        request.bytes = weightOf(this.line.lastReceived)
        return services[name as keyof Local](payload, request)
      },
      revive: fromThread,
      post: (op, id, value) => {
        const { 0: name, 1: payload } = op === OP.request ? (value as [string, unknown]) : []
        this.line.send([op, id, value], limitsOf?.(op, name, value) ?? UNLIMITED, name && topicOf?.(name, payload))
      },
      beforeAnswer: () => (isHost && this.#mustWait ? this.#turn() : undefined),
    })
    this.line = new Line(branch, {
      holdsBack: !isHost,
      digested,
      onMessage: ({ 0: op, 1: id, 2: value }) => this.receive(op, id, value),
      onRoom: () => this.#onRoom?.(),
      onParcel: (parcel) => {
        if (!isHost || (this.#unread.length === 0 && !this.#mustWait)) this.line.open(parcel)
        else if (this.#unread.push(parcel) === 1) void this.#catchUp()
      },
    })
    branch.onClose(() => {
      this.#isClosed = true
      this.#onRoom?.()
      // A worker's last messages, such as its writes of state, still count.
      for (const parcel of this.#unread.splice(0)) this.line.open(parcel)
    })
  }

  /** Set while a message waits to be read or answered. It resolves when the last one that waits has its turn. */
  get backlog(): Promise<void> | undefined {
    return this.#lastTurn
  }

  get #isBlocked(): boolean {
    return this.line.isFull && !this.#isClosed
  }

  get #mustWait(): boolean {
    return this.#isBlocked || isTurnSpent()
  }

  /** A session queues for one turn at a time, so a flood from it does not push the others back. */
  #turn(): Promise<void> {
    const turn: Promise<void> = this.#turns.run(async () => {
      do {
        if (this.#isBlocked) await new Promise<void>((resolve) => (this.#onRoom = resolve))
        await takeTurn()
      } while (this.#isBlocked)
      if (this.#lastTurn === turn) this.#lastTurn = undefined
    })
    return (this.#lastTurn = turn)
  }

  async #catchUp(): Promise<void> {
    while (this.#unread.length > 0) {
      await this.#turn()
      const parcel = this.#unread.shift()
      if (parcel !== undefined) this.line.open(parcel)
    }
  }
}
