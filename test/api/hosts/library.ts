import { createHost, type Handlers, ModError, type ModSession, type SessionListeners, type ToolHost } from 'mod-run'

const on: SessionListeners = { log: ({ plugin, text }) => console.log(plugin, text.trim()) }
const handlers: Handlers = { 'ui.toast': (e) => void console.log(e.text.trim()) }
const tools: ToolHost = {
  permission: ({ tool }) => (tool === 'Read' ? 'allow' : 'ask'),
  approve: async () => true,
  execute: async ({ input }, { signal }) => ({ result: signal.aborted ? null : input }),
}

await using host = createHost({ pool: 'shared' })
const session = await host.openSession({ plugins: ['a', { dir: 'b', grants: { read: ['.'] } }], on, handlers })

export const portable: ModSession = session
export const text: string | undefined = (await session.dispatch('command.run', { command: 'hello' })).text
export const ran: boolean = (await session.callTool({ tool: 'Read', input: {} }, tools)).ran
export const isClosed = (error: unknown): boolean => error instanceof ModError && error.code === 'SESSION_CLOSED'
