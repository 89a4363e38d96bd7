import { AsyncResource } from 'node:async_hooks'
import { ModError, withCoreRan } from '../../runtime/base/errors.js'
import type { Cancel } from '../../runtime/base/cancel.js'
import { OpenTable } from '../../runtime/base/open-table.js'
import { ENGINE_ORIGIN, type Fields } from '../../runtime/contract/rows/row.js'
import { isSameError } from '../../runtime/wire/errors.js'
import type { Incoming } from '../../runtime/wire/peer.js'
import type {
  CoreRequest,
  DispatchRequest,
  HostToWorker,
  ReviewRequest,
  WorkerToHost,
} from '../../runtime/wire/session-messages.js'
import { aborted, type CallContext, type CallOptions, type Core, type Dispatch } from '../base/calls.js'
import type { WorkerConnection } from '../pool/connection.js'
import { LazyContext } from './call-context.js'

export type SessionConnection = WorkerConnection<HostToWorker, WorkerToHost>

export type RouteOptions = CallOptions & Pick<DispatchRequest, 'wall' | 'only' | 'parent'>

export interface Router {
  /** Raises a stage of the open core call `parent`. */
  stage(parent: number): Dispatch
  /** The core of an event that a mod raised. */
  answer(request: CoreRequest, context: CallContext, incoming: Incoming): unknown
}

interface OpenCall {
  input: Fields
  core: Core
  review: CallOptions['review']
  /** The caller's async context. */
  scope: AsyncResource
  /** One for each run of the core that has been started. */
  runs: Cancel[]
  /** What the core threw last, and the error in which that travels. */
  thrown?: { error: unknown; sent: Error }
}

/** The host's calls that a worker is answering, each with the core that the worker may ask for. */
export class OpenCalls {
  readonly #router: Router
  readonly #calls = new OpenTable<number, OpenCall>()
  #lastId = 0

  constructor(router: Router) {
    this.#router = router
  }

  dispatch(
    connection: SessionConnection,
    event: string,
    input: Fields,
    options: RouteOptions,
    isTraced: boolean,
  ): Promise<unknown> {
    const { core, signal, emit, aliases, onAnswer, onGuards, review, hearers, wall, only, parent } = options
    const callId = (this.#lastId = (this.#lastId % 0x7fffffff) + 1)
    const call: OpenCall = { input, core, review, scope: new AsyncResource('mod-run'), runs: [] }
    const request: DispatchRequest = { callId, event, input }
    if (isTraced || aliases || onAnswer || wall || only || parent) {
      Object.assign(request, { isTraced, aliases, wantsAuthor: onAnswer !== undefined, wall, only, parent })
    }
    if (review || hearers) Object.assign(request, { isReviewed: review !== undefined, hearers })
    this.#calls.set(callId, call)
    const outgoing = connection.request('dispatch', request, emit)

    return new Promise((resolve, reject) => {
      const end = (): void => {
        this.#calls.delete(callId)
        signal?.removeEventListener('abort', abort)
      }
      // The caller hears at once, and no further core starts, however busy the worker is.
      const abort = (): void => {
        const error = aborted(event, signal!)
        end()
        for (const run of call.runs) run.cancel(error)
        if (parent === undefined) connection.abort(outgoing, callId)
        else connection.cancel(outgoing)
        reject(withCoreRan(error, call.runs.length > 0))
      }
      signal?.addEventListener('abort', abort)
      outgoing.result.then(
        ({ result, author, guards }) => {
          end()
          onAnswer?.(author)
          if (guards) onGuards?.(guards)
          resolve(result)
        },
        (error: unknown) => {
          end()
          // What the host's own core threw comes back as it was, if no mod caught it.
          reject(
            call.thrown && isSameError(call.thrown.sent, error)
              ? call.thrown.error
              : withCoreRan(error, call.runs.length > 0),
          )
        },
      )
    })
  }

  review(request: ReviewRequest): Fields {
    const review = this.#calls.get(request.callId)?.review
    if (!review) throw new ModError('ABORTED', { message: 'The tool call is over.' })
    return review(request)
  }

  async runCore(request: CoreRequest, incoming: Incoming): Promise<unknown> {
    const { cancel, emit } = incoming
    const { coreId, callId, rootId, origin = ENGINE_ORIGIN, listeners = [] } = request
    const context = new LazyContext(cancel, origin, listeners, emit, this.#router.stage(coreId), true)
    const call = this.#calls.get(callId ?? rootId ?? 0)
    if (callId === undefined) {
      const answer = (): unknown => this.#router.answer(request, context, incoming)
      return call ? call.scope.runInAsyncScope(answer) : answer()
    }
    if (!call) throw new ModError('ABORTED', { message: `${request.event} is over.` })
    call.runs.push(cancel)
    try {
      return await call.scope.runInAsyncScope(call.core, undefined, request.input ?? call.input, context)
    } catch (error) {
      call.thrown = { error, sent: error instanceof Error ? error : new Error(String(error)) }
      throw call.thrown.sent
    }
  }
}
