import { createHost } from 'mod-run'
import { connect } from 'mod-run/client'

const host = createHost()
const session = await host.openSession()

// @ts-expect-error There is no such pool.
createHost({ pool: 'other' })
// @ts-expect-error There is no such profile.
await host.openSession({ profile: 'gemini' })
// @ts-expect-error The option is `plugins`.
await host.openSession({ plugin: ['a'] })
// @ts-expect-error There is no such grant.
await host.openSession({ plugins: [{ dir: 'a', grants: { raed: true } }] })
// @ts-expect-error There is no such limit.
await host.openSession({ limits: { hookSeconds: 1 } })
// @ts-expect-error A toast has `text`.
await host.openSession({ handlers: { 'ui.toast': (e) => void e.txet } })
// @ts-expect-error A log has `text`.
await host.openSession({ on: { log: (log) => log.message } })
// @ts-expect-error A command's name is a string.
await session.dispatch('command.run', { command: 1 })
// @ts-expect-error A command's text is no number.
export const text: number = (await session.dispatch('command.run', { command: 'a' })).text
// @ts-expect-error A host must run its tools.
await session.callTool({ tool: 'Read', input: {} }, {})
// @ts-expect-error The parts of a host are private.
export const parts = host.parts
// @ts-expect-error A port needs a token.
await connect({ url: 'ws://127.0.0.1:7400' })
