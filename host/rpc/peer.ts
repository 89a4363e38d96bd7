import {
  createJSONRPCRequest,
  isJSONRPCID,
  isJSONRPCRequest,
  isJSONRPCResponse,
  JSONRPCClient,
  type JSONRPCID,
  type JSONRPCRequest,
  type JSONRPCResponse,
  JSONRPCServer,
} from 'json-rpc-2.0'
import { messageOf } from '../../runtime/base/errors.js'
import { isRecord } from '../../runtime/base/equal.js'
import type { Emit } from '../../runtime/base/ops.js'
import { toJson } from '../../runtime/base/data.js'
import { errorFrom, errorResponse, refusal } from './errors.js'

const MOST_IN_BATCH = 256

/** A request of the other side. */
export interface RpcIncoming {
  /** Absent for a notification. */
  id: JSONRPCID | undefined
  signal: AbortSignal
  /** The length of the message that brought it. */
  size: number
  /** Sends a chunk, and resolves when the other side wants the next. */
  emit: Emit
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
  fail(error: unknown): void
}

/** One end of a JSON-RPC connection, with the protocol's two additions: `$/cancel` and `$/chunk`. */
export class RpcPeer {
  readonly #options: RpcPeerOptions
  readonly #server = new JSONRPCServer<number>({ errorListener: () => {} })
  /** It only pairs answers with requests. They are sent in `start`, where a failure keeps its code. */
  readonly #client = new JSONRPCClient(() => {})
  readonly #incoming = new Map<unknown, AbortController>()
  readonly #outgoing = new Map<unknown, RpcOutgoing>()
  #lastId = 0
  #failure: Error | undefined

  constructor(options: RpcPeerOptions) {
    this.#options = options
    this.#server.mapErrorToJSONRPCErrorResponse = errorResponse
    this.#server.handleMethodNotFound = async (request, size) => {
      const result = (await this.#serve(request, size as number)) ?? null
      return request.id === undefined ? null : { jsonrpc: '2.0', id: request.id, result }
    }
  }

  async request(method: string, params: unknown, options?: RequestOptions): Promise<unknown> {
    return this.start(method, params, options).result
  }

  /** `request`, for a caller that needs the id. It throws if nothing was sent. */
  start(
    method: string,
    params: unknown,
    { signal, onChunk }: RequestOptions = {},
  ): { id: number; result: Promise<unknown> } {
    const aborted = (): Error => refusal('ABORTED', `${method} was aborted.`)
    if (this.#failure) throw this.#failure
    if (signal?.aborted) throw aborted()
    const id = ++this.#lastId
    const request = createJSONRPCRequest(id, method, params)
    const text = encode(request)
    this.#options.vet?.(text)
    const release = this.#options.admit?.(text)
    const fail = (error: unknown): void => this.#client.receive(errorResponse(id, error))
    const cancel = (): void => {
      this.notify('$/cancel', { id })
      fail(aborted())
    }
    const result = Promise.resolve(this.#client.requestAdvanced(request)).then((response) => {
      this.#outgoing.delete(id)
      signal?.removeEventListener('abort', cancel)
      release?.()
      if (response.error) throw errorFrom(response.error)
      return response.result as unknown
    })
    this.#outgoing.set(id, { onChunk, fail })
    signal?.addEventListener('abort', cancel)
    this.#options.send(text)
    return { id, result }
  }

  notify(method: string, params: unknown): void {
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

  /** No answer can come any longer, so our own requests fail, now and from now on. */
  stopAsking(reason: Error): void {
    this.#failure ??= reason
    for (const { fail } of this.#outgoing.values()) fail(reason)
  }

  /** Aborts what the other side has asked for. */
  abortAll(reason: Error): void {
    for (const controller of this.#incoming.values()) controller.abort(reason)
  }

  /** The batch and its answers are kept until the last of them is there, so they need admission too. */
  async #receiveBatch(members: unknown[], text: string): Promise<void> {
    if (members.length === 0 || members.length > MOST_IN_BATCH)
      throw refusal('MESSAGE_INVALID', `A batch has 1 to ${MOST_IN_BATCH} messages.`)
    const releases = [this.#options.admit?.(text)]
    const keep = (response: JSONRPCResponse): string => {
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

  #receiveOne(message: unknown, size: number): PromiseLike<JSONRPCResponse | null> | JSONRPCResponse | null {
    const id = isRecord(message) ? message.id : undefined
    if (isRecord(message) && isJSONRPCResponse(message)) {
      this.#client.receive(message)
      return null
    }
    const isRequest = isRecord(message) && isJSONRPCRequest(message) && typeof message.method === 'string'
    if (isRequest && (id === undefined || isJSONRPCID(id))) return this.#server.receive(message, size)
    return errorResponse(
      isJSONRPCID(id) ? id : null,
      refusal('MESSAGE_INVALID', 'A message is not one of JSON-RPC 2.0.'),
    )
  }

  async #serve({ id, method, params }: JSONRPCRequest, size: number): Promise<unknown> {
    if (method === '$/cancel') return this.#incoming.get(params?.id)?.abort()
    if (method === '$/chunk') return this.#takeChunk(params?.id, params?.chunk)
    if (this.#incoming.has(id))
      throw refusal('MESSAGE_INVALID', `The request ${id} is still open. Give each its own id.`)
    const controller = new AbortController()
    const { signal } = controller
    const key = id === undefined ? controller : id
    const emit: Emit = async (chunk) => void (await this.request('$/chunk', { id, chunk }, { signal }))
    this.#incoming.set(key, controller)
    try {
      return await this.#options.serve(method, params, { id, signal, size, emit })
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

  #encodeResponse(response: JSONRPCResponse): string {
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
