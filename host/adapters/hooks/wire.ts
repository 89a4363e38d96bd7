// What hooks and the MCP server say to a daemon. A hook starts for every event, so this file imports next to nothing.
import { connect } from 'node:net'

/** A daemon that is working sends a space this often. One that stays silent for ten beats hangs. */
export const HEARTBEAT_MS = 2000
const SILENCE_MS = 10 * HEARTBEAT_MS

/**
 * A session keeps its daemon through an upgrade, so later versions must go on speaking this format.
 * `agentPid` is the process that ran the hook or the MCP server.
 */
export type DaemonRequest = { format: 1; agentPid: number } & (
  | { payload: unknown; hasCrashed?: boolean }
  | { toolCall: { name: string; input: unknown } }
)

/** The exit status of a hook that has its answer. An entry file that a crash has left empty exits with 0. */
export const ANSWERED = 64

/** The folder of the sockets. A socket's path may have about 100 bytes, so each process moves here and uses its name. */
export const socketFolder = (home: string): string => `${home}/sockets`

/** One line of JSON goes there, and JSON comes back. */
export function askDaemon(socketName: string, request: DaemonRequest): Promise<string> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = []
    const socket = connect({ path: socketName, timeout: SILENCE_MS })
    socket.write(`${JSON.stringify(request)}\n`)
    socket.on('data', (chunk) => chunks.push(chunk))
    socket.on('timeout', () => socket.destroy(new Error('The daemon does not answer.')))
    socket.on('error', reject)
    socket.on('end', () => {
      const answer = Buffer.concat(chunks).toString()
      if (answer.endsWith('\n')) resolve(answer.trim())
      else reject(new Error('The daemon ended before it had answered.'))
    })
  })
}
