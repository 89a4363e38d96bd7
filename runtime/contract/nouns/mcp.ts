import * as z from 'zod'
import { method, op } from '../rows/define.js'
import { named } from '../rows/describe.js'
import type { EventEntries } from '../rows/row.js'
import { block, fields, nonEmpty, optionalFlag, provider, record, typed } from '../rows/shapes.js'

const connection = () =>
  z.union([
    z.object({ isConnected: z.literal(true), server: z.string() }),
    z.object({
      isConnected: z.literal(false),
      reason: z.enum(['unlisted', 'unapproved', 'disabled', 'policy', 'auth', 'failed']),
      message: z.string(),
    }),
  ])

export const MCP_EVENTS = {
  'mcp.call': {
    about: 'Calls a tool of an MCP server.',
    build: () =>
      op({
        input: fields({ server: nonEmpty(), tool: nonEmpty(), args: record(), asApp: optionalFlag() }),
        defaults: { args: () => ({}) },
        value: typed(() =>
          named(
            'McpToolResult',
            z.object({ content: z.array(block()), isError: z.boolean(), structuredContent: z.unknown().optional() }),
          ),
        ),
        grant: 'mcp',
      }),
  },
  'mcp.connect': {
    about: 'Connects to an MCP server that is configured.',
    build: () =>
      op({
        input: fields({ server: nonEmpty(), provider: provider().optional() }),
        pinned: ['provider'],
        value: typed(connection),
        grant: 'mcp',
      }),
  },
} satisfies EventEntries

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
