// The entry of dist/agent-mcp.js, which an agent starts through the launcher.
import { serveMcp } from './hooks/mcp-server.js'

const [home = '', agentPid, agent = ''] = process.argv.slice(2)
await serveMcp(home, agent, Number(agentPid))
process.exit()
