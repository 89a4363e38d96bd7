import { mkdirSync, readdirSync } from 'node:fs'
import { createInterface } from 'node:readline'
import * as z from 'zod'
import type { Fields } from '../../../runtime/contract/rows/row.js'
import { readLock } from '../../installed/lock.js'
import { refusal } from '../../rpc/errors.js'
import { RpcPeer } from '../../rpc/peer.js'
import { MCP_SERVER, mcpNameOf } from './hook-settings.js'
import { askDaemon, socketFolder } from './wire.js'

const PROTOCOL = '2025-06-18'
const toolCallSchema = z.object({ name: z.string(), arguments: z.unknown().default({}) })

/** Offers the mods' tools to an agent, on standard input and output. A call runs in the daemon of its session. */
export async function serveMcp(home: string, agent: string, agentPid: number): Promise<void> {
  const cwd = process.cwd()
  const methods: Record<string, (params: unknown) => unknown> = {
    initialize: () => ({
      protocolVersion: PROTOCOL,
      capabilities: { tools: {}, prompts: {} },
      serverInfo: { name: MCP_SERVER, version: '1' },
    }),
    ping: () => ({}),
    'notifications/initialized': () => null,
    async 'tools/list'() {
      const { listingOf } = await import('../base/listing.js')
      const { tools } = await listingOf(home, cwd).catch(() => ({ tools: [] }))
      return { tools: tools.map((tool) => ({ ...tool, name: mcpNameOf(tool.name) })) }
    },
    'tools/call': (params) => callTool(toolCallSchema.parse(params)),
    // Gemini CLI reports a server that offers nothing as broken, and most mods have no tools.
    'prompts/list': () => ({ prompts: [{ name: 'mods', description: 'Tell the model which mods are installed' }] }),
    'prompts/get'() {
      const text = `The installed mods are: ${
        readLock(home)
          .map(({ name }) => name)
          .join(', ') || 'none'
      }.`
      return { messages: [{ role: 'user', content: { type: 'text', text } }] }
    },
  }

  /** No agent tells its servers the session. The daemon whose hook has just announced the call is the right one. */
  async function callTool({ name, arguments: input }: z.output<typeof toolCallSchema>): Promise<Fields> {
    mkdirSync(socketFolder(home), { recursive: true, mode: 0o700 })
    process.chdir(socketFolder(home))
    for (const socket of readdirSync('.').filter((file) => file.startsWith(`${agent}-`))) {
      const answer = await askDaemon(socket, { format: 1, agentPid, toolCall: { name, input } }).catch(() => 'null')
      if (answer !== 'null') return JSON.parse(answer)
    }
    return { isError: true, content: [{ type: 'text', text: 'No mod of this session has answered the call.' }] }
  }

  const peer = new RpcPeer({
    send: (text) => process.stdout.write(`${text}\n`),
    serve(method, params) {
      if (Object.hasOwn(methods, method)) return methods[method]!(params)
      throw refusal('METHOD_UNKNOWN', `There is no method ${method}.`)
    },
  })
  for await (const line of createInterface({ input: process.stdin })) void peer.receive(line)
}
