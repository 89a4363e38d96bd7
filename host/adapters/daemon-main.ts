// The entry of dist/agent-daemon.js, which a hook starts in the folder of the sockets.
import { Daemon } from './hooks/daemon.js'
import { HOOKED_AGENTS } from './hooked-agents.js'

const [home = '', agent = '', socket = ''] = process.argv.slice(2)
await new Daemon(HOOKED_AGENTS[agent]!, home, socket).run()
