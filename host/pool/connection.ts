import { messageOf } from '../../runtime/base/errors.js'
import type { CodecOptions } from '../../runtime/wire/format.js'
import { UNLIMITED } from '../../runtime/wire/format.js'
import { type Emit, OP } from '../../runtime/base/ops.js'
import type { Incoming, Outgoing } from '../../runtime/wire/peer.js'
import { PortPeer } from '../../runtime/wire/port-peer.js'
import type { Protocol, Services } from '../../runtime/wire/protocol.js'
import type { WorkerSetting, WorkerTask } from '../../runtime/wire/session-messages.js'
import { watch } from './watchdog.js'
import type { WorkerLease, WorkerPool } from './worker-pool.js'

export interface WorkerLoss {
  reason: string
  /** The slot of the plugin that was running, where one was. */
  slot: number | undefined
  cause: unknown
}

export interface ConnectionOptions<Local extends Protocol<Local>> extends WorkerSetting {
  job: WorkerTask['job']
  services: Services<Local, Incoming>
  /** Returns the error with which everything in flight fails. */
  onLost(loss: WorkerLoss): Error
}

/** The host's line to one session on a worker. It keeps the process alive only while it waits for an answer. */
export class WorkerConnection<Remote extends Protocol<Remote>, Local extends Protocol<Local>> {
  readonly isShared: boolean
  /** Why it has ended, once it has. */
  failure: Error | undefined
  /** Set by every message to the worker. A recorded session clears it, to tell when a step is over. */
  hasNews = false
  readonly #options: ConnectionOptions<Local>
  readonly #lease: WorkerLease
  readonly #peer: PortPeer<Remote, Local>
  readonly #stopWatching: () => void

  constructor(pool: WorkerPool, options: ConnectionOptions<Local>) {
    const { job, profile, limits, isShared, usesSnapshot } = options
    const { payloadBytes, payloadDepth } = limits
    const bounded = (envelopeDepth: number): CodecOptions => ({ payloadBytes, payloadDepth, envelopeDepth })
    const [ofEvent, ofAnswer] = [bounded(3), bounded(1)]
    const limitsOf = (op: number, name: string | undefined): CodecOptions => {
      this.hasNews = true
      if (op === OP.request) return name === 'dispatch' ? ofEvent : UNLIMITED
      return op === OP.reject || job !== 'session' ? UNLIMITED : ofAnswer
    }
    this.isShared = isShared
    this.#options = options
    this.#lease = pool.lease({ job, profile, limits, isShared, usesSnapshot })
    this.#peer = new PortPeer(this.#lease.branch, { services: options.services, limitsOf, isHost: true })
    this.#lease.branch.onClose(() => {
      const { cause } = this.#lease
      this.#lose(cause === undefined ? 'the worker ended' : `the worker ended: ${messageOf(cause)}`)
    })
    this.#stopWatching = watch(this.#lease.heartbeat, options, () => this.#lose('its code was stuck past its budget'))
  }

  get backlog(): Promise<void> | undefined {
    return this.#peer.backlog
  }

  request<Name extends keyof Remote>(
    name: Name,
    payload: Remote[Name]['payload'],
    emit?: Emit,
  ): Outgoing<Remote[Name]['result']> {
    const { branch } = this.#lease
    const outgoing = this.#peer.request(name, payload, emit)
    const onEnd = (): void => branch.hold(this.#peer.openRequests > 0)
    branch.hold(true)
    outgoing.result.then(onEnd, onEnd)
    return outgoing
  }

  notify<Name extends keyof Remote>(name: Name, payload: Remote[Name]['payload']): void {
    this.#peer.notify(name, payload)
  }

  cancel({ id }: Outgoing): void {
    this.#peer.cancel(id)
  }

  /** Cancels a call, then has its code interrupted, and at last ends a worker that still does not answer. */
  abort(outgoing: Outgoing, callId: number): void {
    const { abortGraceMs } = this.#options.limits
    const { heartbeat } = this.#lease
    let looks = 0
    const timer = setInterval(() => {
      heartbeat.markAborted(callId)
      // A worker that is late but runs no guest code is only short of CPU.
      if (++looks >= 2 && !this.isShared && heartbeat.read()) {
        this.#lose(`it did not acknowledge an abort within limits.abortGraceMs (${abortGraceMs} ms)`)
      }
    }, abortGraceMs / 2).unref()
    const acknowledged = (): void => {
      clearInterval(timer)
      // A session that has closed first must not leave its code spinning on a shared worker.
      if (this.failure) heartbeat.markAborted(callId)
    }
    outgoing.result.then(acknowledged, acknowledged)
    this.cancel(outgoing)
  }

  /** Fails what is in flight with `reason`. A dedicated worker that is busy is ended instead of being reused. */
  close(reason: Error): void {
    if (this.failure) return
    // A request that has not begun yet may still start code that spins, and hold up the worker's next session.
    const isBusy = this.#peer.openRequests > 0 || this.#lease.heartbeat.read() !== undefined
    this.#fail(reason)
    if (!this.isShared && isBusy) this.#lease.terminate()
    else this.#lease.release()
  }

  #lose(reason: string): void {
    if (this.failure) return
    this.#fail(this.#options.onLost({ reason, cause: this.#lease.cause, slot: this.#lease.heartbeat.read()?.slot }))
    this.#lease.terminate()
  }

  #fail(error: Error): void {
    this.failure = error
    this.#stopWatching()
    this.#peer.fail(error)
  }
}
