import * as z from 'zod'
import { event, getter, method, op, sends, takesNothing } from '../rows/define.js'
import { demandContextKept, refuseWhileTurnWaits } from '../rows/rules.js'
import {
  builtIn,
  count,
  fields,
  fromComposer,
  fromPlugin,
  modelContext,
  nonBlank,
  nonEmpty,
  onlyTrue,
  optionalFlag,
  optionalText,
  plainName,
  provider,
  source,
  typed,
} from '../rows/shapes.js'

const plainPresentation = (): { isFullscreen: boolean; columns: number } => ({ isFullscreen: false, columns: 80 })

const commandSpec = () =>
  z.object({
    name: plainName(),
    description: nonBlank(),
    argumentHint: optionalText(),
    immediate: optionalFlag(),
    aliases: z.array(plainName()).max(8).optional(),
    isHidden: optionalFlag(),
    isTerminalOnly: optionalFlag(),
    isWorkspaceFree: optionalFlag(),
  })

const listing = () => ({ description: z.string(), argumentHint: optionalText(), isHidden: z.boolean() })

type ListedCommand = {
  name: string
  description: string
  source: 'builtin' | 'plugin' | 'user' | 'mcp'
  plugin?: string
}

export const COMMAND_EVENTS = {
  'command.run': () =>
    event({
      input: fields({
        command: nonEmpty(),
        args: z.string(),
        origin: source(),
        presentation: fields({ isFullscreen: z.boolean(), columns: z.number(), isColorless: optionalFlag() }),
      }),
      rewritable: ['args'],
      defaults: { args: () => '', origin: fromComposer, presentation: plainPresentation },
      result: z.object({
        text: optionalText(),
        context: modelContext(),
        exitCode: count().max(255).optional(),
        ref: z.number().optional(),
        isTextDisplayOnly: onlyTrue(),
      }),
      settle: (answer, { below }) => {
        const context = answer.context ?? below.at(-1)?.context
        if (context === undefined) return answer
        demandContextKept({ context }, below)
        return { ...answer, context }
      },
      grant: 'command',
    }),
  'command.describe': () =>
    event({
      input: fields({ command: nonEmpty(), ...listing(), immediate: z.boolean(), provider: provider() }),
      rewritable: ['description', 'argumentHint', 'isHidden'],
      defaults: { isHidden: () => false, immediate: () => false, provider: builtIn },
      result: fields(listing()),
      neutral: ({ description, argumentHint, isHidden }) => ({
        description,
        ...(argumentHint !== undefined && { argumentHint }),
        isHidden,
      }),
    }),
  'command.register': () => op({ input: commandSpec(), value: typed<{ command: string }>() }),
  'command.list': () => getter<ListedCommand[]>(),
}

export const COMMAND_METHODS = {
  'command.run': () =>
    method({
      takes: { request: z.object({ command: nonEmpty(), args: z.string().default('') }) },
      pack: ({ request }, caller) => {
        refuseWhileTurnWaits(caller)
        return { ...request, origin: fromPlugin(caller), presentation: plainPresentation() }
      },
    }),
  'command.register': () => sends(commandSpec()),
  'command.list': takesNothing,
}
