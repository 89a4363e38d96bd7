import type { EventName } from '../../runtime/contract/types.js'
import type { Session } from '../session/session.js'
import type { ClientConnection } from './connection.js'
import type { RpcIncoming } from '../rpc/peer.js'
import type { MethodName, Params } from '../rpc/protocol.js'
import type { ServedSession } from './sessions.js'

type Action<Given> = (params: Given, incoming: RpcIncoming, connection: ClientConnection) => unknown

/** Each method as its call of the library, which checks names and inputs itself: hence the casts. */
export const ACTIONS: { [Name in MethodName]: Action<Params<Name>> } = {
  initialize: (params, _incoming, connection) => connection.initialize(params),

  async 'session.open'(params, incoming, { sessions }) {
    const session = await sessions.open(params, incoming)
    return { sessionId: session.id, ...registrationsOf(session) }
  },

  'session.close': ({ session, reason }, _incoming, { sessions }) => sessions.close(session, reason),
  'session.registrations': onSession(({ session }) => registrationsOf(session)),
  'session.reset': onSession(({ session }, { reason }) => session.reset(reason)),
  'session.reload': onSession(({ session }, { plugin }) => session.reload(plugin)),

  'session.dispatch': onSession(
    async ({ session, callbacks }, { event, input, core, stream }, { id, signal, emit }) => {
      const options = { core: core ? callbacks.core(id, event) : undefined, signal }
      if (!stream) return session.dispatch(event as EventName, input as never, options)
      const chunks = session.stream(event as EventName, input as never, options)
      for await (const chunk of chunks) await emit(chunk)
      return chunks.result
    },
  ),

  'session.runCommand': onSession(({ session, callbacks }, { name, args, core }, { id, signal }) =>
    session.runCommand(name, args, { core: core ? callbacks.core(id, 'command.run') : undefined, signal }),
  ),

  'session.callTool': onSession(({ session, callbacks }, params, { id, signal }) =>
    session.callTool(params.toolCall, callbacks.toolHost(id, params), { signal }),
  ),

  'session.fireHook': onSession(({ session }, { event, input }, { signal }) =>
    session.fireHook(event as never, input as never, { signal }),
  ),

  'drawing.mount': onSession(({ session, drawings }, params, { size }) => drawings.mount(session, params, size)),
  'drawing.act': onSession(({ drawings }, params, { size }) => drawings.act(params, size)),
  'drawing.unmount': onSession(({ drawings }, { drawing }) => drawings.unmount(drawing)),
}

function onSession<Given extends { session: string }>(
  act: (served: ServedSession, params: Given, incoming: RpcIncoming) => unknown,
): Action<Given> {
  return async (params, incoming, { sessions }) => act(await sessions.get(params.session), params, incoming)
}

function registrationsOf({ commands, tools, agents }: Session): object {
  return { commands, tools, agents }
}
