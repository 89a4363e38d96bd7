import { randomUUID } from 'node:crypto'
import { passGuards } from '../shared/stages.js'
import { failed, overLimit, type Call, type Noun, type World } from '../shared/world.js'
import type { Child } from '../../system/process.js'
import type { Children } from './children.js'
import type { LaunchRequest } from './launch.js'

type ByToken = { token: string }
type Send = ByToken & { text: string; base64?: string }
type Signal = ByToken & { signal: NodeJS.Signals; to?: 'child' | 'group' }

interface Held {
  plugin: string
  child: Child
  request: LaunchRequest
}

const NOT_ENDED = { code: null, signal: null }

/** The methods of `$.process` for a child that outlives the call that opened it. */
export function holdChildren(children: Children, { access, limits }: World): Required<Omit<Noun, 'close'>> {
  const held = new Map<string, Held>()

  function find(method: string, token: string, { plugin }: Call): Held {
    const found = held.get(token)
    if (found?.plugin === plugin.name) return found
    throw failed(`$.process.${method}`, 'the token names no child that this plugin holds')
  }

  function forget(token: string): void {
    held.delete(token)
    access.heldPrograms.delete(token)
  }

  async function open(request: LaunchRequest, call: Call): Promise<object> {
    await passGuards(call, '$.process.open', 'process.spawn', { ...request }, NOT_ENDED)
    const { child, launch } = await children.start('open', request, call)
    const token = randomUUID()
    held.set(token, { plugin: call.plugin.name, child, request })
    access.heldPrograms.set(token, launch.file)
    if (call.signal.aborted) await close({ token }, call)
    return { token, pid: child.pid }
  }

  async function send({ token, text, base64 }: Send, call: Call): Promise<void> {
    const { child, request } = find('send', token, call)
    const bytes = base64 === undefined ? Buffer.from(text) : Buffer.from(base64, 'base64')
    await passGuards(call, '$.process.send', 'process.spawn', { ...request, input: bytes.toString() }, NOT_ENDED)
    if (child.unsentBytes + bytes.length > limits.processInputBytes) {
      throw overLimit('$.process.send: the input that waits, in bytes,', 'processInputBytes', limits)
    }
    await child.send(bytes).catch((error: unknown) => {
      throw failed(`$.process.send(${request.argv[0]})`, error)
    })
  }

  async function read({ token, as }: ByToken & { as?: string }, call: Call): Promise<object> {
    const { child } = find('read', token, call)
    if (as !== 'bytes') return child.nextText(call.signal)
    const piece = await child.next(call.signal)
    return 'exit' in piece ? piece : { stream: piece.stream, base64: piece.bytes.toString('base64') }
  }

  async function close({ token }: ByToken, call: Call): Promise<void> {
    const { plugin, child } = find('close', token, call)
    forget(token)
    await children.stop(plugin, child)
  }

  return {
    methods: {
      open,
      send,
      read,
      close,
      end: ({ token }: ByToken, call: Call) => find('end', token, call).child.endInput(),
      signal: ({ token, signal, to }: Signal, call: Call) =>
        find('signal', token, call).child.signal(signal, to ?? 'child'),
    },
    release(plugin) {
      for (const [token, entry] of held) if (entry.plugin === plugin) forget(token)
    },
  }
}
