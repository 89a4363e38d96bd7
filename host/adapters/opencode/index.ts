import { messageOf } from '../../../runtime/base/errors.js'
import { safeText } from '../../../runtime/base/text.js'
import { hasInstalledGuard } from '../../installed/installed-set.js'
import type { Hooks, PluginInput, PluginTool, UserMessage } from './api.js'
import { Refusal } from './calls.js'
import type { Loop } from './loop.js'
import { MainLoop } from './main-loop.js'
import { Project } from './project.js'
import { SubagentLoop } from './subagent-loop.js'

/** It expands to nothing. With any other template, opencode would run the !`commands` in a mod's arguments. */
const NO_TEMPLATE = '$999'

/** The plugin that `mod-run attach opencode` installs. opencode calls it once for each folder that it opens. */
export async function attachToOpencode(input: PluginInput, home: string): Promise<Hooks> {
  const project = await Project.open(input, home)
  const { completions, listing } = project
  const modTools = new Map(listing.tools.map((tool) => [tool.name, tool]))

  /** A throw stops what opencode was about to do. So a fault of mod-run is thrown only with a guard installed. */
  async function inLoop(id: string | undefined, act: (loop: Loop) => unknown, first?: UserMessage): Promise<void> {
    if (id === undefined || completions.systems.has(id)) return
    try {
      await act(await project.loop(id, first))
    } catch (error) {
      if (error instanceof Refusal) throw error
      project.person.show({ kind: 'notice', text: `The mods could not be asked: ${messageOf(error)}` })
      if (hasInstalledGuard(home)) throw new Refusal('A guard is installed, and mod-run could not ask it.')
    }
  }

  /** opencode would make every argument a required one, so the schema follows in `tool.definition`. */
  const toolOf = (name: string, description: string): PluginTool => ({
    description,
    args: {},
    execute: async (args, { sessionID, callID, abort }) =>
      (await project.loop(sessionID)).calls.callModTool(name, callID, args, abort),
  })
  const commands = new Set<string>()

  return {
    tool: Object.fromEntries(listing.tools.map(({ name, description }) => [name, toolOf(name, description)])),
    config(config) {
      project.configure(config)
      for (const { name, description = '' } of listing.commands) {
        if (config.command?.[name] && config.command[name].template !== NO_TEMPLATE) continue
        commands.add(name)
        config.command = { ...config.command, [name]: { template: NO_TEMPLATE, description: safeText(description) } }
      }
    },
    event: ({ event }) => project.hear(event),
    dispose: () => project.close(),
    'command.execute.before'({ command, arguments: args }, { parts }) {
      if (commands.has(command))
        parts.splice(0, parts.length, { type: 'text', text: `/${command} ${project.person.asTyped(args)}`.trim() })
    },
    'chat.message': ({ sessionID }, { message, parts }) =>
      inLoop(sessionID, (loop) => loop.prompt(message, parts), message),
    'chat.params': ({ sessionID, message }) => project.find(sessionID)?.hideTools(message),
    'shell.env': ({ sessionID, callID = '' }) => inLoop(sessionID, ({ calls }) => calls.startsShell(callID)),
    async 'tool.definition'({ toolID }, definition) {
      const modTool = modTools.get(toolID)
      if (modTool) definition.jsonSchema = { properties: {}, ...modTool.inputSchema }
      else definition.description = await project.describe(toolID, definition.description)
    },
    async 'tool.execute.before'(call, { args }) {
      if (!modTools.has(call.tool)) await inLoop(call.sessionID, ({ calls }) => calls.before(call, args))
    },
    async 'tool.execute.after'(call, result) {
      // The task of a slash command has no result when it fails. An event tells of that.
      if (!result || modTools.has(call.tool)) return
      const subagent = call.tool === 'task' && project.find(String(result.metadata?.sessionId))
      if (subagent instanceof SubagentLoop) await subagent.reportTo(result)
      await inLoop(call.sessionID, ({ calls }) => calls.after(call, result))
    },
    'experimental.chat.messages.transform': (_, { messages }) =>
      inLoop(messages[0]?.info.sessionID, (loop) => loop.request(messages)),
    async 'experimental.chat.system.transform'({ sessionID, model }, { system }) {
      const own = completions.systems.get(sessionID ?? '')
      if (own !== undefined) system.splice(0, system.length, own)
      else await inLoop(sessionID, (loop) => loop.prepare(system, model))
    },
    'experimental.session.compacting': ({ sessionID }, { context }) =>
      inLoop(sessionID, async (loop) => context.push(...(await loop.compact()))),
    'experimental.text.complete': ({ sessionID }, output) =>
      inLoop(sessionID, (loop) => loop instanceof MainLoop && loop.completeText(output)),
  }
}
