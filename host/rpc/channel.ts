import { isUtf8 } from 'node:buffer'
import type { Readable, Writable } from 'node:stream'
import { setImmediate } from 'node:timers'
import type { WebSocket } from 'ws'
import { refusal, tooLarge } from './errors.js'

interface Listener {
  onMessage(text: string): void
  /** A message was skipped. */
  onFault(error: Error): void
  /** Nothing more will come, though the other side may still read. */
  onInputEnd(): void
  onClose(reason: Error): void
}

/** Carries whole messages of text, each way. */
export interface Channel {
  /** The bytes that the other side has not taken yet. */
  readonly unsent: number
  listen(listener: Listener): void
  /** Does nothing once the channel is closed. */
  send(text: string): void
  /** Ends it after what is unsent. */
  end(): void
  destroy(): void
}

const GOING_AWAY = 1001
const LINE_FEED = 0x0a

export function connectionClosed(why: string = 'The connection is closed.'): Error {
  return refusal('CONNECTION_CLOSED', why)
}

/** `wire` is the stream beneath the socket. */
export function socketChannel(socket: WebSocket, wire: Writable): Channel {
  return {
    get unsent() {
      return socket.bufferedAmount
    },
    listen({ onMessage, onClose }) {
      socket.on('message', (data) => onMessage(String(data)))
      socket.on('error', (error) => onClose(connectionClosed(`The connection failed: ${error.message}`)))
      socket.on('close', (status) => onClose(connectionClosed(`The connection was closed with status ${status}.`)))
    },
    send(text) {
      if (socket.readyState !== socket.OPEN) return
      // The small messages of one turn of the event loop share a system call.
      if (wire.writableCorked === 0) {
        wire.cork()
        setImmediate(() => wire.uncork())
      }
      socket.send(text)
      if (wire.writableNeedDrain) wire.uncork()
    },
    end: () => socket.close(GOING_AWAY),
    destroy: () => socket.terminate(),
  }
}

/** One message a line. */
export function streamChannel(input: Readable, output: Writable, maxBytes: number = Infinity): Channel {
  return {
    get unsent() {
      return output.writableLength
    },
    listen(listener) {
      readLines(input, maxBytes, listener)
      input.on('error', () => listener.onClose(connectionClosed()))
      output.on('error', () => listener.onClose(connectionClosed()))
    },
    send: (text) => void (output.writable && output.write(`${text}\n`)),
    end: () => void output.end(),
    destroy() {
      input.destroy()
      output.destroy()
    },
  }
}

/** Node's readline would keep a line of any length. */
function readLines(input: Readable, maxBytes: number, { onMessage, onFault, onInputEnd }: Listener): void {
  const decoder = new TextDecoder()
  let pieces: Buffer[] = []
  let bytes = 0
  function add(piece: Buffer): void {
    if (bytes > maxBytes) return
    bytes += piece.length
    pieces.push(piece)
    if (bytes <= maxBytes) return
    pieces = []
    onFault(tooLarge(maxBytes))
  }
  function endLine(): void {
    const whole = Buffer.concat(pieces)
    pieces = []
    bytes = 0
    if (!isUtf8(whole)) return onFault(refusal('MESSAGE_NOT_JSON', 'A message is not UTF-8.'))
    const line = decoder.decode(whole)
    if (/\S/.test(line)) onMessage(line)
  }
  input.on('data', (chunk: Buffer) => {
    let start = 0
    for (let end: number; (end = chunk.indexOf(LINE_FEED, start)) !== -1; start = end + 1) {
      add(chunk.subarray(start, end))
      endLine()
    }
    add(chunk.subarray(start))
  })
  input.on('end', () => {
    endLine()
    onInputEnd()
  })
}
