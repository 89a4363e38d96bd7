import { messageOf } from '../../../runtime/base/errors.js'
import { safeText } from '../../../runtime/base/text.js'
import { hasInstalledGuard } from '../../installed/installed-set.js'
import type { PiApi, PiEvents, PiModules } from './api.js'
import { ENTRY_TYPE } from './person.js'
import { PiSession } from './pi-session.js'

/** The extension that `mod-run attach pi` installs. pi calls it anew for each session. */
export function attachToPi(pi: PiApi, modules: PiModules, home: string): void {
  let opening: Promise<PiSession> | undefined

  /** pi only logs a handler that throws, and goes on with the original. So with a guard, `refuse` answers instead. */
  function on<Name extends keyof PiEvents>(
    name: Name,
    handle: (session: PiSession, event: PiEvents[Name]) => unknown,
    refuse?: (reason: string) => object,
  ): void {
    pi.on(name, async (event, context) => {
      try {
        return await handle(await (opening ??= PiSession.open(pi, modules, context, home)), event)
      } catch (error) {
        const reason = `mod-run failed in ${name}: ${safeText(messageOf(error))}`
        if (context.hasUI) context.ui.notify(reason, 'warning')
        else process.stderr.write(`${reason}\n`)
        return hasInstalledGuard(home) ? refuse?.('A guard is installed, and mod-run could not ask it.') : undefined
      }
    })
  }

  pi.registerEntryRenderer(ENTRY_TYPE, ({ data }) => new modules.tui.Text(safeText(String(data)), 1, 0))
  on('session_start', () => undefined)
  on('session_shutdown', (session, event) => session.close(event))
  on('session_before_compact', (session, event) => session.beforeCompact(event))
  on('model_select', (session, event) => session.modelSelect(event))
  on(
    'input',
    (session, event) => session.input(event),
    () => ({ action: 'handled' }),
  )
  on('before_agent_start', (session, event) => session.beforeAgentStart(event))
  on('message_end', (session, event) => session.messageEnd(event))
  on(
    'tool_call',
    (session, event) => session.toolCall(event),
    (reason) => ({ block: true, reason }),
  )
  on(
    'tool_result',
    (session, event) => session.toolResult(event),
    (text) => ({ content: [{ type: 'text', text }], details: {}, isError: true }),
  )
  on('tool_execution_end', (session, event) => session.toolExecutionEnd(event))
  on('turn_end', (session, event) => session.turnEnd(event))
  on('agent_before_settle', (session, event) => session.beforeSettle(event))
  on('agent_settled', (session, event) => session.settled(event))
  on(
    'user_bash',
    (session, event) => session.userBash(event),
    (output) => ({ result: { output, exitCode: 1, cancelled: false, truncated: false } }),
  )
}
