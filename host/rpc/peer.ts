import { Abandoned, Cancel } from '../../runtime/base/cancel.js'
import { OpenTable } from '../../runtime/base/open-table.js'
import { messageOf } from '../../runtime/base/errors.js'
import { isRecord } from '../../runtime/base/equal.js'
import type { Emit } from '../../runtime/base/ops.js'
import { toJson } from '../../runtime/base/data.js'
import type { Later } from '../base/calls.js'
import { refusal } from './errors.js'
import {
  errorFrom,
  errorResponse,
  isId,
  isRequest,
  isResponse,
  type RpcId,
  type RpcRequest,
  type RpcResponse,
} from './json-rpc.js'

const MOST_IN_BATCH = 256

/** Requests by name, each with the types of its params and of its result. */
export type Signatures<Table> = { [Name in keyof Table]: { params: unknown; result: unknown } }

/** A function for each request of a table. Where the result is `null`, it may return nothing. */
export type Implementation<Table extends Signatures<Table>, Context extends unknown[]> = {
  [Name in keyof Table]: (params: Table[Name]['params'], ...context: Context) => Returned<Table[Name]['result']>
}

type Returned<Result> = null extends Result ? Later<Result | void> : Later<Result>

/** A request of the other side. */
export class RpcIncoming {
  /** Absent for a notification. */
  readonly id: RpcId | undefined
  /** The length of the message that brought it. */
  readonly size: number
  /** Sends a chunk, and resolves when the other side wants the next. */
  readonly emit: Emit
  readonly cancel = new Cancel()

  constructor(id: RpcId | undefined, size: number, emit: Emit) {
    this.id = id
    this.size = size
    this.emit = emit
  }

  get signal(): AbortSignal {
    return this.cancel.signal
  }
}

export interface RequestOptions {
  signal?: AbortSignal | undefined
  onChunk?: Emit | undefined
}

export interface RpcPeerOptions {
  send(text: string): void
  serve(method: string, params: unknown, incoming: RpcIncoming): unknown
  /** Throws if there is no room to keep this message. Returns what to call when it is no longer kept. */
  admit?(text: string): () => void
  /** Throws for a request or an answer that the other side would not take. */
  vet?(text: string): void
}

interface RpcOutgoing {
  onChunk: Emit | undefined
  settle(response: RpcResponse): void
}

/**
 * One end of a JSON-RPC connection, with the protocol's two additions: `$/cancel` and `$/chunk`. `Asked` and `Told`
 * are the requests and the notifications that this end may send.
 */
export class RpcPeer<Asked extends Signatures<Asked>, Told = object> {
  readonly #options: RpcPeerOptions
  readonly #incoming = new OpenTable<unknown, Cancel>()
  readonly #outgoing = new OpenTable<unknown, RpcOutgoing>()
  #lastId = 0
  #failure: Error | undefined

  constructor(options: RpcPeerOptions) {
    this.#options = options
  }

  async request<Name extends keyof Asked & string>(
    method: Name,
    params: Asked[Name]['params'],
    options?: RequestOptions,
  ): Promise<Asked[Name]['result']> {
    return this.#start(method, params, options).result
  }

  /** `request`, for a caller that needs the id. It throws if nothing was sent. */
  start<Name extends keyof Asked & string>(
    method: Name,
    params: Asked[Name]['params'],
    options?: RequestOptions,
  ): { id: number; result: Promise<Asked[Name]['result']> } {
    return this.#start(method, params, options)
  }

  notify<Name extends keyof Told & string>(method: Name, params: Told[Name]): void {
    this.#options.send(encode({ jsonrpc: '2.0', method, params }))
  }

  /** Reports a fault that belongs to no request. */
  complain(error: unknown): void {
    this.#options.send(encode(errorResponse(null, error)))
  }

  /** Never rejects. */
  async receive(text: string): Promise<void> {
    let message: unknown
    try {
      message = JSON.parse(text)
    } catch (error) {
      return this.complain(refusal('MESSAGE_NOT_JSON', `A message is not JSON: ${messageOf(error)}`))
    }
    if (Array.isArray(message)) return this.#receiveBatch(message, text).catch((error: unknown) => this.complain(error))
    const response = await this.#receiveOne(message, text.length)
    if (response) this.#options.send(this.#encodeResponse(response))
  }

  /** Fails an open request of ours, and tells the other side to stop working on it. */
  cancel(id: number, reason: Error): void {
    this.#options.send(encode({ jsonrpc: '2.0', method: '$/cancel', params: { id } }))
    this.#outgoing.get(id)?.settle(errorResponse(id, reason))
  }

  /** No answer can come any longer, so our own requests fail, now and from now on. */
  stopAsking(reason: Error): void {
    this.#failure ??= reason
    for (const id of this.#outgoing.keys()) this.#outgoing.get(id)?.settle(errorResponse(id, reason))
  }

  /** Aborts what the other side has asked for. */
  abortAll(reason: Error): void {
    for (const cancel of this.#incoming.values()) cancel.cancel(reason)
  }

  #start(
    method: string,
    params: unknown,
    { signal, onChunk }: RequestOptions = {},
  ): { id: number; result: Promise<unknown> } {
    const aborted = (): Error => refusal('ABORTED', `${method} was aborted.`)
    if (this.#failure) throw this.#failure
    if (signal?.aborted) throw aborted()
    const id = ++this.#lastId
    const text = encode({ jsonrpc: '2.0', id, method, params })
    this.#options.vet?.(text)
    const release = this.#options.admit?.(text)
    const cancel = (): void => this.cancel(id, aborted())
    const result = new Promise((resolve, reject) => {
      const settle = (response: RpcResponse): void => {
        this.#outgoing.delete(id)
        signal?.removeEventListener('abort', cancel)
        release?.()
        if (response.error) reject(errorFrom(response.error))
        else resolve(response.result)
      }
      this.#outgoing.set(id, { onChunk, settle })
    })
    signal?.addEventListener('abort', cancel)
    this.#options.send(text)
    return { id, result }
  }

  /** The batch and its answers are kept until the last of them is there, so they need admission too. */
  async #receiveBatch(members: unknown[], text: string): Promise<void> {
    if (members.length === 0 || members.length > MOST_IN_BATCH)
      throw refusal('MESSAGE_INVALID', `A batch has 1 to ${MOST_IN_BATCH} messages.`)
    const releases = [this.#options.admit?.(text)]
    const keep = (response: RpcResponse): string => {
      const answer = this.#encodeResponse(response)
      try {
        releases.push(this.#options.admit?.(answer))
        return answer
      } catch (error) {
        return encode(errorResponse(response.id, error))
      }
    }
    try {
      const sizes = members.map((member) => encode(member).length)
      const answers = await Promise.all(
        members.map(async (member, index) => {
          const response = await this.#receiveOne(member, sizes[index]!)
          return response && keep(response)
        }),
      )
      if (answers.some(Boolean)) this.#options.send(`[${answers.filter(Boolean).join(',')}]`)
    } finally {
      for (const release of releases) release?.()
    }
  }

  /** Resolves to the answer that is due, if one is. */
  async #receiveOne(message: unknown, size: number): Promise<RpcResponse | void> {
    if (isResponse(message)) return this.#outgoing.get(message.id)?.settle(message)
    if (!isRequest(message)) {
      const id = isRecord(message) && isId(message.id) ? message.id : null
      return errorResponse(id, refusal('MESSAGE_INVALID', 'A message is not one of JSON-RPC 2.0.'))
    }
    const { id } = message
    try {
      const result = (await this.#serve(message, size)) ?? null
      if (id !== undefined) return { jsonrpc: '2.0', id, result }
    } catch (error) {
      if (id !== undefined) return errorResponse(id, error)
    }
  }

  async #serve({ id, method, params }: RpcRequest, size: number): Promise<unknown> {
    const about = isRecord(params) ? params : {}
    if (method === '$/cancel') return this.#incoming.get(about.id)?.cancel(new Abandoned())
    if (method === '$/chunk') return this.#takeChunk(about.id, about.chunk)
    if (this.#incoming.has(id))
      throw refusal('MESSAGE_INVALID', `The request ${id} is still open. Give each its own id.`)
    const incoming: RpcIncoming = new RpcIncoming(id, size, async (chunk) => {
      await this.#start('$/chunk', { id, chunk }, { signal: incoming.signal }).result
    })
    const key = id === undefined ? incoming : id
    this.#incoming.set(key, incoming.cancel)
    try {
      return await this.#options.serve(method, params, incoming)
    } finally {
      this.#incoming.delete(key)
    }
  }

  /** One at a time, or a sender that does not wait could pile them up here. */
  async #takeChunk(id: unknown, chunk: unknown): Promise<void> {
    const outgoing = this.#outgoing.get(id)
    const onChunk = outgoing?.onChunk
    if (!outgoing || !onChunk)
      throw refusal('CHUNK_UNEXPECTED', 'That request is over, takes no chunks, or has not answered the last one.')
    outgoing.onChunk = undefined
    await onChunk(chunk)
    outgoing.onChunk = onChunk
  }

  #encodeResponse(response: RpcResponse): string {
    try {
      const text = encode(response)
      this.#options.vet?.(text)
      return text
    } catch (error) {
      return encode(errorResponse(response.id, error))
    }
  }
}

function encode(message: unknown): string {
  try {
    return toJson(message)
  } catch (error) {
    throw refusal('NOT_JSON', `A value cannot be written as JSON: ${messageOf(error)}`)
  }
}
