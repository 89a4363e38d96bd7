import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { onTestFinished } from 'vitest'

const TOKENS = { input: 100, output: 5, reasoning: 0, cache: { read: 0, write: 0 } }
let ids = 0

/** Loads the plugin that `attach` wrote, and calls it in the order in which opencode 1.19 does. */
export async function startOpencode(root, config: any = {}) {
  const requests: any[] = []
  const parents = {}
  const server = { onRequest: (_request) => {} }
  async function request(sent) {
    requests.push(sent)
    server.onRequest(sent)
    const [, , id, rest] = sent.url.split('/')
    return { data: rest === 'message' ? [] : { id, parentID: parents[id] } }
  }
  const client = { _client: { request }, tui: { showToast: request } }
  const { ModRun } = await import(`${pathToFileURL(join(root, 'opencode/plugins/mod-run.js'))}`)
  const hooks = await ModRun({ client, directory: root })
  onTestFinished(() => hooks.dispose?.())
  hooks.config?.(config)

  function session(parentID?) {
    const sessionID = `ses_${++ids}`
    parents[sessionID] = parentID
    const messages: any[] = []
    const emit = (type, properties) => hooks.event({ event: { type, properties: { sessionID, ...properties } } })
    const partOf = (messageID, part) => ({ id: `prt_${++ids}`, sessionID, messageID, ...part })
    function answerWith(...given) {
      const info = { id: `msg_${++ids}`, sessionID, role: 'assistant' }
      const parts = given.map((part) => partOf(info.id, part))
      messages.push({ info, parts })
      for (const part of parts) emit('message.part.updated', { part })
    }
    return {
      id: sessionID,
      emit,
      answerWith,
      /** Gives the parts that are stored. */
      async prompt(text, ...more) {
        const model = { providerID: 'mock', modelID: 'm' }
        const info = { id: `msg_${++ids}`, sessionID, role: 'user', agent: 'build', model }
        const parts = [...(text === undefined ? [] : [{ type: 'text', text }]), ...more].map((part) =>
          partOf(info.id, part),
        )
        await hooks['chat.message']({ sessionID }, { message: info, parts })
        messages.push({ info, parts })
        emit('session.status', { status: { type: 'busy' } })
        return parts
      },
      /** Gives what the model would be sent. */
      async request() {
        const copy = structuredClone(messages)
        await hooks['experimental.chat.messages.transform']({}, { messages: copy })
        return copy
      },
      /** Gives the call's state as opencode stores it. */
      async call(tool, args, run: any = () => ({ output: 'ran', metadata: { exit: 0 } })) {
        const call = { tool, sessionID, callID: `call_${++ids}` }
        let state
        try {
          await hooks['tool.execute.before'](call, { args })
          const result = await run(args)
          await hooks['tool.execute.after']({ ...call, args }, result)
          state = { status: 'completed', input: args, ...result }
        } catch ({ message, metadata }: any) {
          state = { status: 'error', input: args, error: message, metadata }
        }
        if (hooks.event) answerWith({ type: 'tool', tool, callID: call.callID, state })
        return state
      },
      answer(text) {
        answerWith({ type: 'text', text }, { type: 'step-finish', reason: 'stop', cost: 0.25, tokens: TOKENS })
      },
      finish(text) {
        this.answer(text)
        emit('session.status', { status: { type: 'idle' } })
      },
    }
  }
  const sent = (pattern) => requests.filter(({ method, url }) => pattern.test(`${method} ${url}`))
  return Object.assign(server, { hooks, config, session, sent })
}
