import { messageOf } from '../../../runtime/base/errors.js'
import { safeText } from '../../../runtime/base/text.js'
import { hasInstalledGuard } from '../../installed/installed-set.js'
import type { PiApi, PiEvents, PiModules } from './api.js'
import { ENTRY_TYPE } from './person.js'
import { PiSession } from './pi-session.js'

const REFUSAL = 'A guard is installed, and mod-run could not ask it.'

/** pi only logs a handler that throws, and goes on with the original. So with a guard, one of these is the answer. */
const REFUSALS: Partial<Record<keyof PiEvents, object>> = {
  input: { action: 'handled' },
  tool_call: { block: true, reason: REFUSAL },
  tool_result: { content: [{ type: 'text', text: REFUSAL }], details: {}, isError: true },
  user_bash: { result: { output: REFUSAL, exitCode: 1, cancelled: false, truncated: false } },
}

/** The extension that `mod-run attach pi` installs. pi calls it anew for each session. */
export function attachToPi(pi: PiApi, modules: PiModules, home: string): void {
  let opening: Promise<PiSession> | undefined

  function on<Name extends keyof PiEvents>(
    name: Name,
    handle: (session: PiSession, event: PiEvents[Name]) => unknown,
  ): void {
    pi.on(name, async (event, context) => {
      // These throw once the session is over, which it may be after the wait.
      const { ui, hasUI } = context
      try {
        return await handle(await (opening ??= PiSession.open(pi, modules, context, home)), event)
      } catch (error) {
        const complaint = `mod-run failed in ${name}: ${safeText(messageOf(error))}`
        if (hasUI) ui.notify(complaint, 'warning')
        else process.stderr.write(`${complaint}\n`)
        return hasInstalledGuard(home) ? structuredClone(REFUSALS[name]) : undefined
      }
    })
  }

  pi.registerEntryRenderer(ENTRY_TYPE, ({ data }) => new modules.tui.Text(safeText(String(data)), 1, 0))
  on('session_start', () => undefined)
  on('session_shutdown', (session, event) => session.close(event))
  on('session_before_compact', (session, event) => session.beforeCompact(event))
  on('model_select', (session, event) => session.modelSelect(event))
  on('input', (session, event) => session.input(event))
  on('before_agent_start', (session, event) => session.beforeAgentStart(event))
  on('message_end', (session, event) => session.messageEnd(event))
  on('tool_call', ({ calls }, event) => calls.before(event))
  on('tool_result', ({ calls }, event) => calls.after(event))
  on('tool_execution_end', ({ calls }, event) => calls.ended(event))
  on('turn_end', (session, event) => session.turnEnd(event))
  on('agent_before_settle', (session, event) => session.beforeSettle(event))
  on('agent_settled', (session, event) => session.settled(event))
  on('user_bash', (session, event) => session.userBash(event))
}
