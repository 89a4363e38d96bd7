import * as z from 'zod'
import { method, op } from '../rows/define.js'
import { fields, nonEmpty, optionalFlag, provider, record, typed, type Block } from '../rows/shapes.js'

type Failure = 'unlisted' | 'unapproved' | 'disabled' | 'policy' | 'auth' | 'failed'
type Connection = { isConnected: true; server: string } | { isConnected: false; reason: Failure; message: string }

export const MCP_EVENTS = {
  'mcp.call': () =>
    op({
      input: fields({ server: nonEmpty(), tool: nonEmpty(), args: record(), asApp: optionalFlag() }),
      defaults: { args: () => ({}) },
      value: typed<{ content: Block[]; isError: boolean; structuredContent?: unknown }>(),
      grant: 'mcp',
    }),
  'mcp.connect': () =>
    op({
      input: fields({ server: nonEmpty(), provider: provider().optional() }),
      pinned: ['provider'],
      value: typed<Connection>(),
      grant: 'mcp',
    }),
}

export const MCP_METHODS = {
  'mcp.call': () =>
    method({
      takes: {
        server: nonEmpty(),
        tool: nonEmpty(),
        args: record().default(() => ({})),
        options: z.object({ asApp: optionalFlag() }).optional(),
      },
      pack: ({ options, ...call }) => ({ ...call, ...options }),
    }),
  'mcp.connect': () =>
    method({
      takes: { server: nonEmpty() },
      pack: ({ server }, { pluginId, tier }) => ({ server, provider: { plugin: pluginId, tier } }),
    }),
}
