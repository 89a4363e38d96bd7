import type { EventInput, EventName } from '../../runtime/contract/types.js'
import { refusal } from '../rpc/errors.js'
import type { Implementation, RpcIncoming } from '../rpc/peer.js'
import type { ServerMethods } from '../rpc/protocol.js'
import type { ClientConnection } from './connection.js'
import { CONVERSATION_ACTIONS } from './conversations.js'
import type { ServedSession } from './sessions.js'

/** Each method as its call of the library. */
export const ACTIONS: Implementation<ServerMethods, [RpcIncoming, ClientConnection]> = {
  initialize: (params, _incoming, connection) => connection.initialize(params),

  async 'session.open'(params, incoming, { sessions }) {
    const session = await sessions.open(params, incoming)
    return { sessionId: session.id, ...(await session.registrations()) }
  },

  'session.close': ({ session, reason }, _incoming, { sessions }) => sessions.close(session, reason),
  'session.registrations': onSession(({ session }) => session.registrations()),
  'session.reset': onSession(({ session }, { reason }) => session.reset(reason)),
  'session.reload': onSession(({ session }, { plugin }) => session.reload(plugin)),

  'session.dispatch': onSession(async ({ session, callbacks }, params, { id, signal, emit }) => {
    const { event, core, stream, heardBy } = params
    // The library checks it against the event's row.
    const input = params.input as EventInput<EventName>
    const options = { core: core ? callbacks.core(id, event) : undefined, signal }
    if (!stream) return session.dispatch(event, input, { ...options, heardBy })
    if (heardBy) throw refusal('EVENT_INVALID', 'A stream cannot have heardBy.')
    const chunks = session.stream(event, input, options)
    for await (const chunk of chunks) await emit(chunk)
    return chunks.result
  }),

  'session.runCommand': onSession(({ session, callbacks }, { name, args, core }, { id, signal }) =>
    session.runCommand(name, args, { core: core ? callbacks.core(id, 'command.run') : undefined, signal }),
  ),

  'session.callTool': onSession(({ session, callbacks }, params, { id, signal }) =>
    session.callTool(params.toolCall, callbacks.toolHost(id, params), { signal }),
  ),

  'session.fireHook': onSession(({ session }, { event, input, heardBy }, { signal }) =>
    session.fireHook(event, input, { signal, heardBy }),
  ),

  'drawing.mount': onSession(({ session, drawings }, params, { size }) => drawings.mount(session, params, size)),
  'drawing.act': onSession(({ drawings }, params, { size }) => drawings.act(params, size)),
  'drawing.unmount': onSession(({ drawings }, { drawing }) => drawings.unmount(drawing)),
  ...CONVERSATION_ACTIONS,
}

function onSession<Given extends { session: string }, Answer>(
  act: (served: ServedSession, params: Given, incoming: RpcIncoming) => Promise<Answer>,
): (params: Given, incoming: RpcIncoming, connection: ClientConnection) => Promise<Answer> {
  return async (params, incoming, { sessions }) => act(await sessions.get(params.session), params, incoming)
}
