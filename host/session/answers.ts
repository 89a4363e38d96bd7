import { ModError } from '../../runtime/base/errors.js'
import type { Log } from '../../runtime/contract/reports.js'
import type { Fields } from '../../runtime/contract/rows/row.js'
import { eventRow, methodRow } from '../../runtime/contract/table.js'
import type { Incoming } from '../../runtime/wire/peer.js'
import { StoredJson, unpackStored } from '../../runtime/wire/stored-values.js'
import type { CoreRequest } from '../../runtime/wire/session-messages.js'
import type { Effects } from '../effects/effects.js'
import { ToolNames } from '../base/aliases.js'
import type { ToolGate } from '../gate/tool-gate.js'
import { toolEventOf } from '../base/tool-event.js'
import type { ToolHost, ToolOutput } from '../gate/types.js'
import { type RegisteredKind, type Registrations, unansweredCommand } from '../plugins/registry.js'
import { asCore } from './call-context.js'
import type { CallContext, Core } from '../base/calls.js'
import type { SessionOptions } from './options.js'
import { Reentry } from './reentry.js'
import type { Reporter } from './reporter.js'

export interface AnswersSetup {
  options: Pick<SessionOptions, 'handlers' | 'tools' | 'toolAliases'>
  registry: Registrations
  effects: Effects
  reporter: Reporter
  gate(): Promise<ToolGate>
}

/** What stands at the end of a chain when its caller brought no core: a handler, or what is built in. */
export class Answers {
  /** Whether a mod has called `$.session.waitUntil`. */
  isAskedToWait = false
  readonly #setup: AnswersSetup
  readonly #reentry = new Reentry()
  readonly #ownCores: ReadonlyMap<string, Core | undefined>

  constructor(setup: AnswersSetup) {
    this.#setup = setup
    this.#ownCores = new Map<string, Core | undefined>([
      ['ui.log', ({ text, to }, { origin }) => this.log({ plugin: origin.plugin, text, to } as Log)],
      // Mounted drawings live in the worker. A host without these handlers has nothing else to draw or to paint on.
      ['ui.invalidate', () => undefined],
      ['ui.blit', () => ({ deny: 'nothing is mounted under that requestId' })],
      ['tool.check', this.#permissionCore()],
    ])
  }

  /** Grants are checked here, after every rewrite, and for handlers as for built-in effects. */
  async answerMod({ event, input, method }: CoreRequest, context: CallContext, request: Incoming): Promise<unknown> {
    const row = eventRow(event)!
    if (event === 'session.waitUntil') this.isAskedToWait = true
    if (row.grant && !(method && methodRow(method)?.needsNoGrant))
      await this.#setup.effects.authorize(event, input!, [context.origin.plugin, ...context.listeners])
    const ofHost = event === 'tool.call' ? await this.#toolCore(context) : this.#handler(event)
    const core = ofHost ? this.#throughHost(event, ofHost) : this.#builtIn(event, request)
    if (!core) throw this.#unanswered(event, input!)
    const answer = await core(input!, context)
    if (answer instanceof StoredJson) return { json: answer.json }
    return row.isOp ? { value: answer } : answer
  }

  coreForHost(event: string): Core {
    const row = eventRow(event)!
    const handler = this.#handler(event)
    if (handler)
      return row.isOp ? async (input, context): Promise<Fields> => ({ value: await handler(input, context) }) : handler
    return (input) => {
      if (!row.neutral) throw this.#unanswered(event, input)
      return row.neutral(input)
    }
  }

  holds(plugin: string, event: string, input: Fields): Promise<boolean> {
    return this.#setup.effects.holds(plugin, event, input)
  }

  unregister(plugin: string, kind: string, name: string): void {
    if (['command', 'tool', 'agent'].includes(kind))
      this.#setup.registry.unregister(plugin, kind as RegisteredKind, name)
  }

  log(log: Log): void {
    this.#setup.reporter.emit('log', log)
  }

  #handler(event: string): Core | undefined {
    const handler = this.#setup.options.handlers?.[event as 'ui.log']
    return handler && asCore(handler)
  }

  #throughHost(event: string, core: Core): Core {
    return (input, context) =>
      this.#reentry.run(context.origin.plugin, event, () =>
        core(event === 'store.set' ? unpackStored(input) : input, context),
      )
  }

  #builtIn(event: string, request: Incoming): Core | undefined {
    const { registry, effects } = this.#setup
    return this.#ownCores.get(event) ?? registry.core(event, request.bytes) ?? effects.core(event, request)
  }

  #permissionCore(): Core | undefined {
    const { options } = this.#setup
    const permission = options.tools?.permission?.bind(options.tools)
    if (!permission) return undefined
    return async ({ tool, input }, { signal }) => {
      const verdict = await permission(
        { tool: new ToolNames(options.toolAliases, false).native(tool as string), input: input as Fields },
        { signal },
      )
      return typeof verdict === 'string'
        ? { decision: verdict }
        : { decision: verdict.decision, reason: verdict.reason }
    }
  }

  /** A tool that a mod calls passes the same hooks and permissions as one that the model calls. */
  async #toolCore(context: CallContext): Promise<Core | undefined> {
    const { tools } = this.#setup.options
    const handler = this.#handler('tool.call')
    const execute: ToolHost['execute'] = (call) => handler!(toolEventOf(call), context) as ToolOutput
    const host = handler ? { ...tools, execute } : tools
    return host && (await this.#setup.gate()).core(host)
  }

  #unanswered(event: string, { command }: Fields): ModError {
    if (event === 'command.run') return unansweredCommand(command as string, this.#setup.registry.commands)
    const message = `no implementation for ${event}: the host has no handler for it`
    return new ModError('NO_IMPLEMENTATION', { message })
  }
}
